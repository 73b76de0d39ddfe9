"""Watches the gripper's joint on `joint_states` for the length of one grip."""

import math

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState

from ur5e_ik.ros.polling import PolledSubscription
from ur5e_ik.settings import Settings

# Deep enough that a slow gripper's message is still there after a tick's worth of the arm's.
_QUEUE = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
# A share of the joint's range. Robotiq's position comes in steps of 1/227 of it, and may flicker by one.
_NOISE_SHARE = 0.006
# Robotiq's driver repeats a position until its serial line brings the next.
_STILL_SECONDS = 0.2
# So that a gap in the reports does not pass for stillness.
_STILL_REPORTS = 3


class GripperJoint:
    """Where the joint is, and how it has moved on its way to `target`. Time is counted in ticks.

    `position` is None until the joint has been heard of. `has_started` says that it has moved toward the target.
    """

    def __init__(self, node: Node, settings: Settings, target: float) -> None:
        self._inbox = PolledSubscription(node, JointState, settings.joint_states_topic, _QUEUE)
        # In order of preference: with two arms, the bare name may be the other one's gripper.
        self._names = [settings.joint_prefix + settings.gripper_joint, settings.gripper_joint]
        self._target = target
        self._noise = _NOISE_SHARE * settings.gripper_closed_position
        self._period = 1.0 / settings.rate
        self._now = 0.0
        self._forget()

    def read(self) -> None:
        """Call once a tick."""
        self._now += self._period
        messages = [data for data, _ in self._inbox.take_all_raw()]
        for name in self._names:
            if (position := self._newest_position(name, messages)) is not None:
                if name != self._names[-1]:
                    self._names = [name]
                    self._forget()
                self._note(position)
                return

    def is_still(self) -> bool:
        return self._still_reports >= _STILL_REPORTS and self._reported_at - self._still_since >= _STILL_SECONDS

    def close(self) -> None:
        self._inbox.close()

    def _forget(self) -> None:
        self.position: float | None = None
        self.has_started = False
        self._furthest = 0.0  # from the target
        self._resting_at = math.inf
        self._still_since = self._now
        self._still_reports = 0
        self._reported_at = self._now

    def _newest_position(self, name: str, messages: list[bytes]) -> float | None:
        spelled = name.encode()
        for data in reversed(messages):
            if spelled in data:
                state = self._inbox.decode(data)
                position = dict(zip(state.name, state.position, strict=False)).get(name, math.nan)
                if math.isfinite(position):
                    return position
        return None

    def _note(self, position: float) -> None:
        self.position = position
        self._reported_at = self._now
        # Motion away from the target is what is left of an earlier grip.
        distance = abs(position - self._target)
        self._furthest = max(self._furthest, distance)
        if distance < self._furthest - self._noise:
            self.has_started = True
        if abs(position - self._resting_at) > self._noise:
            self._resting_at = position
            self._still_since = self._now
            self._still_reports = 0
        self._still_reports += 1

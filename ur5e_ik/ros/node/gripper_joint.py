"""Watches the gripper's joint on `joint_states` for the length of one grip."""

import math

from rclpy.node import Node
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState

from ur5e_ik.ros.node.gripper_link import joint_names
from ur5e_ik.ros.polling import PolledSubscription, lossy
from ur5e_ik.settings import Settings

# Deep enough that a slow gripper's message is still there after a tick's worth of the arm's.
JOINT_QOS = lossy(200)
# Of the joint's range. Robotiq's position comes in steps of 1/227 of it, and may flicker by one.
_NOISE_FRACTION = 0.006
# The joint is still once it has not moved for this long. Robotiq's driver repeats a position until its serial line
# brings the next.
_STILL_SECONDS = 0.2
# It must also have been reported this often meanwhile, so that a gap in the reports does not pass for stillness.
_STILL_REPORTS = 3
_MAX_WATCHED_GAP = 0.2  # s; the most that the time between two reports adds to `watched_seconds`


class GripperJoint:
    """An observer of the gripper's joint on its way to the position `target`. Its clock counts ticks, in s."""

    position: float | None  # None until the joint has been reported
    has_started: bool  # whether it has moved toward the target
    watched_seconds: float  # for which it has been reported, without the long gaps

    def __init__(self, node: Node, settings: Settings, target: float) -> None:
        self._subscription = PolledSubscription(node, JointState, settings.joint_states_topic, JOINT_QOS)
        self._names = joint_names(settings)
        self._target = target
        self._noise = _NOISE_FRACTION * settings.gripper_closed_position
        self._period = 1.0 / settings.rate
        self._now = 0.0
        self.watched_seconds = 0.0
        self._reset()

    def read(self) -> None:
        """Take the joint's newest position, if one has come. Call it once a tick."""
        self._now += self._period
        messages = [taken.message for taken in self._subscription.take_all_raw()]
        for name in self._names:
            position = newest_position(name, messages)
            if position is None:
                continue
            if name != self._names[-1]:
                # The preferred name has turned up, so whatever came under the other was not this joint's.
                self._names = [name]
                self._reset()
            self._observe(position)
            return

    def is_still(self) -> bool:
        return self._still_reports >= _STILL_REPORTS and self._reported_at - self._still_since >= _STILL_SECONDS

    def close(self) -> None:
        self._subscription.close()

    def _reset(self) -> None:
        self.position = None
        self.has_started = False
        self._max_distance = 0.0  # from the target, so far
        self._still_position = math.inf  # where it has been since `_still_since`, give or take the noise
        self._still_since = self._now
        self._still_reports = 0
        self._reported_at = self._now

    def _observe(self, position: float) -> None:
        self.position = position
        self.watched_seconds += min(self._now - self._reported_at, _MAX_WATCHED_GAP)
        self._reported_at = self._now
        # Motion away from the target is what is left of an earlier grip.
        distance = abs(position - self._target)
        self._max_distance = max(self._max_distance, distance)
        if distance < self._max_distance - self._noise:
            self.has_started = True
        if abs(position - self._still_position) > self._noise:
            self._still_position = position
            self._still_since = self._now
            self._still_reports = 0
        self._still_reports += 1


def newest_position(name: str, messages: list[bytes]) -> float | None:
    """Of a joint, from serialised joint states, oldest first. Only those whose bytes hold the name are decoded."""
    encoded_name = name.encode()
    for data in reversed(messages):
        if encoded_name in data:
            state = deserialize_message(data, JointState)
            positions = dict(zip(state.name, state.position, strict=False))
            if name in positions and math.isfinite(positions[name]):
                return positions[name]
    return None

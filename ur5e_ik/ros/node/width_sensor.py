"""The measured width of the gripper: from its joint on `joint_states`, or from the topic beside our own action."""

import math

from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from ur5e_ik.control.gripper_widths import MeasuredFingers
from ur5e_ik.ros.node.gripper_joint import JOINT_QOS, newest_position
from ur5e_ik.ros.node.gripper_link import OWN_ACTION_TYPE, GripperLink, joint_names, width_topic
from ur5e_ik.ros.polling import PolledSubscription, lossy

_STALE_SECONDS = 1.0  # after which a measurement no longer counts
_START_SECONDS = 0.5  # that the first measurement may take to come


class WidthSensor:
    """Reads the width on every tick, from the first call of `watch` that finds a gripper. Until then it is free."""

    def __init__(self, link: GripperLink) -> None:
        settings = link.settings
        self._link = link
        self._fingers = MeasuredFingers(settings.gripper_stroke)
        self._names = joint_names(settings)
        self._subscription: PolledSubscription | None = None
        self._is_by_joint = False
        self._subscribed_at = -math.inf  # s, on the link's clock
        self._measured_at = -math.inf

    @property
    def width(self) -> float | None:
        """In m. None without a recent measurement."""
        return self._fingers.width if self._link.now - self._measured_at <= _STALE_SECONDS else None

    def is_still(self) -> bool:
        return self._fingers.is_still()

    def is_starting(self) -> bool:
        """Whether its first measurement is still to be expected."""
        return self._fingers.width is None and self._link.now - self._subscribed_at < _START_SECONDS

    def watch(self) -> None:
        """Begin to read, if there is a gripper."""
        if self.width is not None:
            return
        link = self._link
        kind = link.kind()
        is_by_joint = kind != OWN_ACTION_TYPE
        if kind is None or (self._subscription is not None and is_by_joint == self._is_by_joint):
            return
        if self._subscription is not None:
            self._subscription.close()
        if is_by_joint:
            self._subscription = PolledSubscription(link.node, JointState, link.settings.joint_states_topic, JOINT_QOS)
        else:
            self._subscription = PolledSubscription(link.node, Float64, width_topic(link.settings), lossy(1))
        self._is_by_joint = is_by_joint
        self._subscribed_at = link.now

    def tick(self) -> None:
        if self._subscription is None:
            return
        self._fingers.tick(1.0 / self._link.settings.rate)
        width = self._read_joint(self._subscription) if self._is_by_joint else _read_width(self._subscription)
        if width is not None:
            self._fingers.add(width)
            self._measured_at = self._link.now

    def _read_joint(self, subscription: PolledSubscription) -> float | None:
        messages = [taken.message for taken in subscription.take_all_raw()]
        for name in self._names:
            position = newest_position(name, messages)
            if position is not None:
                self._names = self._names[: self._names.index(name) + 1]
                return self._link.linkage.width(position)
        return None


def _read_width(subscription: PolledSubscription) -> float | None:
    taken = subscription.take()
    return taken.message.data if taken is not None and math.isfinite(taken.message.data) else None

"""The `status` topic."""

import math
import time
from collections.abc import Callable

from rclpy.node import Node

from ur5e_ik import msg
from ur5e_ik.control.hosted import HostedController
from ur5e_ik.ros.convert import stamp_on
from ur5e_ik.ros.interfaces import LATCHED
from ur5e_ik.ros.observations import fill_status
from ur5e_ik.ros.polling import advertise
from ur5e_ik.status import Status


class StatusTopic:
    """Publishes the controller's status when it changes, and again as a heartbeat."""

    def __init__(self, node: Node, controller: HostedController, with_notice: Callable[[str], str]) -> None:
        """`with_notice` may add to each message."""
        self._controller = controller
        self._with_notice = with_notice
        self._clock = node.get_clock()
        self._publisher = advertise(node, msg.Status, "status", LATCHED)
        self._last: Status | None = None
        self._made_at = -math.inf  # s, on the monotonic clock

    def publish_if_changed(self) -> Status:
        """Returns the status, either way."""
        self._made_at = time.monotonic()
        status = self._controller.status
        if status != self._last:
            self._publish(status)
        return status

    def repeat(self, max_age: float) -> Status:
        """Publish it even if it is the same, and return it. It is slow to make, so one `max_age` s old will do."""
        status = self._last
        if status is None or time.monotonic() - self._made_at > max_age:
            status = self._controller.status
        self._publish(status)
        return status

    def _publish(self, status: Status) -> None:
        self._last = status
        message = msg.Status()
        fill_status(message, status._replace(message=self._with_notice(status.message)))
        message.header.stamp = stamp_on(self._clock)
        self._publisher.publish(message)

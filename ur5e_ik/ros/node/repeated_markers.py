"""A publisher of markers that says its last message again, since RViz's Reset forgets even latched ones."""

import math
import time

from rclpy.node import Node
from rclpy.serialization import serialize_message
from visualization_msgs.msg import MarkerArray

from ur5e_ik.ros.interfaces import LATCHED
from ur5e_ik.ros.polling import advertise

_REPEAT_PERIOD = 2.0  # s, at least
_REPEATED_BYTES_PER_SECOND = 50_000  # at most, so a large message is repeated less often


class RepeatedMarkers:
    """A latched publisher of MarkerArray. It repeats only while something subscribes."""

    def __init__(self, node: Node, topic: str) -> None:
        self._publisher = advertise(node, MarkerArray, topic, LATCHED)
        self._data = b""
        self._repeat_time = math.inf  # s, on the monotonic clock

    def publish(self, message: MarkerArray | bytes) -> None:
        self._data = message if isinstance(message, bytes) else serialize_message(message)
        self._publisher.publish(self._data)
        self._repeat_time = time.monotonic() + max(_REPEAT_PERIOD, len(self._data) / _REPEATED_BYTES_PER_SECOND)

    def withdraw(self) -> None:
        """Neither repeat the last message, nor give it to later subscribers."""
        if self._data:
            self._publisher.publish(MarkerArray())
            self._data = b""
            self._repeat_time = math.inf

    def has_subscribers(self) -> bool:
        return self._publisher.get_subscription_count() > 0

    def is_repeat_due(self) -> bool:
        return time.monotonic() >= self._repeat_time and self.has_subscribers()

    def repeat_if_due(self) -> None:
        if self.is_repeat_due():
            self.publish(self._data)

"""Tells the user of an input that was dropped or is in doubt."""

import math
import time

from rclpy.node import Node

from ur5e_ik.control.hosted import HostedController

_LOG_SECONDS = 2.0


class BadInput:
    """Reports of one kind of input. Each goes into the status, and into the log unless one has just gone there.

    rclpy's own throttle goes by the calling line, so here one kind of input would silence the others.
    """

    def __init__(self, node: Node, controller: HostedController, log_seconds: float = _LOG_SECONDS) -> None:
        self._logger = node.get_logger()
        self._controller = controller
        self._log_seconds = log_seconds
        self._logged_at = -math.inf  # s, on the monotonic clock

    def report(self, message: str) -> None:
        """Hold the node's lock."""
        self._controller.report_bad_input(message)
        now = time.monotonic()
        if now - self._logged_at >= self._log_seconds:
            self._logged_at = now
            self._logger.warning(message)

    def report_dropped(self, topic: str, error: Exception) -> None:
        self.report(f"dropped a message on {topic}: {error}")

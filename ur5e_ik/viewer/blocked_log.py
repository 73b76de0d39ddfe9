"""Says in the log why the arm has stopped short of where it was dragged."""

from rclpy.node import Node

from ur5e_ik.formats.printable import printable
from ur5e_ik.msg import Status
from ur5e_ik.ros.interfaces import LATCHED


class BlockedLog:
    """Warns once each time that the arm becomes blocked, or is blocked for another reason."""

    def __init__(self, node: Node) -> None:
        self._logger = node.get_logger()
        self._logged_reason: str | None = None
        node.create_subscription(Status, "status", self._on_status, LATCHED)

    def _on_status(self, status: Status) -> None:
        if status.state != Status.BLOCKED:
            self._logged_reason = None
        elif status.reason != self._logged_reason:
            self._logged_reason = status.reason
            self._logger.warning(printable(status.message))

"""The controller's health, for the standard tools."""

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from ur5e_ik.control.controller import Controller
from ur5e_ik.ros.polling import advertise
from ur5e_ik.status import Activity, Reason, Status


class Diagnostics:
    def __init__(self, node: Node, controller: Controller) -> None:
        self._node, self._controller = node, controller
        self._publisher = advertise(node, DiagnosticArray, "/diagnostics")

    def publish(self, status: Status, speed_scale: float) -> None:
        feedback = self._controller.feedback
        level = DiagnosticStatus.OK
        if status.state == Activity.BLOCKED and status.reason == Reason.ROBOT:
            level = DiagnosticStatus.ERROR
        elif status.state == Activity.BLOCKED or status.reason in (Reason.BAD_INPUT, Reason.ROBOT, Reason.LATE_TICKS):
            level = DiagnosticStatus.WARN
        values = {
            "state": status.state.name.lower(),
            "output": self._controller.settings.output,
            "late ticks": self._controller.late_ticks.count,
        }
        if feedback is not None:
            values |= {"speed slider": f"{speed_scale:.0%}", "following error": f"{feedback.following_error:.4f}"}
        entry = DiagnosticStatus(level=level, name=self._node.get_fully_qualified_name(), message=status.message)
        entry.hardware_id = self._controller.cell.multibody.description.element.get("name", "")
        entry.values = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
        message = DiagnosticArray(status=[entry])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)

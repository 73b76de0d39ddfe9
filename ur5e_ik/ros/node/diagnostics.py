"""The controller's health on /diagnostics, for the standard tools."""

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from ur5e_ik.control.health import Health
from ur5e_ik.ros.convert import stamp_on
from ur5e_ik.ros.polling import advertise
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.status import Activity, Reason, Status

_WORTH_A_WARNING = (Reason.BAD_INPUT, Reason.ROBOT, Reason.LATE_TICKS)


class Diagnostics:
    """The publisher of one entry, under the node's name."""

    def __init__(self, node: Node, cell: Workcell) -> None:
        self._node = node
        self._output = cell.settings.output
        self._robot_name = cell.multibody.description.element.get("name", "")
        self._publisher = advertise(node, DiagnosticArray, "/diagnostics")

    def publish(self, status: Status, health: Health, slider: float) -> None:
        """`slider` is the robot's speed scaling, from 0 to 1."""
        values = {"state": status.state.value, "output": self._output, "late ticks": str(health.late_ticks)}
        if health.following_error is not None:
            values["speed slider"] = f"{slider:.0%}"
            values["following error"] = f"{health.following_error:.4f}"
        entry = DiagnosticStatus(
            level=_level_of(status),
            name=self._node.get_fully_qualified_name(),
            message=status.message,
            hardware_id=self._robot_name,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[entry])
        message.header.stamp = stamp_on(self._node.get_clock())
        self._publisher.publish(message)


def _level_of(status: Status) -> bytes:
    if status.state == Activity.BLOCKED and status.reason == Reason.ROBOT:
        return DiagnosticStatus.ERROR
    if status.state == Activity.BLOCKED or status.reason in _WORTH_A_WARNING:
        return DiagnosticStatus.WARN
    return DiagnosticStatus.OK

"""The interactive marker that RViz shows on the tool. Dragging it sends setpoints; otherwise it rides along."""

import math
import time

import rclpy
from geometry_msgs.msg import PoseStamped, Quaternion
from rclpy.node import Node
from visualization_msgs.msg import InteractiveMarker, InteractiveMarkerControl, InteractiveMarkerFeedback

from ur5e_ik.errors import Error
from ur5e_ik.model.mounting import WORLD
from ur5e_ik.ros.polling import PolledSubscription, advertise
from ur5e_ik.ros.process import ros_running

try:
    from interactive_markers import InteractiveMarkerServer
except ImportError:
    raise Error("the RViz handle needs the ROS package interactive_markers; `ur5e_ik view` does not") from None

_NAME, _PERIOD = "tool", 0.1
_LET_GO_SECONDS = 10.0  # RViz may close in mid-drag


class Handle:
    def __init__(self, node: Node) -> None:
        self._tools, self._setpoints = (
            PolledSubscription(node, PoseStamped, "tcp_pose"),
            advertise(node, PoseStamped, "setpoint_pose"),
        )
        self._server, self._held_until = InteractiveMarkerServer(node, "handle"), 0.0
        node.create_timer(_PERIOD, self._ride)

    def _ride(self) -> None:
        if not (taken := self._tools.take()) or time.monotonic() < self._held_until:
            return
        if not self._server.setPose(_NAME, taken[0].pose):
            marker = InteractiveMarker(name=_NAME, pose=taken[0].pose, scale=0.2, controls=_controls())
            marker.header.frame_id = WORLD
            self._server.insert(marker, feedback_callback=self._on_feedback)
        self._server.applyChanges()

    def _on_feedback(self, feedback: InteractiveMarkerFeedback) -> None:
        if feedback.event_type == feedback.POSE_UPDATE:
            self._setpoints.publish(PoseStamped(header=feedback.header, pose=feedback.pose))
        if feedback.event_type != feedback.KEEP_ALIVE:
            self._held_until = 0.0 if feedback.event_type == feedback.MOUSE_UP else time.monotonic() + _LET_GO_SECONDS


def _controls() -> list[InteractiveMarkerControl]:
    """A control works along its own x, which these quaternions turn onto the x, z and y of the tool."""
    half, modes = (
        math.sqrt(0.5),
        {"move": InteractiveMarkerControl.MOVE_AXIS, "turn": InteractiveMarkerControl.ROTATE_AXIS},
    )
    return [
        InteractiveMarkerControl(
            name=f"{verb}_{axis}", orientation=Quaternion(w=half, **{about: half}), interaction_mode=mode
        )
        for axis, about in zip("xzy", "xyz", strict=True)
        for verb, mode in modes.items()
    ]


def run(ros_arguments: list[str]) -> None:
    with ros_running(ros_arguments) as interrupted:
        node = Node("ur5e_ik_handle")
        Handle(node)
        while not interrupted.is_set():
            rclpy.spin_once(node, timeout_sec=_PERIOD)

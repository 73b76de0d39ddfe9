"""`ur5e_ik handle`: the interactive marker that RViz shows on each tool."""

import math
import time

import rclpy
from geometry_msgs.msg import Pose, PoseStamped, Quaternion
from rclpy.node import Node
from std_msgs.msg import String
from visualization_msgs.msg import InteractiveMarker, InteractiveMarkerControl, InteractiveMarkerFeedback

from ur5e_ik.errors import Error
from ur5e_ik.model.mounting import WORLD, added_hands
from ur5e_ik.model.urdf import Description
from ur5e_ik.ros.interfaces import LATCHED
from ur5e_ik.ros.polling import PolledSubscription, advertise
from ur5e_ik.ros.process import ros_running
from ur5e_ik.ros.socket_buffers import large_receive_buffers
from ur5e_ik.viewer.blocked_log import BlockedLog

try:
    from interactive_markers import InteractiveMarkerServer
except ImportError:
    raise Error("the RViz handle needs the ROS package interactive_markers; `ur5e_ik view` does not") from None

_MARKER_NAME = "tool"
_MARKER_SIZE = 0.2  # m
_UPDATE_PERIOD = 0.1  # s
_DRAG_TIMEOUT = 10.0  # s without feedback, after which a drag counts as over: RViz may close in the middle of one


def run(ros_arguments: list[str]) -> None:
    """Serve the marker until the process is told to stop."""
    with ros_running(ros_arguments) as interrupted:
        with large_receive_buffers():
            node = Node("ur5e_ik_handle")
        Handles(node)  # the node's callbacks keep both alive
        BlockedLog(node)
        while not interrupted.is_set():
            rclpy.spin_once(node, timeout_sec=_UPDATE_PERIOD)


class Handles:
    """A handle on the tool, and on that of each further hand that the controller's model has."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._server = InteractiveMarkerServer(node, "handle")
        self._models = PolledSubscription(node, String, "model", LATCHED)
        self._handles = {"": Handle(node, self._server)}  # the main hand's name is empty
        node.create_timer(_UPDATE_PERIOD, self._update)

    def _update(self) -> None:
        model = self._models.take()
        if model is not None:
            self._use_hands(list(added_hands(Description.load(model.message.data)))[1:])
        for handle in self._handles.values():
            handle.follow_tool()
        self._server.applyChanges()

    def _use_hands(self, other_hands: list[str]) -> None:
        for hand in self._handles.keys() - {"", *other_hands}:  # of an earlier controller
            self._handles.pop(hand).close()
        for hand in other_hands:
            if hand not in self._handles:
                self._handles[hand] = Handle(self._node, self._server, hand)


class Handle:
    """An interactive marker with six degrees of freedom. Dragging it sends setpoints; otherwise it follows the tool."""

    def __init__(self, node: Node, server: InteractiveMarkerServer, hand: str = "") -> None:
        """Without a `hand`, it is the main one's."""
        prefix = f"{hand}/" if hand else ""
        self._node = node
        self._server = server
        self._name = prefix + _MARKER_NAME
        self._tool_poses = PolledSubscription(node, PoseStamped, f"{prefix}tcp_pose")
        self._setpoints = advertise(node, PoseStamped, f"{prefix}setpoint_pose")
        self._dragged_until = 0.0  # s, on the monotonic clock

    def follow_tool(self) -> None:
        """Put the marker where the tool is, unless it is being dragged. The tool's first pose creates it."""
        taken = self._tool_poses.take()
        if taken is None or time.monotonic() < self._dragged_until:
            return
        tool, _ = taken
        marker_exists = self._server.setPose(self._name, tool.pose)
        if not marker_exists:
            self._server.insert(_marker_at(self._name, tool.pose), feedback_callback=self._on_feedback)

    def close(self) -> None:
        self._server.erase(self._name)
        self._tool_poses.close()
        self._node.destroy_publisher(self._setpoints)

    def _on_feedback(self, feedback: InteractiveMarkerFeedback) -> None:
        if feedback.event_type == feedback.POSE_UPDATE:
            self._setpoints.publish(PoseStamped(header=feedback.header, pose=feedback.pose))
        if feedback.event_type == feedback.MOUSE_UP:
            self._dragged_until = 0.0
        elif feedback.event_type != feedback.KEEP_ALIVE:
            self._dragged_until = time.monotonic() + _DRAG_TIMEOUT


def _marker_at(name: str, pose: Pose) -> InteractiveMarker:
    """The marker at a pose in `world`, with an arrow and a ring for each of the tool's axes."""
    marker = InteractiveMarker(name=name, pose=pose, scale=_MARKER_SIZE)
    marker.header.frame_id = WORLD
    # A control works along its own x. These quarter turns take that onto each axis.
    root_half = math.sqrt(0.5)
    orientations = {
        "x": Quaternion(w=root_half, x=root_half),
        "z": Quaternion(w=root_half, y=root_half),
        "y": Quaternion(w=root_half, z=root_half),
    }
    modes = {"move": InteractiveMarkerControl.MOVE_AXIS, "turn": InteractiveMarkerControl.ROTATE_AXIS}
    for axis, orientation in orientations.items():
        for verb, mode in modes.items():
            control = InteractiveMarkerControl(name=f"{verb}_{axis}", orientation=orientation, interaction_mode=mode)
            marker.controls.append(control)
    return marker

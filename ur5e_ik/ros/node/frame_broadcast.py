"""Broadcasts the frames that the controller adds to the robot's. Only import this where tf2_ros is installed."""

import numpy as np
from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from ur5e_ik.model.mounting import TCP, WORLD
from ur5e_ik.numerics.poses import from_xyz_rpy
from ur5e_ik.numerics.se3 import to_quaternion
from ur5e_ik.ros.convert import stamp_on
from ur5e_ik.ros.interfaces import LATCHED
from ur5e_ik.ros.polling import advertise
from ur5e_ik.scene.workcell import Workcell


class FrameBroadcast:
    """It publishes `/tf_static` itself, since tf2_ros's static broadcaster never changes a frame that it has sent."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = advertise(node, TFMessage, "/tf_static", LATCHED)
        self._sent: Workcell | None = None

    def send_if_changed(self, cell: Workcell) -> None:
        sent = self._sent
        if sent is not None and cell.robot is sent.robot and cell.settings.frames == sent.settings.frames:
            return
        self._sent = cell
        transforms = [_to_transform(self._node, *frame) for frame in _frames_to_broadcast(self._node, cell)]
        if transforms or sent is not None:
            self._publisher.publish(TFMessage(transforms=transforms))


def _frames_to_broadcast(node: Node, cell: Workcell) -> list[tuple[str, str, np.ndarray]]:
    """Parent, child and pose of the frames that the controller adds, by their names on TF."""
    tcp = cell.tcp_on_the_wire()
    renamed = {TCP: tcp}
    frames = [
        (renamed.get(parent, parent), renamed.get(child, child), pose) for parent, child, pose in cell.added_frames()
    ]
    # A namespace has one controller, so of the arms that share a tree, at most one is in the tree's own namespace.
    # That one keeps the bare name too, for programs that look it up.
    owns_the_tree = node.resolve_topic_name("/tf_static") == f"{node.get_namespace().rstrip('/')}/tf_static"
    if tcp != TCP and owns_the_tree:
        frames.append((tcp, TCP, np.eye(4)))
    return frames + [(WORLD, name, from_xyz_rpy(*pose)) for name, pose in cell.settings.frames.items()]


def _to_transform(node: Node, parent: str, child: str, pose: np.ndarray) -> TransformStamped:
    message = TransformStamped(header=Header(stamp=stamp_on(node.get_clock()), frame_id=parent))
    message.child_frame_id = child
    translation = message.transform.translation
    rotation = message.transform.rotation
    translation.x, translation.y, translation.z = pose[:3, 3].tolist()
    rotation.x, rotation.y, rotation.z, rotation.w = to_quaternion(pose)
    return message

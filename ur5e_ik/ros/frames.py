"""Frames: those of the robot's own model, and through tf2_ros, where it is installed, any other."""

import numpy as np
from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.time import Time
from std_msgs.msg import Header

from ur5e_ik.controller import Controller
from ur5e_ik.errors import Code, MoveError, choices
from ur5e_ik.kernels.spatial import to_quaternion
from ur5e_ik.model.placement import WORLD
from ur5e_ik.model.poses import from_position_quaternion
from ur5e_ik.ros.convert import xyz, xyzw

try:
    import tf2_ros
except ImportError:
    tf2_ros = None


class Frames:
    def __init__(self, node: Node, controller: Controller) -> None:
        self._controller = controller
        if tf2_ros is None:
            return
        self._buffer = tf2_ros.Buffer()
        self._listener = tf2_ros.TransformListener(self._buffer, node)
        self._broadcaster = tf2_ros.StaticTransformBroadcaster(node)
        if added := controller.cell.added_frames():
            self._broadcaster.sendTransform([_to_transform(node, *frame) for frame in added])

    def name_or_pose(self, header: Header) -> str | np.ndarray:
        """A link's name, since the model knows where that is at any time; for another frame, its pose in `world`."""
        frame, links = header.frame_id.lstrip("/"), self._controller.cell.layout.links
        if not frame or frame in links:
            return frame
        source = "tf2_ros, which would know others, is not installed"
        if tf2_ros is not None:
            source = f"TF does not connect it to '{WORLD}'"
            # A stamp that is newer than the last transform is usual, and the latest is then the best there is.
            for time in (Time.from_msg(header.stamp) if header.stamp.sec >= 0 else Time(), Time()):
                try:
                    transform = self._buffer.lookup_transform(WORLD, frame, time).transform
                except tf2_ros.TransformException:
                    continue
                return from_position_quaternion(xyz(transform.translation), xyzw(transform.rotation))
        message = f"the frame '{frame:.80}' is not in the robot's model, and {source}; {choices(frame, links)}"
        raise MoveError(Code.UNKNOWN_FRAME, message)

    def pose(self, header: Header) -> np.ndarray:
        """Of the frame in `world`, now."""
        frame = self.name_or_pose(header)
        return self._controller.cell.frame_pose(frame, self._controller.governor.q) if isinstance(frame, str) else frame


def _to_transform(node: Node, parent: str, child: str, pose: np.ndarray) -> TransformStamped:
    message = TransformStamped(header=Header(stamp=node.get_clock().now().to_msg(), frame_id=parent))
    message.child_frame_id = child
    translation, rotation = message.transform.translation, message.transform.rotation
    translation.x, translation.y, translation.z = pose[:3, 3].tolist()
    rotation.x, rotation.y, rotation.z, rotation.w = to_quaternion(pose)
    return message

"""What the simulator tells of the can: its pose, as a perception system would, and the images of two cameras."""

import array
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from sensor_msgs.msg import Image

from ur5e_ik.model.mounting import WORLD
from ur5e_ik.numerics.checks import finite_vector
from ur5e_ik.ros.convert import fill_pose
from ur5e_ik.ros.polling import advertise
from ur5e_ik.sim import can_cell
from ur5e_ik.sim.camera import Camera
from ur5e_ik.sim.parameters import Declaration, declare_parameters
from ur5e_ik.sim.physics import PhysicalBody

_CYCLES_PER_POSE = 5  # of the robot, so 100 Hz
_CYCLES_PER_IMAGE = 20  # 25 Hz
_PARAMETERS = {
    "can": Declaration(
        list(can_cell.CAN_PLACE), "Setting it stands the can upright and at rest, with its centre here, in m."
    ),
    "image_size": Declaration(
        list(can_cell.DEFAULT_IMAGE_SIZE), "The height and the width of the cameras' images, in pixels."
    ),
}


class CanTopics:
    """Publishes `~/can_pose` and `~/<camera>_image`, and serves the parameters `can` and `image_size`.

    An image is made only while its topic has a subscriber.
    """

    def __init__(self, node: Node, body: PhysicalBody) -> None:
        self._body = body
        self._cycles = 0
        self._pose = PoseStamped()
        self._pose.header.frame_id = WORLD
        self._pose_publisher = advertise(node, PoseStamped, "~/can_pose")
        self._image_publishers = {name: advertise(node, Image, f"~/{name}_image") for name in can_cell.CAMERAS}
        self._cameras: dict[str, Camera] = {}
        declare_parameters(node, _PARAMETERS, self._apply_parameter)

    def step(self, stamp: Time) -> None:
        """Call it after each cycle of the robot."""
        self._cycles += 1
        if self._cycles % _CYCLES_PER_POSE == 0:
            self._pose.header.stamp = stamp
            fill_pose(self._pose.pose, self._body.can_pose())
            self._pose_publisher.publish(self._pose)
        if self._cycles % _CYCLES_PER_IMAGE == 0:
            for name, publisher in self._image_publishers.items():
                if publisher.get_subscription_count():
                    publisher.publish(_image_message(self._cameras[name].image(), stamp))

    def _apply_parameter(self, name: str, value: Any) -> None:
        if name == "can":
            self._body.place_can(finite_vector(value, 3, "can"))
        else:
            size = can_cell.checked_image_size(value)
            self._cameras = {camera: Camera(self._body, view, size) for camera, view in can_cell.CAMERAS.items()}


def _image_message(pixels: np.ndarray, stamp: Time) -> Image:
    height, width, channels = pixels.shape
    message = Image(height=height, width=width, encoding="rgb8", step=width * channels)
    message.header.stamp = stamp
    message.data = array.array("B", pixels.tobytes())  # any other type would be checked byte by byte
    return message

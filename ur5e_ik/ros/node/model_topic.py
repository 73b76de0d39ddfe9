"""The topic `model`: the URDF in use, with `world` and `tcp`."""

import uuid

from rclpy.node import Node
from std_msgs.msg import String

from ur5e_ik.ros.interfaces import LATCHED, RUN_MARK
from ur5e_ik.ros.polling import advertise
from ur5e_ik.scene.workcell import Workcell


class ModelTopic:
    """A comment at the end names this run of the controller, so that a client can tell a new tool from a restart."""

    def __init__(self, node: Node, cell: Workcell) -> None:
        self._publisher = advertise(node, String, "model", LATCHED)
        self._comment = f"{RUN_MARK}{uuid.uuid4()} -->"
        self._published: object = None
        self.publish_if_changed(cell)

    def publish_if_changed(self, cell: Workcell) -> None:
        description = cell.multibody.description
        if description is not self._published:
            self._published = description
            self._publisher.publish(String(data=f"{description.xml()}\n{self._comment}"))

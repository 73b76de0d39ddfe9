"""The arm without a robot: its commands are published as its joint states."""

from builtin_interfaces.msg import Time
from rclpy.node import Node
from sensor_msgs.msg import JointState

from ur5e_ik.control.controller import Controller
from ur5e_ik.ros.polling import advertise


class ImaginaryArm:
    """Steps the controller, and publishes each command on `joint_states_topic`."""

    def __init__(self, node: Node, controller: Controller) -> None:
        self._controller = controller
        self._publisher = advertise(node, JointState, controller.settings.joint_states_topic)
        self._message = JointState(name=controller.cell.joint_names_on_the_wire())

    def tick(self, interval: float, stamp: Time) -> None:
        """`interval` is the seconds since the last tick."""
        self._controller.step(interval=interval)
        self._message.header.stamp = stamp
        self._message.position = self._controller.governor.q.tolist()
        self._message.velocity = self._controller.governor.velocity.tolist()
        self._publisher.publish(self._message)

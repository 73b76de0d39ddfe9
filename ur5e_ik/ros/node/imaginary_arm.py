"""The arm without a robot: its commands are published as its joint states."""

from builtin_interfaces.msg import Time
from rclpy.node import Node
from sensor_msgs.msg import JointState

from ur5e_ik.control.step_result import StepResult
from ur5e_ik.ros.polling import advertise
from ur5e_ik.ros.tick_messages import JointStateWriter
from ur5e_ik.scene.workcell import Workcell


class ImaginaryArm:
    """The publisher of `joint_states_topic`."""

    def __init__(self, node: Node, cell: Workcell) -> None:
        self._publisher = advertise(node, JointState, cell.settings.joint_states_topic)
        self._writer = JointStateWriter(cell.joint_names_on_the_wire())

    def publish(self, result: StepResult, stamp: Time) -> None:
        self._publisher.publish(self._writer.write(stamp, result.joints, result.velocities))

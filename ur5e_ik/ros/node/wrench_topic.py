"""The `tcp_wrench` topic."""

from builtin_interfaces.msg import Time
from geometry_msgs.msg import WrenchStamped
from rclpy.node import Node

from ur5e_ik.control.hosted import HostedController
from ur5e_ik.numerics.wrenches import rotated
from ur5e_ik.ros.polling import advertise
from ur5e_ik.ros.tick_messages import WrenchWriter


class WrenchTopic:
    """Publishes the wrench on every tick on which it is known.

    It is in the tool point's own frame, since a message's torque is about the origin of the frame that it names.
    """

    def __init__(self, node: Node, controller: HostedController) -> None:
        self._controller = controller
        self._publisher = advertise(node, WrenchStamped, "tcp_wrench")
        self._writer = WrenchWriter(controller.workcell.tcp_on_the_wire())

    def publish(self, stamp: Time) -> None:
        wrench_W = self._controller.wrench
        if wrench_W is not None and self._publisher.get_subscription_count() > 0:
            R_WT = self._controller.tool_pose[:3, :3]
            self._publisher.publish(self._writer.write(stamp, rotated(R_WT.T, wrench_W)))

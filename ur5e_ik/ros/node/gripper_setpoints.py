"""The `setpoint_gripper` topic."""

from rclpy.node import Node
from std_msgs.msg import Float64

from ur5e_ik.control.hosted import HostedController
from ur5e_ik.errors import InputError
from ur5e_ik.ros.interfaces import GRIPPER_SETPOINT_TOPIC
from ur5e_ik.ros.node.bad_input import BadInput
from ur5e_ik.ros.polling import PolledSubscription


class GripperSetpoints:
    """Passes the newest width on to the controller, once a tick. Unlike the arm's setpoints, it does so in a move."""

    def __init__(self, node: Node, controller: HostedController) -> None:
        self._bad_input = BadInput(node, controller)
        self._controller = controller
        self._subscription = PolledSubscription(node, Float64, GRIPPER_SETPOINT_TOPIC)

    def read(self) -> None:
        taken = self._subscription.take_raw()
        if taken is None:
            return
        try:
            self._controller.set_gripper(self._subscription.reader(taken.message).float64())
        except InputError as error:
            self._bad_input.report_dropped(GRIPPER_SETPOINT_TOPIC, error)

    def discard(self) -> None:
        """Throw away a width that has come and not been passed on."""
        self._subscription.take_raw()

    def match_publisher_qos(self) -> None:
        self._subscription.match_publisher_qos()

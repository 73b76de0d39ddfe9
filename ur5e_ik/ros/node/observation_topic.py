"""The `observation` topic."""

from collections.abc import Callable

from builtin_interfaces.msg import Time
from rclpy.node import Node

from ur5e_ik import msg
from ur5e_ik.control.hosted import HostedController
from ur5e_ik.model.mounting import WORLD
from ur5e_ik.ros.node.width_sensor import WidthSensor
from ur5e_ik.ros.observations import fill_observation
from ur5e_ik.ros.polling import advertise


class ObservationTopic:
    """Publishes the controller's observation on every tick, but only while somebody listens."""

    def __init__(
        self, node: Node, controller: HostedController, sensor: WidthSensor, with_notice: Callable[[str], str]
    ) -> None:
        """`with_notice` may add to each status's message."""
        self._controller = controller
        self._sensor = sensor
        self._with_notice = with_notice
        self._publisher = advertise(node, msg.Observation, "observation")
        self._message = msg.Observation(joint_names=controller.joint_names)
        self._message.header.frame_id = WORLD

    def publish(self, stamp: Time) -> None:
        if self._publisher.get_subscription_count() == 0:
            return
        self._sensor.watch()
        if self._sensor.is_starting():  # the first observations would say that there is no gripper
            return
        message = self._message
        fill_observation(message, self._controller.observe())
        message.header.stamp = stamp
        message.status.header.stamp = stamp
        message.status.message = self._with_notice(message.status.message)
        self._publisher.publish(message)

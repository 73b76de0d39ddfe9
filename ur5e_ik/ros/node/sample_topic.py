"""The `sample` topic, from which a client records episodes."""

from builtin_interfaces.msg import Time
from rclpy.node import Node

from ur5e_ik.control.hosted import HostedController
from ur5e_ik.control.tick_samples import measurement_of
from ur5e_ik.msg import Sample
from ur5e_ik.ros.node.width_sensor import WidthSensor
from ur5e_ik.ros.polling import advertise
from ur5e_ik.ros.samples import SAMPLE_TOPIC, fill_sample

_DEPTH = 100  # messages that are kept, to send again to a recorder that has missed them


class SampleTopic:
    """Publishes each tick, but only while somebody listens. Unlike an observation it has no status, which is slow."""

    def __init__(self, node: Node, controller: HostedController, sensor: WidthSensor) -> None:
        self._controller = controller
        self._sensor = sensor
        self._publisher = advertise(node, Sample, SAMPLE_TOPIC, _DEPTH)
        self._message = Sample()

    def publish(self, stamp: Time) -> None:
        if self._publisher.get_subscription_count() == 0:
            return
        self._sensor.watch()
        if self._sensor.is_starting():  # the first samples would say that there is no gripper
            return
        self._message.stamp = stamp
        fill_sample(self._message, measurement_of(self._controller.observe()), self._controller.response())
        self._publisher.publish(self._message)

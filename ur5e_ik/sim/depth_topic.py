"""A depth camera of the simulator, which publishes what it sees on the controller's `obstacle_cloud`."""

from collections import deque

import numpy as np
from builtin_interfaces.msg import Time
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2

from ur5e_ik.model.mounting import WORLD
from ur5e_ik.ros.cloud_messages import to_cloud_message
from ur5e_ik.ros.convert import to_seconds
from ur5e_ik.ros.interfaces import CLOUD_TOPIC
from ur5e_ik.ros.polling import advertise
from ur5e_ik.sim.camera import Camera

_CYCLES_PER_CLOUD = 50  # of the robot, so 10 Hz
_LATENCY = 0.06  # s from a cloud's stamp until it is sent
_DEPTH_NOISE = 0.002  # m; the standard deviation


class DepthTopic:
    """Publishes a camera's points in `world`, late and noisy as a real one's. `count` is of the clouds so far."""

    def __init__(self, node: Node, camera: Camera) -> None:
        self.count = 0
        self._camera = camera
        self._publisher = advertise(node, PointCloud2, CLOUD_TOPIC)
        self._unsent: deque[PointCloud2] = deque()
        self._rng = np.random.default_rng(0)
        self._cycles = 0

    def step(self, stamp: Time) -> None:
        """Call it after each cycle of the robot. It renders only while the topic has a subscriber."""
        self._cycles += 1
        if self._cycles % _CYCLES_PER_CLOUD == 0 and self._publisher.get_subscription_count():
            message = to_cloud_message(self._camera.points(_DEPTH_NOISE, self._rng))
            message.header.stamp = stamp
            message.header.frame_id = WORLD
            self._unsent.append(message)
        if self._unsent and to_seconds(stamp) - to_seconds(self._unsent[0].header.stamp) >= _LATENCY:
            self._publisher.publish(self._unsent.popleft())
            self.count += 1

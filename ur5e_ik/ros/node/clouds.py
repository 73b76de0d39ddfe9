"""Point clouds, on the topic `obstacle_cloud` and by the service `set_cloud`. They are made ready beside the tick."""

import threading
from collections.abc import Sequence

import numpy as np
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from ur5e_ik.control.hosted import HostedController
from ur5e_ik.control.posture_history import PostureHistory
from ur5e_ik.errors import Code, Error, InputError, MoveError
from ur5e_ik.ros.cloud_messages import points_of
from ur5e_ik.ros.convert import seconds_on, to_seconds
from ur5e_ik.ros.interfaces import CLOUD_TOPIC
from ur5e_ik.ros.node.bad_input import BadInput
from ur5e_ik.ros.node.frames import Frames
from ur5e_ik.ros.node.requests import code_of
from ur5e_ik.ros.node.slow_requests import SlowGroup
from ur5e_ik.ros.polling import reliability_for
from ur5e_ik.scene.point_cloud import checked_points, make_cloud
from ur5e_ik.srv import SetCloud


class Clouds:
    """Filters each cloud on a thread of its own, and takes the node's `lock` only to put it in force.

    Of the messages that come meanwhile, only the newest is kept.
    """

    def __init__(self, node: Node, controller: HostedController, frames: Frames, lock: threading.RLock) -> None:
        self._node = node
        self._controller = controller
        self._frames = frames
        self._lock = lock
        self._history: PostureHistory | None = None  # until the joints are known
        self._bad_input = BadInput(node, controller)
        self._group = SlowGroup(node, "clouds")
        self._subscribe(ReliabilityPolicy.RELIABLE)
        node.create_service(SetCloud, "set_cloud", self._on_request, callback_group=self._group)

    def note_posture(self, time: float) -> None:
        """Call it on each tick on which the joints are known, with the node's time in s."""
        if self._history is None:
            self._history = PostureHistory(self._controller.period, time, self._controller.joints)
        self._history.add(time, self._controller.joints)

    def match_publisher_qos(self) -> None:
        """Take the reliability that suits the publishers, between two clouds."""
        wanted = reliability_for(self._node, self._subscription.topic_name)
        if wanted != self._subscription.qos_profile.reliability and not self._group.thread.is_busy():
            self._node.destroy_subscription(self._subscription)
            self._subscribe(wanted)

    def close(self) -> None:
        self._group.thread.close()

    def _subscribe(self, reliability: ReliabilityPolicy) -> None:
        self._subscription = self._node.create_subscription(
            PointCloud2,
            CLOUD_TOPIC,
            self._on_message,
            QoSProfile(depth=1, reliability=reliability),
            callback_group=self._group,
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
        )

    def _on_message(self, message: PointCloud2) -> None:
        try:
            # One that has not even fields is no camera's, whatever its stamp.
            self._put_in_force(points_of(message), message.header if message.fields else Header())
        except Error as error:
            with self._lock:
                self._bad_input.report_dropped(CLOUD_TOPIC, error)

    def _on_request(self, request: SetCloud.Request, response: SetCloud.Response) -> SetCloud.Response:
        try:
            if len(request.points) % 3:
                raise InputError(f"the points are {len(request.points)} numbers, and each needs three")
            self._put_in_force(checked_points(np.asarray(request.points).reshape(-1, 3)), request.header)
            response.message = "the cloud is in force"
        except Error as error:
            response.error_code = int(code_of(error))
            response.message = str(error)
        return response

    def _put_in_force(self, points: np.ndarray, header: Header) -> None:
        """Raises Error, and then the last cloud stays."""
        stamp = to_seconds(header.stamp)
        postures = self._postures_at(stamp)
        sensor_pose = self._frames.awaiting(lambda: self._frames.sensor_pose(header, postures[0]))
        cloud = make_cloud(self._controller.workcell, points, sensor_pose, postures)
        with self._lock:
            self._controller.use_cloud(cloud, seconds_on(self._node.get_clock()) - stamp if stamp else None)

    def _postures_at(self, stamp: float) -> Sequence[np.ndarray]:
        with self._lock:
            if self._history is None:
                message = "the robot has not reported its joints, so its own points cannot be told from the others"
                raise MoveError(Code.ROBOT_FAULT, message)
            return self._history.postures_at(stamp)

"""The markers that the controller has drawn, and has not erased since."""

from rclpy.qos import QoSProfile
from visualization_msgs.msg import Marker, MarkerArray

from ur5e_ik.ros.client.remote_controller import RemoteController
from ur5e_ik.ros.client.remote_node import RemoteNode
from ur5e_ik.ros.interfaces import LATCHED
from ur5e_ik.ros.polling import PolledSubscription

_QOS = QoSProfile(depth=50, durability=LATCHED.durability)


class MarkerFeed:
    """Adds up the messages of the topic `markers`, as RViz does. A restart of the controller erases them all."""

    def __init__(self, remote: RemoteController) -> None:
        self._remote = remote
        self._node: RemoteNode | None = None  # that has drawn `_markers`
        self._subscription: PolledSubscription | None = None
        self._markers: dict[tuple[str, int], Marker] = {}  # by namespace and id

    def get(self) -> list[Marker]:
        """A marker that has not changed is the same object as it was."""
        node = self._remote.node()
        if self._subscription is None or node is not self._node:
            if self._subscription is not None:
                self._subscription.close()
            self._subscription = PolledSubscription(self._remote.connection.node, MarkerArray, "markers", _QOS)
            self._node = node
            self._markers = {}
        for message, _ in iter(self._subscription.take, None):
            for marker in message.markers:
                key = (marker.ns, marker.id)
                if marker.action != Marker.ADD:
                    self._markers.pop(key, None)
                elif self._markers.get(key) != marker:
                    self._markers[key] = marker
        return list(self._markers.values())

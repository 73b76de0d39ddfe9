"""A client's publishers of setpoints."""

from typing import Any

from std_msgs.msg import Float64

from ur5e_ik.ros.client.connection import FLUSH_TIME
from ur5e_ik.ros.client.remote_controller import RemoteController
from ur5e_ik.ros.interfaces import GRIPPER_SETPOINT_TOPIC, HAND_SETPOINT_TOPICS, SETPOINT_TYPES
from ur5e_ik.ros.polling import advertise
from ur5e_ik.scene.hands import checked_hand

_TOPICS = {kind: topic for topic, kind in SETPOINT_TYPES.items()} | {Float64: GRIPPER_SETPOINT_TOPIC}


class SetpointChannel:
    """Sends each setpoint on the topic that its type belongs to."""

    def __init__(self, remote: RemoteController) -> None:
        self._remote = remote
        self._publishers = {topic: advertise(remote.connection.node, kind, topic) for kind, topic in _TOPICS.items()}

    def send(self, message: Any, hand: str = "") -> None:
        """It waits until the controller subscribes. Raises InputError for an unknown hand."""
        topic = _TOPICS[type(message)]
        if hand != "":
            topic = f"{checked_hand(hand, self._remote.hand_names())}/{topic}"
        if topic not in self._publishers:  # a hand's, which are known only once the controller has answered
            self._advertise_for(hand)
        publisher = self._publishers[topic]
        self._remote.connection.until(publisher.get_subscription_count)
        publisher.publish(message)

    def flush(self) -> None:
        """Give what has been sent a moment to be delivered."""
        for publisher in self._publishers.values():
            publisher.wait_for_all_acked(FLUSH_TIME)

    def _advertise_for(self, hand: str) -> None:
        """All of its topics at once, so that the first message on another need not wait to be discovered."""
        for topic in HAND_SETPOINT_TOPICS:
            name = f"{hand}/{topic}"
            self._publishers[name] = advertise(self._remote.connection.node, SETPOINT_TYPES[topic], name)

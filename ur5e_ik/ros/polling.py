"""Publishers and subscriptions that cost the executor nothing."""

import importlib
import itertools
import time
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message


def lossy(depth: int) -> QoSProfile:
    """Best effort, which as a subscription matches any publisher."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


def optional_interface(module: str, name: str) -> Any:
    """A message, service or action type from a package that need not be installed, or None."""
    try:
        return getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError):
        return None


def advertise(node: Node, message_type: type, topic: str, qos: QoSProfile | int = 10) -> Publisher:
    """Without rclpy's default event handler, which the executor would visit on every wake-up."""
    events = PublisherEventCallbacks(use_default_callbacks=False)
    return node.create_publisher(message_type, topic, qos, event_callbacks=events)


class _NeverExecuted(CallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class PolledSubscription:
    """A subscription that is read when its owner likes. A callback for each message takes five times the CPU."""

    def __init__(self, node: Node, message_type: type, topic: str, qos: QoSProfile | None = None) -> None:
        self._node, self._type, self.topic = node, message_type, topic
        self._subscribe(qos or QoSProfile(depth=1))

    def take(self, *, since_sent: bool = False) -> tuple[Any, float] | None:
        """The oldest message that is kept, and the seconds since it arrived, or since it was sent."""
        return self._take("source_timestamp" if since_sent else "received_timestamp", raw=False)

    def take_raw(self, *, since_sent: bool = False) -> tuple[bytes, float] | None:
        """The same as bytes, for `decode`. Making Python objects is most of what a take costs."""
        return self._take("source_timestamp" if since_sent else "received_timestamp", raw=True)

    def take_all_raw(self) -> list[tuple[bytes, float]]:
        """What `take_raw` gives, for every message that is kept, oldest first."""
        return list(itertools.islice(iter(self.take_raw, None), self._subscription.qos_profile.depth))

    def decode(self, data: bytes) -> Any:
        return deserialize_message(data, self._type)

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def has_publisher(self) -> bool:
        return self._subscription.get_publisher_count() > 0

    def match_publisher_qos(self) -> None:
        """Reliable delivery saves a message that is sent once, but shuts out a best-effort publisher."""
        publishers = self._node.get_publishers_info_by_topic(self._subscription.topic_name)
        is_lossy = any(info.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for info in publishers)
        wanted = ReliabilityPolicy.BEST_EFFORT if is_lossy else ReliabilityPolicy.RELIABLE
        if wanted != self._subscription.qos_profile.reliability:
            self._node.destroy_subscription(self._subscription)
            self._subscribe(QoSProfile(depth=1, reliability=wanted))

    def _take(self, timestamp: str, raw: bool) -> tuple[Any, float] | None:
        with self._subscription.handle:
            taken = self._subscription.handle.take_message(self._type, raw)
        if taken is None:
            return None
        message, info = taken
        return message, max(time.time() - 1e-9 * info[timestamp], 0.0) if info[timestamp] else 0.0

    def _subscribe(self, qos: QoSProfile) -> None:
        self._subscription = self._node.create_subscription(
            self._type,
            self.topic,
            lambda _: None,
            qos,
            callback_group=_NeverExecuted(),
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
        )

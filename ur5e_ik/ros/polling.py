"""Publishers and subscriptions that cost the executor nothing."""

import importlib
import time
from typing import Any, NamedTuple

from rclpy.action import ActionClient
from rclpy.callback_groups import CallbackGroup, MutuallyExclusiveCallbackGroup
from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message, serialize_message

from ur5e_ik.ros.cdr import LITTLE_ENDIAN_HEADER, CdrReader


def lossy(depth: int) -> QoSProfile:
    """A best-effort QoS. A subscription with it matches any publisher."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


def reliability_for(node: Node, topic: str) -> ReliabilityPolicy:
    """For a subscription to the topic of this full name: reliable, unless a publisher is best effort.

    Reliable delivery saves a message that is large or is sent only once, but shuts out a best-effort publisher.
    """
    publishers = node.get_publishers_info_by_topic(topic)
    is_lossy = any(info.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for info in publishers)
    return ReliabilityPolicy.BEST_EFFORT if is_lossy else ReliabilityPolicy.RELIABLE


def optional_interface(module: str, name: str) -> Any:
    """A message, service or action type from a package that need not be installed, or None."""
    try:
        return getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError):
        return None


def advertise(node: Node, message_type: type, topic: str, qos: QoSProfile | int = 10) -> Publisher:
    """Create a publisher without rclpy's default event handler, which the executor would visit on every wake-up."""
    events = PublisherEventCallbacks(use_default_callbacks=False)
    return node.create_publisher(message_type, topic, qos, event_callbacks=events)


class Taken(NamedTuple):
    """A message from a subscription's queue."""

    message: Any  # bytes, if it was taken raw
    age: float  # s on the wall clock since it arrived, or since it was sent; 0 if the middleware does not say


class _NeverExecuted(CallbackGroup):
    """A callback group whose subscriptions the executor leaves alone."""

    def can_execute(self, entity: Any) -> bool:
        return False


class _GatedGroup(MutuallyExclusiveCallbackGroup):
    """A callback group that the executor leaves alone until it `is_open`."""

    is_open = False

    def can_execute(self, entity: Any) -> bool:
        return self.is_open and super().can_execute(entity)


def wake_executor(node: Node) -> None:
    """Have the node's executor, if it has one, look again at what it may run."""
    if node.executor is not None:
        node.executor.wake()


def action_client(node: Node, action_type: Any, name: str, **options: Any) -> ActionClient:
    """Create one while another thread spins the node. rclpy would show it to that thread before it is whole."""
    gate = _GatedGroup()
    client = ActionClient(node, action_type, name, callback_group=gate, **options)
    gate.is_open = True
    wake_executor(node)
    return client


class PolledSubscription:
    """A subscription that is read when its owner likes. A callback for each message takes five times the CPU."""

    def __init__(self, node: Node, message_type: type, topic: str, qos: QoSProfile | None = None) -> None:
        """By default, it keeps only the newest message."""
        self.topic = topic
        self._node = node
        self._type = message_type
        self._subscribe(QoSProfile(depth=1) if qos is None else qos)

    def take(self, *, since_sent: bool = False) -> Taken | None:
        """The oldest message in the queue, if any. Its age counts from its arrival, unless `since_sent`."""
        # Not rclpy's own decoding in `take_message`, which turns a KeyboardInterrupt into a RuntimeError.
        taken = self.take_raw(since_sent=since_sent)
        return None if taken is None else Taken(self.decode(taken.message), taken.age)

    def take_raw(self, *, since_sent: bool = False) -> Taken | None:
        """Like `take`, but as bytes for `decode`. Making Python objects is most of what a take costs."""
        data_and_info = self._take_with_info()
        if data_and_info is None:
            return None
        data, info = data_and_info
        nanoseconds = info["source_timestamp" if since_sent else "received_timestamp"]
        if not nanoseconds:
            return Taken(data, 0.0)
        return Taken(data, max(time.time() - 1e-9 * nanoseconds, 0.0))

    def take_all_raw(self, max_count: int | None = None) -> list[Taken]:
        """The messages in the queue as bytes, oldest first: up to `max_count`, or by default the queue's depth."""
        if max_count is None:
            max_count = self._subscription.qos_profile.depth
        messages = []
        for _ in range(max_count):
            taken = self.take_raw()
            if taken is None:
                break
            messages.append(taken)
        return messages

    def take_stamped(self) -> tuple[int, bytes] | None:
        """The oldest message as bytes, after the nanoseconds on its sender's clock at which it was sent."""
        data_and_info = self._take_with_info()
        if data_and_info is None:
            return None
        data, info = data_and_info
        return info["source_timestamp"], data

    def decode(self, data: bytes) -> Any:
        """The message in these bytes."""
        try:
            return deserialize_message(data, self._type)
        except TypeError as error:
            # rclpy wraps what a signal handler raises meanwhile, and a move is canceled only on the exception itself.
            if isinstance(error.__cause__, KeyboardInterrupt | SystemExit):
                raise error.__cause__ from None
            raise

    def reader(self, data: bytes) -> CdrReader:
        """For a message's fields, at far less cost than `decode`. rclpy first converts one in another encoding."""
        return CdrReader(data if data.startswith(LITTLE_ENDIAN_HEADER) else serialize_message(self.decode(data)))

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def has_publisher(self) -> bool:
        return self._subscription.get_publisher_count() > 0

    def match_publisher_qos(self) -> None:
        """Take the reliability that suits the publishers. A change subscribes anew, with a depth of one."""
        wanted = reliability_for(self._node, self._subscription.topic_name)
        if wanted != self._subscription.qos_profile.reliability:
            self._node.destroy_subscription(self._subscription)
            self._subscribe(QoSProfile(depth=1, reliability=wanted))

    def _take_with_info(self) -> tuple[bytes, dict[str, Any]] | None:
        with self._handle:
            return self._handle.take_message(self._type, True)

    def _subscribe(self, qos: QoSProfile) -> None:
        self._subscription = self._node.create_subscription(
            self._type,
            self.topic,
            lambda _: None,
            qos,
            callback_group=_NeverExecuted(),
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
        )
        self._handle = self._subscription.handle

"""Listens to TF at little cost to the control loop. Only import this where tf2_ros is installed."""

import itertools
import math
import time

import numpy as np
import tf2_ros
from builtin_interfaces.msg import Time as Stamp
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from rclpy.time import Time
from tf2_msgs.msg import TFMessage

from ur5e_ik.model.mounting import WORLD
from ur5e_ik.numerics.poses import from_position_quaternion
from ur5e_ik.ros.convert import seconds_on, xyz, xyzw
from ur5e_ik.ros.node.tf_thinning import Thinner
from ur5e_ik.ros.polling import PolledSubscription

# Time for the publishers to find a new subscription, and for one of 1 Hz to send twice.
_WARM_UP_SECONDS = 3.0
# All publishers share the queue. It holds 2 s of the UR driver's messages, so that a stall loses no rarer one.
_QUEUE_DEPTH = 1000
# A backlog is worked off over several reads, so that it makes no tick late.
_MAX_PER_SECOND = 5000  # messages of each topic
_MIN_PERIOD = 0.02  # s; at a faster tick, a read must still hold a whole batch
# Between lookups, messages are left to gather for this long: a batch costs less than its messages one tick at a time.
_BATCH_SECONDS = 0.07
# The thinner is emptied this often, or frames that are sent only once would pile up in it.
_FLUSH_SECONDS = 0.5
_AUTHORITY = "default_authority"


class TfListener:
    """Fills a tf2 buffer when `read` is called. tf2_ros's own listener wakes the executor for every message.

    `/tf_static` is quiet, and is heard from the start. `/tf` is left alone until a frame needs it.
    """

    def __init__(self, node: Node, period: float) -> None:
        """`period` is the time in s between calls of `keep_up`."""
        self._node = node
        self._most_per_read = round(_MAX_PER_SECOND * max(period, _MIN_PERIOD))
        self._buffer = tf2_ros.Buffer()
        latched = QoSProfile(depth=_QUEUE_DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._static = PolledSubscription(node, TFMessage, "/tf_static", latched)
        self._moving: PolledSubscription | None = None
        self._thinner = Thinner()
        self._flush_at = 0.0
        self._batch_at = 0.0
        self._warm_at = math.inf

    def listen_to_moving_frames(self) -> None:
        if self._moving is None:
            self._moving = PolledSubscription(self._node, TFMessage, "/tf", QoSProfile(depth=_QUEUE_DEPTH))
            # By the wall clock, which is what discovery takes.
            self._warm_at = time.monotonic() + _WARM_UP_SECONDS

    def is_warming_up(self) -> bool:
        """Whether a frame may be missing only because listening has just begun."""
        return time.monotonic() < self._warm_at

    def keep_up(self) -> None:
        """Call often. Reads when a batch is due."""
        if time.monotonic() >= self._batch_at:
            self.read()

    def read(self) -> None:
        """Take in what has arrived."""
        for static, _ in itertools.islice(iter(self._static.take, None), self._most_per_read):
            for transform in static.transforms:
                self._buffer.set_transform_static(transform, _AUTHORITY)
        batch = list(itertools.islice(iter(self._moving.take_raw, None), self._most_per_read)) if self._moving else []
        for moving, _ in batch:
            if (message := self._thinner.add(moving)) is not None:
                self._store(message)
        if len(batch) < self._most_per_read:
            self._batch_at = time.monotonic() + _BATCH_SECONDS
        if time.monotonic() > self._flush_at:
            self._flush()

    def pose(self, frame: str, stamp: Stamp) -> np.ndarray | None:
        """Of the frame in `world`, at the stamp or else at its latest. None if TF does not connect the two."""
        self._flush()
        # A stamp that is newer than the last transform is usual, and the latest is then the best there is.
        for when in (Time.from_msg(stamp) if stamp.sec >= 0 else Time(), Time()):
            try:
                transform = self._buffer.lookup_transform(WORLD, frame, when).transform
            except tf2_ros.TransformException:
                continue
            return from_position_quaternion(xyz(transform.translation), xyzw(transform.rotation))
        return None

    def connects(self, frame: str) -> bool:
        return self.pose(frame, Stamp()) is not None

    def age(self, frame: str) -> float:
        """Of the newest transform of the stalest link between the frame and `world`, in s. 0 if none of them moves."""
        try:
            newest = self._buffer.get_latest_common_time(WORLD, frame).nanoseconds
        except tf2_ros.TransformException:
            return 0.0
        # tf2 gives static links the time 0, whatever their stamps.
        return seconds_on(self._node.get_clock()) - 1e-9 * newest if newest else 0.0

    def _flush(self) -> None:
        self._flush_at = time.monotonic() + _FLUSH_SECONDS
        for message in self._thinner.flush():
            self._store(message)

    def _store(self, message: bytes) -> None:
        for transform in deserialize_message(message, TFMessage).transforms:
            self._buffer.set_transform(transform, _AUTHORITY)

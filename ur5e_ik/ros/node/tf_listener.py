"""Listens to TF at little cost to the control loop. Only import this where tf2_ros is installed."""

import contextlib
import math
import time

import numpy as np
import tf2_ros
from builtin_interfaces.msg import Time as Stamp
from geometry_msgs.msg import Transform
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from rclpy.time import Time
from tf2_msgs.msg import TFMessage

from ur5e_ik.errors import InputError
from ur5e_ik.model.mounting import WORLD
from ur5e_ik.numerics.poses import from_position_quaternion
from ur5e_ik.ros.convert import seconds_on, xyz, xyzw
from ur5e_ik.ros.node.static_frames import StaticFrames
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
_AUTHORITY = "default_authority"  # the name of a transform's source, which tf2 asks for and ROS 2 does not give


class TfListener:
    """A tf2 buffer that is filled by polling. tf2_ros's own listener wakes the executor for every message.

    `/tf_static` is quiet, and is heard from the start. `/tf` is left alone until a frame needs it.
    """

    def __init__(self, node: Node, period: float) -> None:
        """`period` is the time in s between calls of `keep_up`."""
        self._node = node
        self._max_per_read = round(_MAX_PER_SECOND * max(period, _MIN_PERIOD))
        self._buffer = tf2_ros.Buffer()
        latched = QoSProfile(depth=_QUEUE_DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._static = PolledSubscription(node, TFMessage, "/tf_static", latched)
        self._moving: PolledSubscription | None = None
        self._thinner = Thinner()
        self.static_frames = StaticFrames()
        # When each is next due, in s on the monotonic clock.
        self._flush_at = 0.0
        self._batch_at = 0.0
        self._warm_at = math.inf

    def listen_to_moving_frames(self) -> None:
        """Subscribe to `/tf`, unless that has been done."""
        if self._moving is None:
            self._moving = PolledSubscription(self._node, TFMessage, "/tf", QoSProfile(depth=_QUEUE_DEPTH))
            # By the wall clock, which is what discovery takes.
            self._warm_at = time.monotonic() + _WARM_UP_SECONDS

    def is_warming_up(self) -> bool:
        """Whether a frame may be missing only because listening has just begun."""
        return time.monotonic() < self._warm_at

    def keep_up(self) -> None:
        """Read if a batch is due. Call it once a tick."""
        if time.monotonic() >= self._batch_at:
            self.read()

    def read(self) -> None:
        """Take in what has arrived, up to a bounded number of messages."""
        self._read_static()
        has_backlog = self._read_moving()
        if not has_backlog:
            self._batch_at = time.monotonic() + _BATCH_SECONDS
        if time.monotonic() > self._flush_at:
            self._flush()

    def pose(self, frame: str, stamp: Stamp) -> np.ndarray | None:
        """The frame's pose in `world`, at the stamp or else at its latest. None if TF does not connect the two."""
        self._flush()
        latest = Time()  # as tf2 reads a time of zero
        stamped = Time.from_msg(stamp) if stamp.sec >= 0 else latest
        # A stamp that is newer than the last transform is usual, and the latest is then the best there is.
        for when in (stamped, latest):
            try:
                transform = self._buffer.lookup_transform(WORLD, frame, when).transform
            except tf2_ros.TransformException:
                continue
            return _to_pose(transform)
        return None

    def connects(self, frame: str) -> bool:
        """Whether TF connects the frame to `world`."""
        return self.pose(frame, Stamp()) is not None

    def age(self, frame: str) -> float:
        """The age of the stalest transform between the frame and `world`, in s. 0 if none of them moves."""
        try:
            newest = self._buffer.get_latest_common_time(WORLD, frame).nanoseconds
        except tf2_ros.TransformException:
            return 0.0
        if newest == 0:
            return 0.0  # tf2 gives static transforms the time 0, whatever their stamps.
        return seconds_on(self._node.get_clock()) - 1e-9 * newest

    def _read_static(self) -> None:
        for taken in self._static.take_all_raw(self._max_per_read):
            for transform in self._static.decode(taken.message).transforms:
                self._buffer.set_transform_static(transform, _AUTHORITY)
                with contextlib.suppress(InputError):  # tf2 passes over a malformed one too
                    pose = _to_pose(transform.transform)
                    self.static_frames.add(transform.header.frame_id, transform.child_frame_id, pose)

    def _read_moving(self) -> bool:
        """Pass a batch of `/tf` through the thinner. Returns whether more may be waiting."""
        if self._moving is None:
            return False
        batch = self._moving.take_all_raw(self._max_per_read)
        for taken in batch:
            released = self._thinner.add(taken.message)
            if released is not None:
                self._store(released)
        return len(batch) == self._max_per_read

    def _flush(self) -> None:
        """Move what the thinner holds into the buffer."""
        self._flush_at = time.monotonic() + _FLUSH_SECONDS
        for message in self._thinner.flush():
            self._store(message)

    def _store(self, message: bytes) -> None:
        for transform in deserialize_message(message, TFMessage).transforms:
            self._buffer.set_transform(transform, _AUTHORITY)


def _to_pose(transform: Transform) -> np.ndarray:
    return from_position_quaternion(xyz(transform.translation), xyzw(transform.rotation))

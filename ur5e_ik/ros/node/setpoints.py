"""The setpoint topics, read once a tick."""

import itertools
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple

from geometry_msgs.msg import PointStamped, PoseStamped, TwistStamped
from rclpy.node import Node
from rclpy.serialization import deserialize_message

from ur5e_ik.control.controller import Controller
from ur5e_ik.errors import Error
from ur5e_ik.numerics.poses import finite_vector
from ur5e_ik.ros.convert import seconds_on, to_matrix, xyz
from ur5e_ik.ros.interfaces import SETPOINT_TYPES
from ur5e_ik.ros.long_messages import read_joint_trajectory, read_path
from ur5e_ik.ros.node.frames import FrameAwaitedError, Frames, with_warnings
from ur5e_ik.ros.node.slow_requests import SideThread
from ur5e_ik.ros.polling import PolledSubscription
from ur5e_ik.tracking.setpoint_follower import checked_joint_path, checked_timed_poses

_LOG_SECONDS = 2.0  # between two warnings of a kind
_MAX_BYTES_IN_TICK = 50_000  # about 500 points


# Gives a setpoint to the follower. Its argument is the seconds since the message arrived.
_Delivery = Callable[[float], None]


class _Arrival(NamedTuple):
    """A setpoint's bytes, and when they came, on the monotonic clock."""

    inbox: PolledSubscription
    data: bytes
    time: float

    def age(self) -> float:
        return time.monotonic() - self.time


class _Reading(NamedTuple):
    """What came of reading a message: its delivery or an error, and warnings by frame."""

    arrival: _Arrival
    result: _Delivery | Error
    warnings: dict[str, str]


class Setpoints:
    """Passes setpoints on to the follower. A long one is read beside the tick, and so takes effect a tick later."""

    def __init__(self, node: Node, controller: Controller, frames: Frames) -> None:
        self._node, self._controller, self._frames = node, controller, frames
        self._follower = controller.follower
        readers = (self._pose, self._position, self._twist, self._chunk, self._joint_trajectory)
        inboxes = (PolledSubscription(node, kind, topic) for topic, kind in SETPOINT_TYPES.items())
        self._readers: dict[PolledSubscription, Callable[[_Arrival], _Delivery]] = dict(
            zip(inboxes, readers, strict=True)
        )
        self._turns = itertools.cycle(self._readers)
        self._held: tuple[_Arrival, str] | None = None  # with the frame that it waits for
        self._thread = SideThread("setpoints")
        self._long_readings: list[Future[_Reading]] = []

    def read(self) -> None:
        """Pass on the newest message of each topic, oldest first. Those that come during a move are thrown away."""
        taken = {inbox: inbox.take_raw() for inbox in self._readers}
        arrivals = [_Arrival(inbox, raw[0], time.monotonic() - raw[1]) for inbox, raw in taken.items() if raw]
        if not self._controller.takes_setpoints():
            if arrivals:
                self._controller.note_ignored_setpoint()
            self._forget_waiting()
            return
        while self._long_readings and self._long_readings[0].done():
            self._pass_on(self._long_readings.pop(0).result())
        if self._held is not None and not self._frames.is_awaited(self._held[1]):
            arrivals.append(self._held[0])
            self._held = None
        for arrival in sorted(arrivals, key=lambda arrival: arrival.time):
            if len(arrival.data) <= _MAX_BYTES_IN_TICK:
                self._pass_on(self._read(arrival), overtakes=True)
            else:
                # Only the one that is being read is kept, or a fast sender would fill the queue.
                self._long_readings = [reading for reading in self._long_readings if not reading.cancel()]
                self._long_readings.append(self._thread.submit(partial(self._read, arrival)))

    def discard(self) -> None:
        """Throw away every setpoint that has come and not been passed on."""
        self._forget_waiting()
        for inbox in self._readers:
            inbox.take_raw()

    def close(self) -> None:
        self._thread.close()

    def match_publisher_qos(self) -> None:
        """Of one topic each time, since asking the ROS graph is slow."""
        next(self._turns).match_publisher_qos()

    def _forget_waiting(self) -> None:
        self._held = None
        self._long_readings.clear()

    def _read(self, arrival: _Arrival) -> _Reading:
        """It changes nothing, so any thread may call it."""
        with self._frames.noting_stale() as warnings:
            try:
                return _Reading(arrival, self._readers[arrival.inbox](arrival), warnings)
            except Error as error:
                return _Reading(arrival, error.with_traceback(None), warnings)

    def _pass_on(self, reading: _Reading, *, overtakes: bool = False) -> None:
        """One that `overtakes` is newer than the long ones that are still being read."""
        arrival, result, warnings = reading
        topic = arrival.inbox.topic
        if isinstance(result, FrameAwaitedError):
            self._held = (arrival, result.frame)
            return
        if isinstance(result, Error):
            self._complain(f"dropped a message on {topic}: {result}")
            return
        try:
            result(arrival.age())
        except Error as error:
            self._complain(f"dropped a message on {topic}: {error}")
            return
        self._held = None
        if overtakes:
            self._long_readings.clear()
        if warnings:
            self._complain(with_warnings(f"took a message on {topic}", warnings))

    def _complain(self, complaint: str) -> None:
        self._controller.report_bad_input(complaint)
        self._node.get_logger().warning(complaint, throttle_duration_sec=_LOG_SECONDS)

    def _pose(self, arrival: _Arrival) -> _Delivery:
        message = deserialize_message(arrival.data, PoseStamped)
        return partial(self._follower.set_pose, self._frames.pose(message.header) @ to_matrix(message.pose))

    def _position(self, arrival: _Arrival) -> _Delivery:
        message = deserialize_message(arrival.data, PointStamped)
        frame = self._frames.pose(message.header)
        point = finite_vector(xyz(message.point), 3, "the position")
        return partial(self._follower.set_position, frame[:3, :3] @ point + frame[:3, 3])

    def _twist(self, arrival: _Arrival) -> _Delivery:
        message = deserialize_message(arrival.data, TwistStamped)
        axes = self._frames.pose(message.header)[:3, :3]
        twist = finite_vector([*xyz(message.twist.linear), *xyz(message.twist.angular)], 6, "the twist")
        return partial(self._follower.set_twist, (twist.reshape(2, 3) @ axes.T).ravel())

    def _chunk(self, arrival: _Arrival) -> _Delivery:
        if (path := read_path(arrival.data, self._frames.pose)) is None:
            return lambda _: self._follower.clear()
        now = self._now()
        # Stamps that are nearer to zero than to the clock count from the path's own stamp, or from its arrival.
        origin = (path.stamp or now - arrival.age()) if path.stamps[0] < 0.5 * now else 0.0
        chunk = checked_timed_poses(path.stamps + (origin - now), path.poses)
        return lambda _: self._follower.follow_timed_poses(chunk, now - self._now())

    def _joint_trajectory(self, arrival: _Arrival) -> _Delivery:
        cell = self._controller.cell
        stamp, points = read_joint_trajectory(arrival.data, cell.joint_names_on_the_wire())
        if points is None:
            return lambda _: self._follower.clear()
        path = checked_joint_path(cell, *points)
        return lambda age: self._follower.follow_joint_path(path, stamp - self._now() if stamp else -age)

    def _now(self) -> float:
        return seconds_on(self._node.get_clock())

"""The setpoint topics: read once a tick, put into `world`, and given to the controller."""

import itertools
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple

import numpy as np
from geometry_msgs.msg import PointStamped, PoseStamped, TwistStamped
from nav_msgs.msg import Path
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectory

from ur5e_ik.control.hosted import HostedController
from ur5e_ik.errors import Error, InputError
from ur5e_ik.model.mounting import WORLD
from ur5e_ik.motion.hand_moves import frame_for
from ur5e_ik.numerics.checks import finite_vector
from ur5e_ik.ros.convert import seconds_on, to_seconds, xyz
from ur5e_ik.ros.interfaces import ABOVE_SETPOINT_TOPIC, HAND_SETPOINT_TOPICS, SETPOINT_TYPES
from ur5e_ik.ros.long_messages import read_joint_trajectory, read_path
from ur5e_ik.ros.node.bad_input import BadInput
from ur5e_ik.ros.node.chunk_topics import ChunkTopics
from ur5e_ik.ros.node.frames import FrameAwaitedError, Frames, with_warnings
from ur5e_ik.ros.node.slow_requests import SideThread
from ur5e_ik.ros.polling import PolledSubscription, Taken
from ur5e_ik.scene.hover import pose_above
from ur5e_ik.status import REPLACED, STOPPED_ON_REQUEST
from ur5e_ik.tracking.joint_stream import JointPath
from ur5e_ik.tracking.timed_inputs import MAX_STAMP
from ur5e_ik.tracking.timed_pose_stream import TimedPoses

_MAX_BYTES_IN_TICK = 50_000  # about 500 points
_POSE_SIZE = 7  # numbers: x y z, and a quaternion


# Gives a setpoint to the controller. Its argument is the seconds since the message arrived.
_Delivery = Callable[[float], object]


class _Arrival(NamedTuple):
    """A setpoint's bytes, and when they came, on the monotonic clock."""

    subscription: PolledSubscription
    data: bytes
    time: float

    def age(self) -> float:
        return time.monotonic() - self.time


class _Reading(NamedTuple):
    """What came of reading a message: its delivery or an error, and warnings by frame."""

    arrival: _Arrival
    result: _Delivery | Error
    warnings: dict[str, str]


class _AwaitingFrame(NamedTuple):
    """A setpoint in a frame that TF may yet bring."""

    arrival: _Arrival
    frame: str


class Setpoints:
    """Passes setpoints on to the controller. A long one is read beside the tick, and takes effect a tick later.

    `count` is how many it has passed on, and `topic_count` how many topics take turns to `match_publisher_qos`.
    """

    def __init__(self, node: Node, controller: HostedController, frames: Frames) -> None:
        self.count = 0
        self.chunks = ChunkTopics(node, controller, frames)
        self._node = node
        self._controller = controller
        self._frames = frames
        self._bad_input = BadInput(node, controller)
        readers: dict[type, Callable[..., _Delivery]] = {
            PoseStamped: self._read_pose,
            PointStamped: self._read_position,
            TwistStamped: self._read_twist,
            JointState: self._read_joints,
            Path: self._read_path,
            JointTrajectory: self._read_joint_trajectory,
        }
        self._readers = {PolledSubscription(node, kind, topic): readers[kind] for topic, kind in SETPOINT_TYPES.items()}
        self._readers[PolledSubscription(node, PointStamped, ABOVE_SETPOINT_TOPIC)] = self._read_point_below
        for hand, topic in itertools.product(controller.hand_names, HAND_SETPOINT_TOPICS):
            kind = SETPOINT_TYPES[topic]
            self._readers[PolledSubscription(node, kind, f"{hand}/{topic}")] = partial(readers[kind], hand=hand)
        self.topic_count = len(self._readers)
        self._qos_turns = itertools.cycle(list(self._readers))
        self._readers[self.chunks.subscription] = lambda arrival: self.chunks.read(arrival.data)
        self._awaiting_frame: _AwaitingFrame | None = None
        self._thread = SideThread("setpoints")
        self._long_readings: list[Future[_Reading]] = []

    def read(self) -> None:
        """Pass on the newest message of each topic, oldest first. Those that come during a move are thrown away."""
        arrivals = self._take_newest()
        refusal = self._controller.setpoint_refusal
        if refusal is not None:
            if arrivals:
                self._controller.report_ignored_setpoint()
            self._forget_waiting()
            self.chunks.end_unstarted(refusal)
            return
        while self._long_readings and self._long_readings[0].done():
            self._pass_on(self._long_readings.pop(0).result())
        if self._awaiting_frame is not None and not self._frames.is_awaited(self._awaiting_frame.frame):
            arrivals.append(self._awaiting_frame.arrival)
            self._awaiting_frame = None
        for arrival in sorted(arrivals, key=lambda arrival: arrival.time):
            if len(arrival.data) <= _MAX_BYTES_IN_TICK:
                self._pass_on(self._read(arrival), overtakes=True)
            else:
                # Only the one that is being read is kept, or a fast sender would fill the queue.
                self._long_readings = [reading for reading in self._long_readings if not reading.cancel()]
                self._long_readings.append(self._thread.submit(partial(self._read, arrival)))
        if self._awaiting_frame is None and not self._long_readings:
            self.chunks.end_unstarted(REPLACED)

    def discard(self) -> None:
        """Throw away every setpoint that has come and not been passed on."""
        self._forget_waiting()
        self._take_newest()
        self.chunks.end_unstarted(STOPPED_ON_REQUEST)

    def close(self) -> None:
        self._thread.close()

    def match_publisher_qos(self) -> None:
        """Match the reliability of one topic's publishers. The topics take turns, since the ROS graph is slow."""
        next(self._qos_turns).match_publisher_qos()

    def _take_newest(self) -> list[_Arrival]:
        arrivals = []
        for subscription in self._readers:
            taken = self._take(subscription)
            if taken is not None:
                data, age = taken
                arrivals.append(_Arrival(subscription, data, time.monotonic() - age))
        return arrivals

    def _take(self, subscription: PolledSubscription) -> Taken | None:
        return self.chunks.take_newest() if subscription is self.chunks.subscription else subscription.take_raw()

    def _forget_waiting(self) -> None:
        self._awaiting_frame = None
        self._drop_long_readings()

    def _drop_long_readings(self) -> None:
        """Those that have not begun are canceled, or they would pile up before the thread."""
        while self._long_readings:
            self._long_readings.pop().cancel()

    def _read(self, arrival: _Arrival) -> _Reading:
        """Decode and check a message. It changes nothing, so any thread may call it."""
        with self._frames.noting_stale() as warnings:
            try:
                return _Reading(arrival, self._readers[arrival.subscription](arrival), warnings)
            except Error as error:
                return _Reading(arrival, error.with_traceback(None), warnings)

    def _pass_on(self, reading: _Reading, *, overtakes: bool = False) -> None:
        """Give a setpoint to the controller. One that `overtakes` is newer than the long ones still being read."""
        arrival, result, warnings = reading
        topic = arrival.subscription.topic
        if isinstance(result, FrameAwaitedError):
            self._awaiting_frame = _AwaitingFrame(arrival, result.frame)
            return
        if isinstance(result, Error):
            self._drop(arrival, result)
            return
        try:
            result(max(arrival.age(), 0.0))
        except Error as error:
            self._drop(arrival, error)
            return
        self.count += 1
        self._awaiting_frame = None
        if overtakes:
            self._drop_long_readings()
        if warnings:
            self._bad_input.report(with_warnings(f"took a message on {topic}", warnings))

    def _drop(self, arrival: _Arrival, error: Error) -> None:
        self._bad_input.report_dropped(arrival.subscription.topic, error)
        if arrival.subscription is self.chunks.subscription:
            self.chunks.refuse(arrival.data, error)

    def _read_pose(self, arrival: _Arrival, hand: str = "") -> _Delivery:
        reader = arrival.subscription.reader(arrival.data)
        stamp = _usable_stamp(reader.time())
        is_in_world = reader.string() in ("", WORLD)
        frame = "" if is_in_world else self._frame_pose(deserialize_message(arrival.data, PoseStamped).header, hand)
        pose = reader.doubles(_POSE_SIZE)
        return lambda age: self._controller.set_pose(pose, frame=frame, stamp=stamp, hand=hand, age=age)

    def _read_position(self, arrival: _Arrival, hand: str = "") -> _Delivery:
        message = deserialize_message(arrival.data, PointStamped)
        position = self._in_world(message, hand)
        return lambda age: self._controller.set_pose(position, stamp=_stamp_of(message.header), hand=hand, age=age)

    def _read_point_below(self, arrival: _Arrival) -> _Delivery:
        """A point above which the tool is to stop."""
        point = self._in_world(deserialize_message(arrival.data, PointStamped), hand="")
        controller = self._controller
        return lambda age: controller.set_pose(
            pose_above(controller.workcell, controller.commanded_joints, point), age=age
        )

    def _in_world(self, message: PointStamped, hand: str) -> np.ndarray:
        frame = self._frame_pose(message.header, hand)
        return frame[:3, :3] @ finite_vector(xyz(message.point), 3, "the position") + frame[:3, 3]

    def _read_twist(self, arrival: _Arrival, hand: str = "") -> _Delivery:
        message = deserialize_message(arrival.data, TwistStamped)
        frame = self._frame_pose(message.header, hand)
        twist = [*xyz(message.twist.linear), *xyz(message.twist.angular)]
        return lambda age: self._controller.set_twist(twist, frame=frame, hand=hand, age=age)

    def _read_joints(self, arrival: _Arrival) -> _Delivery:
        """Positions, or else velocities."""
        message = deserialize_message(arrival.data, JointState)
        if message.position:
            joints = self._arms_values(message.name, message.position, "positions")
            return lambda age: self._controller.set_joints(joints, stamp=_stamp_of(message.header), age=age)
        velocities = self._arms_values(message.name, message.velocity, "velocities")
        return lambda age: self._controller.set_joint_velocities(velocities, age=age)

    def _arms_values(self, names: list[str], values: Sequence[float], field: str) -> dict[str, float]:
        """By name, of the arm's own joints. Without names, there must be one for each of those."""
        own_names = self._controller.joint_names
        names = names or own_names
        if len(values) != len(names):
            raise InputError(f"it has {len(values)} {field} for {len(names)} joints")
        by_name = dict(zip(names, values, strict=True))
        if len(by_name) < len(names):
            raise InputError("it names a joint twice")
        own_values = {name: by_name[name] for name in own_names if name in by_name}
        if 0 < len(own_values) < len(by_name):  # a leader arm often reports its gripper too
            other = next(name for name in names if name not in own_values)
            self._node.get_logger().warning(
                f"setpoint_joints: '{other:.80}' is no joint of the arm, and is ignored", once=True
            )
        return own_values or by_name

    def _read_path(self, arrival: _Arrival, hand: str = "") -> _Delivery:
        path = read_path(arrival.data, partial(self._frame_pose, hand=hand))
        if path is None:
            return partial(self._drop_setpoint, hand=hand)
        now = self._now()
        # Stamps that are nearer to zero than to the clock count from the path's own stamp, or from its arrival.
        are_stamps_relative = path.stamps[0] < 0.5 * now
        origin = 0.0
        if are_stamps_relative:
            origin = path.stamp if path.stamp else now - arrival.age()
        chunk = TimedPoses(path.stamps + (origin - now), path.poses)
        return lambda _: self._controller.follow(chunk, now - self._now(), hand=hand)

    def _read_joint_trajectory(self, arrival: _Arrival) -> _Delivery:
        stamp, points = read_joint_trajectory(arrival.data, self._controller.joint_names)
        if points is None:
            return self._drop_setpoint
        path = JointPath(self._controller.workcell, *points)
        # A stamp of zero starts it on arrival.
        return lambda age: self._controller.follow(path, stamp - self._now() if stamp else -age)

    def _drop_setpoint(self, _age: float, hand: str = "") -> None:
        """What an empty path or trajectory asks for."""
        self._controller.clear_setpoint(hand=hand)

    def _frame_pose(self, header: Header, hand: str) -> np.ndarray:
        header.frame_id = frame_for(hand, header.frame_id.lstrip("/"))
        return self._frames.pose(header)

    def _now(self) -> float:
        return seconds_on(self._node.get_clock())


def _stamp_of(header: Header) -> float:
    return _usable_stamp(to_seconds(header.stamp))


def _usable_stamp(seconds: float) -> float:
    """One that is before the epoch is no reason to drop a setpoint, and counts as none."""
    return seconds if 0.0 < seconds <= MAX_STAMP else 0.0

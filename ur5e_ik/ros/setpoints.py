"""The setpoint topics, read once a tick."""

import itertools
import time
from collections.abc import Callable
from typing import NamedTuple

from geometry_msgs.msg import PointStamped, PoseStamped, TwistStamped
from nav_msgs.msg import Path
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from trajectory_msgs.msg import JointTrajectory

from ur5e_ik.controller import Controller
from ur5e_ik.errors import Error
from ur5e_ik.model.poses import finite_vector
from ur5e_ik.ros.convert import seconds_on, to_matrix, xyz
from ur5e_ik.ros.frames import FrameAwaitedError, Frames, with_warnings
from ur5e_ik.ros.long_messages import read_joint_trajectory, read_path
from ur5e_ik.ros.topics import Inbox

SETPOINT_TYPES = {
    "setpoint_pose": PoseStamped,
    "setpoint_position": PointStamped,
    "setpoint_twist": TwistStamped,
    "setpoint_trajectory": Path,
    "joint_trajectory": JointTrajectory,
}
_LOG_SECONDS = 2.0  # between two warnings of a kind


class _Held(NamedTuple):
    """A setpoint that waits for its frame. `arrived` is on the monotonic clock."""

    inbox: Inbox
    message: bytes
    arrived: float
    frame: str


class Setpoints:
    def __init__(self, node: Node, controller: Controller, frames: Frames) -> None:
        self._node, self._controller, self._frames = node, controller, frames
        self._follower = controller.follower
        readers = (self._pose, self._position, self._twist, self._chunk, self._joint_trajectory)
        inboxes = (Inbox(node, kind, topic) for topic, kind in SETPOINT_TYPES.items())
        self._readers: dict[Inbox, Callable[[bytes, float], None]] = dict(zip(inboxes, readers, strict=True))
        self._turns = itertools.cycle(self._readers)
        self._held: _Held | None = None

    def read(self) -> None:
        """Pass on the newest message of each topic, oldest first. Those that come during a move are thrown away."""
        arrived = [(inbox, *taken) for inbox in self._readers if (taken := inbox.take_raw())]
        if not self._controller.takes_setpoints():
            if arrived:
                self._controller.note_ignored_setpoint()
            self._held = None
            return
        if (held := self._held) is not None and not self._frames.is_awaited(held.frame):
            self._held = None
            arrived.append((held.inbox, held.message, time.monotonic() - held.arrived))
        for inbox, message, age in sorted(arrived, key=lambda entry: -entry[2]):
            self._pass_on(inbox, message, age)

    def discard(self) -> None:
        """Throw away every setpoint that has come and not been passed on."""
        self._held = None
        for inbox in self._readers:
            inbox.take_raw()

    def suit_publishers(self) -> None:
        """Of one topic each time, since asking the ROS graph is slow."""
        next(self._turns).suit_publishers()

    def _pass_on(self, inbox: Inbox, message: bytes, age: float) -> None:
        try:
            with self._frames.noting_stale() as warnings:
                self._readers[inbox](message, age)
        except FrameAwaitedError as awaited:
            self._held = _Held(inbox, message, time.monotonic() - age, awaited.frame)
        except Error as error:
            complaint = f"dropped a message on {inbox.topic}: {error}"
            self._controller.complain(complaint)
            self._node.get_logger().warning(complaint, throttle_duration_sec=_LOG_SECONDS)
        else:
            self._held = None
            if warnings:
                complaint = with_warnings(f"took a message on {inbox.topic}", warnings)
                self._controller.complain(complaint)
                self._node.get_logger().warning(complaint, throttle_duration_sec=_LOG_SECONDS)

    def _pose(self, data: bytes, age: float) -> None:
        message = deserialize_message(data, PoseStamped)
        self._follower.set_pose(self._frames.pose(message.header) @ to_matrix(message.pose), age)

    def _position(self, data: bytes, age: float) -> None:
        message = deserialize_message(data, PointStamped)
        frame = self._frames.pose(message.header)
        point = finite_vector(xyz(message.point), 3, "the position")
        self._follower.set_position(frame[:3, :3] @ point + frame[:3, 3], age)

    def _twist(self, data: bytes, age: float) -> None:
        message = deserialize_message(data, TwistStamped)
        axes = self._frames.pose(message.header)[:3, :3]
        twist = finite_vector([*xyz(message.twist.linear), *xyz(message.twist.angular)], 6, "the twist")
        self._follower.set_twist((twist.reshape(2, 3) @ axes.T).ravel(), age)

    def _chunk(self, data: bytes, age: float) -> None:
        if (path := read_path(data, self._frames.pose)) is None:
            return self._follower.clear()
        now = seconds_on(self._node.get_clock())
        # Stamps that are nearer to zero than to the clock count from the path's own stamp, or from its arrival.
        origin = (path.stamp or now - age) if path.stamps[0] < 0.5 * now else 0.0
        self._follower.set_chunk(path.stamps + (origin - now), path.poses)

    def _joint_trajectory(self, data: bytes, age: float) -> None:
        stamp, points = read_joint_trajectory(data, self._controller.cell.joint_names_on_the_wire())
        if points is None:
            return self._follower.clear()
        delay = stamp - seconds_on(self._node.get_clock()) if stamp else -age
        self._follower.set_joint_trajectory(*points, delay=delay)

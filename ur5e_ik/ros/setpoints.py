"""The setpoint topics, read once a tick."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from geometry_msgs.msg import PointStamped, PoseStamped, TwistStamped
from nav_msgs.msg import Path
from rclpy.node import Node
from trajectory_msgs.msg import JointTrajectory

from ur5e_ik.controller import Controller
from ur5e_ik.errors import Error
from ur5e_ik.model.poses import finite_vector
from ur5e_ik.motion.follower import check_point_count
from ur5e_ik.ros.convert import joint_trajectory_rows, seconds, seconds_on, to_matrix, xyz
from ur5e_ik.ros.frames import FrameAwaitedError, Frames, with_warnings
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
    message: Any
    arrived: float
    frame: str


class Setpoints:
    def __init__(self, node: Node, controller: Controller, frames: Frames) -> None:
        self._node, self._controller, self._frames = node, controller, frames
        self._follower = controller.follower
        readers = (self._pose, self._position, self._twist, self._chunk, self._joint_trajectory)
        inboxes = (Inbox(node, kind, topic) for topic, kind in SETPOINT_TYPES.items())
        self._readers: dict[Inbox, Callable[[Any, float], None]] = dict(zip(inboxes, readers, strict=True))
        self._held: _Held | None = None

    def read(self) -> None:
        """Pass on the newest message of each topic, oldest first. Those that come during a move are thrown away."""
        arrived = [(inbox, *taken) for inbox in self._readers if (taken := inbox.take())]
        if not self._controller.takes_setpoints():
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
            inbox.take()

    def suit_publishers(self) -> None:
        for inbox in self._readers:
            inbox.suit_publishers()

    def _pass_on(self, inbox: Inbox, message: Any, age: float) -> None:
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

    def _pose(self, message: PoseStamped, age: float) -> None:
        self._follower.set_pose(self._frames.pose(message.header) @ to_matrix(message.pose), age)

    def _position(self, message: PointStamped, age: float) -> None:
        frame = self._frames.pose(message.header)
        point = finite_vector(xyz(message.point), 3, "the position")
        self._follower.set_position(frame[:3, :3] @ point + frame[:3, 3], age)

    def _twist(self, message: TwistStamped, age: float) -> None:
        axes = self._frames.pose(message.header)[:3, :3]
        twist = finite_vector([*xyz(message.twist.linear), *xyz(message.twist.angular)], 6, "the twist")
        self._follower.set_twist((twist.reshape(2, 3) @ axes.T).ravel(), age)

    def _chunk(self, message: Path, age: float) -> None:
        if not message.poses:
            return self._follower.clear()
        check_point_count(len(message.poses))
        frames = {"": self._frames.pose(message.header)}
        for header in (pose.header for pose in message.poses):
            if header.frame_id not in frames:
                frames[header.frame_id] = self._frames.pose(header)
        poses = [frames[pose.header.frame_id] @ to_matrix(pose.pose) for pose in message.poses]
        stamps, now = (
            np.array([seconds(pose.header.stamp) for pose in message.poses]),
            seconds_on(self._node.get_clock()),
        )
        # Stamps that are nearer to zero than to the clock count from the path's own stamp, or from its arrival.
        origin = (seconds(message.header.stamp) or now - age) if stamps[0] < 0.5 * now else 0.0
        self._follower.set_chunk(stamps + (origin - now), poses)

    def _joint_trajectory(self, message: JointTrajectory, age: float) -> None:
        if not message.points:
            return self._follower.clear()
        rows = joint_trajectory_rows(message, self._controller.cell.joint_names_on_the_wire())
        stamp = seconds(message.header.stamp)
        self._follower.set_joint_trajectory(*rows, delay=stamp - seconds_on(self._node.get_clock()) if stamp else -age)

"""Conversions between ROS messages and arrays. Poses are 4 x 4, and times are in s."""

from array import array
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion, Vector3
from rclpy.clock import Clock
from sensor_msgs.msg import JointState

from ur5e_ik.model.mounting import WORLD
from ur5e_ik.numerics.poses import from_position_quaternion
from ur5e_ik.numerics.se3 import to_quaternion

_IDENTITY_QUATERNION = (0.0, 0.0, 0.0, 1.0)


def xyz(vector: Point | Vector3) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def xyzw(quaternion: Quaternion) -> tuple[float, float, float, float]:
    return quaternion.x, quaternion.y, quaternion.z, quaternion.w


def to_seconds(time: Time | Duration) -> float:
    return time.sec + 1e-9 * time.nanosec


def seconds_on(clock: Clock) -> float:
    return 1e-9 * _nanoseconds_on(clock)


def stamp_on(clock: Clock) -> Time:
    """The present time, as a message."""
    sec, nanosec = divmod(_nanoseconds_on(clock), 10**9)
    return Time(sec=sec, nanosec=nanosec)


def _nanoseconds_on(clock: Clock) -> int:
    """`Clock.now` takes five times as long, for the objects that it makes."""
    return clock.handle.get_now().nanoseconds


def to_time(time: float, kind: type = Time) -> Any:
    """A message of the type `kind`, Time or Duration, for these seconds."""
    sec, nanosec = divmod(round(1e9 * time), 10**9)
    return kind(sec=sec, nanosec=nanosec)


def to_doubles(values: np.ndarray | None) -> array:
    """The numbers in a row, and none for None. A message takes this type whole, and checks any other one by one."""
    return array("d", b"" if values is None else np.asarray(values, dtype=float).tobytes())


def joints_in(state: JointState, names: list[str], field: str = "position") -> list[float] | None:
    """The values of `field` in the order of `names`. None if one is missing, as from another device's message."""
    values = dict(zip(state.name, getattr(state, field), strict=False))
    return [values[name] for name in names] if all(name in values for name in names) else None


def to_matrix(pose: Pose, *, position_only: bool = False) -> np.ndarray:
    """The pose as a matrix; with `position_only`, one without rotation.

    Raises InputError for a pose that is not finite, or has no orientation.
    """
    quaternion = _IDENTITY_QUATERNION if position_only else xyzw(pose.orientation)
    return from_position_quaternion(xyz(pose.position), quaternion)


def to_point(position: np.ndarray) -> Point:
    x, y, z = position.tolist()
    return Point(x=x, y=y, z=z)


def fill_pose(message: Pose, pose: np.ndarray) -> None:
    """Write a pose into an existing message. Building a new one costs more than publishing it."""
    position = message.position
    orientation = message.orientation
    position.x, position.y, position.z = pose[:3, 3].tolist()
    orientation.x, orientation.y, orientation.z, orientation.w = to_quaternion(pose)


def to_stamped(pose: np.ndarray, frame: str = WORLD) -> PoseStamped:
    message = PoseStamped()
    message.header.frame_id = frame
    fill_pose(message.pose, pose)
    return message

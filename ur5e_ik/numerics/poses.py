"""Building and checking 4x4 poses. X_AB is the pose of frame B in frame A, so X_AC = X_AB @ X_BC."""

import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import InputError
from ur5e_ik.numerics.se3 import displaced, from_quaternion, twist_between

# Far beyond any arm, and small enough that squares and sums stay exact enough.
MAX_VALUE = 1e6
TURN_RADIUS = 0.25  # m; where a turn and a distance are added up, 1 rad counts as this far


def from_xyz_rpy(x: float, y: float, z: float, roll: float = 0.0, pitch: float = 0.0, yaw: float = 0.0) -> np.ndarray:
    """URDF's convention: roll, pitch and yaw about the fixed x, y and z."""
    cr, sr, cp, sp, cy, sy = (f(angle) for angle in (roll, pitch, yaw) for f in (math.cos, math.sin))
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr, x],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr, y],
            [-sp, cp * sr, cp * cr, z],
            [0.0, 0.0, 0.0, 1.0],
        ]
    )


def from_position_quaternion(position: ArrayLike, quaternion: ArrayLike = (0.0, 0.0, 0.0, 1.0)) -> np.ndarray:
    """The xyzw quaternion is normalised."""
    rotation = finite_vector(quaternion, 4, "the orientation")
    if rotation @ rotation < 1e-12:
        raise InputError("the orientation is a quaternion of length zero; x, y, z, w = 0, 0, 0, 1 is no rotation")
    pose = from_quaternion(rotation)
    pose[:3, 3] = finite_vector(position, 3, "the position")
    return pose


def from_position_turn(position: ArrayLike, **turn: ArrayLike) -> np.ndarray:
    """With at most one of `quaternion`, `rotvec` and `rpy`."""
    if len(turn) > 1:
        raise InputError(f"give one orientation, not {' and '.join(turn)}")
    pose = from_position_quaternion(position, turn.get("quaternion", (0.0, 0.0, 0.0, 1.0)))
    pose = displaced(pose, np.r_[0.0, 0.0, 0.0, finite_vector(turn.get("rotvec", (0.0,) * 3), 3, "rotvec")])
    return pose @ from_xyz_rpy(0.0, 0.0, 0.0, *finite_vector(turn.get("rpy", (0.0,) * 3), 3, "rpy"))


def checked_pose(given: Any, name: str) -> np.ndarray:
    if shape_of(given) != (4, 4):
        raise InputError(f"{name} must be a 4x4 array")
    pose = finite_vector(np.ravel(given), 16, name).reshape(4, 4)
    pose_distance(pose, pose)  # refuses a matrix that is not a rigid motion
    return pose


def shape_of(given: Any) -> tuple[int, ...]:
    try:
        return np.shape(given)
    except ValueError:
        raise InputError(f"the rows of {given!r:.60} differ in length") from None


def inverse(pose: np.ndarray) -> np.ndarray:
    inverted = np.eye(4)
    inverted[:3, :3] = pose[:3, :3].T
    inverted[:3, 3] = -inverted[:3, :3] @ pose[:3, 3]
    return inverted


def with_z_along(axis: np.ndarray) -> np.ndarray:
    """The least rotation whose z is this unit axis."""
    x, y, z = axis
    return from_quaternion([-y, x, 0.0, 1.0 + z] if z > -1.0 + 1e-15 or x or y else [1.0, 0.0, 0.0, 0.0])


def pose_distance(start: ArrayLike, end: ArrayLike) -> tuple[float, float]:
    """The distance in m and the angle in rad between two poses."""
    twist = twist_between(start, end).tolist()
    return math.hypot(*twist[:3]), math.hypot(*twist[3:])


def polyline_length(points: np.ndarray) -> float:
    return float(np.linalg.norm(np.diff(points, axis=0), axis=1).sum())


def vector(values: ArrayLike, size: int, name: str) -> np.ndarray:
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be {size} numbers, not {values!r:.80}") from None
    if array.shape != (size,):
        raise InputError(f"{name} must be {size} numbers, not {array.size}: {values!r:.80}")
    return array


def finite_vector(values: ArrayLike, size: int, name: str) -> np.ndarray:
    array = vector(values, size, name)
    if not all(abs(value) <= MAX_VALUE for value in array.tolist()):
        raise InputError(f"{name} must be finite and within {MAX_VALUE:g}, not {format_vector(array)}")
    return array


def non_negative(value: Any, name: str, most: float = MAX_VALUE) -> float:
    """A number from 0 to `most`."""
    if not isinstance(value, Real):
        raise InputError(f"{name} is {value!r:.60}; it must be a number")
    if not 0.0 <= float(value) <= most:
        raise InputError(f"{name} is {float(value):g}; it must be from 0 to {most:.10g}")
    return float(value)


def format_vector(values: ArrayLike) -> str:
    return "(" + ", ".join(f"{round(value, 3) + 0.0:g}" for value in np.ravel(values).tolist()) + ")"

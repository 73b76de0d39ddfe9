"""Building, checking and measuring 4x4 poses.

X_AB is the pose of frame B in frame A, so X_AC = X_AB @ X_BC. Lengths are in m and angles in rad.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import InputError
from ur5e_ik.numerics.checks import finite_vector, shape_of
from ur5e_ik.numerics.se3 import check_rigid, displaced, from_quaternion, twist_between

FLOAT32_ROUNDING = 2e-7  # m and rad; how far rounding its entries to float32 may move an arm's pose
TURN_RADIUS = 0.25  # m; where a turn and a distance are added up, 1 rad counts as this far

_IDENTITY_QUATERNION = (0.0, 0.0, 0.0, 1.0)
_MIN_SQUARED_NORM = 1e-12  # a quaternion with less counts as zero
_OPPOSITE_TOLERANCE = 1e-15  # a unit vector whose z is this near to -1 may point straight down


def from_xyz_rpy(x: float, y: float, z: float, roll: float = 0.0, pitch: float = 0.0, yaw: float = 0.0) -> np.ndarray:
    """The pose of a URDF's <origin>: a position, and roll, pitch and yaw about the fixed x, y and z in that order."""
    x_axis, y_axis, z_axis = axes_from_rpy(roll, pitch, yaw)
    return np.array([*zip(x_axis, y_axis, z_axis, (x, y, z), strict=True), (0.0, 0.0, 0.0, 1.0)])


def axes_from_rpy(roll: float = 0.0, pitch: float = 0.0, yaw: float = 0.0) -> list[list[float]]:
    """The columns of that pose's rotation: its x, y and z axes."""
    cr = math.cos(roll)
    sr = math.sin(roll)
    cp = math.cos(pitch)
    sp = math.sin(pitch)
    cy = math.cos(yaw)
    sy = math.sin(yaw)
    return [
        [cy * cp, sy * cp, -sp],
        [cy * sp * sr - sy * cr, sy * sp * sr + cy * cr, cp * sr],
        [cy * sp * cr + sy * sr, sy * sp * cr - cy * sr, cp * cr],
    ]


def to_xyz_rpy(pose: np.ndarray) -> tuple[float, ...]:
    """The six numbers from which `from_xyz_rpy` makes this pose."""
    yaw = math.atan2(pose[1, 0], pose[0, 0])
    # With the yaw taken out first, this holds at a pitch of a right angle too, where any yaw serves.
    tilt = from_xyz_rpy(0.0, 0.0, 0.0, 0.0, 0.0, -yaw) @ pose
    pitch = math.atan2(-tilt[2, 0], tilt[0, 0])
    roll = math.atan2(-tilt[1, 2], tilt[1, 1])
    return (*pose[:3, 3].tolist(), roll, pitch, yaw)


def from_position_quaternion(position: ArrayLike, quaternion: ArrayLike = _IDENTITY_QUATERNION) -> np.ndarray:
    """The pose with this position and this xyzw quaternion, which may have any length but zero."""
    rotation = finite_vector(quaternion, 4, "the orientation")
    if rotation @ rotation < _MIN_SQUARED_NORM:
        raise InputError("the orientation is a quaternion of length zero; x, y, z, w = 0, 0, 0, 1 is no rotation")
    pose = from_quaternion(rotation)
    pose[:3, 3] = finite_vector(position, 3, "the position")
    return pose


def from_position_orientation(position: ArrayLike, **turn: ArrayLike) -> np.ndarray:
    """The pose with this position, and the orientation that at most one of `quaternion`, `rotvec` and `rpy` gives."""
    if len(turn) > 1:
        raise InputError(f"give one orientation, not {' and '.join(turn)}")
    # All three are applied, since those that were not given are no rotation.
    pose = from_position_quaternion(position, turn.get("quaternion", _IDENTITY_QUATERNION))
    rotation_vector = finite_vector(turn.get("rotvec", (0.0, 0.0, 0.0)), 3, "rotvec")
    roll, pitch, yaw = finite_vector(turn.get("rpy", (0.0, 0.0, 0.0)), 3, "rpy")
    pose = displaced(pose, np.r_[0.0, 0.0, 0.0, rotation_vector])
    return pose @ from_xyz_rpy(0.0, 0.0, 0.0, roll, pitch, yaw)


def checked_pose(given: Any, name: str) -> np.ndarray:
    """A copy of a 4x4 pose, which must be finite and a rigid motion. An InputError calls it `name`."""
    if shape_of(given) != (4, 4):
        raise InputError(f"{name} must be a 4x4 array")
    pose = finite_vector(np.ravel(given), 16, name).reshape(4, 4)
    check_rigid(pose, name)
    return pose


def inverse(pose: np.ndarray) -> np.ndarray:
    """X_BA, from X_AB."""
    inverted = np.eye(4)
    inverted[:3, :3] = pose[:3, :3].T
    inverted[:3, 3] = -inverted[:3, :3] @ pose[:3, 3]
    return inverted


def with_z_along(axis: np.ndarray) -> np.ndarray:
    """The 4x4 pose of the smallest rotation that takes z to this unit vector."""
    x, y, z = axis
    if x == 0.0 and y == 0.0 and z <= -1.0 + _OPPOSITE_TOLERANCE:
        return from_quaternion([1.0, 0.0, 0.0, 0.0])  # any half turn about a horizontal axis serves
    # The quaternion from one unit vector a to another b is (a x b, 1 + a . b), normalised.
    return from_quaternion([-y, x, 0.0, 1.0 + z])


def cross_matrix(v: np.ndarray) -> np.ndarray:
    """The skew-symmetric matrix that takes u to v x u."""
    x, y, z = v.tolist()
    return np.array([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]])


def pose_distance(start: ArrayLike, end: ArrayLike) -> tuple[float, float]:
    """The distance in m and the angle in rad between two poses."""
    twist = twist_between(start, end).tolist()
    return math.hypot(*twist[:3]), math.hypot(*twist[3:])


def polyline_length(points: np.ndarray) -> float:
    """The length of the straight segments that join the rows of `points` in turn."""
    return float(np.linalg.norm(np.diff(points, axis=0), axis=1).sum())

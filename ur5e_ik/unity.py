"""Conversions between ROS's axes and Unity's, for teleoperation in VR.

ROS has x forward, y left and z up. Unity has x right, y up and z forward, which is left-handed.

Each function takes one value or an array with a value in each row, and returns the same shape in the same units.
It raises InputError for a row of the wrong length. Quaternions are xyzw on both sides. Twists are linear, then angular.
"""

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import InputError

# Each matrix takes ROS's coordinates to Unity's. It is orthogonal, so its transpose takes them back.
_VECTOR = np.array([[0.0, -1.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]])
# A mirror reverses the sense of a rotation, so axes of rotation change sign as well.
_QUATERNION = np.block([[-_VECTOR, np.zeros((3, 1))], [np.zeros((1, 3)), np.ones((1, 1))]])
_TWIST = np.block([[_VECTOR, np.zeros((3, 3))], [np.zeros((3, 3)), -_VECTOR]])


def position_to_unity(position: ArrayLike) -> np.ndarray:
    """A position or a direction, 3 numbers, from ROS's axes to Unity's."""
    return _convert(position, _VECTOR)


def position_from_unity(position: ArrayLike) -> np.ndarray:
    """A position or a direction, 3 numbers, from Unity's axes to ROS's."""
    return _convert(position, _VECTOR.T)


def quaternion_to_unity(quaternion: ArrayLike) -> np.ndarray:
    """An orientation, as an xyzw quaternion, from ROS's axes to Unity's."""
    return _convert(quaternion, _QUATERNION)


def quaternion_from_unity(quaternion: ArrayLike) -> np.ndarray:
    """An orientation, as an xyzw quaternion, from Unity's axes to ROS's."""
    return _convert(quaternion, _QUATERNION.T)


def twist_to_unity(twist: ArrayLike) -> np.ndarray:
    """A twist, 6 numbers, from ROS's axes to Unity's."""
    return _convert(twist, _TWIST)


def twist_from_unity(twist: ArrayLike) -> np.ndarray:
    """A twist, 6 numbers, from Unity's axes to ROS's."""
    return _convert(twist, _TWIST.T)


def _convert(values: ArrayLike, matrix: np.ndarray) -> np.ndarray:
    """The matrix times one vector, or times each row."""
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"expected {len(matrix)} numbers, or rows of them, not {values!r:.60}") from None
    if array.shape[-1:] != (len(matrix),):
        raise InputError(f"expected {len(matrix)} numbers, or rows of them, not an array of shape {array.shape}")
    return array @ matrix.T

"""To and from Unity's frame (x right, y up, z forward, left-handed), for teleoperation in VR.

Each function takes one value or an array of them. Quaternions are xyzw on both sides, and twists are linear,
then angular.
"""

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import InputError

_VECTOR = np.array([[0.0, -1.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]])
# A mirror reverses the sense of a rotation, so axes of rotation change sign as well.
_QUATERNION = np.block([[-_VECTOR, np.zeros((3, 1))], [np.zeros((1, 3)), np.ones((1, 1))]])
_TWIST = np.block([[_VECTOR, np.zeros((3, 3))], [np.zeros((3, 3)), -_VECTOR]])


def position_to_unity(position: ArrayLike) -> np.ndarray:
    return _convert(position, _VECTOR)


def position_from_unity(position: ArrayLike) -> np.ndarray:
    return _convert(position, _VECTOR.T)


def quaternion_to_unity(quaternion: ArrayLike) -> np.ndarray:
    return _convert(quaternion, _QUATERNION)


def quaternion_from_unity(quaternion: ArrayLike) -> np.ndarray:
    return _convert(quaternion, _QUATERNION.T)


def twist_to_unity(twist: ArrayLike) -> np.ndarray:
    return _convert(twist, _TWIST)


def twist_from_unity(twist: ArrayLike) -> np.ndarray:
    return _convert(twist, _TWIST.T)


def _convert(values: ArrayLike, matrix: np.ndarray) -> np.ndarray:
    array = np.asarray(values, dtype=float)
    if array.shape[-1:] != (len(matrix),):
        raise InputError(f"expected {len(matrix)} numbers, or rows of them, not an array of shape {array.shape}")
    return array @ matrix.T

"""The pendant's units: millimetres and degrees, where the rest of the package has metres and radians."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ur5e_ik.numerics.poses import from_xyz_rpy, to_xyz_rpy
from ur5e_ik.scene.workcell import Workcell

MILLIMETRES_PER_METRE = 1000.0
_DECIMALS = 1

Triple = tuple[float, float, float]


class Unit(NamedTuple):
    """`per_si` of it make one metre, or one radian."""

    symbol: str
    per_si: float


MILLIMETRE = Unit("mm", MILLIMETRES_PER_METRE)
DEGREE = Unit("°", math.degrees(1.0))


def joint_unit(cell: Workcell, index: int) -> Unit:
    joint = cell.multibody.description.joints[cell.robot.joint_names[index]]
    return MILLIMETRE if joint.type == "prismatic" else DEGREE


def in_millimetres(metres: Sequence[float] | np.ndarray) -> Triple:
    """Three lengths, rounded for show."""
    return _rounded(np.multiply(metres, MILLIMETRES_PER_METRE))


def in_metres(millimetres: Sequence[float]) -> np.ndarray:
    return np.divide(millimetres, MILLIMETRES_PER_METRE)


def angles_of(pose: np.ndarray) -> Triple:
    """A 4x4 pose's roll, pitch and yaw in degrees, rounded for show. Half a turn is 180, and never -180."""
    roll, pitch, yaw = (180.0 if angle == -180.0 else angle for angle in _rounded(np.degrees(to_xyz_rpy(pose)[3:])))
    return roll, pitch, yaw


def with_position(pose: np.ndarray, millimetres: Sequence[float]) -> np.ndarray:
    moved = pose.copy()
    moved[:3, 3] = in_metres(millimetres)
    return moved


def with_angles(pose: np.ndarray, degrees: Sequence[float]) -> np.ndarray:
    return from_xyz_rpy(*pose[:3, 3], *np.radians(degrees))


def _rounded(values: np.ndarray) -> Triple:
    x, y, z = (np.round(values, _DECIMALS) + 0.0).tolist()  # adding zero turns -0.0 into 0.0
    return x, y, z

"""Checks for a value in the wrong unit, for both parameters and moves."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.formats import units
from ur5e_ik.formats.units import Unit
from ur5e_ik.scene.workcell import Workcell

FULL_TURN = 6.3  # rad, with room for rounding up

# The largest values that are plausible.
MAX_JOINT_SPEED = 9.9  # rad/s, unless the URDF allows more
MAX_JOINT_ACCELERATION = 50.0  # rad/s^2
_MAX_PAYLOAD = 50.0  # kg
MAX_TOOL_SPEED = 9.9  # m/s
MAX_CELL_WIDTH = 30.0  # m, which is also the longest rail
MAX_DISTANCE_IN_ARM_LENGTHS = 8.0  # beyond this, a length is out of all proportion to the arm
_MAX_CONTINUOUS_JOINT_ANGLE = 2.0 * FULL_TURN  # rad


class Ceiling(NamedTuple):
    """The largest magnitude that is plausible for a value, and the SI unit that it is in."""

    magnitude: float
    unit: Unit


def magnitude_cause(values: ArrayLike, ceiling: Ceiling) -> str | None:
    """Checks a number, or each of several, against a ceiling."""
    if np.max(np.abs(values), initial=0.0) > ceiling.magnitude:
        return f"it {ceiling.unit.mistake()}"
    return None


def joints_cause(cell: Workcell, joints: Sequence[float]) -> str | None:
    """Checks joint positions, in rad or m, for degrees or millimetres that put them far outside their limits."""
    multibody = cell.multibody
    for name, value, lower, upper in zip(multibody.names, joints, multibody.lower, multibody.upper, strict=False):
        widest_limit = max(abs(lower), abs(upper))
        if is_prismatic(cell, name):
            fits_as_millimetres = lower <= value / units.METRES.ratio <= upper
            if abs(value) > 2.0 * widest_limit and fits_as_millimetres:
                return f"its {name} {units.METRES.mistake()}"
        else:
            max_angle = _MAX_CONTINUOUS_JOINT_ANGLE if math.isinf(widest_limit) else max(widest_limit, FULL_TURN)
            if abs(value) > max_angle:
                return f"it {units.RADIANS.mistake()}"
    return None


def looks_like_degrees(angles: Sequence[float]) -> bool:
    """Whether an orientation's angles do. Past half a turn, a whole number is far more often degrees than radians."""
    return any(abs(angle) > FULL_TURN or (abs(angle) > math.pi and is_whole(angle)) for angle in angles)


def is_whole(value: float) -> bool:
    return value == round(value)


def is_prismatic(cell: Workcell, joint: str) -> bool:
    return cell.multibody.description.joints[joint].type == "prismatic"


def mass_cause(mass: float) -> str | None:
    """Checks the mass of a tool or a workpiece."""
    return "the mass looks like grams, but is read as kilograms" if mass > _MAX_PAYLOAD else None

"""Hints that a refused goal was given in degrees or millimetres.

Each hint is the end of an error message, or is empty if no such unit explains the goal.
"""

import math

import numpy as np

from ur5e_ik.formats.units import METRES
from ur5e_ik.model.kinematics import JointType
from ur5e_ik.model.multibody import Multibody

# A value is in another unit only if it is far beyond what the arm can do, and not just a little too large.
_MIN_DEGREES = 8.0
_MAX_DEGREES = 720.0
_MIN_TIMES_REACH = 4.0  # a length as it was given, over the arm's reach or the joint's limit
_MAX_TIMES_REACH = 2.0  # a position once it is read as millimetres, over the arm's reach

_DEGREES_HINT = (
    "; the angles look like degrees, but are read as radians (a command takes --degrees, and a program 'degrees: true')"
)
_MILLIMETRES_HINT = "; the position looks like millimetres, but is read as metres"


def joints_hint(multibody: Multibody, q: np.ndarray) -> str:
    """The hint for joints that are beyond their limits."""
    if all(low <= value <= high for low, value, high in zip(multibody.lower, q.tolist(), multibody.upper, strict=True)):
        return ""  # quickly, since the status of a lagging arm asks on every tick
    lower = np.array(multibody.lower)
    upper = np.array(multibody.upper)
    is_revolute = np.zeros(len(q), dtype=bool)
    for body in multibody.bodies[1:]:
        if body.joint_type == JointType.REVOLUTE:
            is_revolute[body.coordinate] = True

    is_beyond_limits = (q < lower) | (q > upper)
    is_large_angle = is_revolute & is_beyond_limits & (np.abs(q) >= _MIN_DEGREES)
    if is_large_angle.any() and np.abs(q[is_revolute]).max() <= _MAX_DEGREES:
        return _DEGREES_HINT

    is_large_length = ~is_revolute & (np.abs(q) > _MIN_TIMES_REACH * np.maximum(np.abs(lower), np.abs(upper)))
    in_metres = q / METRES.ratio
    if (is_large_length & (lower <= in_metres) & (in_metres <= upper)).any():
        return _MILLIMETRES_HINT
    return ""


def position_hint(multibody: Multibody, position: np.ndarray, anchor: np.ndarray | float = 0.0) -> str:
    """The hint for a `position` in the base that is out of reach, and was given as an offset from `anchor`."""
    centre, reach = multibody.reach
    if math.dist(position, centre) <= _MIN_TIMES_REACH * reach:
        return ""
    in_metres = anchor + (position - anchor) / METRES.ratio
    return _MILLIMETRES_HINT if math.dist(in_metres, centre) <= _MAX_TIMES_REACH * reach else ""

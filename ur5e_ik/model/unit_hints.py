"""The likely unit of a goal that is refused. Each hint is the end of a message, or empty if no unit explains it."""

import math

import numpy as np

from ur5e_ik.formats.units import METRES
from ur5e_ik.model.kinematics import JointType
from ur5e_ik.model.multibody import Multibody

# A value is in another unit only if it is far beyond what the arm can do, and not just a little too large.
_MIN_DEGREES = 8.0
_MAX_DEGREES = 720.0
_MIN_REACHES = 4.0

_DEGREES_HINT = (
    "; the angles look like degrees, but are read as radians (a command takes --degrees, and a program 'degrees: true')"
)
_MILLIMETRES_HINT = "; the position looks like millimetres, but is read as metres"


def joints_hint(multibody: Multibody, q: np.ndarray) -> str:
    """For joints that are beyond their limits."""
    lower = np.array(multibody.lower)
    upper = np.array(multibody.upper)
    is_beyond = (q < lower) | (q > upper)
    turns = np.zeros(len(q), dtype=bool)
    turns[[body.coordinate for body in multibody.bodies[1:] if body.motion == JointType.REVOLUTE]] = True
    if (is_beyond & turns & (np.abs(q) >= _MIN_DEGREES)).any() and np.abs(q[turns]).max() <= _MAX_DEGREES:
        return _DEGREES_HINT
    is_far = np.abs(q) > _MIN_REACHES * np.maximum(np.abs(lower), np.abs(upper))
    fits = (lower <= q / METRES.ratio) & (q / METRES.ratio <= upper)
    return _MILLIMETRES_HINT if (is_far & fits & ~turns).any() else ""


def position_hint(multibody: Multibody, position: np.ndarray, anchor: np.ndarray | float = 0.0) -> str:
    """For a `position` in the base that is out of reach, and was given as an offset from the point `anchor`."""
    centre, reach = multibody.reach
    in_metres = anchor + (position - anchor) / METRES.ratio
    is_far = math.dist(position, centre) > _MIN_REACHES * reach
    return _MILLIMETRES_HINT if is_far and math.dist(in_metres, centre) <= 2.0 * reach else ""

"""Tells a MoveJ's joints from its pose. On an arm of three or seven joints, the same numbers can be either."""

import warnings
from typing import Any

import numpy as np

from ur5e_ik.motion.moves import Move, MoveJ, State
from ur5e_ik.motion.step_fields import POSE_SHAPES
from ur5e_ik.numerics.checks import format_vector, shape_of

_MAX_QUATERNION_PART = 1.001  # with room for rounding
_USERS_FRAME = 3  # in the stack: this module, the verb, its caller


def is_joints(target: Any, joint_count: int) -> bool:
    """A State is joints, and so are as many numbers as the arm has joints, and anything that cannot be a pose."""
    return isinstance(target, State) or shape_of(target) == (joint_count,) or shape_of(target) not in POSE_SHAPES


def warn_if_ambiguous(move: Move, joint_count: int, advice: str) -> None:
    """Of a MoveJ that is taken as joints, and reads as a pose too. Call it from the method that the user called."""
    if isinstance(move, MoveJ) and shape_of(move.target) == (joint_count,) and _reads_as_pose(move):
        warnings.warn(
            f"{format_vector(np.asarray(move.target, float))} is taken as the arm's {joint_count} joints, "
            f"but could be a pose; {advice}",
            stacklevel=_USERS_FRAME,
        )


def _reads_as_pose(move: MoveJ) -> bool:
    numbers = np.asarray(move.target, float)
    if numbers.shape not in POSE_SHAPES:
        return False
    quaternion = numbers[3:]
    if quaternion.size == 0 or move.frame or move.keep_orientation or move.free_orientation or move.free_spin:
        return True
    # Quaternions are normalised for the user, so 1 -1 0 0 is one. Nobody writes one with larger parts.
    return 0.0 < np.abs(quaternion).max() <= _MAX_QUATERNION_PART

"""A program step as a flat record: the form in which it passes to and from files and messages."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ur5e_ik.errors import InputError
from ur5e_ik.numerics.poses import checked_pose, from_position_quaternion, shape_of

POSE_SHAPES = ((4, 4), (3,), (7,))


@dataclass
class StepFields:
    """The fields of every type of step. They mean what they do on the moves, and a type uses only its own."""

    type: str
    joints: np.ndarray | None = None
    via: np.ndarray | None = None
    pose: np.ndarray | None = None  # 4x4
    frame: str | np.ndarray = ""
    keep_orientation: bool = False
    free_orientation: bool = False
    free_spin: bool = False
    relative: bool = False
    speed: float = 0.0
    acceleration: float = 0.0
    duration: float = 0.0
    blend_radius: float = 0.0
    plan_around: bool = False
    max_tilt: float = 0.0
    planning_time: float = 0.0
    seed: int = 0
    width: float = 0.0  # infinite is fully open
    force: float = 0.0


def to_pose(given: Any) -> tuple[np.ndarray, bool]:
    """A user's pose as a 4x4 array, and whether only a position was given."""
    shape = shape_of(given)
    if shape == (4, 4):
        return checked_pose(given, "the pose"), False
    if shape == (3,):
        return from_position_quaternion(given), True
    if shape == (7,):
        return from_position_quaternion(given[:3], given[3:]), False
    raise InputError(f"a pose is a 4x4 array, x y z, or x y z and a quaternion, not {given!r:.60}")


def to_whole_poses(given: Iterable[Any]) -> np.ndarray:
    """A user's poses, each with its orientation, as an N x 4 x 4 array."""
    poses = []
    for each in given:
        pose, is_position = to_pose(each)
        if is_position:
            raise InputError("timed poses need their orientations")
        poses.append(pose)
    return np.array(poses)

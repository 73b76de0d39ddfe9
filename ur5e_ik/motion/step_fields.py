"""A program step as a flat record: the form in which it passes to and from files and messages."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ur5e_ik.errors import InputError
from ur5e_ik.numerics.checks import finite_rows, shape_of
from ur5e_ik.numerics.poses import checked_pose, from_position_orientation, from_position_quaternion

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
    linear_speed_only: bool = False
    turn_with_arc: bool = False
    poses: np.ndarray | None = None  # N x 4 x 4
    tolerance: float = 0.0
    name: str = ""
    seconds: float = 0.0
    pin: int = 0
    value: float = 0.0
    analog: bool = False
    reset_on_stop: bool = False
    timeout: float = 0.0
    tool: str = ""
    object: str = ""
    box: tuple[float, ...] = ()
    mass: float = 0.0
    until_force: float = 0.0
    hand: str = ""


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


def to_poses(given: Any) -> tuple[np.ndarray, bool]:
    """A user's poses, all in one form, as an N x 4 x 4 array, and whether only positions were given."""
    shape = shape_of(given)
    if shape[1:] not in POSE_SHAPES:
        raise InputError(
            f"poses are N x 4 x 4, or rows of x y z, or rows of x y z and a quaternion, not of the shape {shape}; "
            "give other orientations by rpy= or rotvec="
        )
    poses = np.empty((shape[0], 4, 4))
    for index, each in enumerate(given):
        try:
            poses[index], _ = to_pose(each)
        except InputError as error:
            raise InputError(f"pose {index}: {error}") from None
    return poses, shape[1:] == (3,)


def oriented(position: Any, rpy: Any, rotvec: Any) -> Any:
    """The 4x4 pose with this position, and whichever orientation is given. With neither, it is `position` as it is."""
    turn = _given_turns(rpy, rotvec)
    if not turn:
        return position
    if shape_of(position) != (3,):
        raise InputError(f"{' and '.join(turn)} goes with a position x y z alone, not with {position!r:.60}")
    return from_position_orientation(position, **turn)


def oriented_rows(positions: Any, rpy: Any, rotvec: Any) -> Any:
    """As `oriented`, for rows of positions, with one orientation for all or a row for each."""
    turn = _given_turns(rpy, rotvec)
    if not turn:
        return positions
    rows = np.atleast_2d(finite_rows(positions, 3, "the positions"))
    for name, angles in turn.items():
        given = np.atleast_2d(finite_rows(angles, 3, name))
        if len(given) not in (1, len(rows)):
            raise InputError(f"{name} has {len(given)} rows; give one, or one for each of the {len(rows)} positions")
        turn[name] = np.broadcast_to(given, rows.shape)
    poses = np.empty((len(rows), 4, 4))
    for index, position in enumerate(rows):
        poses[index] = from_position_orientation(position, **{name: turn[name][index] for name in turn})
    return poses


def _given_turns(rpy: Any, rotvec: Any) -> dict[str, Any]:
    return {name: angles for name, angles in (("rpy", rpy), ("rotvec", rotvec)) if angles is not None}

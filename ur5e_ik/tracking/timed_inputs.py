"""Checks of timed setpoints as users give them. Each raises InputError, which names what is unfit."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import InputError
from ur5e_ik.numerics.checks import MAX_VALUE, non_negative, vector

MAX_TIMED_POINTS = 10_000
MAX_TIME = 3600.0  # s before or after now
MAX_STAMP = 2**31 - 1  # s; the latest time that a ROS message can hold
_MIN_INTERVAL = 1e-6  # s between two points


class TimedJoints(NamedTuple):
    """N times in s, and N x joints positions in rad, with velocities in rad/s or None."""

    times: np.ndarray
    positions: np.ndarray
    velocities: np.ndarray | None


class Playback(NamedTuple):
    """How far a stream has played a path."""

    time: float  # s, on the path's own clock, at the last tick
    has_begun: bool  # False while it waits for its start
    is_over: bool  # whether the goal has come to rest at the last point


def check_point_count(count: int) -> None:
    """Refuse a message with no points, or with too many, before they are read."""
    if not 0 < count <= MAX_TIMED_POINTS:
        raise InputError(f"it has {count} points, and from 1 to {MAX_TIMED_POINTS} are accepted")


def checked_times(times: ArrayLike, points: Any) -> np.ndarray:
    """Increasing times in s, one for each of `points`."""
    try:
        count = len(points)
    except TypeError:
        count = 0
    check_point_count(count)
    knots = vector(times, count, "the times")
    if not np.abs(knots).max() <= MAX_TIME:
        raise InputError(f"each point needs a time within {MAX_TIME:g} s of now")
    unordered = np.flatnonzero(np.diff(knots) < _MIN_INTERVAL)
    if unordered.size:
        raise InputError(f"times must increase, and that of point {unordered[0] + 1} does not")
    return knots


def checked_timed_joints(
    times: ArrayLike, positions: ArrayLike, velocities: ArrayLike | None, joint_count: int
) -> TimedJoints:
    """A row of positions for each time, and perhaps one of velocities."""
    knots = checked_times(times, times)
    shape = (len(knots), joint_count)
    rows = _checked_rows(positions, shape, "positions")
    slopes = None if velocities is None else _checked_rows(velocities, shape, "velocities")
    return TimedJoints(knots, rows, slopes)


def _checked_rows(values: ArrayLike, shape: tuple[int, int], name: str) -> np.ndarray:
    """A finite array of points x joints."""
    try:
        rows = np.array(values, dtype=float)
    except (TypeError, ValueError):
        rows = np.empty(0)
    if rows.shape != shape or not np.abs(rows).max() <= MAX_VALUE:
        raise InputError(f"each point needs {shape[1]} finite {name}")
    return rows


def check_poses_are_finite(poses: np.ndarray) -> None:
    """Of one 4x4 pose or many, in `world`: a frame's offset may have been added to each."""
    if not -2.0 * MAX_VALUE <= poses.min() <= poses.max() <= 2.0 * MAX_VALUE:
        raise InputError(f"the pose must be finite and within {MAX_VALUE:g} m")


def checked_stamp(stamp: float) -> float:
    """A setpoint's stamp, in s. Raises InputError."""
    seconds = non_negative(stamp, "stamp", np.inf)
    if seconds > MAX_STAMP:
        raise InputError(f"stamp is {seconds:g}; it must be in seconds, and not in ms or ns")
    return seconds

"""Reads the goal of control_msgs/FollowJointTrajectory, by the rules of ros2_control's trajectory controller."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ur5e_ik.control.tolerance_watch import Tolerances
from ur5e_ik.errors import InputError
from ur5e_ik.motion.waypoints import Waypoints
from ur5e_ik.numerics.checks import MAX_VALUE
from ur5e_ik.ros.convert import to_seconds
from ur5e_ik.tracking.timed_inputs import check_point_count

_EPSILON = float(np.finfo(np.float32).eps)  # within which a last velocity is 0, and a tolerance is -1
_NO_LIMIT = -1.0  # as a tolerance


def read_waypoints(goal: Any, names: list[str], now: float) -> Waypoints:
    """Its points, with the joints in the order of `names`, and times that count from `now`, in s on the ROS clock.

    Raises InputError for a goal that is to be rejected.
    """
    trajectory = goal.trajectory
    points = trajectory.points
    check_point_count(len(points))
    given_names = list(trajectory.joint_names)
    if len(given_names) != len(names) or sorted(given_names) != sorted(names):
        named = ", ".join(given_names[: 2 * len(names)]) or "no joints"
        raise InputError(f"it names {named:.300}, and must name exactly {', '.join(names)}")
    if goal.multi_dof_trajectory.points:
        raise InputError("it has a multi_dof_trajectory, and the arm has no such joints")
    if any(point.effort for point in points):
        raise InputError("it has efforts, and the arm is commanded by position")

    order = [given_names.index(name) for name in names]
    waypoints = Waypoints(
        _read_times(trajectory, now),
        *(_read_rows(points, field, len(names))[:, order] for field in ("positions", "velocities", "accelerations")),
    )
    last_speeds = abs(waypoints.velocities[-1])
    if last_speeds.max() > _EPSILON:
        joint = last_speeds.argmax()
        raise InputError(f"it must end at rest, and the last velocity of {names[joint]} is {last_speeds[joint]:.3g}")
    return waypoints


def read_tolerances(goal: Any, names: list[str]) -> Tolerances:
    """Raises InputError if any is illegal or for an unknown joint."""
    defaults = Tolerances.defaults(len(names))
    return Tolerances(
        _with_given(defaults.path, goal.path_tolerance, names, "path_tolerance"),
        _with_given(defaults.goal, goal.goal_tolerance, names, "goal_tolerance"),
        _resolve(to_seconds(goal.goal_time_tolerance), defaults.goal_time, "goal_time_tolerance"),
    )


def _read_times(trajectory: Any, now: float) -> np.ndarray:
    times = np.array([to_seconds(point.time_from_start) for point in trajectory.points])
    stamp = to_seconds(trajectory.header.stamp)
    if stamp:
        times += stamp - now
    is_later = np.diff(times) > 0.0
    if not is_later.all():
        index = int(is_later.argmin())
        raise InputError(f"the time of point {index + 1} is not after that of point {index}")
    if stamp and times[-1] < 0.0:
        raise InputError(f"by its stamp it ended {-times[-1]:.3g} s ago; a stamp of 0 means now")
    return times


def _read_rows(points: Sequence[Any], field: str, joint_count: int) -> np.ndarray:
    """One field of all points. Where a rate is left out, its row is NaN."""
    rows = np.full((len(points), joint_count), np.nan)
    is_given = np.zeros(len(points), bool)
    for index, point in enumerate(points):
        values = getattr(point, field)
        if len(values) == joint_count:
            rows[index] = values
            is_given[index] = True
        elif values or field == "positions":
            raise InputError(f"point {index} has {len(values)} {field}, for {joint_count} joints")
    is_bad = is_given & ~(abs(rows) <= MAX_VALUE).all(axis=1)
    if is_bad.any():
        raise InputError(f"the {field} of point {is_bad.argmax()} must be finite, and at most {MAX_VALUE:g}")
    return rows


def _with_given(defaults: np.ndarray, entries: Sequence[Any], names: list[str], field: str) -> np.ndarray:
    """A tolerance on acceleration must be legal, and has no effect, since no robot reports that."""
    rows = defaults.copy()
    for entry in entries:
        if entry.name not in names:
            raise InputError(f"{field} names the unknown joint '{entry.name:.60}'")
        joint = names.index(entry.name)
        what = f"the {field} of {entry.name}"
        rows[0, joint] = _resolve(entry.position, defaults[0, joint], what)
        rows[1, joint] = _resolve(entry.velocity, defaults[1, joint], what)
        _resolve(entry.acceleration, np.inf, what)
    return rows


def _resolve(given: float, default: float, what: str) -> float:
    if given > 0.0:
        return given
    if given == 0.0:
        return default
    if abs(given - _NO_LIMIT) < _EPSILON:
        return np.inf
    raise InputError(f"{what} is {given:g}, and must be positive, 0 for the default, or -1 for no limit")

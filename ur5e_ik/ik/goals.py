"""The goals of `Robot.solve`. Targets are in the robot's base; a weight multiplies its goal's error."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import InputError
from ur5e_ik.ik.goal_errors import GoalType
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.numerics.poses import finite_vector, vector, with_z_along
from ur5e_ik.numerics.se3 import from_quaternion


@dataclass(frozen=True, eq=False)
class PositionGoal:
    """Bring `point`, given in the link's own frame, to `target`."""

    link: str
    target: ArrayLike
    point: ArrayLike = (0.0, 0.0, 0.0)
    weight: float = 1.0


@dataclass(frozen=True, eq=False)
class OrientationGoal:
    """Turn the link to `target`: a 3x3 rotation, a 4x4 pose or an xyzw quaternion."""

    link: str
    target: ArrayLike
    weight: float = 1.0


@dataclass(frozen=True, eq=False)
class AxisGoal:
    """Point `axis`, given in the link's own frame, along `target`, and leave the spin about it free."""

    link: str
    target: ArrayLike
    axis: ArrayLike = (0.0, 0.0, 1.0)
    weight: float = 1.0


Goal = PositionGoal | OrientationGoal | AxisGoal


def goal_rows(multibody: Multibody, goals: Iterable[Goal]) -> list[tuple]:
    """The goals as the kernel takes them."""
    rows = []
    for goal in goals if isinstance(goals, Iterable) else [goals]:
        if not isinstance(goal, Goal):
            raise InputError(f"a goal must be a PositionGoal, an OrientationGoal or an AxisGoal, not {goal!r:.60}")
        if not 0.0 <= goal.weight < math.inf:
            raise InputError(f"the weight of the goal for '{goal.link}' must be finite and at least 0")
        name = f"the target for '{goal.link}'"
        frame, target = np.eye(4), np.eye(4)
        if isinstance(goal, PositionGoal):
            aim = GoalType.POSITION
            frame[:3, 3], target[:3, 3] = finite_vector(goal.point, 3, "point"), vector(goal.target, 3, name)
        elif isinstance(goal, AxisGoal):
            aim = GoalType.AXIS
            frame = with_z_along(_unit(finite_vector(goal.axis, 3, "axis"), "axis"))
            target[:3, 2] = _unit(vector(goal.target, 3, name), name)
        else:
            aim = GoalType.ORIENTATION
            target[:3, :3] = _rotation(goal.target, name)
        attachment = multibody.attachment(goal.link)
        rows.append((aim, attachment.body, attachment.offset @ frame, target, goal.weight))
    return rows


def _unit(direction: np.ndarray, name: str) -> np.ndarray:
    length = math.hypot(*direction)
    if length < 1e-12:
        raise InputError(f"{name} has length zero")
    return direction / length if math.isfinite(length) else direction * math.nan


def _rotation(given: ArrayLike, name: str) -> np.ndarray:
    values = np.asarray(given)
    if values.shape not in ((3, 3), (4, 4)):
        return from_quaternion(_unit(vector(given, 4, f"{name}, as a quaternion,"), name))[:3, :3]
    rotation = vector(values[:3, :3].ravel(), 9, name).reshape(3, 3)
    if np.isfinite(rotation).all() and (
        np.abs(rotation @ rotation.T - np.eye(3)).max() > 0.01 or np.linalg.det(rotation) < 0.0
    ):
        raise InputError(f"{name} is not a rotation matrix")
    return rotation

"""The goals of `Robot.solve`, and their translation for the compiled solver."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import InputError
from ur5e_ik.ik.goal_errors import GoalType
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.numerics.checks import finite_vector, float_array, vector
from ur5e_ik.numerics.poses import with_z_along
from ur5e_ik.numerics.se3 import from_quaternion

_MIN_LENGTH = 1e-12  # a shorter direction or quaternion counts as zero
_MAX_ORTHOGONALITY_ERROR = 0.01  # in any entry of R R' - I; allows a rotation typed to three decimals


@dataclass(frozen=True, eq=False)
class PositionGoal:
    """A goal of `Robot.solve` that brings a point on a link to a position.

    Attributes:
        link: The link's name.
        target: The position: x, y, z in the robot's base, in m.
        point: The point: x, y, z in the link's own frame, in m.
        weight: What the goal's error, in m, is multiplied by. Zero turns the goal off.
    """

    link: str
    target: ArrayLike
    point: ArrayLike = (0.0, 0.0, 0.0)
    weight: float = 1.0


@dataclass(frozen=True, eq=False)
class OrientationGoal:
    """A goal of `Robot.solve` that turns a link to an orientation.

    Attributes:
        link: The link's name.
        target: The orientation in the robot's base: a 3x3 rotation, a 4x4 pose or an xyzw quaternion.
        weight: What the goal's error, in rad, is multiplied by. Zero turns the goal off.
    """

    link: str
    target: ArrayLike
    weight: float = 1.0


@dataclass(frozen=True, eq=False)
class AxisGoal:
    """A goal of `Robot.solve` that points an axis of a link in a direction, and leaves the spin about it free.

    Attributes:
        link: The link's name.
        target: The direction: x, y, z in the robot's base, of any length but zero.
        axis: The axis: x, y, z in the link's own frame, of any length but zero.
        weight: What the goal's error, in rad, is multiplied by. Zero turns the goal off.
    """

    link: str
    target: ArrayLike
    axis: ArrayLike = (0.0, 0.0, 1.0)
    weight: float = 1.0


Goal = PositionGoal | OrientationGoal | AxisGoal


class FrameGoal(NamedTuple):
    """Any goal, as `GoalErrors` takes it: a frame on a body that should match part of a target pose."""

    type: int  # a GoalType, which says what part
    body: int  # an index in `Multibody.bodies`
    offset: np.ndarray  # 4x4: the frame's pose in the body
    target: np.ndarray  # 4x4, in the base
    weight: float


def frame_goals(multibody: Multibody, goals: Goal | Iterable[Goal]) -> list[FrameGoal]:
    """One goal or several, checked and translated for `GoalErrors`.

    Raises InputError for a malformed goal, and ModelError for an unknown link. A target that is not finite passes,
    since the solver reports on it itself.
    """
    if not isinstance(goals, Iterable):
        goals = [goals]
    return [_frame_goal(multibody, goal) for goal in goals]


def _frame_goal(multibody: Multibody, goal: Goal) -> FrameGoal:
    if not isinstance(goal, Goal):
        raise InputError(f"a goal must be a PositionGoal, an OrientationGoal or an AxisGoal, not {goal!r:.60}")
    if not _is_weight(goal.weight):
        raise InputError(f"the weight of the goal for '{goal.link}' must be one number, finite and at least 0")
    name = f"the target for '{goal.link}'"
    X_link_frame = np.eye(4)
    target = np.eye(4)
    if isinstance(goal, PositionGoal):
        goal_type = GoalType.POSITION
        X_link_frame[:3, 3] = finite_vector(goal.point, 3, "point")
        target[:3, 3] = vector(goal.target, 3, name)
    elif isinstance(goal, AxisGoal):
        goal_type = GoalType.AXIS
        X_link_frame = with_z_along(_normalised(finite_vector(goal.axis, 3, "axis"), "axis"))
        target[:3, 2] = _normalised(vector(goal.target, 3, name), name)
    else:
        goal_type = GoalType.ORIENTATION
        target[:3, :3] = _rotation_matrix(goal.target, name)
    link = multibody.attachment(goal.link)
    return FrameGoal(goal_type, link.body, link.offset @ X_link_frame, target, goal.weight)


def _is_weight(value: float) -> bool:
    try:
        return bool(0.0 <= value < math.inf)
    except (TypeError, ValueError):  # no number, or several
        return False


def _normalised(direction: np.ndarray, name: str) -> np.ndarray:
    """The unit vector along a direction, or all NaN if the direction is not finite."""
    length = math.hypot(*direction)
    if length < _MIN_LENGTH:
        raise InputError(f"{name} has length zero")
    if not math.isfinite(length):
        return direction * math.nan
    return direction / length


def _rotation_matrix(given: ArrayLike, name: str) -> np.ndarray:
    """The 3x3 rotation of a rotation matrix, a pose or a quaternion."""
    values = float_array(given, name)
    if values.shape not in ((3, 3), (4, 4)):
        quaternion = vector(given, 4, f"{name}, as a quaternion,")
        return from_quaternion(_normalised(quaternion, name))[:3, :3]
    rotation = values[:3, :3]
    if np.isfinite(rotation).all():
        orthogonality_error = np.abs(rotation @ rotation.T - np.eye(3)).max()
        if orthogonality_error > _MAX_ORTHOGONALITY_ERROR or np.linalg.det(rotation) < 0.0:
            raise InputError(f"{name} is not a rotation matrix")
    return rotation

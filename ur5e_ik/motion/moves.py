"""What can be asked of the planner. Units and defaults are URScript's."""

import math
from dataclasses import KW_ONLY, dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import InputError, choices

JOINT_SPEED, JOINT_ACCELERATION = 1.05, 1.4
TOOL_SPEED, TOOL_ACCELERATION = 0.25, 1.2
MAX_STEPS, MAX_SEED = 1000, 2**32 - 1
PLANNING_TIME, MAX_PLANNING = 5.0, 50.0
GRIP_FORCE = 40.0  # N
MAX_GRIP_FORCE = 1000.0  # N
_GRIP_WIDTHS = {"open": math.inf, "close": 0.0}


@dataclass(frozen=True, eq=False)
class State:
    """Joints with their velocities and accelerations; None is zero."""

    position: ArrayLike
    velocity: ArrayLike | None = None
    acceleration: ArrayLike | None = None


@dataclass(frozen=True, eq=False)
class Move:
    """speed, acceleration: 0 is the default. duration: in seconds, in place of a speed.
    blend_radius: round the corner into the next move within this distance of the tool; 0 stops there.
    frame: what poses and points are given in: a link's name, or a 4x4 pose in the base. Empty is the base.
    keep_orientation: ignore the pose's orientation, and keep the one the tool has.
    """

    _: KW_ONLY
    speed: float = 0.0
    acceleration: float = 0.0
    duration: float = 0.0
    blend_radius: float = 0.0
    frame: str | np.ndarray = ""
    keep_orientation: bool = False


@dataclass(frozen=True, eq=False)
class MoveJ(Move):
    """Straight in joint space, to joints, to a 4x4 pose of the tool, or, as the last move, to a moving State.

    A joint without limits goes the short way round, whatever whole turns its angle is written with.
    plan_around: if the line is blocked, search for a way around, for `planning_time` s (0 is 5), from `seed`.
    max_tilt: above 0, keep the tool within this angle of how it stands to the vertical now. It searches too.
    """

    target: ArrayLike | State
    _: KW_ONLY
    plan_around: bool = False
    max_tilt: float = 0.0
    planning_time: float = 0.0
    seed: int = 0


@dataclass(frozen=True, eq=False)
class MoveL(Move):
    """The tool along a line to a 4x4 pose, or, if `relative`, by that offset along the frame's axes."""

    pose: ArrayLike
    _: KW_ONLY
    relative: bool = False


@dataclass(frozen=True, eq=False)
class MoveC(Move):
    """The tool along the arc through the point `via` to a 4x4 pose. If `relative`, both are offsets."""

    via: ArrayLike
    pose: ArrayLike
    _: KW_ONLY
    relative: bool = False


@dataclass(frozen=True, eq=False)
class Grip(Move):
    """A halt in a sequence, at which the controller waits for the gripper. `width` may be infinite: fully open."""

    width: float
    force: float = 0.0
    duration: float = field(default=0.02, init=False)

    def for_stroke(self, stroke: float) -> "Grip":
        """With the width and the force filled in, for a gripper that opens `stroke` m. Raises InputError."""
        width = stroke if self.width == math.inf else self.width
        if not 0.0 <= width <= stroke:
            raise InputError(f"width is {width:g}; it must be from 0 to {stroke:g} m")
        if not 0.0 <= self.force <= MAX_GRIP_FORCE:
            raise InputError(f"force is {self.force:g}; it must be from 0 to {MAX_GRIP_FORCE:g} N")
        return Grip(width, self.force or GRIP_FORCE)


def width_of_command(command: str) -> float:
    """The `Grip` width that "open" or "close" stands for."""
    if command not in _GRIP_WIDTHS:
        raise InputError(f"the command '{command:.40}' is unknown; {choices(command, _GRIP_WIDTHS)}")
    return _GRIP_WIDTHS[command]

"""The steps that the planner can be asked for, and the state that they start from. Defaults are URScript's."""

import math
from dataclasses import KW_ONLY, InitVar, dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import InputError, choices
from ur5e_ik.motion.step_fields import oriented, oriented_rows

# What a move gets where it leaves a value at 0.
JOINT_SPEED = 1.05  # rad/s
JOINT_ACCELERATION = 1.4  # rad/s^2
TOOL_SPEED = 0.25  # m/s
TOOL_ACCELERATION = 1.2  # m/s^2
PATH_TOLERANCE = 2e-4  # m
PLANNING_TIME = 5.0  # s
GRIP_FORCE = 40.0  # N

MAX_STEPS = 1000  # in one sequence
MAX_CARRY_ROWS = 10_000
MAX_PATH_POSES = 10_000  # in one goal
MAX_PATH_TOLERANCE = 0.1  # m
MAX_SEED = 2**32 - 1
MAX_PLANNING_TIME = 50.0  # s
MAX_UNTIL_FORCE = 500.0  # N
MAX_GRIP_FORCE = 1000.0  # N

_ACTION_PAUSE = 0.02  # s that an `Action` takes up in a trajectory
_GRIP_WIDTHS = {"open": math.inf, "close": 0.0}


@dataclass(frozen=True, eq=False)
class State:
    """The joints at one instant, with their rates. Each holds a number for every joint, in the robot's order.

    Attributes:
        position: In rad, or in m for a prismatic joint.
        velocity: In rad/s or m/s. None is zero.
        acceleration: In rad/s^2 or m/s^2. None is zero.
    """

    position: ArrayLike
    velocity: ArrayLike | None = None
    acceleration: ArrayLike | None = None


@dataclass(frozen=True, eq=False)
class Move:
    """One step of a sequence, with the keywords that all steps share. Each subclass says what they mean for it.

    Attributes:
        name: What errors call the step, besides its number.
        hand: Of a robot with several, the one that a move to a pose is for, while the others stay. Empty is the main.
    """

    _: KW_ONLY
    speed: float = 0.0
    acceleration: float = 0.0
    duration: float = 0.0
    blend_radius: float = 0.0
    frame: str | np.ndarray = ""
    keep_orientation: bool = False
    free_orientation: bool = False
    free_spin: bool = False
    name: str = ""
    hand: str = ""


@dataclass(frozen=True, eq=False)
class _TimedOnly(Move):
    """A step that takes none of the moves' keywords but `duration` and `name`."""

    speed: float = field(default=0.0, init=False, repr=False)
    acceleration: float = field(default=0.0, init=False, repr=False)
    blend_radius: float = field(default=0.0, init=False, repr=False)
    frame: str | np.ndarray = field(default="", init=False, repr=False)
    keep_orientation: bool = field(default=False, init=False, repr=False)
    free_orientation: bool = field(default=False, init=False, repr=False)
    free_spin: bool = field(default=False, init=False, repr=False)
    hand: str = field(default="", init=False, repr=False)


@dataclass(frozen=True, eq=False)
class MoveJ(Move):
    """A move along a straight line in joint space. It is the quickest move, and can pass singularities.

    A joint without limits goes the short way round, whatever whole turns its angle is written with.

    Attributes:
        target: Joints in rad; or a 4x4 pose of the tool, reached by its nearest safe solution; or, in the planner's
            last move only, a `State` to pass through with its velocity.
        speed: The most for any joint, in rad/s. 0 is 1.05. The arm's own limits hold too.
        acceleration: The most for any joint, in rad/s^2. 0 is 1.4.
        duration: How long the move takes, in s, in place of `speed`. 0 leaves it to the speed.
        blend_radius: Round the corner into the next move while the tool is within this many m of it. 0 stops there.
        frame: What a pose is given in: a link's name, or a 4x4 pose in the base. Empty is the base.
        keep_orientation: Ignore the pose's orientation, and keep the one that the tool has.
        free_orientation: Only the position counts, and the tool may turn as it must.
        free_spin: The tool may turn about its own z axis.
        plan_around: If the line is blocked, search for a way around. A controller does so again if something comes
            into the way.
        max_tilt: Keep the tool within this many rad of how it stands to the vertical at the start. 0 is no limit.
            It searches as `plan_around` does, and starts and ends at rest.
        planning_time: How long a search may take, in s. 0 is 5.
        seed: Of the search's random samples. The same seed finds the same way.
        rpy, rotvec: The orientation that goes with a position, as roll, pitch and yaw, or as a rotation vector.
    """

    target: ArrayLike | State
    _: KW_ONLY
    plan_around: bool = False
    max_tilt: float = 0.0
    planning_time: float = 0.0
    seed: int = 0
    rpy: InitVar[ArrayLike | None] = None
    rotvec: InitVar[ArrayLike | None] = None

    def __post_init__(self, rpy: ArrayLike | None, rotvec: ArrayLike | None) -> None:
        object.__setattr__(self, "target", oriented(self.target, rpy, rotvec))


@dataclass(frozen=True, eq=False)
class MoveL(Move):
    """A move of the tool along a straight line, while it turns evenly about one axis to its new orientation.

    Attributes:
        pose: Where the tool ends, as a 4x4 pose in `frame`, in m.
        relative: `pose` is a shift and a turn from where the tool is, along and about the axes of `frame`.
        speed: The most for the tool, in m/s, where a turn of 1 rad counts as 0.25 m. 0 is 0.25. The arm's own limits
            hold too.
        acceleration: The most for the tool along its path, in m/s^2. 0 is 1.2.
        duration: How long the move takes, in s, in place of `speed`. 0 leaves it to the speed.
        blend_radius: Round the corner into the next move while the tool is within this many m of it. 0 stops there.
        frame: A link's name, or a 4x4 pose in the base. Empty is the base.
        keep_orientation: Ignore the pose's orientation, and keep the one that the tool has.
        free_orientation: Only the position counts, and the tool may turn as it must.
        free_spin: The tool may turn about its own z axis.
        linear_speed_only: `speed` and `acceleration` are those of the tool point, however the tool turns.
        until_force: Above 0, the move is guarded: it stops early when the tool meets so many N. It is not blended.
        rpy, rotvec: The orientation that goes with a position, as roll, pitch and yaw, or as a rotation vector.
    """

    pose: ArrayLike
    _: KW_ONLY
    relative: bool = False
    linear_speed_only: bool = False
    until_force: float = 0.0
    rpy: InitVar[ArrayLike | None] = None
    rotvec: InitVar[ArrayLike | None] = None

    def __post_init__(self, rpy: ArrayLike | None, rotvec: ArrayLike | None) -> None:
        object.__setattr__(self, "pose", oriented(self.pose, rpy, rotvec))


@dataclass(frozen=True, eq=False)
class MoveC(Move):
    """A move of the tool along a circular arc, while it turns evenly about one axis to its new orientation.

    The start, `via` and the end must fix the arc well, so a whole circle is two moves.

    Attributes:
        via: A point that the arc passes through, as x, y and z in `frame`, in m. It is best near the middle.
        pose: Where the tool ends, as a 4x4 pose in `frame`, in m.
        relative: `via` and `pose` are both offsets from where the tool is, along the axes of `frame`.
        speed: The most for the tool, in m/s, where a turn of 1 rad counts as 0.25 m. 0 is 0.25. The arm's own limits
            hold too.
        acceleration: The most for the tool along its path, in m/s^2. 0 is 1.2.
        duration: How long the move takes, in s, in place of `speed`. 0 leaves it to the speed.
        blend_radius: Round the corner into the next move while the tool is within this many m of it. 0 stops there.
        frame: A link's name, or a 4x4 pose in the base. Empty is the base.
        keep_orientation: Ignore the pose's orientation, and keep the one that the tool has.
        free_orientation: Only the position counts, and the tool may turn as it must.
        free_spin: The tool may turn about its own z axis.
        linear_speed_only: `speed` and `acceleration` are those of the tool point, however the tool turns.
        turn_with_arc: Ignore the pose's orientation, and turn the tool about the arc's axis, by the arc's angle.
        rpy, rotvec: The orientation that goes with a position, as roll, pitch and yaw, or as a rotation vector.
    """

    via: ArrayLike
    pose: ArrayLike
    _: KW_ONLY
    relative: bool = False
    linear_speed_only: bool = False
    turn_with_arc: bool = False
    rpy: InitVar[ArrayLike | None] = None
    rotvec: InitVar[ArrayLike | None] = None

    def __post_init__(self, rpy: ArrayLike | None, rotvec: ArrayLike | None) -> None:
        object.__setattr__(self, "pose", oriented(self.pose, rpy, rotvec))


@dataclass(frozen=True, eq=False)
class MovePath(Move):
    """A process path: the tool goes through many poses at a constant speed, as it does to lay a bead of glue.

    A tool that is not at the first pose goes there along a line, and stops. The orientations are interpolated.

    Attributes:
        poses: N x 4 x 4 poses in `frame`, in m; or N rows of x y z and a quaternion; or N positions, which keep the
            tool's orientation.
        speed: Of the tool point, in m/s. 0 is 0.25. Where the arm's own limits allow less, the result says so.
        acceleration: Up to that speed and down from it, in m/s^2. 0 is 1.2.
        tolerance: By how much the tool point may miss the poses, for a smooth path, in m. 0 is 0.0002.
        blend_radius: Round the corner into the next move while the tool is within this many m of it. 0 stops there.
        frame: A link's or a frame's name, or a 4x4 pose in the base. Empty is the base.
        keep_orientation: Ignore the poses' orientations, and keep the one that the tool has.
        free_orientation: Only the positions count, and the tool may turn as it must.
        free_spin: The tool may turn about its own z axis.
        rpy, rotvec: One orientation for all the positions, or a row for each.
    """

    poses: ArrayLike
    _: KW_ONLY
    tolerance: float = 0.0
    duration: float = field(default=0.0, init=False, repr=False)
    rpy: InitVar[ArrayLike | None] = None
    rotvec: InitVar[ArrayLike | None] = None

    def __post_init__(self, rpy: ArrayLike | None, rotvec: ArrayLike | None) -> None:
        object.__setattr__(self, "poses", oriented_rows(self.poses, rpy, rotvec))


@dataclass(frozen=True, eq=False)
class MoveCarry(_TimedOnly):
    """A motion of several arms whose hands keep their pose to each other, as `TwoArms.plan` gives it.

    It starts from rest where the arms are. Whatever stops it, they brake along its path, and so keep their grip.

    Attributes:
        positions: Rows of all the robot's joints, in rad, at even steps of time, from rest to rest.
        duration: From the first row to the last, in s. It takes longer where the limits need it.
    """

    positions: ArrayLike


@dataclass(frozen=True, eq=False)
class Action(_TimedOnly):
    """A step at which the arm stands still, while the controller does something else. actions.py has more of them.

    In a `Trajectory` it is a pause of 0.02 s. Of the moves' keywords, it takes only `name`.
    """

    duration: float = field(default=_ACTION_PAUSE, init=False, repr=False)


@dataclass(frozen=True, eq=False)
class Grip(Action):
    """A step at which the controller works the gripper, and waits for it.

    Attributes:
        width: The opening between the fingers, in m, from 0 to the gripper's stroke. `math.inf` is fully open.
        force: The most that the fingers press with, in N. 0 is 40.
    """

    width: float
    force: float = 0.0
    _: KW_ONLY
    # These mean nothing here, but have been released.
    speed: float = field(default=0.0, repr=False)
    acceleration: float = field(default=0.0, repr=False)
    blend_radius: float = field(default=0.0, repr=False)
    frame: str | np.ndarray = field(default="", repr=False)
    keep_orientation: bool = field(default=False, repr=False)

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


def is_guarded(move: Move) -> bool:
    """Whether the move stops at a contact."""
    return isinstance(move, MoveL) and move.until_force > 0.0


def ends_stage(move: Move) -> bool:
    """Whether the controller has work to do, with the arm at rest, before the next step begins."""
    return isinstance(move, Action) or is_guarded(move)


def is_relative(move: Move) -> bool:
    """Whether the move's pose is an offset from the tool."""
    return isinstance(move, MoveL | MoveC) and move.relative


def pose_of(move: Move) -> ArrayLike | None:
    """The 4x4 pose that the move was given, or None for a step that has none."""
    if isinstance(move, MoveL | MoveC):
        return move.pose
    if isinstance(move, MoveJ) and not isinstance(move.target, State) and np.ndim(move.target) == 2:
        return move.target
    return None


def is_to_joints(move: Move) -> bool:
    """Whether the move says where each joint is to go."""
    return isinstance(move, MoveJ) and pose_of(move) is None


def is_of_one_hand(move: Move) -> bool:
    """Whether the move says where a tool is to go, and so leaves any other hand where it is."""
    return isinstance(move, MovePath) or pose_of(move) is not None


def max_tilt_of(move: Move) -> float:
    """The move's limit on tilt in rad, or 0. A move that has one is never overlapped with another, which could tip."""
    return move.max_tilt if isinstance(move, MoveJ) else 0.0

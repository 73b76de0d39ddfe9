"""A segment: one step's checked path through joint space, with the speed that was asked for along it."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np

from ur5e_ik.collision.constraint import Constraint
from ur5e_ik.errors import MoveError
from ur5e_ik.motion.moves import Move
from ur5e_ik.motion.path import Path
from ur5e_ik.numerics.checks import format_vector
from ur5e_ik.numerics.poses import TURN_RADIUS
from ur5e_ik.scene.workcell import Workcell


class SegmentStart(NamedTuple):
    """Where a segment begins."""

    joints: np.ndarray
    origin: np.ndarray  # the joints when the move was asked for; frames and offsets count from there
    rest: np.ndarray  # the joints that spare ones keep to
    follows_move: bool = False  # whether `joints` are the end of an earlier move of the same sequence
    repeatable: bool = False  # whether a search must count its time in samples, and read no clock


@dataclass(eq=False)
class Segment:
    """A move's path, and how fast it may be taken: by the joints for a MoveJ, and by the tool for the others."""

    move: Move
    end: np.ndarray  # the joints at which it ends
    path: Path | None  # None if it goes nowhere
    joint_speed: float = math.inf  # rad/s
    joint_acceleration: float = math.inf  # rad/s^2
    tool_speed: float = math.inf  # m/s
    tool_acceleration: float = math.inf  # m/s^2
    turn_radius: float = TURN_RADIUS  # m that a turn of 1 rad counts as, in those two
    slowdown: float = 1.0  # the factor that stretches its time to the move's duration, where it is blended
    points: np.ndarray | None = None  # control points from rest to rest, of a move that has its own time law
    remarks: list[str] = field(default_factory=list)  # for the result, such as where its speed cannot be held
    # Of a move that stops on its way: its parts before the last, which is `path`. The arm rests after each.
    earlier_parts: list["Segment"] = field(default_factory=list)
    pose_indices: np.ndarray | None = None  # of a process path: how far through its poses each knot of `path` is


@dataclass(frozen=True, eq=False)
class InnerMove(Move, ABC):
    """A move that no program can hold, since only the controller makes it. It needs no codec, and builds itself."""

    starts_from_rest: ClassVar[bool] = False  # whether it must keep to its path, and so cannot overlap a braking

    @abstractmethod
    def build(self, cell: Workcell, start: SegmentStart) -> Segment:
        """Its path through joint space. Raises MoveError or InputError if it has none."""


def requested_limit(move: Move, given: float, default: float) -> float:
    """The speed or acceleration that a move asks for. One with a duration has no default: the duration decides."""
    if given:
        return given
    return math.inf if move.duration else default


def check_clear(cell: Workcell, joints: np.ndarray) -> None:
    """Refuse rows of joints that break a joint limit or a keep-out, or go deeper into one that they start in."""
    violation = cell.keep_outs.first_violation(joints)
    if violation:
        raise violation_error(cell, joints, *violation)


def violation_error(cell: Workcell, joints: np.ndarray, row: int, constraint: Constraint) -> MoveError:
    """The refusal of a motion that breaks a `constraint` at this `row` of its joints."""
    part, limit = cell.keep_outs.parties(constraint)
    is_solid = cell.keep_outs.is_solid(constraint)
    if constraint not in cell.query.violations(joints[0]):
        action = "would hit" if is_solid else "would pass"
    elif is_solid:
        action = "is already too close to, and would get closer to"
    else:
        action = "is already past, and would go further past"
    where = format_vector(cell.robot.fk(joints[row])[:3, 3])
    return MoveError(cell.keep_outs.code(constraint), f"{part} {action} {limit} when the tool is at {where}")

"""A segment: one step's checked path through joint space."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ur5e_ik.errors import MoveError
from ur5e_ik.motion.moves import Move
from ur5e_ik.motion.path import Path
from ur5e_ik.numerics.poses import format_vector
from ur5e_ik.scene.workcell import Workcell


class SegmentStart(NamedTuple):
    """Where a segment begins."""

    joints: np.ndarray
    origin: np.ndarray  # the joints when the move was asked for; frames and offsets count from there
    follows_move: bool = False  # whether `joints` are the end of an earlier move of the same sequence


@dataclass(eq=False)
class Segment:
    """A move's path, None if it goes nowhere, and how fast it may be taken: by the joints or by the tool."""

    move: Move
    end: np.ndarray
    path: Path | None
    joint_speed: float = math.inf
    joint_acceleration: float = math.inf
    tool_speed: float = math.inf
    tool_acceleration: float = math.inf
    slowdown: float = 1.0


def check_clear(cell: Workcell, joints: np.ndarray) -> None:
    """Refuse a motion that breaks a joint limit or a keep-out, or goes deeper into one that it starts in."""
    if found := cell.keep_outs.first_violation(joints):
        raise violation_error(cell, joints, *found)


def violation_error(cell: Workcell, joints: np.ndarray, row: int, index: int) -> MoveError:
    part, limit = cell.keep_outs.parties(index)
    action = "would hit" if cell.keep_outs.is_solid(index) else "would pass"
    if index in cell.query.violations(joints[0]):
        solid = cell.keep_outs.is_solid(index)
        action = (
            "is already too close to, and would get closer to"
            if solid
            else "is already past, and would go further past"
        )
    where = format_vector(cell.robot.fk(joints[row])[:3, 3])
    return MoveError(cell.keep_outs.code(index), f"{part} {action} {limit} when the tool is at {where}")

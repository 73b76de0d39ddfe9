"""Foretells how long each step of a planned sequence takes, at full speed.

A trajectory has only the motion. To that come the waits, the gripper, and at each stop the ticks that the controller
needs to see the arm at rest. A robot adds its lag, and the round trips to its driver. Those figures are the
simulator's. An input is taken to have its value already, and the fingers to meet no object.
"""

import math
from collections.abc import Sequence

import numpy as np

from ur5e_ik.motion.actions import CellChange, SetOutput, Wait
from ur5e_ik.motion.moves import Action, Grip, Move
from ur5e_ik.motion.trajectory import Trajectory
from ur5e_ik.settings import Settings

_TICKS_TO_REST = 1.5  # on average, from the end of a motion until the controller sees that the arm stands
# With a robot, in s.
_SETTLING = 0.02  # until its joints are at the end of a motion too
_GRIP_OVERHEAD = 0.2  # to reach the gripper, and to see its fingers stand still
_OUTPUT_ROUND_TRIP = 0.04
_CELL_CHANGE = 0.04  # which is prepared beside the tick


def step_durations(
    settings: Settings, moves: Sequence[Move], trajectory: Trajectory, gripper_width: float | None = None
) -> list[float]:
    """In s, for each of the moves. The gripper starts at `gripper_width` in m, or else open."""
    period = 1.0 / settings.rate
    width = settings.gripper_stroke if gripper_width is None or math.isnan(gripper_width) else gripper_width
    durations = np.diff(trajectory.step_ends, prepend=0.0).tolist()
    has_moved = False
    for index, move in enumerate(moves):
        has_moved = has_moved or not isinstance(move, Action)
        if isinstance(move, Action) or index == len(moves) - 1:
            durations[index] += _TICKS_TO_REST * period
            durations[index] += _SETTLING if has_moved and settings.has_robot() else 0.0
            has_moved = False
        if isinstance(move, Wait):
            durations[index] += move.seconds
        elif isinstance(move, Grip) and settings.has_robot():
            wanted = move.for_stroke(settings.gripper_stroke).width
            durations[index] += _GRIP_OVERHEAD + abs(wanted - width) / settings.gripper_speed
            width = wanted
        elif isinstance(move, SetOutput) and settings.has_robot():
            durations[index] += _OUTPUT_ROUND_TRIP
        elif isinstance(move, CellChange) and settings.has_robot():
            durations[index] += _CELL_CHANGE
    return durations

"""Foretells how long each step of a planned sequence takes, at full speed.

A trajectory has only the motion. To that come the waits, the rest of a tick at each stop, and with a robot its
settling, the gripper and the round trips to its driver, as they are on the simulator. An input is taken to have its
value already, and the fingers and guarded moves to meet nothing.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ur5e_ik.motion.actions import Attach, CellChange, Detach, SetOutput, SetTool, Wait
from ur5e_ik.motion.moves import Action, Grip, Move, ends_stage, is_guarded
from ur5e_ik.motion.trajectory import Trajectory
from ur5e_ik.settings import Settings
from ur5e_ik.tracking.compliance.contact_history import sensing_time

_ROUNDING = 1e-6  # ticks
_GRIP_OVERHEAD = 0.27  # s to reach the gripper, and to see its fingers stand still
_DRIVER_ROUND_TRIP = 0.035  # s
_SETTLING = 0.035  # s for the robot to come to where its commands have stopped
_CELL_CHANGE = 0.045  # s for the node to prepare one beside its tick


class Circumstances(NamedTuple):
    """What the durations depend on, besides the plan and the parameters."""

    gripper_width: float | None = None  # m, at the start; None is open
    is_real_time: bool = True  # False for a `Controller`, whose clock stands while it works


def step_durations(
    settings: Settings, moves: Sequence[Move], trajectory: Trajectory, circumstances: Circumstances
) -> list[float]:
    """In s, for each of the moves."""
    durations = np.diff(trajectory.step_ends, prepend=0.0)
    durations += _times_to_stop(moves, durations, 1.0 / settings.rate)
    for index, move in enumerate(moves):
        if isinstance(move, Wait):
            durations[index] += _in_whole_ticks(move.seconds, 1.0 / settings.rate)
        elif is_guarded(move):
            durations[index] += _in_whole_ticks(sensing_time(settings), 1.0 / settings.rate)
        elif isinstance(move, CellChange) and circumstances.is_real_time:
            durations[index] += _CELL_CHANGE
    if settings.has_robot() and circumstances.is_real_time:
        durations += _gripper_times(settings, moves, circumstances.gripper_width)
        durations += _driver_times(settings, moves)
        durations[1:] += [
            _SETTLING if isinstance(move, Action) and not isinstance(before, Action) else 0.0
            for before, move in itertools.pairwise(moves)
        ]
    return durations.tolist()


def _times_to_stop(moves: Sequence[Move], planned: np.ndarray, period: float) -> np.ndarray:
    """At each action and at the end, the controller must see a whole tick in which the arm stands."""
    times = np.zeros(len(moves))
    motion = 0.0  # s since the last stop
    for index, move in enumerate(moves):
        pause = planned[index] if isinstance(move, Action) else 0.0
        motion += planned[index] - pause
        if ends_stage(move) or index == len(moves) - 1:
            until_at_rest = _in_whole_ticks(motion, period) + period
            times[index] = max(until_at_rest, _in_whole_ticks(motion + pause, period)) - motion - pause
            motion = 0.0
    return times


def _gripper_times(settings: Settings, moves: Sequence[Move], start: float | None) -> np.ndarray:
    times = np.zeros(len(moves))
    width = settings.gripper_stroke if start is None or math.isnan(start) else start
    for index, move in enumerate(moves):
        if isinstance(move, Grip):
            wanted = move.for_stroke(settings.gripper_stroke).width
            times[index] = _GRIP_OVERHEAD + abs(wanted - width) / settings.gripper_rated_speed
            width = wanted
    return times


def _driver_times(settings: Settings, moves: Sequence[Move]) -> np.ndarray:
    """The driver is called for each output, and for each step that may change the payload."""
    calling: tuple[type, ...] = (SetOutput,)
    if any(name.endswith(".payload") for name in settings.tools):
        calling += (SetTool,)
        masses = [*settings.workpieces.values(), *(move.mass for move in moves if isinstance(move, Attach))]
        if any(masses):
            calling += (Attach, Detach)
    return np.array([_DRIVER_ROUND_TRIP if isinstance(move, calling) else 0.0 for move in moves])


def _in_whole_ticks(seconds: float, period: float) -> float:
    return math.ceil(seconds / period - _ROUNDING) * period

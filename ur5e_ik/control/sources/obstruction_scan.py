"""Looks along a trajectory for keep-outs that have changed since it was planned."""

from typing import NamedTuple

import numpy as np

from ur5e_ik.control.sources.move_goal import POINTS_OF_A_STATE
from ur5e_ik.motion.segments import violation_error
from ur5e_ik.motion.trajectory import SPACING
from ur5e_ik.scene.point_cloud import CLOUD_KEY
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.status import Outcome

_LOOK_AHEAD = 30.0  # s; what lies beyond is left to the governor
# So that no tick is late: fewer rows at once where there are many pairs to check.
_MAX_ROWS = 150
_MAX_ROWS_BESIDE_A_CLOUD = 50
_MIN_ROWS = 10
_MAX_ROWS_TIMES_PAIRS = 200_000
_PAIRS_PER_OBSTACLE = 2  # what one of the table costs at most, where the arm is among many


class Obstruction(NamedTuple):
    """Something in a trajectory's way."""

    time: float  # s into the trajectory, at which the arm would get too near to it
    outcome: Outcome  # of a move that it stops


class ObstructionScan:
    """A check of a running trajectory by the governor's own rule, spread over several ticks.

    `points` are the trajectory's control points. The scan starts at `time`, in s, and takes a stretch at each call.

    Keep-outs that change again, as a camera's do all the time, do not start it anew, or it would never get far. It goes
    on to its end, and then starts over. Meanwhile every second stretch is the one just ahead of the arm.
    """

    _next_knot: int
    _last_knot: int
    _must_start_over: bool  # whether the keep-outs have changed since it started
    _is_near_stretch_due: bool  # whether they have since the stretch just ahead of the arm was checked
    _was_near: bool  # whether that was the last to be checked

    def __init__(self, cell: Workcell, points: np.ndarray, time: float) -> None:
        self._cell = cell
        self._points = points
        self._knots_per_tick = max(int(cell.limits.period / SPACING), 1)
        self._start_at(time)

    def use(self, cell: Workcell) -> None:
        """The keep-outs have changed again."""
        self._cell = cell
        self._must_start_over = True
        self._is_near_stretch_due = True

    def is_done(self) -> bool:
        return self._next_knot == self._last_knot and not self._must_start_over

    def advance(self, time: float) -> Obstruction | None:
        """Check the next stretch, with the arm at `time`. If something is in the way, end the scan, and return that."""
        present_knot = int(time / SPACING)
        if self._must_start_over and (self._next_knot == self._last_knot or self._next_knot <= present_knot):
            self._start_at(time)
        is_near = self._is_near_stretch_due and not self._was_near
        begin = present_knot if is_near else self._next_knot
        end = min(begin + self._knots_per_tick * self._rows_at_once(), self._last_knot)
        self._was_near = begin <= present_knot
        if is_near:
            self._is_near_stretch_due = False
        else:
            self._next_knot = end

        obstruction = self._check(np.append(np.arange(begin, end, self._knots_per_tick), end))
        if obstruction is not None:
            self._next_knot = self._last_knot
            self._must_start_over = False
        return obstruction

    def _start_at(self, time: float) -> None:
        self._last_knot = min(int((time + _LOOK_AHEAD) / SPACING), len(self._points) - POINTS_OF_A_STATE)
        self._next_knot = min(int(time / SPACING), self._last_knot)
        self._must_start_over = False
        self._is_near_stretch_due = False
        self._was_near = False

    def _rows_at_once(self) -> int:
        model = self._cell.keep_outs.collision_model
        affordable = _MAX_ROWS_TIMES_PAIRS // max(model.pair_count + _PAIRS_PER_OBSTACLE * model.table.count, 1)
        has_cloud = self._cell.world.get(*CLOUD_KEY) is not None
        return min(max(affordable, _MIN_ROWS), _MAX_ROWS_BESIDE_A_CLOUD if has_cloud else _MAX_ROWS)

    def _check(self, knots: np.ndarray) -> Obstruction | None:
        joints = self._joints_at(knots)
        violation = self._cell.keep_outs.tick_violations(joints, self._cell.limits).first
        if violation is None:
            return None
        error = violation_error(self._cell, joints, violation.row, violation.constraint)
        outcome = Outcome(error.code, f"the keep-outs changed, and now {error.message}")
        return Obstruction(float(knots[violation.row]) * SPACING, outcome)

    def _joints_at(self, knots: np.ndarray) -> np.ndarray:
        """The value of the cubic B-spline at each of these knots, as rows."""
        before = self._points[knots]
        middle = self._points[knots + 1]
        after = self._points[knots + 2]
        return middle + ((after - middle) - (middle - before)) / 6.0

"""Looks along a trajectory for keep-outs that have changed since it was planned."""

import numpy as np

from ur5e_ik.errors import MoveError
from ur5e_ik.motion.segments import violation_error
from ur5e_ik.motion.trajectory import SPACING
from ur5e_ik.scene.workcell import Workcell

_LOOK_AHEAD = 30.0  # s; what lies beyond is left to the governor
# So that no tick is late: fewer rows at once where there are many pairs to check.
_MAX_ROWS = 150
_MIN_ROWS = 10
_MAX_ROWS_TIMES_PAIRS = 200_000
_PAIRS_PER_OBSTACLE = 2  # what one of the table costs at most, where the arm is among many


class ObstructionScan:
    """A check of a running trajectory by the governor's own rule, spread over several ticks.

    `points` are the trajectory's control points. The scan starts at `time`, in s, and takes a stretch at each call.
    """

    def __init__(self, cell: Workcell, points: np.ndarray, time: float) -> None:
        self._cell = cell
        self._points = points
        model = cell.keep_outs.collision_model
        affordable = _MAX_ROWS_TIMES_PAIRS // max(model.pair_count + _PAIRS_PER_OBSTACLE * model.table.count, 1)
        self._rows_at_once = min(max(affordable, _MIN_ROWS), _MAX_ROWS)
        self._knots_per_tick = max(int(cell.limits.period / SPACING), 1)
        self._last_knot = min(int((time + _LOOK_AHEAD) / SPACING), len(points) - 3)
        self._next_knot = min(int(time / SPACING), self._last_knot)

    def is_done(self) -> bool:
        return self._next_knot == self._last_knot

    def advance(self) -> MoveError | None:
        """Check the next stretch. If something is in the way, end the scan, and return the move's error."""
        end = min(self._next_knot + self._knots_per_tick * self._rows_at_once, self._last_knot)
        knots = np.append(np.arange(self._next_knot, end, self._knots_per_tick), end)
        self._next_knot = end
        joints = self._joints_at(knots)
        violation = self._cell.keep_outs.tick_violations(joints, self._cell.limits).first
        if violation is None:
            return None
        self._next_knot = self._last_knot
        error = violation_error(self._cell, joints, violation.row, violation.constraint)
        return MoveError(error.code, f"the keep-outs changed, and now {error.message}")

    def _joints_at(self, knots: np.ndarray) -> np.ndarray:
        """The value of the cubic B-spline at each of these knots, as rows."""
        before = self._points[knots]
        middle = self._points[knots + 1]
        after = self._points[knots + 2]
        return middle + ((after - middle) - (middle - before)) / 6.0

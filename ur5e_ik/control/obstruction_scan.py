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
_ROWS_TIMES_PAIRS = 200_000


class ObstructionScan:
    """Checks a trajectory's control `points` from `time` on, a stretch at each call, by the governor's own rule."""

    def __init__(self, cell: Workcell, points: np.ndarray, time: float) -> None:
        self._cell = cell
        self._points = points
        affordable = _ROWS_TIMES_PAIRS // max(cell.keep_outs.collision_model.pair_count, 1)
        self._rows_at_once = min(max(affordable, _MIN_ROWS), _MAX_ROWS)
        self._stride = max(int(cell.limits.period / SPACING), 1)
        self._last = min(int((time + _LOOK_AHEAD) / SPACING), len(points) - 3)
        self._next = min(int(time / SPACING), self._last)

    def is_done(self) -> bool:
        return self._next == self._last

    def advance(self) -> MoveError | None:
        """What is in the way on the next stretch, if anything."""
        end = min(self._next + self._stride * self._rows_at_once, self._last)
        knots = np.append(np.arange(self._next, end, self._stride), end)
        self._next = int(knots[-1])
        before, middle, after = (self._points[knots + offset] for offset in range(3))
        joints = middle + ((after - middle) - (middle - before)) / 6.0
        depths, indices = self._cell.keep_outs.tick_violations(joints, self._cell.limits)
        if not depths.any():
            return None
        self._next = self._last
        row = int(np.flatnonzero(depths)[0])
        error = violation_error(self._cell, joints, row, int(indices[row]))
        return MoveError(error.code, f"the keep-outs changed, and now {error.message}")

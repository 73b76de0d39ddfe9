"""Rounds the corners of a path of states, each as widely as stays clear, into a curve with continuous curvature.

A corner is a kink added to a line, and is smoothed by adding a bump with the opposite kink, so roundings may overlap.
One that hits something is first pinned, to pass through its corner, and then narrowed.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import fabs, sqrt
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, as_rows, data
from cython.cimports.ur5e_ik.numerics.linalg import copy, dot, lerp, separation
from cython.cimports.ur5e_ik.planning.sampling.local_planner import LocalPlanner

WIDEST = cython.declare(cython.double, 0.5)
NARROWEST = cython.declare(cython.double, 2e-4)
SPACING = cython.declare(cython.double, 0.02)  # rad between rows, at most
MAX_ROWS = cython.declare(cython.int, 20_000)
ROWS_AT_ONCE = cython.declare(cython.int, 24)


def _bump(away: cython.double, width: cython.double) -> cython.double:
    left = max(1.0 - away / width, 0.0)
    return width * left * left * left * (4.0 - left) / 16.0


class CornerRounder(Workspace):
    def __init__(self, local_planner: LocalPlanner, states: Any) -> None:
        rows, d = as_rows(states, local_planner.width, "the states"), local_planner.dimension
        self.local_planner, self.corners, self.states = local_planner, len(rows), self.keep(rows)
        steps = np.diff(rows[:, :d], axis=0)
        lengths = np.linalg.norm(steps, axis=1) + 1e-300
        along, headings = np.r_[0.0, np.cumsum(lengths)], steps / lengths[:, None]
        self.along = self.keep(along)
        self.turns = self.keep(np.diff(headings, axis=0, prepend=headings[:1]))
        self.widths = self.keep(np.minimum(np.minimum(along, along[self.corners - 1] - along), WIDEST))
        self.is_pinned = self.keep_integers(np.zeros(self.corners))
        self.row_array, self.y_array = np.empty((MAX_ROWS, local_planner.size)), np.empty((MAX_ROWS, d))
        self.rows, self.ys, self.places = data(self.row_array), data(self.y_array), self.reserve(MAX_ROWS)

    def run(self) -> Any:
        """The curve's coordinates and joints, or None."""
        d, n, end = (
            self.local_planner.dimension,
            self.local_planner.size,
            self.states + self.local_planner.width * (self.corners - 1),
        )
        copy(self.states, self.ys, d)
        copy(self.states + d, self.rows, n)
        self.count = 1
        while self.places[self.count - 1] < self.along[self.corners - 1]:
            fault = self._advance()
            if self.count + ROWS_AT_ONCE >= MAX_ROWS or (fault >= 0.0 and not self._tighten(fault)):
                return None
        if separation(self.rows + n * (self.count - 1), end + d, n) > 1e-3:
            return None
        copy(end + d, self.rows + n * (self.count - 1), n)
        return self.y_array[: self.count].copy(), self.row_array[: self.count].copy()

    def _advance(self) -> cython.double:
        """Add some rows. Returns the place along the path of a fault, or -1."""
        local_planner, d, n, total = (
            self.local_planner,
            self.local_planner.dimension,
            self.local_planner.size,
            self.along[self.corners - 1],
        )
        first: cython.int = self.count - 1
        step = self._evaluate(self.places[first], self.ys + d * first)
        while self.count - first <= ROWS_AT_ONCE and self.places[self.count - 1] < total:
            k = self.count
            if k > 1:  # where the joints move faster than the coordinates, rows must lie closer
                steepness = separation(self.rows + n * (k - 2), self.rows + n * (k - 1), n)
                step = min(step, SPACING * (self.places[k - 1] - self.places[k - 2]) / (steepness + 1e-300))
            elif not local_planner.compiled_chart.is_explicit:
                step *= 0.25
            left = total - self.places[k - 1]
            self.places[k] = total if left <= step else self.places[k - 1] + min(step, 0.5 * left)
            step = self._evaluate(self.places[k], self.ys + d * k)
            q = self.rows + n * k
            if not local_planner.place(self.ys + d * k, q - n, q) or separation(q - n, q, n) > 10.0 * SPACING:
                return self.places[k]
            self.count += 1
        if local_planner.continuous_check.is_clear(self.rows + n * first, self.count - first):
            return -1.0
        return self.places[
            min(first + cython.cast(cython.int, local_planner.continuous_check.cleared) + 1, self.count - 1)
        ]

    def _tighten(self, place: cython.double) -> cython.bint:
        """Change the corner that moves the curve most about there, and take back the rows that it touches."""
        d, most = self.local_planner.dimension, 0.0
        worst: cython.int = -1
        for k in range(1, self.corners - 1):
            away, turn = max(fabs(place - self.along[k]) - SPACING, 0.0), self.turns + d * k
            moved = sqrt(dot(turn, turn, d)) * _bump(away, self.widths[k]) * (0.4 if self.is_pinned[k] else 1.0)
            if moved > most and self.widths[k] > NARROWEST:
                worst, most = k, moved
        if worst < 0:
            return False
        again = min(self.along[worst] - self.widths[worst], place - ROWS_AT_ONCE * SPACING)
        while self.count > 1 and self.places[self.count - 1] > again:
            self.count -= 1
        self.widths[worst] *= 0.5 if self.is_pinned[worst] else 1.0
        self.is_pinned[worst] = not self.is_pinned[worst]
        return True

    def _offset(self, corner: cython.int, place: cython.double) -> cython.double:
        away, width = fabs(place - self.along[corner]), self.widths[corner]
        return 2.0 * _bump(away, 0.5 * width) - _bump(away, width) if self.is_pinned[corner] else _bump(away, width)

    def _evaluate(self, place: cython.double, y: cython.p_double) -> cython.double:
        """Fill the coordinates there, and return how far on the next row may be."""
        d, w, along = self.local_planner.dimension, self.local_planner.width, self.along
        edge: cython.int = 0
        while edge < self.corners - 2 and along[edge + 1] < place:
            edge += 1
        share = (place - along[edge]) / (along[edge + 1] - along[edge] + 1e-300)
        lerp(self.states + w * edge, self.states + w * (edge + 1), share, y, d)
        step = min(SPACING, along[self.corners - 1] / 24.0)
        for k in range(1, self.corners - 1):
            outside = fabs(place - along[k]) - self.widths[k]
            step = min(step, self.widths[k] / 10.0 + 0.2 * max(outside, 0.0) + 1e-6)
            if outside < 0.0:
                offset = self._offset(k, place)
                for i in range(d):
                    y[i] += offset * self.turns[d * k + i]
        return step

"""Rounds the corners of a path of states, each as widely as stays clear, into a curve with continuous curvature.

With s the distance along the path p(s) in the chart, corner k at s_k changes the unit direction by turn_k. The curve is

    y(s) = p(s) + sum over k of turn_k bump(|s - s_k|, width_k)
    bump(d, w) = w r^3 (4 - r) / 16,  where r = max(1 - d / w, 0)

A bump's slope jumps by -1 at its middle, which cancels the corner, and it is smooth elsewhere. Since bumps add, the
roundings may overlap. One that hits something is first pinned: it takes a bump that is zero at its middle, and so
passes through its corner. If that is blocked too, its width is halved, and it is freed again.
"""

import cython
import numpy as np
from cython.cimports.libc.math import fabs, sqrt
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, as_rows, data
from cython.cimports.ur5e_ik.numerics.linalg import copy, dot, euclidean_distance, lerp
from cython.cimports.ur5e_ik.planning.sampling.local_planner import LocalPlanner

# Lengths along the path are in the chart's coordinates: rad, in joint space.
MAX_WIDTH = cython.declare(cython.double, 0.5)
MIN_WIDTH = cython.declare(cython.double, 2e-4)
PINNED_EFFECT = cython.declare(cython.double, 0.4)  # about how far a pinned bump moves the curve, beside a free one

MAX_ROWS = cython.declare(cython.int, 20_000)
BATCH_ROWS = cython.declare(cython.int, 31)  # checked at a time; with the last one's end, they fill the lanes
ROW_SPACING = cython.declare(cython.double, 0.02)  # at most, both along the path and in rad of the joints
MAX_JOINT_JUMP = cython.declare(cython.double, 10.0 * ROW_SPACING)  # rad between rows; more is another branch
SAME_JOINTS = cython.declare(cython.double, 1e-3)  # rad; tells one 2π wrap from another
MIN_STEPS = cython.declare(cython.double, 24.0)  # along the whole path
STEPS_PER_WIDTH = cython.declare(cython.double, 10.0)  # within a rounding
STEP_GROWTH = cython.declare(cython.double, 0.2)  # outside one, for each unit of the distance from it
MIN_STEP = cython.declare(cython.double, 1e-6)
FIRST_STEP_FACTOR = cython.declare(cython.double, 0.25)  # on a chart whose slope is not yet known
TINY_LENGTH = cython.declare(cython.double, 1e-300)  # keeps a division finite


class CornerRounder(Workspace):
    """Builds the curve along rows of `states`, a batch of rows at a time, and backs up where one is not clear."""

    def __init__(self, local_planner: LocalPlanner, states: np.ndarray) -> None:
        self.local_planner = local_planner
        self.dimension = local_planner.dimension
        self.nq = local_planner.nq

        corners = as_rows(states, local_planner.state_size, "the states")
        edges = np.diff(corners[:, : self.dimension], axis=0)
        edge_lengths = np.linalg.norm(edges, axis=1) + TINY_LENGTH
        directions = edges / edge_lengths[:, None]
        corner_s = np.concatenate([[0.0], np.cumsum(edge_lengths)])
        self.corner_count = len(corners)
        self.length = corner_s[self.corner_count - 1]
        self.states = self.keep(corners)
        self.corner_s = self.keep(corner_s)
        self.turns = self.keep(np.diff(directions, axis=0, prepend=directions[:1]))
        to_nearer_end = np.minimum(corner_s, self.length - corner_s)
        self.widths = self.keep(np.minimum(to_nearer_end, MAX_WIDTH))
        self.is_pinned = self.keep_integers(np.zeros(self.corner_count))

        self.row_count = 0
        self.row_s = cython.cast(cython.p_double, self.reserve_unset(MAX_ROWS * cython.sizeof(cython.double)))
        self.row_s[0] = 0.0
        self.coordinate_array = np.empty((MAX_ROWS, self.dimension))
        self.joint_array = np.empty((MAX_ROWS, self.nq))
        self.coordinates = data(self.coordinate_array)
        self.joints = data(self.joint_array)
        self.blocked_s = 0.0

    def run(self) -> tuple[np.ndarray, np.ndarray] | None:
        """The curve's rows of coordinates and of joints, or None if no rounding is clear."""
        copy(self.states, self.coordinates, self.dimension)
        copy(self.states + self.dimension, self.joints, self.nq)
        self.row_count = 1
        while self.row_s[self.row_count - 1] < self.length:
            is_clear = self._add_batch()
            if self.row_count + BATCH_ROWS >= MAX_ROWS:
                return None
            if not is_clear and not self._tighten(self.blocked_s):
                return None

        last_joints = self._joints_of(self.row_count - 1)
        goal_joints = self._state(self.corner_count - 1) + self.dimension
        if euclidean_distance(last_joints, goal_joints, self.nq) > SAME_JOINTS:
            return None
        copy(goal_joints, last_joints, self.nq)
        return self.coordinate_array[: self.row_count].copy(), self.joint_array[: self.row_count].copy()

    def _add_batch(self) -> cython.bint:
        """Add up to BATCH_ROWS rows. Returns whether they are clear, and sets `blocked_s` if not."""
        first: cython.int = self.row_count - 1
        self._evaluate(self.row_s[first], self.coordinates + self.dimension * first)
        while self.row_count - first <= BATCH_ROWS and self.row_s[self.row_count - 1] < self.length:
            row = self.row_count
            s = self._next_s(self._max_step(self.row_s[row - 1]))
            y = self.coordinates + self.dimension * row
            q = self._joints_of(row)
            previous = self._joints_of(row - 1)
            self.row_s[row] = s
            self._evaluate(s, y)
            if (
                not self.local_planner.find_joints(y, previous, q)
                or euclidean_distance(previous, q, self.nq) > MAX_JOINT_JUMP
            ):
                self.blocked_s = s
                return False
            self.row_count += 1

        lane_check = self.local_planner.lane_check
        if lane_check.is_clear(self._joints_of(first), self.row_count - first):
            return True
        blocked_row = first + cython.cast(cython.int, lane_check.blocked_at) + 1
        self.blocked_s = self.row_s[min(blocked_row, self.row_count - 1)]
        return False

    def _next_s(self, max_step: cython.double) -> cython.double:
        """Where the next row goes. Rows lie closer where the joints move faster than the coordinates."""
        last = self.row_count - 1
        step = max_step
        if last > 0:
            last_step = self.row_s[last] - self.row_s[last - 1]
            joints_moved = euclidean_distance(self._joints_of(last - 1), self._joints_of(last), self.nq)
            step = min(step, ROW_SPACING * last_step / (joints_moved + TINY_LENGTH))
        elif not self.local_planner.chart.coordinates_are_joints:
            step *= FIRST_STEP_FACTOR
        remaining = self.length - self.row_s[last]
        if remaining <= step:
            return self.length
        return self.row_s[last] + min(step, 0.5 * remaining)  # never leaves a sliver for the last step

    def _tighten(self, s: cython.double) -> cython.bint:
        """Pin or narrow the corner that moves the curve most near `s`, and take back the rows that this changes.

        Returns False if no corner is left to blame.
        """
        worst: cython.int = -1
        max_offset = 0.0
        for corner in range(1, self.corner_count - 1):
            distance = max(fabs(s - self.corner_s[corner]) - ROW_SPACING, 0.0)
            turn = self.turns + self.dimension * corner
            offset = sqrt(dot(turn, turn, self.dimension)) * _bump(distance, self.widths[corner])
            if self.is_pinned[corner]:
                offset *= PINNED_EFFECT
            if offset > max_offset and self.widths[corner] > MIN_WIDTH:
                worst = corner
                max_offset = offset
        if worst < 0:
            return False

        restart_s = min(self.corner_s[worst] - self.widths[worst], s - BATCH_ROWS * ROW_SPACING)
        while self.row_count > 1 and self.row_s[self.row_count - 1] > restart_s:
            self.row_count -= 1
        if self.is_pinned[worst]:
            self.widths[worst] *= 0.5
        self.is_pinned[worst] = not self.is_pinned[worst]
        return True

    def _evaluate(self, s: cython.double, y: cython.p_double) -> cython.void:
        """Fill the curve's coordinates y(s)."""
        corner_s = self.corner_s
        edge: cython.int = 0
        while edge < self.corner_count - 2 and corner_s[edge + 1] < s:
            edge += 1
        fraction = (s - corner_s[edge]) / (corner_s[edge + 1] - corner_s[edge] + TINY_LENGTH)
        lerp(self._state(edge), self._state(edge + 1), fraction, y, self.dimension)

        for corner in range(1, self.corner_count - 1):
            distance = fabs(s - corner_s[corner])
            width = self.widths[corner]
            if distance < width:
                bump = _pinned_bump(distance, width) if self.is_pinned[corner] else _bump(distance, width)
                for i in range(self.dimension):
                    y[i] += bump * self.turns[self.dimension * corner + i]

    def _max_step(self, s: cython.double) -> cython.double:
        """How far beyond `s` the next row may be, so that every rounding has enough rows."""
        step = min(ROW_SPACING, self.length / MIN_STEPS)
        for corner in range(1, self.corner_count - 1):
            width = self.widths[corner]
            outside = max(fabs(s - self.corner_s[corner]) - width, 0.0)
            step = min(step, width / STEPS_PER_WIDTH + STEP_GROWTH * outside + MIN_STEP)
        return step

    def _state(self, corner: cython.int) -> cython.p_double:
        return self.states + self.local_planner.state_size * corner

    def _joints_of(self, row: cython.int) -> cython.p_double:
        return self.joints + self.nq * row


def _bump(distance: cython.double, width: cython.double) -> cython.double:
    r = max(1.0 - distance / width, 0.0)
    return width * r * r * r * (4.0 - r) / 16.0


def _pinned_bump(distance: cython.double, width: cython.double) -> cython.double:
    """A bump with the same jump in its slope, which is zero at its middle."""
    return 2.0 * _bump(distance, 0.5 * width) - _bump(distance, width)

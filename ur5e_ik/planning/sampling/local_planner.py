"""The local planner: whether the straight line between two states of a chart is clear.

A state is the coordinates y, followed by the joints q. A line is straight in y, so q may follow a curve.
"""

from collections.abc import Sequence

import cython
import numpy as np
from cython.cimports.libc.math import NAN
from cython.cimports.ur5e_ik.collision.lanes.lane_check import LaneCheck
from cython.cimports.ur5e_ik.model.kinematics import Kinematics
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, as_rows, as_vector, data, new_matrix
from cython.cimports.ur5e_ik.numerics.linalg import copy, euclidean_distance, lerp, uniform
from numpy.typing import ArrayLike

# A curved motion is checked as rows of joints with straight lines between them, a batch at a time.
BATCH_ROWS = cython.declare(cython.int, 16)
ROW_SPACING = cython.declare(cython.double, 0.07)  # rad; what the steps aim at
MAX_ROW_SPACING = cython.declare(cython.double, 1.5 * ROW_SPACING)  # rad; a longer step is taken again, shorter
MIN_STEP_FACTOR = cython.declare(cython.double, 0.2)  # from one step's length to the next
MAX_STEP_FACTOR = cython.declare(cython.double, 1.5)
# A motion that is steeper is at a singularity, or has jumped to another branch.
MAX_SLOPE = cython.declare(cython.double, 40.0)  # rad for each unit of the coordinates
JOINT_NOISE = cython.declare(cython.double, 1e-6)  # rad that the joints may move while the coordinates do not

SAME_JOINTS = cython.declare(cython.double, 1e-3)  # rad; tells one 2π wrap from another
BOUND_TOLERANCE = cython.declare(cython.double, 1e-9)  # in the coordinates' units
JOINT_LIMIT_TOLERANCE = cython.declare(cython.double, 1e-12)  # rad
# These only keep divisions finite.
TINY_LENGTH = cython.declare(cython.double, 1e-300)
TINY_MOTION = cython.declare(cython.double, 1e-9)  # rad


class CompiledChart(Workspace):
    """A map from coordinates to joints, as a search calls it. This base class is joint space itself.

    `lower` and `upper` bound the coordinates, except for the angles whose indices are in `periodic`.
    """

    def __init__(self, lower: np.ndarray, upper: np.ndarray, periodic: Sequence[int] = ()) -> None:
        self.dimension = len(lower)
        self.lower = self.keep(lower)
        self.upper = self.keep(upper)
        self.periodic = self.keep_integers([i in periodic for i in range(self.dimension)])
        self.is_joint_space = type(self) is CompiledChart
        self.coordinates_are_joints = self.is_joint_space

    def to_joints(self, y: cython.p_double, q: cython.p_double) -> cython.bint:
        """Fill the joints at `y`, in any 2π wrap. Returns False outside the domain."""
        copy(y, q, self.dimension)
        return True

    def refine_sample(self, y: cython.p_double) -> cython.void:
        """Move a random point to where it is more likely to be in the domain."""


def joint_space(kinematics: Kinematics) -> CompiledChart:
    """The chart of a robot's joints within their limits, without a call through Python."""
    chart: CompiledChart = CompiledChart.__new__(CompiledChart)
    chart.dimension = kinematics.nq
    chart.lower = chart.reserve(kinematics.nq)
    chart.upper = chart.reserve(kinematics.nq)
    chart.periodic = cython.cast(cython.p_int, chart.reserve(kinematics.nq))  # none is
    copy(kinematics.lower, chart.lower, kinematics.nq)
    copy(kinematics.upper, chart.upper, kinematics.nq)
    chart.is_joint_space = True
    chart.coordinates_are_joints = True
    return chart


class LocalPlanner(Workspace):
    """Checks states and straight motions on one chart. It also holds the random numbers of the search that uses it."""

    def __init__(self, chart: CompiledChart, lane_check: LaneCheck, seed: cython.ulonglong) -> None:
        self.chart = chart
        self.lane_check = lane_check
        self.dimension = chart.dimension
        self.nq = lane_check.size
        self.state_size = self.dimension + self.nq
        self.rows = self.reserve(BATCH_ROWS * self.nq)
        self.y = self.reserve(self.dimension)
        self.reached = self.reserve(self.state_size)
        self.random_state = seed
        self.random()  # the first number is nearly linear in the seed

    def random(self) -> cython.double:
        """Uniform in [0, 1)."""
        return uniform(cython.address(self.random_state))

    def is_motion_clear(self, start: ArrayLike, end: ArrayLike) -> bool:
        """`check_motion`, for Python."""
        start_state = as_vector(start, self.state_size, "start")
        end_state = as_vector(end, self.state_size, "end")
        return self.check_motion(data(start_state), data(end_state))

    def state_at(self, y: ArrayLike, near: ArrayLike) -> np.ndarray | None:
        """The state at `y`, with its joints wrapped toward `near`. None outside the domain or the joint limits."""
        state = np.r_[as_vector(y, self.dimension, "the coordinates"), np.zeros(self.nq)]
        near_joints = as_vector(near, self.nq, "the joints")
        if not self.find_joints(data(state), data(near_joints), data(state) + self.dimension):
            return None
        return state

    def joints_at(self, coordinates: ArrayLike, near: ArrayLike) -> np.ndarray:
        """As `state_at`, for N rows of coordinates: N rows of joints, with NaN where there are none."""
        row: cython.Py_ssize_t
        rows = as_rows(coordinates, self.dimension, "the coordinates")
        near_joints = as_vector(near, self.nq, "the joints")
        joints = new_matrix(len(rows), self.nq)
        for row in range(len(rows)):
            q = data(joints) + self.nq * row
            if not self.find_joints(data(rows) + self.dimension * row, data(near_joints), q):
                for i in range(self.nq):
                    q[i] = NAN
        return joints

    def find_joints(self, y: cython.p_double, near: cython.p_double, q: cython.p_double) -> cython.bint:
        """Fill the joints at `y`, wrapped toward `near`. Returns False outside the domain or the joint limits."""
        chart = self.chart
        kinematics = self.lane_check.collision_model.kinematics
        for i in range(self.dimension):
            if chart.periodic[i]:
                continue
            if not chart.lower[i] - BOUND_TOLERANCE <= y[i] <= chart.upper[i] + BOUND_TOLERANCE:
                return False
        if not chart.to_joints(y, q):
            return False
        for i in range(self.nq):
            if kinematics.periodic[i] and not chart.coordinates_are_joints:
                q[i] = kinematics.nearest_wrap(i, q[i], near[i], False)
            if not kinematics.lower[i] - JOINT_LIMIT_TOLERANCE <= q[i] <= kinematics.upper[i] + JOINT_LIMIT_TOLERANCE:
                return False
        return True

    def is_state_free(self, state: cython.p_double, near: cython.p_double) -> cython.bint:
        """Fill a state's joints from its coordinates, wrapped toward `near`. Returns whether it exists and is free."""
        joints = state + self.dimension
        return self.find_joints(state, near, joints) and self.lane_check.is_free(joints)

    def follow(self, start: cython.p_double, end: cython.p_double) -> cython.bint:
        """Whether the line from the state `start` to the coordinates of `end` is clear.

        If so, the joints of `end` are filled with those that the line arrives at.
        """
        nq = self.nq
        rows = self.rows
        end_joints = end + self.dimension
        copy(start + self.dimension, rows, nq)
        if self.chart.is_joint_space:
            copy(end, end_joints, nq)
            copy(end, rows + nq, nq)
            return self.lane_check.is_clear(rows, 2)

        length = euclidean_distance(start, end, self.dimension) + TINY_LENGTH
        self.step = 0.5 * ROW_SPACING / length
        self.fraction = 0.0
        while self.fraction < 1.0:
            count = self._fill_batch(start, end, length)
            if count == 0 or not self.lane_check.is_clear(rows, count):
                return False
            copy(rows + nq * (count - 1), rows, nq)
        copy(rows, end_joints, nq)
        return True

    def check_motion(self, start: cython.p_double, end: cython.p_double) -> cython.bint:
        """Whether the line between two states is clear, and arrives in the 2π wrap that `end` has."""
        copy(end, self.reached, self.dimension)
        return self.follow(start, self.reached) and self.has_same_joints(self.reached, end)

    def check_joint_path(self, states: cython.p_double, count: cython.int) -> cython.bint:
        """In joint space: whether the lines through the coordinates of `count` states are clear. Fills their joints."""
        nq = self.nq
        for k in range(count):
            copy(states + self.state_size * k, states + self.state_size * k + nq, nq)
        first: cython.int = 0
        while first < count - 1:
            batch: cython.int = min(count - first, BATCH_ROWS)
            for k in range(batch):
                copy(states + self.state_size * (first + k), self.rows + nq * k, nq)
            if not self.lane_check.is_clear(self.rows, batch):
                return False
            first += batch - 1
        return True

    def has_same_joints(self, state: cython.p_double, other: cython.p_double) -> cython.bint:
        """Whether two states at one point of the chart are in the same 2π wrap."""
        return euclidean_distance(state + self.dimension, other + self.dimension, self.nq) < SAME_JOINTS

    def interpolate(
        self, start: cython.p_double, end: cython.p_double, fraction: cython.double, out: cython.p_double
    ) -> cython.bint:
        """Fill the state at a fraction of the line between two others. Returns whether it is free."""
        joints = out + self.dimension
        near = self.rows
        lerp(start, end, fraction, out, self.state_size)
        copy(joints, near, self.nq)
        return self.is_state_free(out, near)

    def _fill_batch(self, start: cython.p_double, end: cython.p_double, length: cython.double) -> cython.int:
        """Follow a line of this `length` on from the first of `rows`, with steps that adapt to the chart's slope.

        Returns how many rows there then are, or 0 if the chart ends or is too steep.
        """
        fraction = self.fraction
        count: cython.int = 1
        while count < BATCH_ROWS and fraction < 1.0:
            step = min(self.step, 1.0 - fraction)
            q = self.rows + self.nq * count
            previous = q - self.nq
            lerp(start, end, fraction + step, self.y, self.dimension)
            if not self.find_joints(self.y, previous, q):
                return 0
            moved = euclidean_distance(previous, q, self.nq)
            if moved < MAX_ROW_SPACING:
                if moved > MAX_SLOPE * step * length + JOINT_NOISE:
                    return 0
                fraction = 1.0 if step == 1.0 - fraction else fraction + step
                count += 1
            elif step * length * MAX_SLOPE < ROW_SPACING:  # a shorter step would be too steep too
                return 0
            self.step = step * min(max(ROW_SPACING / (moved + TINY_MOTION), MIN_STEP_FACTOR), MAX_STEP_FACTOR)
        self.fraction = fraction
        return count

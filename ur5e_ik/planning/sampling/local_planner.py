"""Straight walks through the coordinates of a chart. A state is the coordinates, then the joints."""

from typing import Any

import cython
import numpy as np
from cython.cimports.ur5e_ik.collision.continuous_check import ContinuousCheck
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, as_vector, data
from cython.cimports.ur5e_ik.numerics.linalg import copy, lerp, separation, uniform

STRIDE = cython.declare(cython.double, 0.07)  # rad
ROWS = cython.declare(cython.int, 16)
# In rad for each unit of the coordinates. A walk that is steeper is at a singularity, or has jumped.
STEEPEST = cython.declare(cython.double, 40.0)


class CompiledChart(Workspace):
    """A chart, compiled. This one's coordinates are the joints themselves.

    is_flat: joints are linear in the coordinates, and all count. is_explicit: they need no unwinding.
    """

    def __init__(self, lower: Any, upper: Any, periodic: Any = ()) -> None:
        self.dimension, self.lower, self.upper = len(lower), self.keep(lower), self.keep(upper)
        self.periodic = self.keep_integers([i in periodic for i in range(self.dimension)])
        self.is_flat = self.is_explicit = type(self) is CompiledChart

    def place(self, y: cython.p_double, q: cython.p_double) -> cython.bint:
        """Fill the joints, in any winding. False outside the domain."""
        copy(y, q, self.dimension)
        return True

    def improve(self, y: cython.p_double) -> cython.void:
        """Move a random point to where it is more likely of use."""


class LocalPlanner(Workspace):
    def __init__(
        self, compiled_chart: CompiledChart, continuous_check: ContinuousCheck, seed: cython.ulonglong
    ) -> None:
        self.compiled_chart, self.continuous_check, self.dimension, self.size = (
            compiled_chart,
            continuous_check,
            compiled_chart.dimension,
            continuous_check.size,
        )
        self.width = self.dimension + self.size
        self.rows, self.shares = self.reserve(ROWS * self.size), self.reserve(ROWS)
        self.y, self.end = self.reserve(self.dimension), self.reserve(self.width)
        self.random_state = seed
        self.random()

    def random(self) -> cython.double:
        return uniform(cython.address(self.random_state))

    def is_open(self, start: Any, end: Any) -> bool:
        first, second = as_vector(start, self.width, "start"), as_vector(end, self.width, "end")
        return self.joins(data(first), data(second))

    def state(self, y: Any, near: Any) -> Any:
        """With the joints wound toward `near`. None outside the domain or the joint limits."""
        state = np.r_[as_vector(y, self.dimension, "the coordinates"), np.zeros(self.size)]
        joints = as_vector(near, self.size, "the joints")
        return state if self.place(data(state), data(joints), data(state) + self.dimension) else None

    def place(self, y: cython.p_double, near: cython.p_double, q: cython.p_double) -> cython.bint:
        kinematics = self.continuous_check.collision_model.kinematics
        for i in range(self.dimension):
            if not (
                self.compiled_chart.periodic[i]
                or self.compiled_chart.lower[i] - 1e-9 <= y[i] <= self.compiled_chart.upper[i] + 1e-9
            ):
                return False
        if not self.compiled_chart.place(y, q):
            return False
        for i in range(self.size):
            if kinematics.periodic[i] and not self.compiled_chart.is_explicit:
                q[i] = kinematics.nearest_wrap(i, q[i], near[i], False)
            if not kinematics.lower[i] - 1e-12 <= q[i] <= kinematics.upper[i] + 1e-12:
                return False
        return True

    def go(self, start: cython.p_double, end: cython.p_double) -> cython.double:
        """The share of the way to `end`'s coordinates that is clear. If that is all, `end` has its joints too."""
        d, n, rows = self.dimension, self.size, self.rows
        copy(start + d, rows, n)
        if self.compiled_chart.is_flat:
            copy(end, end + d, n)
            copy(end, rows + n, n)
            return 1.0 if self.continuous_check.is_clear(rows, 2) else self.continuous_check.cleared
        length = separation(start, end, d) + 1e-300
        share, step = 0.0, 0.5 * STRIDE / length
        is_stuck: cython.bint = False
        while share < 1.0 and not is_stuck:
            count: cython.int = 1
            self.shares[0] = share
            while count < ROWS and share < 1.0 and not is_stuck:
                step, q = min(step, 1.0 - share), rows + n * count
                lerp(start, end, share + step, self.y, d)
                is_stuck = not self.place(self.y, q - n, q)
                moved = 0.0 if is_stuck else separation(q - n, q, n)
                is_stuck = is_stuck or (moved > STEEPEST * step * length + 1e-6 and moved < 1.5 * STRIDE)
                if not is_stuck and moved < 1.5 * STRIDE:
                    share = 1.0 if step == 1.0 - share else share + step
                    self.shares[count], count = share, count + 1
                is_stuck = is_stuck or (moved >= 1.5 * STRIDE and step * length * STEEPEST < STRIDE)
                step *= min(max(STRIDE / (moved + 1e-9), 0.2), 1.5)
            if count > 1 and not self.continuous_check.is_clear(rows, count):
                return self.shares[cython.cast(cython.int, self.continuous_check.cleared)]
            copy(rows + n * (count - 1), rows, n)
        copy(rows, end + d, n)
        return share

    def joins(self, start: cython.p_double, end: cython.p_double) -> cython.bint:
        """Whether the way is clear, and arrives in the winding of `end`."""
        d = self.dimension
        copy(end, self.end, d)
        return self.go(start, self.end) == 1.0 and separation(self.end + d, end + d, self.size) < 1e-3

    def between(
        self, start: cython.p_double, end: cython.p_double, share: cython.double, out: cython.p_double
    ) -> cython.bint:
        """Fill the state a share of the way from one to another, and say whether it is free."""
        d = self.dimension
        lerp(start, end, share, out, self.width)
        copy(out + d, self.rows, self.size)
        return self.place(out, self.rows, out + d) and self.continuous_check.is_free(out + d)

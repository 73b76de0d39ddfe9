"""Damped least squares under a few linear inequalities, by Goldfarb and Idnani's dual active-set method.

The problem is

    minimise    x' H x / 2 - g' x,  where H = J' J + damping I
    subject to  a' x >= b,          for each constraint's gradient a and bound b

With H = L L', y = L' x and n = inverse(L) a, this asks for the point nearest to inverse(L) g that has n' y >= b.

The method starts at the unconstrained minimum, and activates the most violated constraint until none is left. With the
active normals as the rows of N, it splits the new normal n into a part in their span and a part at right angles:

    r = inverse(N N') N n,   z = n - N' r

A step of length t moves y by t z, which keeps the active constraints tight. It adds t to the new constraint's Lagrange
multiplier, and takes t r from the active ones'. If one of those falls to zero first, its constraint is dropped.

Reference: D. Goldfarb and A. Idnani, "A numerically stable dual method for solving strictly convex quadratic
programs", Mathematical Programming 27, 1983.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY
from cython.cimports.ur5e_ik.numerics.buffers import Workspace
from cython.cimports.ur5e_ik.numerics.linalg import (
    cholesky,
    cholesky_solve,
    clear,
    column_gram,
    copy,
    dot,
    solve_lower,
    solve_upper,
)

# A smaller violation counts as none. In the units of the constraint's bound.
FEASIBILITY_TOLERANCE = cython.declare(cython.double, 1e-10)
# Below this squared sine of its angle to the active normals' span, a normal counts as linearly dependent on them.
MIN_SQUARED_SINE = cython.declare(cython.double, 1e-14)
# A dropped constraint can return, and rounding could make that go on for ever.
MAX_ACTIVATIONS_PER_CONSTRAINT = cython.declare(cython.int, 3)


class ActiveSetQp(Workspace):
    """A quadratic program with `size` variables and room for `capacity` constraints.

    Call `reset`, then `add` for each constraint, then `solve`. None of them allocates.
    """

    def __init__(self, size: cython.int, capacity: cython.int) -> None:
        self.size = size
        self.capacity = capacity
        self.hessian_factor = self.reserve(size * size)
        self.normals = self.reserve(capacity * size)
        self.bounds = self.reserve(capacity)
        self.multipliers = self.reserve(capacity)
        self.active = self.keep_integers(np.zeros(size + 1))
        self.gram = self.reserve(size * size)
        self.primal_direction = self.reserve(size)
        self.dual_direction = self.reserve(size)

    def reset(self, jacobian: cython.p_double, rows: cython.int, damping: cython.double) -> cython.bint:
        """Start a problem with no constraints, from J of rows x size. False unless H is positive definite."""
        self.count = 0
        column_gram(jacobian, rows, self.size, damping, self.hessian_factor)
        return cholesky(self.hessian_factor, self.size)

    def add(self, gradient: cython.p_double, bound: cython.double) -> cython.int:
        """Add the constraint gradient' x >= bound. Returns its index, or -1 if there is no room."""
        if self.count == self.capacity:
            return -1
        index = self.count
        normal = self._normal(index)
        copy(gradient, normal, self.size)
        solve_lower(self.hessian_factor, normal, self.size)
        self.bounds[index] = bound
        self.count += 1
        return index

    def solve(self, x: cython.p_double) -> cython.bint:
        """Replace g, which `x` holds, by the minimiser, and leave the Lagrange multipliers in `multipliers`.

        False if the constraints contradict each other.
        """
        y = x  # the change of variables is done in place
        solve_lower(self.hessian_factor, y, self.size)
        clear(self.multipliers, self.count)
        self.active_count = 0
        is_solved: cython.bint = False
        for _ in range(MAX_ACTIVATIONS_PER_CONSTRAINT * self.count + 1):
            index = self._most_violated(y)
            if index < 0:
                is_solved = True
                break
            if not self._activate(index, y):
                break
        solve_upper(self.hessian_factor, y, self.size)
        return is_solved

    def _normal(self, index: cython.int) -> cython.p_double:
        return self.normals + self.size * index

    def _most_violated(self, y: cython.p_double) -> cython.int:
        """The index of the inactive constraint that `y` violates most, or -1 if it meets them all."""
        worst: cython.int = -1
        worst_violation = FEASIBILITY_TOLERANCE
        for index in range(self.count):
            violation = self.bounds[index] - dot(self._normal(index), y, self.size)
            if violation > worst_violation and self.multipliers[index] == 0.0:
                worst = index
                worst_violation = violation
        return worst

    def _activate(self, index: cython.int, y: cython.p_double) -> cython.bint:
        """Step until a violated constraint is tight, and add it to the active set. False if it cannot be met."""
        while self._find_directions(self._normal(index)):
            length = self._full_step_length(index, y)

            # The step ends early where an active constraint's multiplier reaches zero.
            blocking: cython.int = -1
            for position in range(self.active_count):
                multiplier = self.multipliers[self.active[position]]
                rate = self.dual_direction[position]
                if rate > 0.0 and multiplier < length * rate:
                    blocking = position
                    length = multiplier / rate
            if not length < INFINITY:
                return False

            self._take_step(index, length, y)
            if blocking < 0:
                self.active[self.active_count] = index
                self.active_count += 1
                return True
            self._deactivate(blocking)
        return False

    def _find_directions(self, normal: cython.p_double) -> cython.bint:
        """Compute z and r for a new normal. False if the active normals are linearly dependent."""
        size = self.size
        active_count = self.active_count
        for i in range(active_count):
            active_normal = self._normal(self.active[i])
            self.dual_direction[i] = dot(active_normal, normal, size)
            for j in range(i + 1):
                self.gram[i * active_count + j] = dot(active_normal, self._normal(self.active[j]), size)
        if not cholesky(self.gram, active_count):
            return False
        cholesky_solve(self.gram, self.dual_direction, active_count)

        copy(normal, self.primal_direction, size)
        for i in range(active_count):
            active_normal = self._normal(self.active[i])
            for j in range(size):
                self.primal_direction[j] -= self.dual_direction[i] * active_normal[j]
        return True

    def _full_step_length(self, index: cython.int, y: cython.p_double) -> cython.double:
        """The t that makes a constraint tight. Infinite if the active set leaves no direction that helps."""
        normal = self._normal(index)
        squared_norm = dot(self.primal_direction, self.primal_direction, self.size)
        if self.active_count < self.size and squared_norm > MIN_SQUARED_SINE * dot(normal, normal, self.size):
            return (self.bounds[index] - dot(normal, y, self.size)) / squared_norm
        return INFINITY

    def _take_step(self, index: cython.int, length: cython.double, y: cython.p_double) -> cython.void:
        """Move `y` and the multipliers by a step of this length toward the constraint `index`."""
        for j in range(self.size):
            y[j] += length * self.primal_direction[j]
        for position in range(self.active_count):
            self.multipliers[self.active[position]] -= length * self.dual_direction[position]
        self.multipliers[index] += length

    def _deactivate(self, position: cython.int) -> cython.void:
        """Drop the constraint at this position of `active`. The last one takes its place."""
        self.multipliers[self.active[position]] = 0.0
        self.active_count -= 1
        self.active[position] = self.active[self.active_count]

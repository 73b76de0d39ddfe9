"""Checks what lies between two commands that are both clear, so that no shape tunnels through another.

Joints move in a straight line from one command to the next. A shape of thickness R (its radius and its margin) that
travels s, while the joints turn by θ in all, can dip below the gap at both ends by at most s²/6R + sθ/4. Where that
is more than is allowed, the step is searched by conservative advancement (Mirtich, 1996).
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, sqrt
from cython.cimports.ur5e_ik.collision.collision_model import MAX_SHAPES, SLOTS, VIEWS, CollisionModel
from cython.cimports.ur5e_ik.collision.continuous_check import ContinuousCheck
from cython.cimports.ur5e_ik.collision.distance_query import DistanceQuery, ViolationBounds
from cython.cimports.ur5e_ik.collision.primitive_distance import PrimitiveType
from cython.cimports.ur5e_ik.numerics.buffers import as_rows, data
from cython.cimports.ur5e_ik.numerics.linalg import copy, lerp

# A shape may cut into a margin by this fraction of its thickness, so its axis never reaches what it grazes.
CUT_FRACTION = cython.declare(cython.double, 0.4)
MIN_DEEPEST_CUT = 0.002  # m
ARM_LENGTH = 1.0  # m; turns a change of the joints' step into a distance


class StepCheck(ContinuousCheck):
    """The continuous check of the governor. Planes are left out, since nothing can pass through a half-space.

    After `cuts` has found something, `active_constraint` is the distance's number, and `depth` is how far it is
    broken, in m.
    """

    def __init__(self, collision_model: CollisionModel, limits: Any) -> None:
        ContinuousCheck.__init__(self, collision_model)
        self.ends = self.reserve(2 * self.size)
        self.before = DistanceQuery(collision_model)
        self.after = DistanceQuery(collision_model)
        self.violation_bounds = ViolationBounds(collision_model)
        self.thinnest = INFINITY
        for pair in range(collision_model.pair_count):
            self.thinnest = min(self.thinnest, self.bluntness[pair])
        # Along a chain, no part is faster as seen from another than from the base. Two branches can add their speeds.
        self.relative_speed = 1.0
        for body in range(1, collision_model.kinematics.bodies):
            if collision_model.kinematics.parent[body] != body - 1:
                self.relative_speed = 2.0
        self.set_limits(limits)

    def set_limits(self, limits: Any) -> None:
        """At a low rate, the line between two commands strays from the curve through them, and may cut that far."""
        self.deepest_cut = max(MIN_DEEPEST_CUT, ARM_LENGTH * np.max(limits.acceleration) * limits.period**2)

    def violation_depths(self, path: Any) -> tuple:
        """For rows of joints that are a tick apart: how far each, or the step to it, breaks the governor's rule.

        Returns the depths, in m or rad and 0 where all is well, and the numbers of those distances.
        """
        rows = as_rows(path, self.size, "path")
        count: cython.Py_ssize_t = len(rows)
        depths = np.zeros(count)
        indices = np.full(count, -1)
        for row in range(count):
            self.before, self.after = self.after, self.before
            self.after.move_to(data(rows) + self.size * row)
            if row == 0:
                self.violation_bounds.start(self.after)
            elif not self.violation_bounds.passes(self.after):
                depths[row] = self.violation_bounds.depth
                indices[row] = self.violation_bounds.index
            elif self.cuts(self.before, self.after):
                depths[row] = self.depth
                indices[row] = self.active_constraint
        return depths, indices

    def cuts(self, start: DistanceQuery, end: DistanceQuery) -> cython.bint:
        """Whether a shape cuts too far into a margin on the way from one to the other."""
        copy(start.q, self.ends, self.size)
        copy(end.q, self.ends + self.size, self.size)
        self._bound_speeds(self.ends, 2)
        fastest = 0.0
        for part in range(self.collision_model.moving_parts):
            fastest = max(fastest, self.relative_speed * self.speeds[self.collision_model.kinematics.bodies * part])
        is_short: cython.bint = self._possible_cut(fastest, self.thinnest) <= self._allowed_cut(self.thinnest)
        if is_short and start.is_clear(self.collision_model.limit_count):
            return False

        pair = end.placed_shapes.next_near(0, fastest)
        while pair < self.collision_model.pair_count:
            if self._pair_cuts(pair, start):
                return True
            pair = end.placed_shapes.next_near(pair + 1, fastest)
        return False

    def _pair_cuts(self, pair: cython.int, start: DistanceQuery) -> cython.bint:
        i: cython.int
        j: cython.int
        part = self.collision_model.pairs[2 * pair]
        other = self.collision_model.pairs[2 * pair + 1]
        if self.collision_model.kind[other] == PrimitiveType.PLANE:
            return False
        speed = self._pair_speed(pair)
        is_short: cython.bint = self._possible_cut(speed, self.bluntness[pair]) <= self._allowed_cut(
            self.bluntness[pair]
        )
        if is_short and start.is_clear(self.collision_model.limit_count):
            return False

        first_shape = self.collision_model.first_shape
        count = first_shape[part + 1] - first_shape[part]
        other_count = first_shape[other + 1] - first_shape[other]
        # Of several shapes, the first only encloses the others.
        for i in range(count > 1, count):
            thickness = self.collision_model.radii[first_shape[part] + i] + self.collision_model.margins[pair]
            for j in range(other_count > 1, other_count):
                index = self.collision_model.limit_count + SLOTS * pair + VIEWS * (MAX_SHAPES * i + j)
                if self._contact_cuts(index, thickness, speed, start.distance(index)):
                    return True
        return False

    def _contact_cuts(
        self, index: cython.int, thickness: cython.double, speed: cython.double, gap: cython.double
    ) -> cython.bint:
        """`gap` is that at the start. Half of the allowed cut is for the samples, and half for what is between them."""
        floor = min(gap, 0.0)
        half_cut = 0.5 * self._allowed_cut(thickness)
        least = floor - half_cut
        grazing_step = 0.0
        if thickness + least > 2.0 * half_cut:
            grazing_step = sqrt(half_cut / self._possible_cut(speed, thickness + least))
        fraction = 0.0
        while True:
            fraction += max((gap - least + half_cut) / speed, grazing_step)
            if not fraction < 1.0:
                return False
            lerp(self.ends, self.ends + self.size, fraction, self.q, self.size)
            self.query.place(self.q)
            gap = self.query.distance(index)
            if not gap >= least:
                self.active_constraint = index
                self.depth = floor - gap
                return True

    def _allowed_cut(self, thickness: cython.double) -> cython.double:
        return min(CUT_FRACTION * thickness, self.deepest_cut)

    def _possible_cut(self, speed: cython.double, thickness: cython.double) -> cython.double:
        return speed * speed / (6.0 * thickness) + 0.25 * speed * self.turning

"""Checks a motion at every instant, by conservative advancement.

No point of a part can move faster than its levers about the joints allow. So a pair that is some way apart needs no
second look until it could have used that up. One that grazes is saved by being round: between two looks that are s
apart, shapes of radius R can come closer only by s^2 / 8R, and by as much as their way bends.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, fabs, floor, sqrt
from cython.cimports.ur5e_ik.collision.collision_model import CollisionModel
from cython.cimports.ur5e_ik.collision.distance_query import DistanceQuery
from cython.cimports.ur5e_ik.collision.primitive_distance import CORE_SIZE, PrimitiveType
from cython.cimports.ur5e_ik.model.kinematics import JointType
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, as_rows, as_vector, data
from cython.cimports.ur5e_ik.numerics.linalg import clear, lerp

MIN_SLACK = cython.declare(cython.double, 5e-5)  # m
MAX_SLIDE = cython.declare(cython.double, 100.0)
ROWS_AT_ONCE = cython.declare(cython.int, 48)


class ContinuousCheck(Workspace):
    """Each pair keeps its need wherever it is looked at, and in between loses at most half of it, or 0.05 mm.

    Motions are straight between rows. After a failure, `cleared` is the rows passed, and `active_constraint` the
    distance.
    """

    def __init__(self, collision_model: CollisionModel) -> None:
        kinematics, pairs = collision_model.kinematics, collision_model.pair_count
        self.collision_model, self.query, self.size = collision_model, DistanceQuery(collision_model), kinematics.nq
        self.levers = self.reserve(collision_model.moving_parts * kinematics.bodies)
        self.speeds = self.reserve((collision_model.moving_parts + 1) * kinematics.bodies)
        self.needs, self.due = self.reserve(pairs), self.reserve(pairs)
        self.rates, self.q = self.reserve(self.size), self.reserve(self.size)
        self.shared_body = self.keep_integers(np.zeros(pairs + 1))
        self.bluntness = self.reserve(pairs)
        for pair in range(pairs):
            part, thinnest = collision_model.pairs[2 * pair], INFINITY
            for shape in range(collision_model.first_shape[part], collision_model.first_shape[part + 1]):
                thinnest = min(thinnest, collision_model.radii[shape] + collision_model.margins[pair])
            self.bluntness[pair] = (
                1e9 if collision_model.kind[collision_model.pairs[2 * pair + 1]] == PrimitiveType.PLANE else thinnest
            )
            one, other = (
                collision_model.body[collision_model.pairs[2 * pair]],
                collision_model.body[collision_model.pairs[2 * pair + 1]],
            )
            while one != other:
                one, other = min(one, other), kinematics.parent[max(one, other)]
            self.shared_body[pair] = one
        self._find_levers()

    def _find_levers(self) -> cython.void:
        """How far from each joint's axis a part's cores can be: the first hop counts only across the axis."""
        end: cython.int
        collision_model, kinematics = self.collision_model, self.collision_model.kinematics
        for part in range(collision_model.moving_parts):
            across = length = 0.0
            first, last = collision_model.first_shape[part], collision_model.first_shape[part + 1]
            for end in range(2 * (first + (last - first > 1)), 2 * last):
                point = collision_model.cores + CORE_SIZE * (end // 2) + 3 * (end % 2)
                across = max(across, sqrt(point[0] * point[0] + point[1] * point[1]))
                length = max(length, sqrt(point[0] * point[0] + point[1] * point[1] + point[2] * point[2]))
            body = collision_model.body[part]
            while body > 0:
                gain, i = fabs(kinematics.multiplier[body]), kinematics.coordinate[body]
                self.levers[kinematics.bodies * part + body] = gain * (
                    1.0 if kinematics.motion[body] == JointType.PRISMATIC else across
                )
                if kinematics.motion[body] == JointType.PRISMATIC:
                    stroke = min(max(fabs(kinematics.lower[i]), fabs(kinematics.upper[i])), MAX_SLIDE)
                    length += gain * stroke + fabs(kinematics.offset[body])
                x, y, z = (
                    kinematics.origin[12 * body + 3],
                    kinematics.origin[12 * body + 7],
                    kinematics.origin[12 * body + 11],
                )
                across, length = length + sqrt(x * x + y * y), length + sqrt(x * x + y * y + z * z)
                body = kinematics.parent[body]

    def require(self, standoff: cython.double, ends: Any = ()) -> None:
        """Every pair needs `standoff`, but less where it is not well beyond that at one of the joints in `ends`."""
        self.standoff = standoff
        for pair in range(self.collision_model.pair_count):
            self.needs[pair] = standoff
        for end in ends:
            joints = as_vector(end, self.size, "the joints")
            self.query.place(data(joints))
            for pair in range(self.collision_model.pair_count):
                gap = self.query.placed_shapes.pair_gap(pair, 2.0 * fabs(standoff))
                self.needs[pair] = min(self.needs[pair], min(0.8 * gap, gap) + min(standoff, 0.0))

    def first_violation(self, path: Any) -> Any:
        """The (row, distance's number) before which a motion first fails, or None. The row has a fraction."""
        rows = as_rows(path, self.size, "path")
        count: cython.int = len(rows)
        first: cython.int = 0
        while first < count - 1:
            if not self.is_clear(data(rows) + self.size * first, min(count - first, ROWS_AT_ONCE + 1)):
                return first + self.cleared, self.active_constraint
            first += ROWS_AT_ONCE
        return None

    def admits(self, q: Any) -> bool:
        joints = as_vector(q, self.size, "q")
        return self.is_free(data(joints))

    def is_free(self, q: cython.p_double) -> cython.bint:
        self.query.place(q)
        pair = self.query.placed_shapes.next_near(0, self.standoff)
        while pair < self.collision_model.pair_count:
            if not self.query.placed_shapes.pair_gap(pair, self.needs[pair]) >= self.needs[pair]:
                return False
            pair = self.query.placed_shapes.next_near(pair + 1, self.standoff)
        return True

    def is_clear(self, rows: cython.p_double, count: cython.int) -> cython.bint:
        n, now, end = self.size, 0.0, count - 1.0
        self._bound_speeds(rows, count)
        clear(self.due, self.collision_model.pair_count)
        self.cleared = 0.0
        while True:
            row: cython.int = min(cython.cast(cython.int, now), count - 2)
            lerp(rows + n * row, rows + n * row + n, now - row, self.q, n)
            self.query.place(self.q)
            then = self._next_look(now, end)
            if then < 0.0:
                return False
            self.cleared = now
            if now == end:
                return True
            now = min(then, end)

    def _bound_speeds(self, rows: cython.p_double, count: cython.int) -> cython.void:
        """Of each part, for each row, as seen from each body above it."""
        n, bodies = self.size, self.collision_model.kinematics.bodies
        clear(self.rates, n)
        for row in range(count - 1):
            for i in range(n):
                self.rates[i] = max(self.rates[i], fabs(rows[n * row + n + i] - rows[n * row + i]))
        self.turning = 0.0
        for body in range(1, bodies):
            self.turning += (
                fabs(self.collision_model.kinematics.multiplier[body])
                * self.rates[self.collision_model.kinematics.coordinate[body]]
            )
        for part in range(self.collision_model.moving_parts):
            body, speed = self.collision_model.body[part], 0.0
            while body > 0:
                speed += (
                    self.levers[bodies * part + body] * self.rates[self.collision_model.kinematics.coordinate[body]]
                )
                body = self.collision_model.kinematics.parent[body]
                self.speeds[bodies * part + body] = speed

    def _pair_speed(self, pair: cython.int) -> cython.double:
        """A bound on how fast the two can approach each other, in m for each row."""
        bodies = self.collision_model.kinematics.bodies
        seen_from = self.speeds + self.shared_body[pair]
        # The row after those of the arm's parts is all zero, and serves every obstacle.
        other = min(self.collision_model.pairs[2 * pair + 1], self.collision_model.moving_parts)
        return seen_from[bodies * self.collision_model.pairs[2 * pair]] + 1e-300 + seen_from[bodies * other]

    def _next_look(self, now: cython.double, end: cython.double) -> cython.double:
        """Look at the pairs that are due. Returns when the next one is, or -1 if one has failed."""
        then = 1e300
        for pair in range(self.collision_model.pair_count):
            if self.due[pair] <= now:
                need = self.needs[pair]
                speed = self._pair_speed(pair)
                gap = self.query.placed_shapes.pair_gap(pair, need + min(speed * (end - now), 0.04))
                if not gap >= need:
                    self.active_constraint = self.collision_model.limit_count + self.query.placed_shapes.nearest
                    return -1.0
                slack, radius = max(0.5 * need, MIN_SLACK), self.bluntness[pair] + need
                self.due[pair] = now + (gap - need + slack) / speed
                if gap - need < 0.04 and radius > 2.0 * slack:
                    grazing = sqrt(slack / (speed * speed / (6.0 * radius) + 0.25 * speed * self.turning))
                    self.due[pair] = max(self.due[pair], min(now + grazing, floor(now) + 1.0))
                # Pairs share their looks by keeping to a grid. The end is on it, since the next motion starts there.
                grid = 1.0
                while grid > 0.5 * (self.due[pair] - now) and grid > 1e-9 and self.due[pair] != floor(now) + 1.0:
                    grid *= 0.5
                self.due[pair] = max(floor(self.due[pair] / grid) * grid, now + 1e-9)
                if gap - need < speed * (end - now):
                    self.due[pair] = min(self.due[pair], end)
            then = min(then, self.due[pair])
        return then

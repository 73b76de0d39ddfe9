"""The continuous collision check: a motion is checked at every instant, by conservative advancement.

The joints move in straight lines between rows, and time t is counted in rows. Each pair of bodies must have its
required clearance c wherever it is measured, and may lose a slack e in between: half of c, or half of a tolerance, and
at least 1 µm. If its distance at t is d, and its bodies approach each other no faster than v, it need not be measured
again before

    t + (d - c + e) / v

That step shrinks to e / v where a pair grazes. There the second-order bound allows a longer one, within the same row:

    t + sqrt(e / (v^2 / 6R + v w / 4))

`motion_bounds.py` has v, w and R. Each pair has its own next check, so pairs that are far apart cost almost nothing.

B. Mirtich, "Impulse-based Dynamic Simulation of Rigid Body Systems", PhD thesis, Berkeley, 1996.
F. Schwarzer, M. Saha and J.-C. Latombe, "Adaptive Dynamic Collision Checking for Single and Multiple Articulated Robots
in Complex Environments", IEEE Transactions on Robotics, 2005.
"""

from collections.abc import Iterable

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, fabs, floor, sqrt
from cython.cimports.ur5e_ik.collision.collision_model import CollisionModel
from cython.cimports.ur5e_ik.collision.constraint import constraint_to_python, contact_constraint
from cython.cimports.ur5e_ik.collision.distance_query import DistanceQuery
from cython.cimports.ur5e_ik.collision.motion_bounds import MotionBounds
from cython.cimports.ur5e_ik.collision.placed_shapes import Allowance, AllowancePointer
from cython.cimports.ur5e_ik.collision.violation_bounds import is_violated
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, as_rows, as_vector, data
from cython.cimports.ur5e_ik.numerics.linalg import clear, lerp
from numpy.typing import ArrayLike

from ur5e_ik.collision.constraint import Violation

MIN_SLACK = 1e-6  # m
SLACK_FRACTION = 0.5  # of the required clearance
# m beyond the required clearance. A pair that is nearer may be grazing, and is measured exactly.
GRAZING_DISTANCE = cython.declare(cython.double, 0.04)
# The most that a pair can require, as a fraction of its distance at either end of the motion.
END_FRACTION = 0.8
MIN_ADVANCE = cython.declare(cython.double, 1e-9)  # rows
# Speeds are bounded over this many rows at a time, so that one fast stretch does not slow the check of the others.
ROWS_AT_ONCE = cython.declare(cython.int, 48)


class ContinuousCheck(Workspace):
    """Checks configurations and motions against a collision model, with a padding. It ignores the joint limits."""

    def __init__(self, collision_model: CollisionModel) -> None:
        self.collision_model = collision_model
        self.query = DistanceQuery(collision_model)
        self.motion_bounds = MotionBounds(collision_model)
        self.size = collision_model.kinematics.nq
        self.required = self.reserve(collision_model.pair_count)
        self.least_required = self.reserve(collision_model.pair_count)
        self.next_checks = self.reserve(collision_model.pair_count)
        self.q = self.reserve(self.size)

    def require(self, padding: cython.double, ends: Iterable[ArrayLike] = ()) -> None:
        """Require a clearance of `padding`, in m, of every pair. A negative one is a tolerance.

        A pair requires less if it would otherwise fail, or nearly fail, at one of the configurations in `ends`.
        """
        self.padding = padding
        for pair in range(self.collision_model.pair_count):
            self.required[pair] = padding
            self.least_required[pair] = padding
        allowances: dict[tuple[int, int], float] = {}  # by pair and obstacle
        near = cython.address(self.query.near)
        for end in ends:
            joints = as_vector(end, self.size, "the joints")
            self.query.set_configuration(data(joints))
            near.count = 0
            self.query.list_contacts(2.0 * fabs(padding), near)
            for k in range(near.count):
                contact = near.values[k].constraint.contact
                distance = near.values[k].distance
                available = min(END_FRACTION * distance, distance) + min(padding, 0.0)
                self.least_required[contact.pair] = min(self.least_required[contact.pair], available)
                if self.collision_model.pairs[contact.pair].other.is_table:
                    key = (contact.pair, contact.other_primitive)
                    allowances[key] = max(allowances.get(key, 0.0), padding - available)
                else:
                    self.required[contact.pair] = self.least_required[contact.pair]
        self._allow(allowances)

    def _allow(self, allowances: dict) -> None:
        """A pair with the table stands for many obstacles, and only those that are near at an end require less."""
        self.allowance_memory = np.empty(len(allowances) * cython.sizeof(Allowance), np.uint8)
        entry = cython.cast(AllowancePointer, data(self.allowance_memory))
        self.query.placed_shapes.allowances = entry
        self.query.placed_shapes.allowance_count = len(allowances)
        for (pair, obstacle), amount in allowances.items():
            entry.pair = pair
            entry.obstacle = obstacle
            entry.amount = amount
            entry += 1

    def first_violation(self, path: ArrayLike) -> Violation | None:
        """Where a motion through N x nq joints first lacks its clearance: the row after the last clear instant."""
        rows = as_rows(path, self.size, "path")
        count: cython.int = len(rows)
        first: cython.int = 0
        while first < count - 1:
            if not self.is_clear(data(rows) + self.size * first, min(count - first, ROWS_AT_ONCE + 1)):
                row: cython.int = cython.cast(cython.int, first + self.cleared) + 1
                return Violation(row, constraint_to_python(self.violated))
            first += ROWS_AT_ONCE
        return None

    def is_free(self, q: cython.p_double) -> cython.bint:
        """Whether every pair has its required clearance at `q`."""
        self.query.set_configuration(q)
        pair = self.query.placed_shapes.next_candidate(0, self.padding)
        while pair < self.collision_model.pair_count:
            if is_violated(self.query.placed_shapes.pair_distance(pair, self.required[pair]) - self.required[pair]):
                return False
            pair = self.query.placed_shapes.next_candidate(pair + 1, self.padding)
        return True

    def is_clear(self, rows: cython.p_double, count: cython.int) -> cython.bint:
        """Whether the motion through `count` rows of joints, two or more, is clear. If not, see `cleared`."""
        n = self.size
        pair_count = self.collision_model.pair_count
        next_checks = self.next_checks
        self.motion_bounds.set_motion(rows, count)
        clear(next_checks, pair_count)
        self.cleared = 0.0
        now = 0.0
        end = count - 1.0
        while True:
            row: cython.int = min(cython.cast(cython.int, now), count - 2)
            lerp(rows + n * row, rows + n * (row + 1), now - row, self.q, n)
            self.query.set_configuration(self.q)
            soonest = INFINITY
            for pair in range(pair_count):
                if next_checks[pair] <= now and not self._check_pair(pair, now, end):
                    return False
                soonest = min(soonest, next_checks[pair])
            self.cleared = now
            if now == end:
                return True
            now = min(soonest, end)

    def _check_pair(self, pair: cython.int, now: cython.double, end: cython.double) -> cython.bint:
        """Whether a pair has its clearance at the query's configuration. If so, schedule its next check."""
        required = self.required[pair]
        speed = self.motion_bounds.pair_speed(pair)
        max_approach = speed * (end - now)
        distance = self.query.placed_shapes.pair_distance(pair, required + min(max_approach, GRAZING_DISTANCE))
        if not distance >= required:
            nearest = self.query.placed_shapes.nearest
            self.violated = contact_constraint(nearest.pair, nearest.primitive, nearest.other_primitive)
            return False

        spare = distance - required
        next_check = _on_grid(self._safe_until(pair, now, spare, speed), now)
        if spare < max_approach:
            # The next motion starts at this one's end, so the end must have the whole clearance, with no slack.
            next_check = min(next_check, end)
        self.next_checks[pair] = next_check
        return True

    def _safe_until(
        self, pair: cython.int, now: cython.double, spare: cython.double, speed: cython.double
    ) -> cython.double:
        """The later of the two times in the module's docstring. `spare` is d - c."""
        slack = max(SLACK_FRACTION * max(self.least_required[pair], -self.padding), MIN_SLACK)
        radius = self.motion_bounds.min_radii[pair] + self.least_required[pair]
        time = now + (spare + slack) / speed
        if spare < GRAZING_DISTANCE and radius > 2.0 * slack:
            grazing_step = sqrt(slack / self.motion_bounds.max_dip(speed, radius))
            next_row = floor(now) + 1.0
            time = max(time, min(now + grazing_step, next_row))
        return time


def _on_grid(time: cython.double, now: cython.double) -> cython.double:
    """`time`, rounded down to a power-of-two fraction of a row, so that many pairs share one configuration."""
    next_row = floor(now) + 1.0
    spacing = 1.0
    if time != next_row:
        while spacing > 0.5 * (time - now) and spacing > MIN_ADVANCE:
            spacing *= 0.5
    return max(floor(time / spacing) * spacing, now + MIN_ADVANCE)

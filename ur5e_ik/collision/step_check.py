"""The governor's continuous check: between two commands that are both clear, no shape may tunnel through another.

The joints move in a straight line from one command to the next. On the way, a capsule whose radius and margin add up
to R may cut into its margin by

    allowed = min(0.4 R, max_cut)

so its axis never reaches what it grazes. If it travels at most v while the joints turn by w in all, it can cut in by

    possible = v^2 / 6R + v w / 4

(see `motion_bounds.py`). Most steps are so short that possible <= allowed, and nothing is measured. The others are
searched in substeps, by conservative advancement. Planes are left out, since nothing can pass through a half-space.

B. Mirtich, "Impulse-based Dynamic Simulation of Rigid Body Systems", PhD thesis, Berkeley, 1996.
"""

from typing import Any, NamedTuple

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, sqrt
from cython.cimports.ur5e_ik.collision.collision_model import CollisionModel
from cython.cimports.ur5e_ik.collision.constraint import ConstraintId, constraint_to_python
from cython.cimports.ur5e_ik.collision.distance_query import DistanceQuery
from cython.cimports.ur5e_ik.collision.motion_bounds import MotionBounds
from cython.cimports.ur5e_ik.collision.violation_bounds import ViolationBounds
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, as_rows, data
from cython.cimports.ur5e_ik.numerics.linalg import copy, lerp
from numpy.typing import ArrayLike

from ur5e_ik.collision.constraint import Violation

CUT_FRACTION = cython.declare(cython.double, 0.4)  # of R
BASE_MAX_CUT = 0.002  # m; `max_cut` at all but low rates
ARM_LENGTH = 1.0  # m; turns an angle of the joints into a distance


class TickViolations(NamedTuple):
    """How a motion of N commands, a tick apart, breaks the governor's rule at its rows or between them."""

    depths: np.ndarray  # N; by how much each row, or the step to it, does so: in m or rad, and 0 where all is well
    first: Violation | None


class StepCheck(Workspace):
    """Checks single steps against a collision model. Call `set_limits` first."""

    def __init__(self, model: CollisionModel) -> None:
        self.model = model
        self.motion_bounds = MotionBounds(model)
        self.nq = model.kinematics.nq
        self.ends = self.reserve(2 * self.nq)
        self.q = self.reserve(self.nq)
        self.substep = DistanceQuery(model)
        self.before = DistanceQuery(model)
        self.after = DistanceQuery(model)
        self.violation_bounds = ViolationBounds(model.max_constraints)

        self.min_radius = INFINITY
        for pair in range(model.pair_count):
            self.min_radius = min(self.min_radius, self.motion_bounds.min_radii[pair])

        # Along a chain, no body is faster as seen from another than from the base. Two branches can add their speeds.
        self.relative_speed_factor = 1.0
        for frame in range(1, model.kinematics.bodies):
            if model.kinematics.parent[frame] != frame - 1:
                self.relative_speed_factor = 2.0

    def use(self, model: CollisionModel) -> cython.void:
        """Change to a model that `can_replace` the present one."""
        self.model = model
        self.motion_bounds.model = model
        self.substep.use(model)
        self.before.use(model)
        self.after.use(model)

    def work(self) -> cython.longlong:
        """All that `tunnels` has computed at substeps, as `PlacedShapes.work` counts it."""
        return self.substep.placed_shapes.work

    def set_limits(self, limits: Any) -> None:
        """Set `max_cut` from the governor's `Limits`.

        At a low rate, the line between two commands strays from the curve through them, and may cut in that far.
        """
        self.max_cut = max(BASE_MAX_CUT, ARM_LENGTH * np.max(limits.acceleration) * limits.period**2)

    def tick_violations(self, path: ArrayLike) -> TickViolations:
        """Check N x nq commands as the governor would, but for the limits on speed and acceleration."""
        rows = as_rows(path, self.nq, "path")
        count: cython.Py_ssize_t = len(rows)
        depths = np.zeros(count)
        first = None
        for row in range(count):
            self.before, self.after = self.after, self.before
            self.after.move_to(data(rows) + self.nq * row)
            if row == 0:
                self.violation_bounds.start(self.after.near)
                continue
            if not self.violation_bounds.passes(self.after.near):
                shortfall = self.violation_bounds.deepest
            elif self.tunnels(self.before, self.after):
                shortfall = self.cut
            else:
                continue
            data(depths)[row] = shortfall.depth
            if first is None:
                first = Violation(row, constraint_to_python(shortfall.constraint))
        return TickViolations(depths, first)

    def tunnels(self, start: DistanceQuery, end: DistanceQuery) -> cython.bint:
        """Whether a shape cuts too far into a margin on the way from one query to the other. If so, see `cut`."""
        copy(start.q, self.ends, self.nq)
        copy(end.q, self.ends + self.nq, self.nq)
        self.motion_bounds.set_motion(self.ends, 2)
        fastest = 0.0
        for body in range(self.model.arm_body_count):
            fastest = max(fastest, self.relative_speed_factor * self.motion_bounds.body_speed(body))
        if self._is_too_short(fastest, self.min_radius, start):
            return False

        # A pair that ends further apart than anything has travelled cannot have touched.
        pair = end.placed_shapes.next_candidate(0, fastest)
        while pair < self.model.pair_count:
            if self._pair_tunnels(pair, start, end):
                return True
            pair = end.placed_shapes.next_candidate(pair + 1, fastest)
        return False

    def _pair_tunnels(self, index: cython.int, start: DistanceQuery, end: DistanceQuery) -> cython.bint:
        if self.model.pairs[index].other.is_half_space:
            return False
        speed = self.motion_bounds.pair_speed(index)
        if self._is_too_short(speed, self.motion_bounds.min_radii[index], start):
            return False

        found = cython.address(self.substep.near)  # which has the room, and no other use
        found.count = 0
        end.placed_shapes.list_contacts(index, speed, found)
        for k in range(found.count):
            contact = found.values[k].constraint
            margin = end.placed_shapes.contact_margin(cython.address(contact.contact))
            radius = self.model.primitives[contact.contact.primitive].radius + margin
            if self._contact_tunnels(contact, radius, speed, start.distance(contact)):
                return True
        return False

    def _contact_tunnels(
        self, contact: ConstraintId, radius: cython.double, speed: cython.double, distance: cython.double
    ) -> cython.bint:
        """Search the step for a cut at one contact, whose `distance` at the start is given.

        Half of the allowed cut is for the substeps, and half for what lies between them.
        """
        lower_bound = min(distance, 0.0)
        half_cut = 0.5 * self._allowed_cut(radius)
        min_distance = lower_bound - half_cut
        grazing_step = 0.0
        if radius + min_distance > 2.0 * half_cut:
            grazing_step = sqrt(half_cut / self.motion_bounds.max_dip(speed, radius + min_distance))

        fraction = 0.0
        while True:
            fraction += max((distance - min_distance + half_cut) / speed, grazing_step)
            if not fraction < 1.0:
                return False
            lerp(self.ends, self.ends + self.nq, fraction, self.q, self.nq)
            self.substep.set_configuration(self.q)
            distance = self.substep.distance(contact)
            if not distance >= min_distance:
                self.cut.constraint = contact
                self.cut.depth = lower_bound - distance
                self.cut.lower_bound = lower_bound
                return True

    def _is_too_short(self, speed: cython.double, radius: cython.double, start: DistanceQuery) -> cython.bint:
        """Whether the step is too short for a cut that is not allowed. The bound holds only from a clear start."""
        return self.motion_bounds.max_dip(speed, radius) <= self._allowed_cut(radius) and start.is_collision_free()

    def _allowed_cut(self, radius: cython.double) -> cython.double:
        return min(CUT_FRACTION * radius, self.max_cut)

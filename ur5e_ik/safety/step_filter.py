"""The step filter: turns a wanted step into a command and a stop that the governor verifies.

In the notation of `governor.py`, it tries in turn:

1. the step, clamped to the limits;
2. the nearest step whose stop clears the constraints, by a small QP, so that the arm slides along them;
3. a step part of the way toward braking, by bisection;
4. the governor's backup, which always exists.

Each stop is about straight in joint space. Each step and its stop are made within the jerk limit.

Nothing here is trusted for safety: a wrong candidate is refused, and the arm brakes.
"""

import cython
import numpy as np
from cython.cimports.libc.math import fabs, floor, sqrt
from cython.cimports.ur5e_ik.collision.constraint import no_constraint
from cython.cimports.ur5e_ik.numerics.active_set_qp import ActiveSetQp
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, as_vector, data, vector_from
from cython.cimports.ur5e_ik.numerics.linalg import all_finite, clear, copy, dot, max_abs
from cython.cimports.ur5e_ik.safety.governor import NO_JERK_LIMIT, Governor
from numpy.typing import ArrayLike

TINY = cython.declare(cython.double, 1e-300)  # keeps a divisor from being zero
# Steps are made to this fraction of a limit, so that rounding cannot take them outside.
INSIDE = cython.declare(cython.double, 1.0 - 1e-6)
# The fractions of the jerk limit with which an acceleration is planned to ramp down: in a stop, and at a wanted speed.
STOP_RAMP = cython.declare(cython.double, 0.98)
SPEED_RAMP = cython.declare(cython.double, 0.8)

MAX_PROJECTIONS = cython.declare(cython.int, 5)  # in one tick; each adds one constraint to the QP
PROJECTION_DAMPING = cython.declare(cython.double, 1e-3)  # the weight of the joints' change, beside the tool's
# A projection aims to gain this many times the violation's depth, and a little more, since it is only linear.
OVERSHOOT_FACTOR = cython.declare(cython.double, 1.05)
OVERSHOOT = cython.declare(cython.double, 1e-7)  # m or rad
BISECTIONS = cython.declare(cython.int, 6)
# For one tick, as `PlacedShapes.work` counts it. Beyond it no further repair is tried, and the arm brakes.
MAX_WORK = cython.declare(cython.longlong, 40_000)

# The least fraction of the acceleration that a coasting arm keeps from one tick to the next.
COASTING_FADE = cython.declare(cython.double, 0.5)


def ramp_step(total: cython.double, decrement: cython.double) -> cython.double:
    """The largest x for which the positive terms of x, x - decrement, x - 2 decrement, ... add up to `total`.

    With a change of speed as `total` and the jerk limit as `decrement`, both for a tick, it is the hardest acceleration
    that can be ramped down to zero just as that change is complete.
    """
    if total <= decrement:
        return total
    later_terms = floor(0.5 * (sqrt(1.0 + 8.0 * total / decrement) - 1.0))
    return total / (later_terms + 1.0) + 0.5 * decrement * later_terms


class StepFilter(Workspace):
    """Issues commands through `governor`. It carries nothing from one call to the next, so a governor may have many."""

    max_jerk: cython.double

    def __init__(self, governor: Governor) -> None:
        n = governor.nq
        self.governor = governor
        self.nq = n
        self.steady_ddq = self.reserve(n)
        self.clamped_dq = self.reserve(n)
        self.trial_dq = self.reserve(n)
        self.braking_dq = self.reserve(n)
        self.stop_dq = self.reserve(n)
        self.stop_ddq = self.reserve(n)
        self.change = self.reserve(n)
        self.correction = self.reserve(n)
        self.gradient = self.reserve(n)
        self.jacobian = self.reserve(6 * n)
        # It has two bounds for each joint, the row of `_keep_braking`, and one for each projection.
        self.qp = ActiveSetQp(n, 2 * n + 1 + MAX_PROJECTIONS)

    def __reduce__(self) -> tuple:
        return StepFilter, (self.governor,)

    def filter_step(
        self, wanted_dq: cython.p_double, planned_ddq: cython.p_double, may_slide: cython.bint
    ) -> cython.void:
        """Issue the command nearest to the wanted step (nq) from which a stop is verified.

        `planned_ddq` (nq) is the part of the acceleration whose ending the caller has seen to. The rest is eased, so
        that the wanted step is not passed. Unless it `may_slide`, a constraint only slows the arm, never turns it.
        """
        self.max_jerk = self.governor.max_jerk
        self._issue_nearest(wanted_dq, planned_ddq, may_slide)

    def take_step(self, wanted: ArrayLike) -> None:
        """`filter_step`, for a loop that takes no account of jerk, and so without that limit. The arm may slide."""
        wanted_dq = as_vector(wanted, self.nq, "the step")
        self.max_jerk = NO_JERK_LIMIT
        self._issue_nearest(data(wanted_dq), self.steady_ddq, True)

    def _issue_nearest(
        self, wanted_dq: cython.p_double, planned_ddq: cython.p_double, may_slide: cython.bint
    ) -> cython.void:
        """The four tries of the module's docstring."""
        governor = self.governor
        governor.active = no_constraint()
        if not all_finite(wanted_dq, self.nq):
            governor.brake()
            return
        self.work_limit = governor.work() + MAX_WORK
        self._clamp_to_limits(wanted_dq, planned_ddq)
        if governor.submit(self._append_braking(0, self.clamped_dq)):
            return
        if may_slide and self._project_onto_constraints():
            return
        if self._bisect_toward_braking():
            return
        governor.brake()

    # Making a candidate from a step

    def _clamp_to_limits(self, wanted_dq: cython.p_double, planned_ddq: cython.p_double) -> cython.void:
        """Fill `clamped_dq`. All joints are scaled together: for the speed limits, the acceleration, and the jerk."""
        governor = self.governor
        n = self.nq
        ddq = self.trial_dq
        dq_scale = governor.fraction_within_speed_limits(wanted_dq)
        planned_scale = 1.0 if dq_scale == 1.0 else 0.0  # the caller has not planned for a speed limit
        for i in range(n):
            self.change[i] = dq_scale * wanted_dq[i] - governor.dq[i] - planned_scale * planned_ddq[i]
        unplanned = governor.relative_size(self.change) + TINY
        easing = 1.0
        if self.max_jerk < NO_JERK_LIMIT:
            easing = ramp_step(unplanned, SPEED_RAMP * self.max_jerk) / unplanned
        for i in range(n):
            ddq[i] = planned_scale * planned_ddq[i] + easing * self.change[i]

        ddq_scale = min(INSIDE / (governor.relative_size(ddq) + TINY), 1.0)
        for i in range(n):
            self.change[i] = ddq_scale * ddq[i] - governor.ddq[i]
        jerk_scale = min(INSIDE * self.max_jerk / (governor.relative_size(self.change) + TINY), 1.0)
        is_as_wanted: cython.bint = easing == 1.0 and ddq_scale == 1.0 and jerk_scale == 1.0
        for i in range(n):
            if is_as_wanted:  # to the bit, so that a step of zero is a standstill
                self.clamped_dq[i] = dq_scale * wanted_dq[i]
            else:
                self.clamped_dq[i] = governor.dq[i] + governor.ddq[i] + jerk_scale * self.change[i]

    def _append_braking(self, first: cython.int, dq: cython.p_double) -> cython.int:
        """From the candidate's row `first` on, write the step `dq` and the hardest stop after it.

        The acceleration turns against the velocity as fast as the jerk limit lets it, and ramps down at the end.
        Returns the candidate's length, or 0 if it does not fit.
        """
        row: cython.int
        governor = self.governor
        n = self.nq
        before = governor.row_before(governor.candidate, first)
        earlier = governor.row_before(governor.candidate, first - 1)
        for i in range(n):
            previous_dq = before[i] - earlier[i] if first > 0 else governor.dq[i]
            self.stop_dq[i] = dq[i]
            self.stop_ddq[i] = dq[i] - previous_dq

        for row in range(first, governor.capacity):
            q = governor.candidate + n * row
            for i in range(n):
                q[i] = before[i] + self.stop_dq[i]
            before = q

            speed = governor.relative_size(self.stop_dq) + TINY
            braking_fraction = min(INSIDE, ramp_step(speed, STOP_RAMP * self.max_jerk)) / speed
            for i in range(n):
                self.change[i] = -braking_fraction * self.stop_dq[i] - self.stop_ddq[i]
            jerk_scale = min(INSIDE * self.max_jerk / (governor.relative_size(self.change) + TINY), 1.0)
            if braking_fraction == 1.0 and jerk_scale == 1.0:
                return row + 1
            for i in range(n):
                self.stop_ddq[i] += jerk_scale * self.change[i]
                self.stop_dq[i] += self.stop_ddq[i]
        return 0

    # Repairing a candidate that has failed

    def _project_onto_constraints(self) -> cython.bint:
        """Issue the step nearest to `clamped_dq` whose stop clears the constraints, if one is found.

        The correction x minimises |J x|^2 + damping |x|^2, where J is the tool's Jacobian, within the joints'
        limits. Each time that the result fails, the violated constraint is linearised and added.
        """
        governor = self.governor
        if not governor.has_violation():
            return False
        self._start_projection()
        for _ in range(MAX_PROJECTIONS):
            if governor.work() > self.work_limit:
                return False
            self._add_violated_constraint()
            clear(self.correction, self.nq)
            if not self.qp.solve(self.correction):
                return False
            for i in range(self.nq):
                self.trial_dq[i] = self.clamped_dq[i] + self.correction[i]
            length = self._append_braking(0, self.trial_dq)
            if governor.verify(length):
                governor.accept(length)
                return True
            if not governor.has_violation():
                return False
        return False

    def _start_projection(self) -> cython.void:
        """Set up the QP, with a lower and an upper bound on each joint's step."""
        governor = self.governor
        governor.current.jacobian(self.jacobian)
        self.qp.reset(self.jacobian, 6, PROJECTION_DAMPING)
        for i in range(self.nq):
            max_dq = INSIDE * governor.max_dq[i]
            max_ddq = INSIDE * governor.max_ddq[i]
            lowest = max(-max_dq, governor.dq[i] + max(-max_ddq, governor.ddq[i] - self.max_jerk * max_ddq))
            highest = min(max_dq, governor.dq[i] + min(max_ddq, governor.ddq[i] + self.max_jerk * max_ddq))
            clear(self.gradient, self.nq)
            self.gradient[i] = 1.0
            self.qp.add(self.gradient, lowest - self.clamped_dq[i])
            self.gradient[i] = -1.0
            self.qp.add(self.gradient, self.clamped_dq[i] - highest)
        if self.max_jerk < NO_JERK_LIMIT:
            self._keep_braking()
        clear(self.correction, self.nq)

    def _keep_braking(self) -> cython.void:
        """While the arm is asked to brake or ease off, a correction must not speed it up, or it would pass its goal."""
        governor = self.governor
        n = self.nq
        speed = max_abs(governor.dq, n) + TINY
        braking = 0.0
        easing = 0.0
        for i in range(n):
            self.gradient[i] = -governor.dq[i] / speed
            braking += self.gradient[i] * (self.clamped_dq[i] - governor.dq[i])
            easing += self.gradient[i] * (self.clamped_dq[i] - governor.dq[i] - governor.ddq[i])
        if braking > 0.0 or easing > 0.0:
            self.qp.add(self.gradient, 0.0)

    def _add_violated_constraint(self) -> cython.void:
        """Require of the QP's next correction that it gains the depth of the violation, beyond the last one."""
        governor = self.governor
        n = self.nq
        violating_q = governor.candidate + n * governor.violation_row
        governor.query.set_configuration(violating_q)
        governor.query.gradient(governor.violation.constraint, self.gradient)

        # The violating row lies some steps ahead, so it moves that many times further than the step does. That is no
        # help if the arm is in violation already, since the very first row must then keep the bound.
        steps_ahead = 1.0
        if governor.violation.lower_bound == 0.0:
            to_violation = 0.0
            to_first_row = TINY
            for i in range(n):
                to_violation += fabs(violating_q[i] - governor.current.q[i])
                to_first_row += fabs(governor.candidate[i] - governor.current.q[i])
            steps_ahead = max(to_violation / to_first_row, 1.0)
        gain = (OVERSHOOT_FACTOR * governor.violation.depth + OVERSHOOT) / steps_ahead
        self.qp.add(self.gradient, dot(self.gradient, self.correction, n) + gain)

    def _bisect_toward_braking(self) -> cython.bint:
        """Issue the verified step that is nearest to `clamped_dq` on the line from the backup's next, if any is."""
        governor = self.governor
        n = self.nq
        clear(self.braking_dq, n)
        if governor.backup_next < governor.backup_length:
            for i in range(n):
                self.braking_dq[i] = governor.backup[n * governor.backup_next + i] - governor.current.q[i]

        good = 0.0
        bad = 1.0
        for _ in range(BISECTIONS):
            fraction = 0.5 * (good + bad)
            if governor.work() <= self.work_limit and governor.verify(self._write_partial_braking(fraction)):
                good = fraction
            else:
                bad = fraction
        if good == 0.0:
            return False

        length = self._write_partial_braking(good)
        if not governor.verify(length):
            return False
        governor.accept(length)
        return True

    def _write_partial_braking(self, fraction: cython.double) -> cython.int:
        """Write the candidate of the step that is `fraction` of the way from `braking_dq` to `clamped_dq`."""
        for i in range(self.nq):
            self.trial_dq[i] = self.braking_dq[i] + fraction * (self.clamped_dq[i] - self.braking_dq[i])
        return self._append_braking(0, self.trial_dq)

    # Previews, for a robot that plays commands ahead

    def preview_coasting(self, count: cython.int) -> np.ndarray | None:
        """Rows that carry the present motion on for `count` ticks, and then stop. They are verified, and not issued.

        The acceleration fades, and no joint turns back. If that fails, the velocity is kept as it is instead. Returns
        None if that fails too.
        """
        governor = self.governor
        self.max_jerk = governor.max_jerk
        for fade in (max(COASTING_FADE, 1.0 - self.max_jerk), 0.0):
            length = self._write_coasting(count, fade)
            if length == 0:
                return None
            if governor.verify(length):
                return vector_from(governor.candidate, self.nq * length).reshape(length, self.nq)
        return None

    def _write_coasting(self, count: cython.int, fade: cython.double) -> cython.int:
        """Write the candidate for `preview_coasting`. Returns its length, or 0 if it does not fit."""
        row: cython.int
        governor = self.governor
        n = self.nq
        weight = 1.0 if fade > 0.0 else 0.0
        if not 0 < count <= governor.capacity:
            return 0
        copy(governor.dq, self.trial_dq, n)
        for row in range(count):
            before = governor.row_before(governor.candidate, row)
            for i in range(n):
                dq = self.trial_dq[i] + INSIDE * weight * governor.ddq[i]
                self.trial_dq[i] = dq if dq * governor.dq[i] > 0.0 else 0.0
                governor.candidate[n * row + i] = before[i] + self.trial_dq[i]
            weight *= fade
        return self._append_braking(count - 1, self.trial_dq)

"""Plays a trajectory through the governor at a rate from 0 to 1, which is all that an override or a cancel changes.

A trajectory is a uniform cubic B-spline that keeps the limits at rate 1, and so at any steady rate below. A change of
rate adds acceleration and jerk, so the rate changes only as fast as what is left of those limits allows. The stop that
the governor gets with each command lowers the rate too, so a move never leaves its path.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, copysign, fabs
from cython.cimports.ur5e_ik.collision.constraint import no_constraint
from cython.cimports.ur5e_ik.motion.cubic_spline import evaluate_b_spline
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, as_rows, data, vector_from
from cython.cimports.ur5e_ik.numerics.linalg import copy
from cython.cimports.ur5e_ik.safety.governor import Governor
from cython.cimports.ur5e_ik.tracking.look_ahead import braking_speed
from numpy.typing import ArrayLike

TINY = cython.declare(cython.double, 1e-300)  # keeps a divisor from being zero
# The fractions of the limits that a change of rate aims for. The rest covers the error of the linearisation.
INSIDE_JERK = cython.declare(cython.double, 0.999)
INSIDE_ACCELERATION = cython.declare(cython.double, 0.98)
EASING_FRACTION = cython.declare(cython.double, 0.4)  # of the jerk limit, planned for easing into the target rate
STEADY_TOLERANCE = cython.declare(cython.double, 1e-3)  # of that; by which holding the target rate may exceed the limit
# A change of rate that breaks the acceleration limit is tried so many times, each this fraction of the one before.
MAX_BACKTRACKS = cython.declare(cython.int, 8)
BACKTRACK_FACTOR = cython.declare(cython.double, 0.7)


class Playback(Workspace):
    """Issues a trajectory's commands, one in each tick. Give it one by `load` first.

    Args:
        governor: Verifies and issues the commands.
        jerk: The limit of each joint, in rad/s^3.
        spacing: The time between the trajectory's knots, in s.
        rate: The rate at which the arm is playing it already.
    """

    time: cython.double
    rate: cython.double

    def __init__(self, governor: Governor, jerk: np.ndarray, spacing: cython.double, rate: cython.double) -> None:
        n = governor.nq
        self.governor = governor
        self.nq = n
        self.jerk = jerk
        self.max_dddq = self.keep(jerk * governor.period**3)
        self.spacing = spacing
        self.rate = rate
        self.steady_dq = self.reserve(n)
        self.dq_per_rate = self.reserve(n)
        self.braking_dq = self.reserve(n)
        self.preview_dq = self.reserve(n)
        self.preview_ddq = self.reserve(n)

    def __reduce__(self) -> tuple:
        state = {"points": self.point_array, "time": self.time}
        return Playback, (self.governor, self.jerk, self.spacing, self.rate), state

    def __setstate__(self, state: dict) -> None:
        if state["points"] is not None:
            self.load(state["points"], state["time"])

    def load(self, points: ArrayLike, time: cython.double) -> None:
        """Carry on at the same rate, from `time`, in s, on the spline of these N x nq control points."""
        self.point_array = as_rows(points, self.nq, "points")
        self.points = data(self.point_array)
        self.point_count = len(self.point_array)
        self.duration = (self.point_count - 3) * self.spacing
        self.time = time

    def advance(self, target_rate: cython.double, was_previewed: cython.bint = False) -> bool:
        """Issue one command, with the rate heading for `target_rate`. If the governor refuses, brake and return False.

        One that `was_previewed` was verified then, and the robot has played it, so it cannot be refused now.
        """
        governor = self.governor
        q = governor.current.q
        self._linearise(self.time, self.rate, q)
        wanted = self._rate_within_jerk(self.rate, target_rate, governor.dq, governor.ddq)
        rate = self._rate_within_acceleration(self.time, self.rate, wanted, q, governor.dq, governor.candidate)
        time = min(self.time + rate * governor.period, self.duration)
        length = self._append_braking(time, rate, 0)

        governor.active = no_constraint()
        if was_previewed and length > 0:
            governor.accept(length)
        elif not governor.submit(length):
            governor.brake()
            return False
        self.time = time
        self.rate = rate
        return True

    def preview(self, target_rate: cython.double, max_count: cython.int) -> tuple[np.ndarray, np.ndarray] | None:
        """Up to `max_count` of the commands that `advance` would issue next, and the stop from the last, as rows.

        The governor verifies them as one candidate, and issues none. None if it refuses, or if the arm will not move.
        """
        governor = self.governor
        n = self.nq
        q = governor.current.q
        time = self.time
        rate = self.rate
        copy(governor.dq, self.preview_dq, n)
        copy(governor.ddq, self.preview_ddq, n)
        max_count = min(max_count, governor.capacity // 2)  # the other half is for the stop
        count: cython.int = 0
        while count < max_count and time < self.duration and max(rate, target_rate) > 0.0:
            next_q = governor.candidate + n * count
            self._linearise(time, rate, q)
            wanted = self._rate_within_jerk(rate, target_rate, self.preview_dq, self.preview_ddq)
            rate = self._rate_within_acceleration(time, rate, wanted, q, self.preview_dq, next_q)
            time = min(time + rate * governor.period, self.duration)
            for i in range(n):
                dq = next_q[i] - q[i]
                self.preview_ddq[i] = dq - self.preview_dq[i]
                self.preview_dq[i] = dq
            q = next_q
            count += 1
        if count == 0:
            return None

        length = self._append_braking(time, rate, count - 1)
        if not governor.verify(length):
            return None
        rows = vector_from(governor.candidate, n * length).reshape(length, n)
        return rows[:count], rows[count:]

    def _linearise(self, time: cython.double, rate: cython.double, q: cython.p_double) -> cython.void:
        """Model the next step from `q`, at `time`, as `steady_dq` plus `dq_per_rate` times any change of `rate`."""
        period = self.governor.period
        next_time = time + rate * period
        self._position(next_time, self.steady_dq)
        evaluate_b_spline(self.points, self.point_count, self.nq, next_time / self.spacing, 1, self.dq_per_rate)
        for i in range(self.nq):
            self.steady_dq[i] -= q[i]
            self.dq_per_rate[i] = self.dq_per_rate[i] * period / self.spacing + TINY

    def _rate_within_jerk(
        self, rate: cython.double, target: cython.double, dq: cython.p_double, ddq: cython.p_double
    ) -> cython.double:
        """After `_linearise`: the next rate on the way to `target`, easing in and out within the jerk limit."""
        # Each joint allows an interval of changes of the rate, about the one at which it would have no jerk.
        low = -INFINITY
        high = INFINITY
        easing = 1.0
        for i in range(self.nq):
            middle = (dq[i] + ddq[i] - self.steady_dq[i]) / self.dq_per_rate[i]
            half_width = INSIDE_JERK * self.max_dddq[i] / fabs(self.dq_per_rate[i])
            low = max(low, middle - half_width)
            high = min(high, middle + half_width)
            easing = min(easing, EASING_FRACTION * half_width)

        remaining = target - rate
        tolerance = STEADY_TOLERANCE * easing
        if remaining == 0.0 and (rate == 0.0 or low - tolerance <= 0.0 <= high + tolerance):
            return target
        change = copysign(min(fabs(remaining), braking_speed(fabs(remaining), 0.0, easing)), remaining)
        if low <= high:
            change = min(max(change, low), high)
        if change == remaining:
            return target  # exactly, whatever the rounding of the sum
        return min(max(rate + change, 0.0), 1.0)

    def _rate_within_acceleration(
        self,
        time: cython.double,
        rate: cython.double,
        wanted: cython.double,
        q: cython.p_double,
        dq: cython.p_double,
        out: cython.p_double,
    ) -> cython.double:
        """After `_linearise`: the rate nearest to `wanted` that the acceleration limit allows. `rate` always is.

        Fills `out` (nq) with the next command at that rate.
        """
        low = -INFINITY
        high = INFINITY
        for i in range(self.nq):
            middle = (dq[i] - self.steady_dq[i]) / self.dq_per_rate[i]
            half_width = INSIDE_ACCELERATION * self.governor.max_ddq[i] / fabs(self.dq_per_rate[i])
            low = max(low, middle - half_width)
            high = min(high, middle + half_width)
        change = min(max(wanted - rate, min(low, 0.0)), max(high, 0.0))

        # The interval is only linear, so check the spline itself, and backtrack.
        for _ in range(MAX_BACKTRACKS):
            chosen = wanted if change == wanted - rate else rate + change
            self._position(time + chosen * self.governor.period, out)
            if self._keeps_acceleration(q, dq, out):
                return chosen
            change *= BACKTRACK_FACTOR
        self._position(time + rate * self.governor.period, out)
        return rate

    def _keeps_acceleration(self, q: cython.p_double, dq: cython.p_double, next_q: cython.p_double) -> cython.bint:
        """Whether an arm that came to `q` by the step `dq` may go on to `next_q`."""
        for i in range(self.nq):  # noqa: SIM110, since a generator would not compile to C
            if not fabs(next_q[i] - q[i] - dq[i]) <= self.governor.max_ddq[i]:
                return False
        return True

    def _append_braking(self, time: cython.double, rate: cython.double, row: cython.int) -> cython.int:
        """After this `row` of the governor's candidate, write the hardest stop along the path.

        Returns the candidate's length, or 0 if it does not fit.
        """
        n = self.nq
        q = self.governor.candidate + n * row
        previous_q = q - n if row > 0 else self.governor.current.q
        for length in range(row + 1, self.governor.capacity):
            for i in range(n):
                self.braking_dq[i] = q[i] - previous_q[i]
            can_rest = self._keeps_acceleration(q, self.braking_dq, q)
            if can_rest:
                return length
            self._linearise(time, rate, q)
            rate = self._rate_within_acceleration(time, rate, 0.0, q, self.braking_dq, q + n)
            time += rate * self.governor.period
            previous_q = q
            q += n
        return 0

    def _position(self, time: cython.double, out: cython.p_double) -> cython.void:
        """Fill `out` (nq) with the joints at `time`. From the duration on, they are exactly those of the end."""
        knot = INFINITY if time >= self.duration else time / self.spacing
        evaluate_b_spline(self.points, self.point_count, self.nq, knot, 0, out)

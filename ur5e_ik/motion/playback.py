"""Plays a trajectory through the governor at a rate from 0 to 1, which is all that an override or a cancel changes.

A trajectory is a uniform cubic B-spline that keeps the limits at rate 1, and so at any steady rate below.
"""

from typing import Any

import cython
from cython.cimports.libc.math import INFINITY, copysign, fabs
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, as_rows, data, new_vector, vector_from
from cython.cimports.ur5e_ik.numerics.linalg import copy
from cython.cimports.ur5e_ik.safety.governor import Governor
from cython.cimports.ur5e_ik.tracking.tracker import braking_speed


def evaluate(
    points: cython.p_double,
    count: cython.Py_ssize_t,
    size: cython.int,
    knot: cython.double,
    order: cython.int,
    out: cython.p_double,
) -> cython.void:
    """A derivative of the spline with respect to `knot`. Built from differences, so that rest is exact."""
    knot = min(max(knot, 0.0), count - 3.0)
    index: cython.Py_ssize_t = min(cython.cast(cython.Py_ssize_t, knot), count - 4)
    u = knot - index
    v = 1.0 - u
    if order == 0:
        first, second, third = -v * v * v / 6.0, (1.0 + 3.0 * u + 3.0 * u * u - 2.0 * u * u * u) / 6.0, u * u * u / 6.0
    elif order == 1:
        first, second, third = 0.5 * v * v, 0.5 + u * v, 0.5 * u * u
    else:
        first, second, third = -v, v - u, u
    p = points + size * index
    for i in range(size):
        a, b, c, d = p[i], p[size + i], p[2 * size + i], p[3 * size + i]
        out[i] = first * (b - a) + second * (c - b) + third * (d - c) + (0.0 if order else b)


def spline_at(points: Any, knot: cython.double, order: cython.int) -> Any:
    size: cython.int = points.shape[1]
    rows, out = as_rows(points, size, "points"), new_vector(size)
    evaluate(data(rows), len(rows), size, knot, order, data(out))
    return out


class Playback(Workspace):
    def __init__(self, governor: Governor, jerk: Any, spacing: cython.double, rate: cython.double) -> None:
        n = governor.size
        self.governor, self.size, self.spacing, self.rate = governor, n, spacing, rate
        self.jerk = jerk
        self.max_jolt = self.keep(jerk * governor.period**3)
        self.steady, self.slope, self.last_step = self.reserve(n), self.reserve(n), self.reserve(n)
        self.preview_step = self.reserve(n)
        self.preview_change = self.reserve(n)

    def __reduce__(self) -> tuple:
        state = {"points": self.point_array, "time": self.time}
        return Playback, (self.governor, self.jerk, self.spacing, self.rate), state

    def __setstate__(self, state: dict) -> None:
        if state["points"] is not None:
            self.load(state["points"], state["time"])

    def load(self, points: Any, time: cython.double) -> None:
        """Carry on at the same rate, from `time` on these control points."""
        self.point_array = as_rows(points, self.size, "points")
        self.points, self.count = data(self.point_array), len(self.point_array)
        self.time, self.duration = time, (self.count - 3) * self.spacing

    def advance(self, target_rate: cython.double, was_previewed: cython.bint = False) -> bool:
        """Issue one command. If the governor refuses it, brake instead and return False.

        One that `was_previewed` was verified then, and the robot has played it, so it cannot be refused now.
        """
        governor = self.governor
        q = governor.here.q
        rate = self._next_rate(target_rate, self.time, self.rate, q, governor.step, governor.change)
        rate = self._within_acceleration(self.time, self.rate, rate, q, governor.step, governor.proposal)
        time = min(self.time + rate * governor.period, self.duration)
        governor.active_index = -1
        length = self._write_stop(time, rate, 0)
        if was_previewed and length > 0:
            governor.accept(length)
        elif not governor.submit(length):
            governor.brake()
            return False
        self.time, self.rate = time, rate
        return True

    def preview(self, target_rate: cython.double, most: cython.int) -> Any:
        """Up to `most` of the commands that `advance` would issue next, and the stop from the last: two arrays of rows.

        The governor verifies them as one proposal, and issues none. None if it refuses, or if the arm will not move.
        """
        governor = self.governor
        n = self.size
        q = governor.here.q
        time = self.time
        rate = self.rate
        copy(governor.step, self.preview_step, n)
        copy(governor.change, self.preview_change, n)
        count: cython.int = 0
        while count < min(most, governor.capacity // 2) and time < self.duration and max(rate, target_rate) > 0.0:
            row = governor.proposal + n * count
            wanted = self._next_rate(target_rate, time, rate, q, self.preview_step, self.preview_change)
            rate = self._within_acceleration(time, rate, wanted, q, self.preview_step, row)
            time = min(time + rate * governor.period, self.duration)
            for i in range(n):
                self.preview_change[i] = (row[i] - q[i]) - self.preview_step[i]
                self.preview_step[i] = row[i] - q[i]
            q = row
            count += 1
        if count == 0:
            return None
        length = self._write_stop(time, rate, count - 1)
        if not governor.verify(length):
            return None
        rows = vector_from(governor.proposal, n * length).reshape(length, n)
        return rows[:count], rows[count:]

    def _next_rate(
        self,
        target: cython.double,
        time: cython.double,
        rate: cython.double,
        q: cython.p_double,
        step: cython.p_double,
        last_change: cython.p_double,
    ) -> cython.double:
        """From `rate` toward `target`, easing in and out within the jerk limit."""
        self._linearise(time, rate, q)
        least, most, easing = -INFINITY, INFINITY, 1.0
        for i in range(self.size):
            middle = (step[i] + last_change[i] - self.steady[i]) / self.slope[i]
            room = 0.999 * self.max_jolt[i] / fabs(self.slope[i])
            least, most, easing = max(least, middle - room), min(most, middle + room), min(easing, 0.4 * room)
        gap = target - rate
        if gap == 0.0 and (rate == 0.0 or least - 1e-3 * easing <= 0.0 <= most + 1e-3 * easing):
            return target
        change = copysign(min(fabs(gap), braking_speed(fabs(gap), 0.0, easing)), gap)
        if least <= most:
            change = min(max(change, least), most)
        return target if change == gap else min(max(rate + change, 0.0), 1.0)

    def _write_stop(self, time: cython.double, rate: cython.double, row: cython.int) -> cython.int:
        """After this row of the proposal, the hardest stop along the path. Returns all rows, or 0 if too many."""
        governor, n = self.governor, self.size
        q = governor.proposal + n * row
        before = q - n if row > 0 else governor.here.q
        for length in range(row + 1, governor.capacity):
            can_rest: cython.bint = True
            for i in range(n):
                self.last_step[i] = q[i] - before[i]
                can_rest = can_rest and fabs(self.last_step[i]) <= governor.max_change[i]
            if can_rest:
                return length
            self._linearise(time, rate, q)
            rate = self._within_acceleration(time, rate, 0.0, q, self.last_step, q + n)
            time += rate * governor.period
            before, q = q, q + n
        return 0

    def _linearise(self, time: cython.double, rate: cython.double, q: cython.p_double) -> cython.void:
        """The next step is `steady` at the same rate, plus `slope` times any change of rate."""
        period = self.governor.period
        self._position(time + rate * period, self.steady)
        evaluate(self.points, self.count, self.size, (time + rate * period) / self.spacing, 1, self.slope)
        for i in range(self.size):
            self.steady[i] -= q[i]
            self.slope[i] = self.slope[i] * period / self.spacing + 1e-300

    def _within_acceleration(
        self,
        time: cython.double,
        rate: cython.double,
        wanted: cython.double,
        q: cython.p_double,
        step: cython.p_double,
        out: cython.p_double,
    ) -> cython.double:
        """The rate nearest to `wanted` that the limit allows, with its joints in `out`. `rate` itself always is."""
        governor = self.governor
        least, most = -INFINITY, INFINITY
        for i in range(self.size):
            middle, room = (
                (step[i] - self.steady[i]) / self.slope[i],
                0.98 * governor.max_change[i] / fabs(self.slope[i]),
            )
            least, most = max(least, middle - room), min(most, middle + room)
        change = min(max(wanted - rate, min(least, 0.0)), max(most, 0.0))
        for attempt in range(9):
            chosen = wanted if change == wanted - rate else rate + change
            self._position(time + chosen * governor.period, out)
            allowed: cython.bint = True
            for i in range(self.size):
                allowed = allowed and fabs(out[i] - q[i] - step[i]) <= governor.max_change[i]
            if allowed:
                break
            change *= 0.7 if attempt < 7 else 0.0
        return chosen

    def _position(self, time: cython.double, out: cython.p_double) -> cython.void:
        if time >= self.duration:
            evaluate(self.points, self.count, self.size, INFINITY, 0, out)
        else:
            evaluate(self.points, self.count, self.size, time / self.spacing, 0, out)

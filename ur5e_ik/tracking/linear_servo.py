"""Follows a moving goal at a high rate, by linear feedback.

`look_ahead.py` closes any error as fast as the limits allow. At 50 Hz a small error is gone within a tick or two, well
inside the jerk limit. At 500 Hz a micrometre already takes all of that limit. Each new setpoint shifts the goal's speed
by far more, so the arm would never leave the limit, and would swing about the goal by centimetres.

Here the arm heads along the look-ahead path, of the length L, at the speed s from which it could stop after a delay:

    s^2 / 2b + s T_position = L

So a small error decays exponentially. With the goal's own step v and its mean acceleration a,

    wanted dq = v + s * direction,   ddq = a + (wanted dq - dq) / T_speed

The last term is no more than can be ramped down in time. Lengths and times are those of `look_ahead.py`. The time
constants go by the ramp's time, in which the jerk limit lets the acceleration rise from zero to its limit.
"""

import cython
from cython.cimports.libc.math import INFINITY, fabs, sqrt
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, data, vector_from
from cython.cimports.ur5e_ik.numerics.linalg import clear, copy, max_abs
from cython.cimports.ur5e_ik.safety.governor import Governor
from cython.cimports.ur5e_ik.safety.step_filter import ramp_step
from cython.cimports.ur5e_ik.tracking.look_ahead import LookAheadPath

TINY = cython.declare(cython.double, 1e-300)  # keeps a divisor from being zero
MAX_PERIOD = cython.declare(cython.double, 0.015)  # s; with a longer one, the look-ahead path follows more closely
MIN_RAMP_TIME = cython.declare(cython.double, 0.04)  # s; a higher jerk limit makes a goal no smoother
# Time constants, as multiples of the ramp's time.
POSITION_RAMPS = cython.declare(cython.double, 2.0)  # T_position
SPEED_RAMPS = cython.declare(cython.double, 0.7)  # T_speed
AVERAGING_RAMPS = cython.declare(cython.double, 1.0)  # of the goal's mean acceleration
# Fractions of the limits that are planned for. The rest makes up for the lag of the speed.
BRAKING = cython.declare(cython.double, 0.6)  # b
PLANNED_JERK = cython.declare(cython.double, 0.8)


class LinearServo(Workspace):
    """In each tick, call `takes_over`, and if it does, one of the methods that make a step.

    Those fill `dq` and `planned_ddq` (nq) for `StepFilter.filter_step`.
    """

    def __init__(self, governor: Governor) -> None:
        self.governor = governor
        self.nq = governor.nq
        self.is_on = True
        self.feed_forward = self.reserve(self.nq)
        self.goal_ddq = self.reserve(self.nq)
        self.change = self.reserve(self.nq)

    def __reduce__(self) -> tuple:
        state = {
            "feed_forward": vector_from(self.feed_forward, self.nq),
            "goal_ddq": vector_from(self.goal_ddq, self.nq),
        }
        return LinearServo, (self.governor,), state

    def __setstate__(self, state: dict) -> None:
        copy(data(state["feed_forward"]), self.feed_forward, self.nq)
        copy(data(state["goal_ddq"]), self.goal_ddq, self.nq)

    def forget_goal(self) -> cython.void:
        clear(self.feed_forward, self.nq)
        clear(self.goal_ddq, self.nq)

    def takes_over(self, feed_forward: cython.p_double) -> cython.bint:
        """Take this tick's feed-forward (nq). Returns whether it `is_on`, the rate is high, and the goal moves."""
        if not self.is_on or self.governor.period > MAX_PERIOD or max_abs(feed_forward, self.nq) == 0.0:
            self.forget_goal()
            return False
        weight = 1.0 / (AVERAGING_RAMPS * self._ramp_ticks())
        for i in range(self.nq):
            self.goal_ddq[i] += weight * (feed_forward[i] - self.feed_forward[i] - self.goal_ddq[i])
        copy(feed_forward, self.feed_forward, self.nq)
        if self.governor.relative_size(self.goal_ddq) > 1.0:  # more than the arm could match, as after a jump
            clear(self.goal_ddq, self.nq)
        return True

    def step_along(self, path: LookAheadPath, dq: cython.p_double, planned_ddq: cython.p_double) -> cython.void:
        """Head along a path that has just been traced."""
        copy(self.feed_forward, dq, self.nq)
        if path.segment_count > 0:
            speed = min(self._closing_speed(path.length()), path.max_catch_up_speed(self.feed_forward))
            fraction = speed / (self.governor.relative_size(path.first_step) + TINY)
            for i in range(self.nq):
                dq[i] += fraction * path.first_step[i]
        self._accelerate_toward(dq, INFINITY, planned_ddq)

    def step_toward(
        self,
        q: cython.p_double,
        scale: cython.double,
        max_step: cython.double,
        dq: cython.p_double,
        planned_ddq: cython.p_double,
    ) -> cython.void:
        """Head straight for `q` (nq). `scale` and `max_step` are as in `straight_step`."""
        governor = self.governor
        for i in range(self.nq):
            dq[i] = q[i] - governor.current.q[i]
        length = governor.relative_size(dq)
        fraction = self._closing_speed(length) / (length + TINY)
        for i in range(self.nq):
            fraction = min(fraction, scale * governor.max_dq[i] / (fabs(dq[i]) + TINY))
        for i in range(self.nq):
            dq[i] = self.feed_forward[i] + fraction * dq[i]
        self._accelerate_toward(dq, max_step, planned_ddq)

    def _closing_speed(self, length: cython.double) -> cython.double:
        """The speed s, for the length L."""
        lost_in_delay = BRAKING * POSITION_RAMPS * self._ramp_ticks()  # b T_position
        return sqrt(lost_in_delay * lost_in_delay + 2.0 * BRAKING * length) - lost_in_delay

    def _accelerate_toward(
        self, dq: cython.p_double, max_step: cython.double, planned_ddq: cython.p_double
    ) -> cython.void:
        """Replace the wanted `dq` by the next step on the way to it. One that is too fast is left to be shortened."""
        governor = self.governor
        if max_abs(dq, self.nq) > max_step or governor.fraction_within_speed_limits(dq) < 1.0:
            clear(planned_ddq, self.nq)
            return
        for i in range(self.nq):
            self.change[i] = dq[i] - governor.dq[i] - self.goal_ddq[i]
        size = governor.relative_size(self.change) + TINY
        gain = min(1.0 / (SPEED_RAMPS * self._ramp_ticks()), ramp_step(size, PLANNED_JERK * governor.max_jerk) / size)
        for i in range(self.nq):
            planned_ddq[i] = self.goal_ddq[i] + gain * self.change[i]
            dq[i] = governor.dq[i] + planned_ddq[i]

    def _ramp_ticks(self) -> cython.double:
        return max(1.0 / self.governor.max_jerk, MIN_RAMP_TIME / self.governor.period)

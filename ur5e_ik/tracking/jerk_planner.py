"""How long a step the tracker may take toward its goal, given that the acceleration can only change gradually.

Lengths are those of `look_ahead.py`, in which the acceleration limit is 1 and time is counted in ticks. Along the path,
and relative to the goal, the arm has a speed v and an acceleration a. The next acceleration is the highest within the
jerk limit of a from which a jerk-limited stop still ends in time. It is found by bisection.

The goal's own acceleration, and that of a bend, last for as long as they are needed. Whatever else the step asks for is
across the path, and the step filter eases that.
"""

import cython
from cython.cimports.libc.math import copysign, fabs
from cython.cimports.ur5e_ik.numerics.buffers import Workspace
from cython.cimports.ur5e_ik.numerics.linalg import clear, copy
from cython.cimports.ur5e_ik.safety.governor import Governor
from cython.cimports.ur5e_ik.safety.step_filter import ramp_step

TINY = cython.declare(cython.double, 1e-300)  # keeps a divisor from being zero
INSIDE = cython.declare(cython.double, 0.999)  # the most of a limit that a step uses, so that it need not be clamped
PLANNED_JERK = cython.declare(cython.double, 0.8)  # the fraction of the limit that later ticks are counted on to use
BISECTIONS = cython.declare(cython.int, 10)
ROUNDING = cython.declare(cython.double, 1e-9)


class JerkPlanner(Workspace):
    """In each tick: `begin`, then `step_length` if there is a path, then `finish`, which leaves `planned_ddq`."""

    def __init__(self, governor: Governor) -> None:
        n = governor.nq
        self.governor = governor
        self.nq = n
        self.feed_forward = self.reserve(n)
        self.goal_ddq = self.reserve(n)
        self.planned_ddq = self.reserve(n)
        self.direction = self.reserve(n)
        self.vector = self.reserve(n)

    def begin(self, feed_forward: cython.p_double) -> cython.void:
        """Take this tick's feed-forward (nq), which is the goal's own step."""
        n = self.nq
        for i in range(n):
            self.goal_ddq[i] = feed_forward[i] - self.feed_forward[i]
        if self.governor.relative_size(self.goal_ddq) > 1.0:
            clear(self.goal_ddq, n)
        copy(feed_forward, self.feed_forward, n)
        copy(self.goal_ddq, self.planned_ddq, n)
        clear(self.direction, n)

    def ignore_goal_acceleration(self) -> cython.void:
        """Plan this tick as if the goal's step were steady, which a limit on the whole step needs."""
        clear(self.goal_ddq, self.nq)
        clear(self.planned_ddq, self.nq)

    def step_length(
        self, direction: cython.p_double, length: cython.double, max_speed: cython.double, braking: cython.double
    ) -> cython.double:
        """The step along `direction` (nq) from which the arm can stop within `length`, by planned `braking`.

        It is negative while the arm still moves away, and more than `length` if the arm cannot help passing.
        """
        governor = self.governor
        size = governor.relative_size(direction) + TINY
        for i in range(self.nq):
            self.direction[i] = direction[i] / size
            self.vector[i] = governor.dq[i] - (self.feed_forward[i] - self.goal_ddq[i])
        speed = self.along(self.vector)
        for i in range(self.nq):
            self.vector[i] = governor.ddq[i] - self.goal_ddq[i]
        acceleration = self.along(self.vector)
        return speed + _choose_acceleration(speed, acceleration, length, max_speed, braking, INSIDE * governor.max_jerk)

    def finish(self, wanted_dq: cython.p_double) -> cython.void:
        """Add to `planned_ddq` all of the wanted step's acceleration that is along the path."""
        for i in range(self.nq):
            self.vector[i] = wanted_dq[i] - self.governor.dq[i] - self.planned_ddq[i]
        acceleration = self.along(self.vector)
        for i in range(self.nq):
            self.planned_ddq[i] += acceleration * self.direction[i]

    def along(self, vector: cython.p_double) -> cython.double:
        """The multiple of `direction` that is nearest to a vector, each joint in units of its acceleration limit."""
        product = 0.0
        square = TINY
        for i in range(self.nq):
            weight = self.direction[i] / (self.governor.max_ddq[i] * self.governor.max_ddq[i])
            product += weight * vector[i]
            square += weight * self.direction[i]
        return product / square


def _choose_acceleration(
    speed: cython.double,
    acceleration: cython.double,
    length: cython.double,
    max_speed: cython.double,
    braking: cython.double,
    jerk: cython.double,
) -> cython.double:
    """The highest that keeps `max_speed` and stops within `length`, or else the hardest that does not turn back."""
    planned_jerk = PLANNED_JERK * jerk
    low = max(acceleration - jerk, -INSIDE)
    if speed > 0.0:
        low = max(low, -ramp_step(speed, jerk))
    to_max_speed = copysign(ramp_step(fabs(max_speed - speed), planned_jerk), max_speed - speed)
    high = min(acceleration + jerk, INSIDE, to_max_speed, length - speed)
    if high <= low:
        return low
    if _stopping_length(speed + high, high, braking, planned_jerk) <= length + ROUNDING:
        return high

    for _ in range(BISECTIONS):
        middle = 0.5 * (low + high)
        if _stopping_length(speed + middle, middle, braking, planned_jerk) <= length:
            low = middle
        else:
            high = middle
    return low


def _stopping_length(
    speed: cython.double, acceleration: cython.double, braking: cython.double, jerk: cython.double
) -> cython.double:
    """How far the arm goes from a step of `speed`, that step included, until it has stopped going forward."""
    length = speed
    while speed > ROUNDING or acceleration > ROUNDING:
        hardest = min(braking, ramp_step(max(speed, 0.0), jerk))
        acceleration = max(acceleration - jerk, -hardest)
        speed += acceleration
        length += speed
    return length

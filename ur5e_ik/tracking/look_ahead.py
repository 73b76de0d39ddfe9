"""The tracker's look-ahead path, and the fastest step from which the arm can still keep to it.

The path is a polyline in joint space. The length of a move dq is the largest |dq_i| / max_ddq_i, and time is counted in
ticks, so the acceleration limit is 1. With b of that planned for braking, and c for bends, a backward pass from the
path's end gives the speed v at each node, from the curvature k there and the length L of the segment after it:

    v^2 = (v_next^2 + 2 b L) / (1 + 1.5 k L),   v^2 <= c / k,   and v within the speed limits

This is the backward half of the phase-plane method for time-optimal motion along a path. Only the first step is taken,
and the next tick traces a new path, so no forward pass is needed. The speed at the end of the first segment stands for
some more length to stop in, from which `jerk_planner.py` makes that step.

J. E. Bobrow, S. Dubowsky and J. S. Gibson, "Time-Optimal Control of Robotic Manipulators Along Specified Paths",
International Journal of Robotics Research 4(3), 1985.
"""

import cython
from cython.cimports.libc.math import INFINITY, copysign, fabs, sqrt
from cython.cimports.ur5e_ik.collision.constraint import ConstraintType
from cython.cimports.ur5e_ik.numerics.buffers import Workspace
from cython.cimports.ur5e_ik.numerics.linalg import copy, max_abs
from cython.cimports.ur5e_ik.safety.governor import Governor
from cython.cimports.ur5e_ik.tracking.dls_rollout import DlsRollout
from cython.cimports.ur5e_ik.tracking.jerk_planner import JerkPlanner

TINY = cython.declare(cython.double, 1e-300)  # keeps a divisor from being zero
MAX_STEPS = cython.declare(cython.int, 150)  # of the rollout, in one tick
# Heavily damped steps are short, and zigzag. They are merged up to this length, or they would read as sharp bends.
MIN_SEGMENT = cython.declare(cython.double, 0.015)  # rad
NEGLIGIBLE_STEP = cython.declare(cython.double, 1e-3)  # of the path so far; later ticks see to what is left after it
MIN_GAIN_ON_BUMPS = cython.declare(cython.double, 0.002)  # m or rad, by which a path must lower the error
HORIZON_SPEED_GAIN = cython.declare(cython.double, 2.0)  # the path is long enough to stop from this much more speed
RAMP_SPEED_GAIN = cython.declare(cython.double, 0.5)  # over the jerk limit, it is the speed gained as braking sets in
ARRIVED = cython.declare(cython.double, 1e-9)  # a length that is no more is covered in one step

# Fractions of the acceleration limit. What is not planned for is left to correct errors.
BRAKING = cython.declare(cython.double, 0.85)  # b
BENDING = cython.declare(cython.double, 0.55)  # c
BEND_SHARE = cython.declare(cython.double, 1.5)  # 2 would have a bend always load the joint that brakes hardest
UNKNOWN_BENDING = cython.declare(cython.double, 0.1)  # set aside on the first segment, if the bend after it is unknown
INSIDE = cython.declare(cython.double, 0.999)  # the most that a step uses, so that it need not be clamped

# A second segment that is shorter than this fraction of the first says little about the bend between them.
MIN_SECOND_SEGMENT = cython.declare(cython.double, 0.1)
MIN_CATCH_UP = cython.declare(cython.double, 0.2)  # the fraction of its speed that the feed-forward always leaves
CHORD_ROUNDS = cython.declare(cython.int, 3)  # of fixed-point iteration, to find a point on the curved first segment


def braking_speed(length: cython.double, end_speed: cython.double, braking: cython.double) -> cython.double:
    """The largest step from which losing `braking` every tick gets down to `end_speed` within `length`."""
    half_braking = 0.5 * braking
    return sqrt(half_braking * half_braking + end_speed * end_speed + 2.0 * braking * length) - half_braking


def straight_step(
    governor: Governor,
    jerk_planner: JerkPlanner,
    q: cython.p_double,
    scale: cython.double,
    max_step: cython.double,
    out: cython.p_double,
) -> cython.void:
    """Fill `out` (nq) with the longest step along the straight line to `q` from which the arm can still stop there.

    `scale` lowers the joints' speed limits. With the feed-forward, no joint is to move by more than `max_step`, in rad.
    """
    if max_step < INFINITY:
        jerk_planner.ignore_goal_acceleration()
    max_fraction = INFINITY  # of the line
    for i in range(governor.nq):
        out[i] = q[i] - governor.current.q[i]
        room = max(max_step - copysign(1.0, out[i]) * jerk_planner.feed_forward[i], 0.0)
        max_fraction = min(max_fraction, min(scale * governor.max_dq[i], room) / (fabs(out[i]) + TINY))
    length = governor.relative_size(out)
    if length > ARRIVED:
        fraction = jerk_planner.step_length(out, length, max_fraction * length, BRAKING) / length
        for i in range(governor.nq):
            out[i] *= fraction


class LookAheadPath(Workspace):
    """The path from the governor's last command toward a goal. It is traced anew in each tick."""

    segment_count: cython.int

    def __init__(self, governor: Governor) -> None:
        self.governor = governor
        self.nq = governor.nq
        self.nodes = self.reserve(self.nq * (MAX_STEPS + 1))
        self.lengths = self.reserve(MAX_STEPS)
        self.max_speeds = self.reserve(MAX_STEPS)
        self.first_step = self.reserve(self.nq)
        self.first_correction = self.reserve(self.nq)

    def trace(self, rollout: DlsRollout, scale: cython.double, work_limit: cython.longlong) -> cython.void:
        """Roll the path out as far as braking could need, or until it ends or the rollout's work is past the limit.

        `scale` lowers the speed limits. The path has no segments if the arm can get no nearer to the goal.
        """
        horizon_speed = (
            self.governor.relative_size(self.governor.dq)
            + HORIZON_SPEED_GAIN
            + RAMP_SPEED_GAIN / self.governor.max_jerk
        )
        horizon = horizon_speed * horizon_speed  # the length that is still to be traced, beyond the first segment
        copy(self.governor.current.q, self.nodes, self.nq)
        self.segment_count = 0
        rollout.start(self.nodes)
        start_error = sqrt(2.0 * rollout.cost)

        step_count: cython.int = 0  # since the last node
        tool_travel = 0.0  # likewise
        travel = 0.0  # rad, since the start
        for number in range(MAX_STEPS):
            has_advanced = rollout.advance()
            if number == 0:
                copy(rollout.step, self.first_step, self.nq)
                copy(rollout.correction, self.first_correction, self.nq)
                self.first_damping = rollout.damping
                self.first_constraint = rollout.active
                rollout.work_limit = work_limit
            if has_advanced:
                step_count += 1
                tool_travel += rollout.tool_travel

            step_size = max_abs(rollout.step, self.nq)
            travel += step_size
            has_converged: cython.bint = not has_advanced or step_size < NEGLIGIBLE_STEP * travel
            is_last: cython.bint = has_converged or number == MAX_STEPS - 1 or rollout.work() > work_limit
            if step_count > 0 and (is_last or self._distance_from_end(rollout.current.q) >= MIN_SEGMENT):
                self._add_segment(rollout.current.q, tool_travel, step_count, scale)
                step_count = 0
                tool_travel = 0.0
                if self.segment_count > 1:
                    horizon -= self.lengths[self.segment_count - 1]
            if is_last or horizon <= 0.0:
                break

        # On a cloud there is always some bump to roll off, and the arm would never rest.
        contact = cython.address(self.first_constraint.contact)
        is_in_contact: cython.bint = self.first_constraint.type == ConstraintType.CONTACT
        self.is_on_bumps = is_in_contact and rollout.current.placed_shapes.is_bumpy(contact)
        if self.is_on_bumps and start_error - sqrt(2.0 * rollout.cost) < MIN_GAIN_ON_BUMPS:
            self.segment_count = 0

    def length(self) -> cython.double:
        total = 0.0
        for segment in range(self.segment_count):
            total += self.lengths[segment]
        return total

    def choose_step(
        self, jerk_planner: JerkPlanner, feed_forward: cython.p_double, out: cython.p_double
    ) -> cython.void:
        """Fill `out` (nq) with `feed_forward` (nq), plus the step to the furthest point that is safe and reachable.

        Safe is what the backward pass allows, and reachable what the acceleration limit does. Asking for more would
        have the step filter clamp it, which cuts the bend. But an arm that is moving some other way can reach no
        point on the path, and heads for the furthest safe one.
        """
        n = self.nq
        copy(feed_forward, out, n)
        if self.segment_count == 0:
            return

        safe_length = self._safe_length(jerk_planner, feed_forward)
        if safe_length <= 0.0 or safe_length > self.length() + ARRIVED:  # the step cannot end on the path
            for i in range(n):
                out[i] += safe_length * jerk_planner.direction[i]
            return

        first_fraction = min(safe_length / self.lengths[0], 1.0)
        for i in range(n):  # the second difference of the first segment's parabola
            jerk_planner.planned_ddq[i] += 2.0 * first_fraction * first_fraction * self.first_correction[i]

        is_reachable: cython.bint = False
        for segment in range(self.segment_count):
            safe_fraction = min(safe_length / self.lengths[segment], 1.0)
            fraction = self._reachable_fraction(segment, safe_fraction, feed_forward)
            if fraction > 0.0:
                is_reachable = True
            elif not is_reachable:
                fraction = safe_fraction
            if fraction > 0.0 or not is_reachable:
                for i in range(n):
                    to_node = feed_forward[i] + self.nodes[n * segment + i] - self.nodes[i]
                    out[i] = to_node + fraction * self._chord_slope(segment, i, fraction)
            safe_length -= self.lengths[segment]
            if safe_length <= 0.0:
                return

    def max_catch_up_speed(self, feed_forward: cython.p_double) -> cython.double:
        """The longest step on top of `feed_forward` (nq) that the path's bends and the speed limits allow."""
        left_over = self._max_start_speed(INFINITY) - self.governor.relative_size(feed_forward)
        return min(self.max_speeds[0], max(left_over, MIN_CATCH_UP * self._max_start_speed(0.0)))

    def _safe_length(self, jerk_planner: JerkPlanner, feed_forward: cython.p_double) -> cython.double:
        """The length of the step that comes on top of the feed-forward."""
        braking = cython.declare(cython.double)
        max_speed = self.max_speeds[0]
        if 0.0 < self.governor.relative_size(feed_forward) < self.lengths[0]:
            # The arm is so far behind that the path's bends limit both parts of the step together.
            max_speed = self.max_catch_up_speed(feed_forward)

        next_speed = self._backward_pass(0.0, cython.address(braking))
        length = self.lengths[0] + next_speed * next_speed / (2.0 * braking)
        along_tangent = jerk_planner.step_length(self.first_step, length, max_speed, braking)
        if along_tangent <= 0.0:
            return along_tangent

        # That is measured along the tangent. Find the fraction f of the first segment with f a + f^2 b as much.
        a = jerk_planner.along(self.first_step)
        b = jerk_planner.along(self.first_correction)
        if along_tangent >= a + b:
            return along_tangent - (a + b) + self.lengths[0]
        fraction = 2.0 * along_tangent / (a + sqrt(max(a * a + 4.0 * b * along_tangent, 0.0)))
        return fraction * self.lengths[0]

    def _distance_from_end(self, q: cython.p_double) -> cython.double:
        """The most that any joint of `q` differs from the last node, in rad."""
        end = self.nodes + self.nq * self.segment_count
        distance = 0.0
        for i in range(self.nq):
            distance = max(distance, fabs(q[i] - end[i]))
        return distance

    def _add_segment(
        self, q: cython.p_double, tool_travel: cython.double, step_count: cython.int, scale: cython.double
    ) -> cython.void:
        """Extend the path to `q`, which the rollout reached in `step_count` steps that moved the tool so far, in m."""
        segment = self.segment_count
        start = self.nodes + self.nq * segment
        copy(q, start + self.nq, self.nq)
        length = TINY
        ticks = TINY + tool_travel / self.governor.max_tool_step  # at the speed limits
        for i in range(self.nq):
            dq = q[i] - start[i]
            length = max(length, fabs(dq) / self.governor.max_ddq[i])
            ticks = max(ticks, fabs(dq) / self.governor.max_dq[i])
            if segment == 0 and step_count > 1:
                self.first_step[i] = dq - self.first_correction[i]
        self.lengths[segment] = length
        self.max_speeds[segment] = scale * length / ticks
        self.segment_count += 1

    def _max_start_speed(self, end_speed: cython.double) -> cython.double:
        """The longest first step from which the arm can be down to `end_speed` at the path's end, whatever the jerk."""
        braking = cython.declare(cython.double)
        next_speed = self._backward_pass(end_speed, cython.address(braking))
        return min(braking_speed(self.lengths[0], next_speed, braking), self.max_speeds[0])

    def _backward_pass(self, end_speed: cython.double, first_braking: cython.p_double) -> cython.double:
        """The highest speed at the end of the first segment. Sets `first_braking` to what is left for that segment."""
        speed = end_speed
        first_braking[0] = BRAKING - UNKNOWN_BENDING
        for node in range(self.segment_count - 1, 0, -1):
            curvature = self._curvature(node)
            length = self.lengths[node]
            limit = min(self.max_speeds[node], self.max_speeds[node - 1], sqrt(BENDING / curvature))
            speed = min(limit, sqrt((speed * speed + 2.0 * BRAKING * length) / (1.0 + BEND_SHARE * curvature * length)))
            if node == 1 and length > MIN_SECOND_SEGMENT * self.lengths[0]:
                # On the first segment, braking gets what the bend at its end leaves.
                first_braking[0] = BRAKING - curvature * speed * speed
        return speed

    def _curvature(self, node: cython.int) -> cython.double:
        """The change of direction for each unit of length, at a node between two segments."""
        n = self.nq
        q = self.nodes + n * node
        turn = TINY
        for i in range(n):
            before = (q[i] - q[i - n]) / self.lengths[node - 1]
            after = (q[i + n] - q[i]) / self.lengths[node]
            turn = max(turn, fabs(after - before) / self.governor.max_ddq[i])
        return 2.0 * turn / (self.lengths[node - 1] + self.lengths[node])

    def _reachable_fraction(
        self, segment: cython.int, max_fraction: cython.double, feed_forward: cython.p_double
    ) -> cython.double:
        """The furthest along a segment, up to `max_fraction`, that the acceleration limit lets this step end, or 0."""
        node = self.nodes + self.nq * segment
        rounds: cython.int = CHORD_ROUNDS if segment == 0 else 1
        fraction = max_fraction
        for _ in range(rounds):
            # Each joint allows an interval of fractions, about the one at which it would not accelerate.
            low = 0.0
            high = max_fraction
            for i in range(self.nq):
                slope = self._chord_slope(segment, i, fraction) + TINY
                coasting = (self.governor.dq[i] - feed_forward[i] - node[i] + self.nodes[i]) / slope
                half_width = INSIDE * self.governor.max_ddq[i] / fabs(slope)
                low = max(low, coasting - half_width)
                high = min(high, coasting + half_width)
            fraction = max(high, 0.0)
        return fraction if low <= high else 0.0

    def _chord_slope(self, segment: cython.int, joint: cython.int, fraction: cython.double) -> cython.double:
        """How far a joint moves from a segment's start to a `fraction` of it, divided by that fraction.

        The first segment is the parabola of the rollout's step and its correction. The others are straight.
        """
        if segment == 0:
            return self.first_step[joint] + fraction * self.first_correction[joint]
        return self.nodes[self.nq * (segment + 1) + joint] - self.nodes[self.nq * segment + joint]

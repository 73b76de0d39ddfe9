"""Follows a goal: looks along the way to it, and picks the fastest step that can still keep to that way.

Lengths are in units of each joint's largest change per tick, so the acceleration limit is 1.
"""

from typing import Any

import cython
from cython.cimports.libc.math import INFINITY, M_PI, copysign, fabs, rint, sqrt
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, as_pose, as_vector, data, vector_from
from cython.cimports.ur5e_ik.numerics.linalg import clear, copy, dot, largest
from cython.cimports.ur5e_ik.numerics.se3 import distance, pose_error
from cython.cimports.ur5e_ik.safety.governor import Governor
from cython.cimports.ur5e_ik.tracking.dls_rollout import DlsRollout

MAX_STRIDES = cython.declare(cython.int, 150)
MIN_LEG = cython.declare(cython.double, 0.015)  # rad
# The shares of the acceleration limit that are planned for braking and for bends; the rest corrects.
BRAKING = cython.declare(cython.double, 0.85)
BENDING = cython.declare(cython.double, 0.55)
MIN_ELBOW_BEND = cython.declare(cython.double, 0.01)  # rad; costs a UR5e 0.01 mm of reach
NUDGE = cython.declare(cython.double, 0.1)  # rad
# In rad of joints for each m of the tool. Beyond this the arm is near a singularity, and feeds less forward.
EASY_LEVERAGE = cython.declare(cython.double, 10.0)
# For one tick, as `Placement.work` counts it. Among many obstacles it shortens the way, and so lowers the speed.
MAX_WORK = cython.declare(cython.longlong, 100_000)


def braking_speed(length: cython.double, end_speed: cython.double, braking: cython.double) -> cython.double:
    """The largest step from which losing `braking` every tick gets down to `end_speed` within `length`."""
    return sqrt(0.25 * braking * braking + end_speed * end_speed + 2.0 * braking * length) - 0.5 * braking


class Tracker(Workspace):
    """`settled` says that the way has ended, and `active_constraint` which clearance stands in it, or None."""

    def __init__(self, governor: Governor, elbow: cython.int, straight: cython.double, centre: Any, reach: Any) -> None:
        """Joint `elbow`, unless -1, stays on its side of the angle `straight`. `reach` is from `centre`."""
        n = governor.size
        self.governor, self.rollout, self.size = governor, DlsRollout(governor.collision_model), n
        self.elbow, self.straight, self.side, self.active_index = elbow, straight, 1.0, -1
        self.centre, self.reach = self.keep(centre), reach
        self.goal, self.upcoming, self.stuck_on = self.rollout.goal, self.reserve(12), self.reserve(12)
        self.way = self.reserve(n * (MAX_STRIDES + 1))
        self.lengths, self.top_speeds = self.reserve(MAX_STRIDES), self.reserve(MAX_STRIDES)
        self.first_stride, self.first_curve = self.reserve(n), self.reserve(n)
        self.wanted, self.ahead, self.escape = self.reserve(n), self.reserve(n), self.reserve(n)

    def __reduce__(self) -> tuple:
        state = {
            "rollout": self.rollout,
            "side": self.side,
            "settled": self.settled,
            "active_constraint": self.active_index,
            "stuck_on": vector_from(self.stuck_on, 12),
            "escape": vector_from(self.escape, self.size),
            "escape_ticks": self.escape_ticks,
            "escapes_left": self.escapes_left,
            "next_nudge": self.next_nudge,
        }
        return Tracker, (self.governor, self.elbow, self.straight, vector_from(self.centre, 12), self.reach), state

    def __setstate__(self, state: dict) -> None:
        self.rollout = state["rollout"]
        self.goal = self.rollout.goal
        self.side = state["side"]
        self.settled = state["settled"]
        self.active_index = state["active_constraint"]
        copy(data(state["stuck_on"]), self.stuck_on, 12)
        copy(data(state["escape"]), self.escape, self.size)
        self.escape_ticks = state["escape_ticks"]
        self.escapes_left = state["escapes_left"]
        self.next_nudge = state["next_nudge"]

    def restart(self) -> None:
        """Something else has moved the arm."""
        self.escape_ticks, self.escapes_left, self.settled, self.active_index = 0, 3, False, -1
        if self.elbow >= 0:
            bend = self.governor.here.q[self.elbow] - self.straight
            bend -= 2.0 * M_PI * rint(bend / (2.0 * M_PI))
            self.side = -1.0 if bend < -1e-3 else 1.0

    @property
    def active_constraint(self) -> Any:
        return None if self.active_index < 0 else self.active_index

    def forget_active_constraint(self) -> None:
        """The keep-outs have changed, and their numbers with them."""
        self.active_index = -1

    def follow(self, goal: Any, upcoming: Any, position_only: cython.bint, scale: cython.double) -> None:
        """Issue one command. The goal was at `goal` a tick ago, and is at `upcoming` now. `scale` lowers the speed."""
        before, after = as_pose(goal, "goal"), as_pose(upcoming, "upcoming")
        if self.rollout.collision_model is not self.governor.collision_model:
            self.rollout, self.escapes_left = DlsRollout(self.governor.collision_model), 3
            self.goal = self.rollout.goal
        self._take_goal(data(before), self.goal)
        self._take_goal(data(after), self.upcoming)
        self.rollout.rows, self.scale = 3 if position_only else 6, scale
        self.work_limit = self.rollout.work() + MAX_WORK
        clear(self.ahead, self.size)
        self._keep_elbow_side()
        if not self._escaping():
            self._look_ahead()
            self.settled = self.legs == 0
            if self.settled and self._find_escape():
                self.settled = False
                self._approach(self.escape)
            else:
                if goal is not upcoming:
                    self._feed_forward()
                self._pursue()
        self.governor.filter_step(self.wanted, True)

    def follow_joints(self, goal: Any, upcoming: Any, scale: cython.double, max_speed: cython.double) -> None:
        """As `follow`, for a goal in joints, which stops at what is in its way and does not slide.

        No joint is asked to go faster than `max_speed`, in rad/s.
        """
        before, after = as_vector(goal, self.size, "goal"), as_vector(upcoming, self.size, "upcoming")
        self.scale = scale
        for i in range(self.size):
            self.ahead[i] = data(after)[i] - data(before)[i]
        self._approach(data(before))
        excess = largest(self.wanted, self.size) / (max_speed * self.governor.period)
        if excess > 1.0:
            for i in range(self.size):
                self.wanted[i] /= excess
        self.governor.filter_step(self.wanted, False)
        self.active_index = self.governor.active_index
        self.settled = largest(self.governor.step, self.size) < 1e-7

    def _take_goal(self, pose: cython.p_double, out: cython.p_double) -> cython.void:
        """A goal far out of reach pulls no harder than one just outside it."""
        i: cython.int
        copy(pose, out, 12)
        far = distance(pose, self.centre)
        for i in range(3, 12 if far > self.reach else 0, 4):
            out[i] = self.centre[i] + (pose[i] - self.centre[i]) * self.reach / far

    def _keep_elbow_side(self) -> cython.void:
        """An arm that stretched out fully could come back with its elbow down. So it never quite does."""
        if self.elbow < 0:
            return
        angle = self.governor.here.q[self.elbow]
        straight = self.straight + 2.0 * M_PI * rint((angle - self.straight) / (2.0 * M_PI))
        if fabs(angle - straight) > 0.3:
            self.side = copysign(1.0, angle - straight)
        self.rollout.elbow_row = 2 * self.elbow + (self.side < 0.0)
        self.rollout.elbow_bound = straight + self.side * min(MIN_ELBOW_BEND, self.side * (angle - straight))

    def _look_ahead(self) -> cython.void:
        """Fill `way` as far as braking could need."""
        n, rollout, governor = self.size, self.rollout, self.governor
        speed = 0.0
        for i in range(n):
            speed = max(speed, fabs(governor.step[i]) / governor.max_change[i])
        horizon = (speed + 2.0) * (speed + 2.0)
        copy(governor.here.q, self.way, n)
        rollout.start(self.way)
        self.legs = 0
        merged: cython.int = 0
        travel = 0.0
        for count in range(MAX_STRIDES):
            advanced = rollout.advance()
            if count == 0:
                self.active_index, self.first_damping = rollout.active_constraint, rollout.damping
                copy(rollout.stride, self.first_stride, n)
                copy(rollout.curve, self.first_curve, n)
            if advanced:
                merged, travel = merged + 1, travel + rollout.travel
            last, moved = self.way + n * self.legs, 0.0
            for i in range(n):
                moved = max(moved, fabs(rollout.here.q[i] - last[i]))
            # Heavily damped strides are short and zigzag. Taken one by one, they would read as sharp bends.
            is_last: cython.bint = not advanced or count == MAX_STRIDES - 1 or rollout.work() > self.work_limit
            if merged and (moved >= MIN_LEG or is_last):
                horizon -= self._add_leg(travel, merged)
                merged, travel = 0, 0.0
            if is_last or horizon <= 0.0:
                break

    def _add_leg(self, travel: cython.double, merged: cython.int) -> cython.double:
        """Extend the way to where the flow is. Returns the length that this adds to the look-ahead."""
        n, k, governor = self.size, self.legs, self.governor
        last = self.way + n * k
        copy(self.rollout.here.q, last + n, n)
        length, ticks = 1e-300, 1e-300 + travel / governor.max_tool_step
        for i in range(n):
            moved = last[n + i] - last[i]
            length = max(length, fabs(moved) / governor.max_change[i])
            ticks = max(ticks, fabs(moved) / governor.max_step[i])
            if k == 0 and merged > 1:
                self.first_stride[i] = moved - self.first_curve[i]
        self.lengths[k], self.top_speeds[k] = length, self.scale * length / ticks
        self.legs += 1
        return length if k else 0.0

    def _speed(self, end_speed: cython.double) -> cython.double:
        """Work back from the end of the way to the fastest step at its start."""
        speed, braking = end_speed, BRAKING - 0.1
        for node in range(self.legs - 1, 0, -1):
            bend, length = self._bend(node), self.lengths[node]
            limit = min(self.top_speeds[node], self.top_speeds[node - 1], sqrt(BENDING / bend))
            # Braking gets what the bend leaves, at the speed that this gives.
            speed = min(limit, sqrt((speed * speed + 2.0 * BRAKING * length) / (1.0 + bend * length)))
            braking = BRAKING - (bend * speed * speed if length > 0.1 * self.lengths[0] else 0.1)
        return min(braking_speed(self.lengths[0], speed, braking), self.top_speeds[0])

    def _bend(self, node: cython.int) -> cython.double:
        """The change of direction for each unit of length, where two strides meet."""
        n, turn = self.size, 1e-300
        point = self.way + n * node
        for i in range(n):
            before, after = (
                (point[i] - point[i - n]) / self.lengths[node - 1],
                (point[i + n] - point[i]) / self.lengths[node],
            )
            turn = max(turn, fabs(after - before) / self.governor.max_change[i])
        return 2.0 * turn / (self.lengths[node - 1] + self.lengths[node])

    def _feed_forward(self) -> cython.void:
        twist = cython.declare(cython.double[6])
        n, governor = self.size, self.governor
        pose_error(self.goal, self.upcoming, twist)
        moved = sqrt(dot(twist, twist, 3) + (0.0625 * dot(twist + 3, twist + 3, 3) if self.rollout.rows == 6 else 0.0))
        if moved == 0.0:
            return
        self.rollout.start(governor.here.q)
        self.rollout.feed_forward(self.upcoming, self.first_damping, self.ahead)
        ease = EASY_LEVERAGE * moved / max(largest(self.ahead, n), EASY_LEVERAGE * moved)
        for i in range(n):
            self.wanted[i] = self.ahead[i] / self.scale
        share = min(ease * ease, governor.speed_scale(self.wanted))
        if self.elbow >= 0 and self.side * self.ahead[self.elbow] < 0.0:
            room = self.side * (governor.here.q[self.elbow] - self.rollout.elbow_bound)
            fastest = braking_speed(room, 0.0, 0.3 * governor.max_change[self.elbow])
            share = min(share, fastest / fabs(self.ahead[self.elbow]))
        for i in range(n):
            self.ahead[i] *= share

    def _pursue(self) -> cython.void:
        """Want the feed-forward, plus the furthest point on the way that is safe and within the acceleration limit.

        Asking for more would have the governor scale the change, which cuts the bend. But an arm that is moving
        some other way has no such point, and heads for the furthest safe one.
        """
        n = self.size
        copy(self.ahead, self.wanted, n)
        if self.legs == 0:
            return
        left, ahead = self._speed(0.0), 0.0
        for i in range(n):
            ahead = max(ahead, fabs(self.ahead[i]) / self.governor.max_change[i])
        if ahead > 0.0 and self.lengths[0] > ahead:  # far enough behind for the way's bends to bind both parts
            left = min(left, max(self._speed(INFINITY) - ahead, 0.2 * left))
        on_way: cython.bint = False
        for leg in range(self.legs):
            most = min(left / self.lengths[leg], 1.0)
            share = self._reachable_share(leg, most)
            if share > 0.0 or not on_way:
                on_way = share > 0.0
                share = share if on_way else most
                for i in range(n):
                    start = self.ahead[i] + self.way[n * leg + i] - self.way[i]
                    self.wanted[i] = start + share * self._slope(leg, i, share)
            left -= self.lengths[leg]
            if left <= 0.0:
                break

    def _slope(self, leg: cython.int, joint: cython.int, share: cython.double) -> cython.double:
        """Of the chord from the start of a leg to a `share` of it."""
        if leg == 0:
            return self.first_stride[joint] + share * self.first_curve[joint]
        return self.way[self.size * (leg + 1) + joint] - self.way[self.size * leg + joint]

    def _reachable_share(self, leg: cython.int, most: cython.double) -> cython.double:
        """The furthest along a leg, up to `most`, that the acceleration limit lets this tick end. 0 for nowhere."""
        governor, share = self.governor, most
        for _ in range(1 if leg else 3):
            least, furthest = 0.0, most
            for i in range(self.size):
                slope = self._slope(leg, i, share) + 1e-300
                middle = (governor.step[i] - self.ahead[i] - self.way[self.size * leg + i] + self.way[i]) / slope
                room = 0.999 * governor.max_change[i] / fabs(slope)
                least, furthest = max(least, middle - room), min(furthest, middle + room)
            share = max(furthest, 0.0)
        return share if least <= furthest else 0.0

    def _escaping(self) -> cython.bint:
        twist = cython.declare(cython.double[6])
        pose_error(self.stuck_on, self.goal, twist)
        if not largest(twist, self.rollout.rows) < 0.01:
            copy(self.goal, self.stuck_on, 12)
            self.escapes_left, self.escape_ticks = 3, 0
            self.next_nudge = 0
        if self.escape_ticks == 0:
            return False
        self._approach(self.escape)
        self.escape_ticks = self.escape_ticks - 1 if largest(self.wanted, self.size) > 1e-9 else 0
        return True

    def _find_escape(self) -> cython.bint:
        """At a singularity the way can end on a saddle. Nudge each joint, and see whether it goes on downhill.

        A search that runs out of work goes on in the next tick.
        """
        n, rollout, here = self.size, self.rollout, self.governor.here
        error = sqrt(2.0 * rollout.cost)
        if error < 5e-5 or self.escapes_left == 0:
            return False
        for nudge in range(self.next_nudge, 2 * n):
            if nudge > self.next_nudge and rollout.work() > self.work_limit:
                self.next_nudge = nudge
                return False
            copy(here.q, self.escape, n)
            self.escape[nudge // 2] += -NUDGE if nudge % 2 else NUDGE
            rollout.start(self.escape)
            for _ in range(5):
                if not rollout.advance():
                    break
                self.governor.violation_bounds.start(here)
                if self.governor.violation_bounds.passes(rollout.here) and sqrt(2.0 * rollout.cost) < error - 5e-5:
                    copy(rollout.here.q, self.escape, n)
                    self.escapes_left -= 1
                    self.next_nudge = 0
                    self.escape_ticks = cython.cast(cython.int, 2.0 / self.governor.period)
                    return True
        self.escapes_left = 0
        self.next_nudge = 0
        return False

    def _approach(self, q: cython.p_double) -> cython.void:
        """Want the feed-forward, plus a step straight toward `q` that can stop there."""
        governor, length, ticks = self.governor, 1e-300, 1e-300
        for i in range(self.size):
            gap = fabs(q[i] - governor.here.q[i])
            length, ticks = max(length, gap / governor.max_change[i]), max(ticks, gap / governor.max_step[i])
        share = min(1.0, braking_speed(length, 0.0, BRAKING) / length, self.scale / ticks) if length > 1e-9 else 1.0
        for i in range(self.size):
            self.wanted[i] = self.ahead[i] + share * (q[i] - governor.here.q[i])

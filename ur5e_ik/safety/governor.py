"""The governor: no command is issued without a verified way to come to rest from it.

All is per tick: a step is a velocity times the period, and a change is the difference of two steps.
A proposal is rows of joints, one for each tick: the command, then the stop.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import ceil, fabs
from cython.cimports.ur5e_ik.collision.collision_model import CollisionModel
from cython.cimports.ur5e_ik.collision.distance_query import DistanceQuery, ViolationBounds
from cython.cimports.ur5e_ik.collision.step_check import StepCheck
from cython.cimports.ur5e_ik.numerics.active_set_qp import ActiveSetQp
from cython.cimports.ur5e_ik.numerics.buffers import (
    Workspace,
    as_rows,
    as_vector,
    data,
    finish_pose,
    new_matrix,
    vector_from,
)
from cython.cimports.ur5e_ik.numerics.linalg import all_finite, clear, copy, dot, largest, lerp
from cython.cimports.ur5e_ik.numerics.se3 import distance

# Steps are shaped to just inside a limit, so that rounding cannot take them outside.
INSIDE = cython.declare(cython.double, 1.0 - 1e-6)
SWERVES = cython.declare(cython.int, 5)
MAX_STOP = 20_000
# For one tick, as `Placement.work` counts it. Beyond it no further repair is tried, and the arm brakes.
MAX_WORK = cython.declare(cython.longlong, 80_000)
COASTING_FADE = 0.5  # of the acceleration, kept from one tick to the next


class Governor(Workspace):
    """Holds the last command. `active_constraint` is the clearance that last altered one, or None."""

    capacity: cython.int
    stop: cython.p_double

    def __init__(self, collision_model: CollisionModel, limits: Any, q: Any) -> None:
        self.size = n = collision_model.kinematics.nq
        self.step, self.change, self.row = self.reserve(n), self.reserve(n), self.reserve(n)
        self.candidate, self.repaired, self.jacobian = self.reserve(n), self.reserve(n), self.reserve(6 * n)
        self.max_step = self.reserve(n)
        self.max_change = self.reserve(n)
        self.qp, self.here = ActiveSetQp(n, 2 * n + SWERVES), DistanceQuery(collision_model)
        self.set_limits(limits)
        self.set_collision_model(collision_model)
        self.reset(q)

    def __reduce__(self) -> tuple:
        state = {
            "dq": vector_from(self.step, self.size),
            "ddq": vector_from(self.change, self.size),
            "tool_step": self.tool_step,
            "stop": self.stop_rows(),
            "capacity": self.capacity,
            "active_constraint": self.active_index,
        }
        return Governor, (self.collision_model, self.limits, self.q), state

    def __setstate__(self, state: dict) -> None:
        copy(data(state["dq"]), self.step, self.size)
        copy(data(state["ddq"]), self.change, self.size)
        self.tool_step = state["tool_step"]
        self._reserve_rows(state["capacity"])
        self.stop_length = len(state["stop"])
        copy(data(state["stop"]), self.stop, self.size * self.stop_length)
        self.active_index = state["active_constraint"]

    def set_limits(self, limits: Any) -> None:
        """The verified stop stands, so lowered limits ramp in: the arm brakes along it until it can keep them."""
        self.limits = limits
        if self.step_check is not None:
            self.step_check.set_limits(limits)
        self.period, self.max_tool_step = limits.period, limits.tcp_speed * limits.period
        for i in range(self.size):
            self.max_step[i] = limits.speed[i] * limits.period
            self.max_change[i] = limits.acceleration[i] * limits.period**2
        capacity = int(min(64 + 4 * np.max(limits.speed / limits.acceleration) / limits.period, MAX_STOP))
        if capacity > self.capacity:
            self._reserve_rows(min(2 * capacity, MAX_STOP))

    def _reserve_rows(self, capacity: cython.int) -> None:
        stop = self.stop
        self.capacity = capacity
        self.stop = self.reserve(self.size * capacity)
        self.proposal = self.reserve(self.size * capacity)
        copy(stop, self.stop, self.size * self.stop_length)

    def set_collision_model(self, collision_model: CollisionModel) -> None:
        """The verified stop stands here too. If something new is in its way, call `replace_stop` first."""
        here = DistanceQuery(collision_model)
        here.move_to(self.here.q)
        self.collision_model, self.here, self.violation_bounds, self.active_index = (
            collision_model,
            here,
            ViolationBounds(collision_model),
            -1,
        )
        self.query = DistanceQuery(collision_model)
        self.last = DistanceQuery(collision_model)
        self.step_check = StepCheck(collision_model, self.limits)

    def reset(self, q: Any) -> None:
        """Start again from rest at `q`."""
        joints = as_vector(q, self.size, "q")
        self.here.move_to(data(joints))
        clear(self.step, self.size)
        clear(self.change, self.size)
        self.stop_length, self.stop_next, self.active_index, self.tool_step = 0, 0, -1, 0.0

    @property
    def active_constraint(self) -> Any:
        return None if self.active_index < 0 else self.active_index

    @property
    def q(self) -> Any:
        return vector_from(self.here.q, self.size)

    @property
    def velocity(self) -> Any:
        return vector_from(self.step, self.size) / self.period

    @property
    def acceleration(self) -> Any:
        return vector_from(self.change, self.size) / (self.period * self.period)

    @property
    def tool_pose(self) -> Any:
        pose = new_matrix(4, 4)
        copy(self.here.tip, data(pose), 12)
        finish_pose(data(pose))
        return pose

    def stop_rows(self) -> Any:
        """The commands that would bring the arm to rest from here."""
        count = self.stop_length - self.stop_next
        return vector_from(self.stop + self.size * self.stop_next, self.size * count).reshape(count, self.size)

    def replace_stop(self, rows: Any) -> bool:
        """Take these commands as the way to rest from here, if they keep every promise."""
        stop = as_rows(rows, self.size, "rows")
        length: cython.int = len(stop)
        if length > self.capacity:
            return False
        copy(data(stop), self.proposal, self.size * length)
        if not self.verify(length):
            return False
        self.stop, self.proposal = self.proposal, self.stop
        self.stop_length = length
        self.stop_next = 0
        return True

    def preview_coasting(self, count: cython.int) -> Any:
        """Rows that carry the present motion on for `count` ticks, and then stop. They are verified, and not issued.

        The acceleration fades, and no joint turns back. If that breaks a promise, the velocity is kept as it is
        instead. None if that does too.
        """
        n = self.size
        for kept in (COASTING_FADE, 0.0):
            fade: cython.double = kept
            weight = 1.0 if fade > 0.0 else 0.0
            length: cython.int = 0
            copy(self.step, self.candidate, n)
            for row in range(count):
                for i in range(n):
                    step = self.candidate[i] + INSIDE * weight * self.change[i]
                    self.candidate[i] = step if step * self.step[i] > 0.0 else 0.0
                weight *= fade
                length = self._propose_at(row, self.candidate)
                if length == 0:
                    return None
            if self.verify(length):
                return vector_from(self.proposal, n * length).reshape(length, n)
        return None

    def issue_previewed(self, rows: Any) -> None:
        """Issue the first of these verified rows, which the robot has played. The rest become the stop."""
        previewed = as_rows(rows, self.size, "rows")
        copy(data(previewed), self.proposal, self.size * len(previewed))
        self.accept(len(previewed))

    def retime(self, factor: cython.double) -> None:
        """The robot has multiplied its speed along the path by `factor`, through no command of ours."""
        if factor < 1.0:
            self._slow_stop(factor)
        for i in range(self.size):
            self.step[i] *= factor
            self.change[i] *= factor * factor
        self.tool_step *= factor

    def is_at_rest(self) -> cython.bint:
        return largest(self.step, self.size) == 0.0 and self.stop_next >= self.stop_length

    def brake(self) -> cython.void:
        """Issue the next command of the verified stop."""
        if self.stop_next < self.stop_length:
            self._command(self.stop + self.size * self.stop_next)
            self.stop_next += 1
        else:
            self._command(self.here.q)

    def take_step(self, wanted: Any) -> None:
        step = as_vector(wanted, self.size, "the step")
        self.filter_step(data(step), True)

    def filter_step(self, wanted: cython.p_double, may_swerve: cython.bint) -> cython.void:
        """Issue the command nearest to the `wanted` step that can be stopped from, straight in joint space."""
        self.active_index = -1
        if all_finite(wanted, self.size):
            self.work_limit = self._work() + MAX_WORK
            self._shape(wanted)
            if self.submit(self._propose(self.candidate)) or (may_swerve and self._swerve()) or self._hold_back():
                return
        self.brake()

    def submit(self, length: cython.int) -> cython.bint:
        """Issue the first row of `proposal` if all its rows keep every promise."""
        if self.verify(length):
            self.accept(length)
            return True
        self.active_index = self.breach_index
        return False

    def speed_scale(self, step: cython.p_double) -> cython.double:
        """The part of `step`, at most all, that the joint and tool speed limits allow."""
        scale = 1.0
        for i in range(self.size):
            if fabs(step[i]) * scale > INSIDE * self.max_step[i]:
                scale = INSIDE * self.max_step[i] / fabs(step[i])
        for _ in range(4):
            for i in range(self.size):
                self.row[i] = self.here.q[i] + scale * step[i]
            self.query.place(self.row)
            travel = distance(self.here.tip, self.query.tip)
            if travel <= self.max_tool_step:
                break
            scale *= 0.999 * self.max_tool_step / travel
        return scale

    def _work(self) -> cython.longlong:
        return self.query.placed_shapes.work + self.last.placed_shapes.work

    def _shape(self, wanted: cython.p_double) -> cython.void:
        """Scale all joints together: the step for the speed limits, then its change for the acceleration limit."""
        scale, share = self.speed_scale(wanted), 1.0
        for i in range(self.size):
            change = fabs(scale * wanted[i] - self.step[i])
            if change * share > INSIDE * self.max_change[i]:
                share = INSIDE * self.max_change[i] / change
        for i in range(self.size):
            self.candidate[i] = scale * wanted[i] - (1.0 - share) * (scale * wanted[i] - self.step[i])

    def _propose(self, step: cython.p_double) -> cython.int:
        """Write `step` and the hardest straight stop after it. Returns the rows, or 0 if they do not fit."""
        return self._propose_at(0, step)

    def _propose_at(self, first: cython.int, step: cython.p_double) -> cython.int:
        """The same, after the `first` rows of the proposal."""
        n, ticks = self.size, 0.0
        for i in range(n):
            ticks = max(ticks, fabs(step[i]) / (INSIDE * self.max_change[i]))
        if not first + ticks < self.capacity:
            return 0
        length: cython.int = max(1, cython.cast(cython.int, ceil(ticks)))
        start = self.proposal + n * (first - 1) if first > 0 else self.here.q
        travelled = 0.0
        for row in range(length):
            travelled += 1.0 - row / ticks if row else 1.0
            for i in range(n):
                self.proposal[n * (first + row) + i] = start[i] + travelled * step[i]
        return first + length

    def verify(self, length: cython.int) -> cython.bint:
        """Where a clearance is at fault, leaves the deepest breach in `breach_*`."""
        self.breach_index, self.breach_depth = -1, 0.0
        if length < 1 or not self._within_joint_rates(length):
            return False
        self.violation_bounds.start(self.here)
        before = self.here
        for row in range(length):
            self.query, self.last = self.last, self.query
            self.query.move_to(self.proposal + self.size * row)
            if not self.violation_bounds.passes(self.query) and not self.violation_bounds.depth <= self.breach_depth:
                self.breach_row, self.breach_index = row, self.violation_bounds.index
                self.breach_depth, self.breach_floor = self.violation_bounds.depth, self.violation_bounds.floor
            if self.breach_index >= 0:
                if self.breach_row < row:  # past the deepest point of the first thing in the way
                    return False
            elif not distance(before.tip, self.query.tip) <= self.max_tool_step:
                return False
            elif self.step_check.cuts(before, self.query):
                self.breach_row = row
                self.breach_index = self.step_check.active_constraint
                self.breach_depth = self.step_check.depth
                self.breach_floor = 0.0
                return False
            before = self.query
        return self.breach_index < 0

    def _within_joint_rates(self, length: cython.int) -> cython.bint:
        """Written so that NaN fails."""
        for i in range(self.size):
            position, last_step = self.here.q[i], self.step[i]
            for row in range(length):
                step = self.proposal[self.size * row + i] - position
                if not (fabs(step) <= self.max_step[i] and fabs(step - last_step) <= self.max_change[i]):
                    return False
                position, last_step = self.proposal[self.size * row + i], step
            if not fabs(last_step) <= self.max_change[i]:
                return False
        return True

    def _swerve(self) -> cython.bint:
        """Change the candidate as little as the tool can feel, so that its stop clears what it hit."""
        n = self.size
        if self.breach_index < 0:
            return False
        self.here.jacobian(self.jacobian)
        self.qp.reset(self.jacobian, 6, 1e-3)
        for i in range(n):
            fastest, change = INSIDE * self.max_step[i], INSIDE * self.max_change[i]
            clear(self.row, n)
            self.row[i] = 1.0
            self.qp.add(self.row, max(-fastest, self.step[i] - change) - self.candidate[i])
            self.row[i] = -1.0
            self.qp.add(self.row, self.candidate[i] - min(fastest, self.step[i] + change))
        clear(self.repaired, n)
        for _ in range(SWERVES):
            if self._work() > self.work_limit:
                return False
            # The breaching row lies `lever` steps ahead, so it moves that much further than the step does.
            breach = self.proposal + n * self.breach_row
            self.query.place(breach)
            lever, reach = 0.0, 1e-300
            for i in range(n):
                lever += fabs(breach[i] - self.here.q[i])
                reach += fabs(self.proposal[i] - self.here.q[i])
            lever = max(lever / reach, 1.0) if self.breach_floor == 0.0 else 1.0
            self.query.gradient(self.breach_index, self.row)
            self.qp.add(self.row, dot(self.row, self.repaired, n) + (1.05 * self.breach_depth + 1e-7) / lever)
            clear(self.repaired, n)
            if not self.qp.solve(self.repaired):
                return False
            for i in range(n):
                self.row[i] = self.candidate[i] + self.repaired[i]
            length = self._propose(self.row)
            if self.verify(length):
                self.accept(length)
                return True
            if self.breach_index < 0:
                return False
        return False

    def _hold_back(self) -> cython.bint:
        """Find the least braking that serves, between the candidate and the stop's own next step."""
        n = self.size
        for i in range(n):
            self.repaired[i] = 0.0
            if self.stop_next < self.stop_length:
                self.repaired[i] = self.stop[n * self.stop_next + i] - self.here.q[i]
        good, bad = 0.0, 1.0
        for attempt in range(7):
            share = 0.5 * (good + bad) if attempt < 6 else good
            for i in range(n):
                self.row[i] = self.repaired[i] + share * (self.candidate[i] - self.repaired[i])
            if attempt == 6:
                length = self._propose(self.row)
                if good > 0.0 and self.verify(length):
                    self.accept(length)
                    return True
            elif self._work() <= self.work_limit and self.verify(self._propose(self.row)):
                good = share
            else:
                bad = share
        return False

    def _slow_stop(self, rate: cython.double) -> cython.void:
        """Play the stop along its own path, from `rate` of its speed, and end it as soon as that allows."""
        n = self.size
        rows = self.stop + n * self.stop_next
        count: cython.int = self.stop_length - self.stop_next
        length: cython.int = 0
        played = 0.0  # in rows of the old stop
        while count > 0 and played < count and length < self.capacity:
            # The old stop's own braking takes up to `rate` of the acceleration limit. The rest lowers the rate.
            row: cython.int = cython.cast(cython.int, played)
            start = rows + n * (row - 1) if row > 0 else self.here.q
            ticks = 1.0
            for i in range(n):
                ticks = max(ticks, fabs(rows[n * row + i] - start[i]) / self.max_change[i])
            rate -= INSIDE * (1.0 - rate) / (ticks + 1.0)
            if rate <= 0.0:
                break
            played = min(played + rate, count)
            row = min(cython.cast(cython.int, played), count - 1)
            start = rows + n * (row - 1) if row > 0 else self.here.q
            lerp(start, rows + n * row, played - row, self.proposal + n * length, n)
            length += 1
        self.stop, self.proposal = self.proposal, self.stop
        self.stop_length = length
        self.stop_next = 0

    def accept(self, length: cython.int) -> cython.void:
        """Issue the first row of `proposal`, and keep the rest as the stop. They must have been verified."""
        self.stop, self.proposal = self.proposal, self.stop
        self.stop_length, self.stop_next = length, 0
        self.brake()

    def _command(self, q: cython.p_double) -> cython.void:
        tool = cython.declare(cython.double[12])
        copy(self.here.tip, tool, 12)
        for i in range(self.size):
            step = q[i] - self.here.q[i]
            self.change[i], self.step[i] = step - self.step[i], step
        self.here.move_to(q)
        self.tool_step = distance(tool, self.here.tip)

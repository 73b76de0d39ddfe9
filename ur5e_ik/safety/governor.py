"""The governor: every command passes through it, and none is issued without a verified way to stop from it.

This is where joint limits, speed and acceleration limits, keep-out planes, obstacles and self-collision are enforced,
all in `Governor.verify`. A plane guards the joint centres and the tool point, and the arm's shapes too if it is one of
`whole_body_planes`.

Time is counted in ticks: dq_k = q_k - q_(k-1) is a step, and ddq_k = dq_k - dq_(k-1). After the last command q_0, a
candidate is the next command q_1 and a stop q_2 ... q_N. It is verified if, for every k from 1 to N,

    |dq_k| <= max_dq,   |ddq_k| <= max_ddq         for each joint
    |p(q_k) - p(q_(k-1))| <= max_tool_step         for the position p of each tool point
    d(q_k) >= 0                                    for the signed distance d of each joint limit, plane and other pair
    no shape tunnels from q_(k-1) to q_k           (collision/step_check.py)
    n . (p(q_k) - p(q_0)) >= 0                     while the force on the tool, along n, is beyond `max_tool_force`

and |dq_N| <= max_ddq, so that the arm can rest at q_N. A distance that is negative at q_0 must only never get worse
(collision/violation_bounds.py).

Then q_1 is issued, and q_2 ... q_N become the backup trajectory, also called the stop. When no candidate passes, the
backup's next row is issued instead. So by induction every command has been verified, and a safe one always exists.
The one exception is `retime`: when a robot slows the backup down, its new rows lie on the lines between verified ones.
A stop that replaces the backup may go as far against the force as the backup did.

The governor only judges candidates. `step_filter.py` makes them from a wanted step, and `motion/playback.py` from a
move. Both keep the jerk limit too. `verify` does not ask for that, so that an emergency stop may be harder.

E. Garone, S. Di Cairano and I. Kolmanovsky, "Reference and command governors for systems with constraints: A survey on
theory and applications", Automatica, 2017.
K. P. Wabersich and M. N. Zeilinger, "A predictive safety filter for learning-based control of constrained nonlinear
dynamical systems", Automatica, 2021.
"""

import cython
import numpy as np
from cython.cimports.libc.math import fabs
from cython.cimports.ur5e_ik.collision.collision_model import CollisionModel
from cython.cimports.ur5e_ik.collision.constraint import (
    ConstraintType,
    constraint_from_python,
    constraint_to_python,
    no_constraint,
)
from cython.cimports.ur5e_ik.collision.distance_query import DistanceQuery
from cython.cimports.ur5e_ik.collision.step_check import StepCheck
from cython.cimports.ur5e_ik.collision.violation_bounds import Shortfall, ViolationBounds
from cython.cimports.ur5e_ik.numerics.buffers import (
    POSE_SIZE,
    Workspace,
    as_rows,
    as_vector,
    data,
    finish_pose,
    new_matrix,
    vector_from,
)
from cython.cimports.ur5e_ik.numerics.linalg import clear, copy, euclidean_distance, lerp, max_abs
from cython.cimports.ur5e_ik.numerics.se3 import distance, transform_point
from cython.cimports.ur5e_ik.safety.governor import NO_JERK_LIMIT
from numpy.typing import ArrayLike

from ur5e_ik.collision.constraint import Constraint
from ur5e_ik.safety.limits import Limits

# Steps are made to this fraction of a limit, so that rounding cannot take them outside.
INSIDE = cython.declare(cython.double, 1.0 - 1e-6)
# The tool's travel is not linear in the step, so it takes a few rounds to scale it, each to this fraction of the limit.
TOOL_SCALING_ROUNDS = cython.declare(cython.int, 4)
INSIDE_TOOL_LIMIT = cython.declare(cython.double, 0.999)

PRESSING_ROUNDING = cython.declare(cython.double, 1e-6)  # m against too high a force that count as none

# A candidate has room for this many of the longest straight stops, and some more rows.
STOPS_OF_ROOM = 4
SPARE_ROWS = 64
MAX_ROWS = 20_000


class Governor(Workspace):
    """Holds the last command and its backup trajectory, and issues the next command. It starts at rest at `q`.

    Joints are in rad or m, and "rows" are N x nq commands, a tick apart. In each tick, a command source either
    writes a command and its stop into `candidate` and calls `submit`, or calls `brake`.
    """

    capacity: cython.int
    backup: cython.p_double
    candidate: cython.p_double
    backup_length: cython.int
    backup_next: cython.int
    tool_step: cython.double
    max_jerk: cython.double
    violation: Shortfall
    collision_model: CollisionModel
    query: DistanceQuery
    previous_query: DistanceQuery
    step_check: StepCheck

    def __init__(self, collision_model: CollisionModel, limits: Limits, q: ArrayLike) -> None:
        n = collision_model.kinematics.nq
        self.nq = n
        self.max_dq = self.reserve(n)
        self.max_ddq = self.reserve(n)
        self.current = DistanceQuery(collision_model)
        self.dq = self.reserve(n)
        self.ddq = self.reserve(n)
        self.trial_q = self.reserve(n)
        self.force_direction = self.reserve(3)
        self.other_tool_count = len(limits.other_tools)
        self.other_tool_bodies = self.keep_integers([tool.body for tool in limits.other_tools])
        self.other_tool_points = self.keep([tool.offset[:3, 3] for tool in limits.other_tools])
        self.set_limits(limits)
        self.set_collision_model(collision_model)
        self.reset(q)

    def __reduce__(self) -> tuple:
        state = {
            "dq": vector_from(self.dq, self.nq),
            "ddq": vector_from(self.ddq, self.nq),
            "tool_step": self.tool_step,
            "force_direction": vector_from(self.force_direction, 3),
            "capacity": self.capacity,
            "backup": self.stop_rows(),
            "active_constraint": self.active_constraint,
        }
        return Governor, (self.collision_model, self.limits, self.q), state

    def __setstate__(self, state: dict) -> None:
        copy(data(state["dq"]), self.dq, self.nq)
        copy(data(state["ddq"]), self.ddq, self.nq)
        self.tool_step = state["tool_step"]
        self.forbid_pressing(state["force_direction"])
        self._reserve_rows(state["capacity"])
        self.backup_length = len(state["backup"])
        copy(data(state["backup"]), self.backup, self.nq * self.backup_length)
        self.active = constraint_from_python(state["active_constraint"])

    # Configuration

    def set_limits(self, limits: Limits) -> None:
        """Change the limits. The backup stands, so lowered ones ramp in: the arm brakes until it can keep them."""
        self.limits = limits
        if self.step_check is not None:
            self.step_check.set_limits(limits)
        self.period = limits.period
        self.max_tool_step = limits.tcp_speed * limits.period
        for i in range(self.nq):
            self.max_dq[i] = limits.speed[i] * limits.period
            self.max_ddq[i] = limits.acceleration[i] * limits.period**2
        self.max_jerk = min(limits.period / limits.ramp_time, NO_JERK_LIMIT)

        needed = int(min(SPARE_ROWS + STOPS_OF_ROOM * limits.stopping_time / limits.period, MAX_ROWS))
        if needed > self.capacity:
            # Doubled, since memory is freed only with the governor.
            self._reserve_rows(min(2 * needed, MAX_ROWS))

    def _reserve_rows(self, capacity: cython.int) -> None:
        old_backup = self.backup
        self.capacity = capacity
        self.backup = self.reserve(self.nq * capacity)
        self.candidate = self.reserve(self.nq * capacity)
        copy(old_backup, self.backup, self.nq * self.backup_length)

    def set_collision_model(self, collision_model: CollisionModel) -> None:
        """Change the keep-outs. The backup stands: if something new is in its way, call `replace_stop` first."""
        if collision_model.can_replace(self.collision_model):
            self.current.use(collision_model)
            self.query.use(collision_model)
            self.previous_query.use(collision_model)
            self.step_check.use(collision_model)
        else:
            current = DistanceQuery(collision_model)
            current.set_configuration(self.current.q)
            self.current = current
            self.query = DistanceQuery(collision_model)
            self.previous_query = DistanceQuery(collision_model)
            self.violation_bounds = ViolationBounds(collision_model.max_constraints)
            self.step_check = StepCheck(collision_model)
            self.step_check.set_limits(self.limits)
        self.collision_model = collision_model
        self.current.move_to(self.current.q)
        self.active = no_constraint()

    def forbid_pressing(self, direction: ArrayLike) -> None:
        """The force on the tool is too high, along this unit vector, so the tool may not move against it.

        The backup stands, so a tool that is on its way in brakes. Zeros allow any direction again.
        """
        vector = as_vector(direction, 3, "direction")
        copy(data(vector), self.force_direction, 3)

    def reset(self, q: ArrayLike) -> None:
        """Start again from rest at `q`."""
        joints = as_vector(q, self.nq, "q")
        self.current.move_to(data(joints))
        clear(self.dq, self.nq)
        clear(self.ddq, self.nq)
        self.tool_step = 0.0
        self.backup_length = 0
        self.backup_next = 0
        self.active = no_constraint()

    # The state

    @property
    def q(self) -> np.ndarray:
        """The last command."""
        return vector_from(self.current.q, self.nq)

    @property
    def velocity(self) -> np.ndarray:
        """Of the joints over the last tick, in rad/s."""
        return vector_from(self.dq, self.nq) / self.period

    @property
    def acceleration(self) -> np.ndarray:
        """Of the joints over the last two ticks, in rad/s^2."""
        return vector_from(self.ddq, self.nq) / (self.period * self.period)

    @property
    def tool_pose(self) -> np.ndarray:
        """At the last command, as a 4x4 matrix in the base."""
        pose = new_matrix(4, 4)
        copy(self.current.tip, data(pose), POSE_SIZE)
        finish_pose(data(pose))
        return pose

    @property
    def active_constraint(self) -> Constraint | None:
        """The constraint that altered the last command that was asked for, if any."""
        return constraint_to_python(self.active)

    def stop_rows(self) -> np.ndarray:
        """The rest of the backup: the commands that would bring the arm to rest from here."""
        count = self.backup_length - self.backup_next
        return vector_from(self.backup + self.nq * self.backup_next, self.nq * count).reshape(count, self.nq)

    def is_at_rest(self) -> cython.bint:
        return max_abs(self.dq, self.nq) == 0.0 and self.backup_next >= self.backup_length

    # Issuing commands

    def submit(self, length: cython.int) -> cython.bint:
        """Verify the first `length` rows of `candidate`, and accept them if they pass."""
        if self.verify(length):
            self.accept(length)
            return True
        self.active = self.violation.constraint
        return False

    def accept(self, length: cython.int) -> cython.void:
        """Issue the first row of `candidate`, and keep the others as the backup. They must have been verified."""
        self._keep_as_backup(length)
        self._issue_from_backup()

    def brake(self) -> cython.void:
        """Take the verified stop, one command further."""
        self._issue_from_backup()

    def _issue_from_backup(self) -> cython.void:
        """Issue the backup's next row, or hold still after its last."""
        if self.backup_next < self.backup_length:
            self._issue(self.backup + self.nq * self.backup_next)
            self.backup_next += 1
        else:
            self._issue(self.current.q)

    def _keep_as_backup(self, length: cython.int) -> cython.void:
        self.backup, self.candidate = self.candidate, self.backup
        self.backup_length = length
        self.backup_next = 0

    def _issue(self, q: cython.p_double) -> cython.void:
        """Make `q` the last command."""
        tool_before = cython.declare(cython.double[12])
        copy(self.current.tip, tool_before, POSE_SIZE)
        travel = 0.0
        if self.other_tool_count > 0:
            self.query.set_configuration(q)
            travel = self._tool_travel(self.current, self.query)
        for i in range(self.nq):
            dq = q[i] - self.current.q[i]
            self.ddq[i] = dq - self.dq[i]
            self.dq[i] = dq
        self.current.move_to(q)
        self.tool_step = max(distance(tool_before, self.current.tip), travel)

    # Verifying a candidate

    def verify(self, length: cython.int) -> cython.bint:
        """Whether the first `length` rows of `candidate` meet every condition in the module's docstring.

        If a constraint is at fault, `violation` and `violation_row` are the deepest point of the first thing in the
        way.
        """
        return self._verify(length, 0.0)

    def _verify(self, length: cython.int, allowed_pressing: cython.double) -> cython.bint:
        """As `verify`, but the tool may go this far against too high a force, in m. NaN fails every comparison."""
        self.violation.constraint = no_constraint()
        self.violation.depth = 0.0
        if length < 1 or not self._within_joint_rates(length):
            return False

        bounds = self.violation_bounds
        bounds.start(self.current.near)
        before = self.current
        for row in range(length):
            self.query, self.previous_query = self.previous_query, self.query
            self.query.move_to(self.candidate + self.nq * row)
            if not bounds.passes(self.query.near) and not bounds.deepest.depth <= self.violation.depth:
                # The candidate has failed. Read on for as long as it gets deeper, since a repair must clear that.
                self.violation = bounds.deepest
                self.violation_row = row
                continue
            if self.has_violation():
                return False
            if not self._tool_travel(before, self.query) <= self.max_tool_step:
                return False
            if not self._pressing(self.query.tip) <= allowed_pressing + PRESSING_ROUNDING:
                return False
            if self.step_check.tunnels(before, self.query):
                self.violation = self.step_check.cut
                self.violation.lower_bound = 0.0  # a cut is repaired like a violation of a safe constraint
                self.violation_row = row
                return False
            before = self.query
        return not self.has_violation()

    def _within_joint_rates(self, length: cython.int) -> cython.bint:
        """Whether the candidate keeps each joint's speed and acceleration limits, and can rest after its last row."""
        for i in range(self.nq):
            previous_q = self.current.q[i]
            previous_dq = self.dq[i]
            for row in range(length):
                q = self.candidate[self.nq * row + i]
                dq = q - previous_q
                if not (fabs(dq) <= self.max_dq[i] and fabs(dq - previous_dq) <= self.max_ddq[i]):
                    return False
                previous_q = q
                previous_dq = dq
            if not fabs(previous_dq) <= self.max_ddq[i]:
                return False
        return True

    def _tool_travel(self, start: DistanceQuery, end: DistanceQuery) -> cython.double:
        """How far the tool goes from one configuration to another, in m; or of several hands' tools, the fastest."""
        start_point = cython.declare(cython.double[3])
        end_point = cython.declare(cython.double[3])
        travel = distance(start.tip, end.tip)
        for tool in range(self.other_tool_count):
            frame = POSE_SIZE * self.other_tool_bodies[tool]
            transform_point(start.placed_shapes.frames + frame, self.other_tool_points + 3 * tool, 1, start_point)
            transform_point(end.placed_shapes.frames + frame, self.other_tool_points + 3 * tool, 1, end_point)
            travel = max(travel, euclidean_distance(start_point, end_point, 3))
        return travel

    def _pressing(self, tip: cython.p_double) -> cython.double:
        """How far a pose of the tool is from the present one against `force_direction`, in m."""
        axis: cython.int
        depth = 0.0
        for axis in range(3):
            depth += self.force_direction[axis] * (self.current.tip[4 * axis + 3] - tip[4 * axis + 3])
        return depth

    def has_violation(self) -> cython.bint:
        """Whether the last candidate failed on a constraint, and not on a speed, an acceleration or a force."""
        return self.violation.constraint.type != ConstraintType.NO_CONSTRAINT

    # For those who make candidates

    def work(self) -> cython.longlong:
        """All that it has computed so far, as `PlacedShapes.work` counts it."""
        return self.query.placed_shapes.work + self.previous_query.placed_shapes.work + self.step_check.work()

    def fraction_within_speed_limits(self, dq: cython.p_double) -> cython.double:
        """The fraction of the step `dq`, at most 1, that the joints' and the tools' speed limits allow."""
        scale = 1.0
        for i in range(self.nq):
            if fabs(dq[i]) * scale > INSIDE * self.max_dq[i]:
                scale = INSIDE * self.max_dq[i] / fabs(dq[i])
        for _ in range(TOOL_SCALING_ROUNDS):
            for i in range(self.nq):
                self.trial_q[i] = self.current.q[i] + scale * dq[i]
            self.query.set_configuration(self.trial_q)
            travel = self._tool_travel(self.current, self.query)
            if travel <= self.max_tool_step:
                break
            scale *= INSIDE_TOOL_LIMIT * self.max_tool_step / travel
        return scale

    def relative_size(self, values: cython.p_double) -> cython.double:
        """The largest of the joints' values, each over that joint's acceleration limit for a tick."""
        size = 0.0
        for i in range(self.nq):
            size = max(size, fabs(values[i]) / self.max_ddq[i])
        return size

    def row_before(self, rows: cython.p_double, row: cython.int) -> cython.p_double:
        """Of rows that follow the last command, the one before `row`."""
        if row > 0:
            return rows + self.nq * (row - 1)
        return self.current.q

    # Changing the backup, when the world changes or the robot has played ahead

    def replace_stop(self, rows: ArrayLike) -> bool:
        """Take these commands as the backup, if they are verified. Returns whether they were.

        They may press against too high a force as far as the backup would have, so that a harder stop is not refused.
        """
        stop = as_rows(rows, self.nq, "rows")
        length: cython.int = len(stop)
        if length > self.capacity:
            return False
        copy(data(stop), self.candidate, self.nq * length)
        if not self._verify(length, self._pressing_of_backup()):
            return False
        self._keep_as_backup(length)
        return True

    def _pressing_of_backup(self) -> cython.double:
        """How far the rest of the backup takes the tool against `force_direction`, in m."""
        furthest = 0.0
        for row in range(self.backup_next, self.backup_length):
            self.query.set_configuration(self.backup + self.nq * row)
            furthest = max(furthest, self._pressing(self.query.tip))
        return furthest

    def issue_previewed(self, rows: ArrayLike) -> None:
        """Issue the first of these verified rows, which the robot has played. The others become the backup."""
        previewed = as_rows(rows, self.nq, "rows")
        copy(data(previewed), self.candidate, self.nq * len(previewed))
        self.accept(len(previewed))

    def retime(self, factor: cython.double) -> None:
        """Take in that the robot has multiplied its speed along the path by `factor`, through no command of ours."""
        if factor < 1.0:
            self._slow_backup(factor)
        for i in range(self.nq):
            self.dq[i] *= factor
            self.ddq[i] *= factor * factor
        self.tool_step *= factor

    def _slow_backup(self, rate: cython.double) -> cython.void:
        """Resample the backup along its own path, from `rate` of its speed, and end it as soon as that allows."""
        n = self.nq
        rows = self.backup + n * self.backup_next
        count: cython.int = self.backup_length - self.backup_next
        length: cython.int = 0
        played = 0.0  # in rows of the old backup
        while played < count and length < self.capacity:
            # The old backup's own braking takes up to `rate` of the acceleration limit. The rest lowers the rate.
            row: cython.int = cython.cast(cython.int, played)
            start = self.row_before(rows, row)
            braking_ticks = 1.0
            for i in range(n):
                braking_ticks = max(braking_ticks, fabs(rows[n * row + i] - start[i]) / self.max_ddq[i])
            rate -= INSIDE * (1.0 - rate) / (braking_ticks + 1.0)
            if rate <= 0.0:
                break

            played = min(played + rate, count)
            row = min(cython.cast(cython.int, played), count - 1)
            lerp(self.row_before(rows, row), rows + n * row, played - row, self.candidate + n * length, n)
            length += 1
        self._keep_as_backup(length)

"""Follows a moving posture, such as a leader arm's, and slides along whatever is in the way.

It is `tracker.py` with the joints' own error in place of the tool's. So a free arm goes straight in joint space, and
one that is held back goes to the nearest joints that it can get to.
"""

import cython
from cython.cimports.ur5e_ik.collision.constraint import constraint_from_python, constraint_to_python, no_constraint
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, as_vector, data, vector_from
from cython.cimports.ur5e_ik.numerics.linalg import clear, copy
from cython.cimports.ur5e_ik.safety.governor import Governor
from cython.cimports.ur5e_ik.safety.step_filter import StepFilter
from cython.cimports.ur5e_ik.tracking.dls_rollout import DlsRollout
from cython.cimports.ur5e_ik.tracking.jerk_planner import JerkPlanner
from cython.cimports.ur5e_ik.tracking.linear_servo import LinearServo
from cython.cimports.ur5e_ik.tracking.look_ahead import LookAheadPath
from numpy.typing import ArrayLike

from ur5e_ik.collision.constraint import Constraint

MAX_WORK = cython.declare(cython.longlong, 50_000)  # for one tick, as `PlacedShapes.work` counts it
# A goal is drawn in to this far beyond a joint's limit, in rad, so that an absurd one pulls no harder than a near one.
BEYOND_LIMIT = cython.declare(cython.double, 0.01)


class PostureTracker(Workspace):
    """Issues its commands through `governor`. `settled` says whether the arm can get no nearer to the goal."""

    rollout: DlsRollout
    servo: LinearServo
    settled: cython.bint

    def __init__(self, governor: Governor) -> None:
        n = governor.nq
        self.governor = governor
        self.nq = n
        self.jerk_planner = JerkPlanner(governor)
        self.active = no_constraint()
        self.rollout = DlsRollout(governor.collision_model, True)
        self.path = LookAheadPath(governor)
        self.servo = LinearServo(governor)
        self.step_filter = StepFilter(governor)
        self.next_goal = self.reserve(n)
        self.feed_forward = self.reserve(n)
        self.wanted_dq = self.reserve(n)

    def __reduce__(self) -> tuple:
        state = {
            "servo": self.servo,
            "settled": self.settled,
            "active_constraint": self.active_constraint,
            "feed_forward": vector_from(self.jerk_planner.feed_forward, self.nq),
        }
        return PostureTracker, (self.governor,), state

    def __setstate__(self, state: dict) -> None:
        self.servo = state["servo"]
        self.settled = state["settled"]
        self.active = constraint_from_python(state["active_constraint"])
        copy(data(state["feed_forward"]), self.jerk_planner.feed_forward, self.nq)

    @property
    def active_constraint(self) -> Constraint | None:
        """The constraint that stands between the arm and the goal, if any."""
        return constraint_to_python(self.active)

    def forget_active_constraint(self) -> None:
        """Call this when the keep-outs change, since a constraint belongs to one collision model."""
        self.active = no_constraint()

    def follow(self, goal: ArrayLike, next_goal: ArrayLike, scale: cython.double) -> None:
        """Issue one command toward nq joints that were `goal` a tick ago and are `next_goal` now.

        Give the same object twice for a goal that stands still. `scale`, up to 1, lowers the speed limits.
        """
        joints = as_vector(goal, self.nq, "goal")
        next_joints = as_vector(next_goal, self.nq, "next_goal")
        if self.rollout.collision_model is not self.governor.collision_model:
            self.rollout = DlsRollout(self.governor.collision_model, True)
        self._clamp_goal(data(joints), self.rollout.goal)
        self._clamp_goal(data(next_joints), self.next_goal)

        self.path.trace(self.rollout, scale, self.rollout.work() + MAX_WORK)
        self.active = self.path.first_constraint
        self.settled = self.path.segment_count == 0
        clear(self.feed_forward, self.nq)
        if goal is not next_goal:
            self._find_feed_forward(scale)
        self.jerk_planner.begin(self.feed_forward)
        if self.servo.takes_over(self.feed_forward):
            self.servo.step_along(self.path, self.wanted_dq, self.jerk_planner.planned_ddq)
        else:
            self.path.choose_step(self.jerk_planner, self.feed_forward, self.wanted_dq)
        self.jerk_planner.finish(self.wanted_dq)
        self.step_filter.filter_step(self.wanted_dq, self.jerk_planner.planned_ddq, True)

    def _clamp_goal(self, joints: cython.p_double, out: cython.p_double) -> cython.void:
        kinematics = self.governor.collision_model.kinematics
        for i in range(self.nq):
            out[i] = min(max(joints[i], kinematics.lower[i] - BEYOND_LIMIT), kinematics.upper[i] + BEYOND_LIMIT)

    def _find_feed_forward(self, scale: cython.double) -> cython.void:
        """Fill `feed_forward` with the goal's own step, less what the constraints and the speed limits take."""
        self.rollout.start(self.governor.current.q)
        self.rollout.feed_forward(self.next_goal, self.path.first_damping, self.feed_forward)
        for i in range(self.nq):
            self.wanted_dq[i] = self.feed_forward[i] / scale
        fraction = self.governor.fraction_within_speed_limits(self.wanted_dq)
        for i in range(self.nq):
            self.feed_forward[i] *= fraction

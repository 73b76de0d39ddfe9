"""The tracker: follows a moving goal, by asking for one step in each tick.

The goal was at X a tick ago, and is at X' now. With dls(X) the step of damped least squares from the last command
toward X, the tracker asks for

    dq = feed-forward + feedback,   feed-forward = dls(X') - dls(X)

The feed-forward keeps up with the goal's own motion, so that a steady one is followed without lag. The feedback closes
the error to X. It is a step along a look-ahead path, which `dls_rollout.py` rolls out toward X and around the
constraints; `look_ahead.py` makes that step as long as it can be while the arm can still take the path's bends, and
stop at its end, within the jerk limit. So the arm's limits change how fast the tool goes, and not where.
At a high rate, and while the goal moves, `linear_servo.py` chooses that step instead.

Two rules deal with singularities. The elbow never quite straightens, so that it cannot flip. And where the path ends
short of the goal, on what may be a saddle point of the error, each joint is nudged in search of an escape.

Nothing here is trusted for safety: `safety/step_filter.py` gives each step a stop, and the governor verifies both.

T. Sugihara, "Solvability-Unconcerned Inverse Kinematics by the Levenberg-Marquardt Method", IEEE Transactions on
Robotics 27(5), 2011.
J. E. Bobrow, S. Dubowsky and J. S. Gibson, "Time-Optimal Control of Robotic Manipulators Along Specified Paths",
International Journal of Robotics Research 4(3), 1985.
"""

import cython
from cython.cimports.libc.math import INFINITY, M_PI, copysign, fabs, rint, sqrt
from cython.cimports.ur5e_ik.collision.constraint import (
    ConstraintType,
    constraint_from_python,
    constraint_to_python,
    limit_constraint,
    no_constraint,
)
from cython.cimports.ur5e_ik.numerics.buffers import POSE_SIZE, Workspace, as_pose, as_vector, data, vector_from
from cython.cimports.ur5e_ik.numerics.linalg import clear, copy, dot, lerp, max_abs
from cython.cimports.ur5e_ik.numerics.se3 import distance, pose_error
from cython.cimports.ur5e_ik.safety.governor import Governor
from cython.cimports.ur5e_ik.safety.step_filter import StepFilter
from cython.cimports.ur5e_ik.tracking.dls_rollout import DlsRollout
from cython.cimports.ur5e_ik.tracking.jerk_planner import JerkPlanner
from cython.cimports.ur5e_ik.tracking.linear_servo import LinearServo
from cython.cimports.ur5e_ik.tracking.look_ahead import LookAheadPath, braking_speed, straight_step
from numpy.typing import ArrayLike

from ur5e_ik.collision.constraint import Constraint
from ur5e_ik.numerics.poses import TURN_RADIUS

# For one tick, as `PlacedShapes.work` counts it. Among many obstacles it shortens the path, and so lowers the speed.
MAX_WORK = cython.declare(cython.longlong, 50_000)
SETTLED_STEP = cython.declare(cython.double, 1e-7)  # rad; with a goal in joints, a smaller step is a standstill

TURN_WEIGHT = cython.declare(cython.double, TURN_RADIUS**2)  # m^2; adds a squared angle to a squared distance
# In rad of the joints for each lever arm that the tool goes. Beyond it the arm is near a singularity, and feeds less
# forward.
MAX_LEVERAGE = cython.declare(cython.double, 2.5)

JOINTS_FOR_A_POSE = cython.declare(cython.int, 6)  # any more are spare
HALVING_SHORTFALL = cython.declare(cython.double, 0.05)  # m or rad; a path that ends so short feeds half forward

# In m/rad, of an orientation that yields. Half a turn of error then costs the position less than 0.1 mm.
YIELDING_WEIGHT = cython.declare(cython.double, 0.002)

MIN_ELBOW_BEND = cython.declare(cython.double, 0.01)  # rad; costs a UR5e 0.01 mm of reach
# Where the orientation can yield instead, the elbow keeps out of its fastest stretch. It costs an SO-101 1 mm of reach.
MIN_YIELDING_BEND = cython.declare(cython.double, 0.2)  # rad
CLEAR_ELBOW_BEND = cython.declare(cython.double, 0.3)  # rad; an elbow that is bent further has chosen its side
STRAIGHT_ELBOW = cython.declare(cython.double, 1e-3)  # rad; one that starts with less bend takes the positive side
# The fraction of the elbow's acceleration limit with which the feed-forward brakes for its bound.
ELBOW_BRAKING = cython.declare(cython.double, 0.3)

MAX_ESCAPES = cython.declare(cython.int, 3)  # for one goal
SAME_GOAL = cython.declare(cython.double, 0.01)  # m or rad; a goal that has moved less gets no more escapes
NUDGE = cython.declare(cython.double, 0.1)  # rad
STEPS_PER_NUDGE = cython.declare(cython.int, 5)  # of the rollout
ESCAPE_SAMPLES = cython.declare(cython.int, 10)
MIN_ESCAPE_GAIN = cython.declare(cython.double, 5e-5)  # m or rad, by which an escape must lower the error
MAX_ESCAPE_TIME = cython.declare(cython.double, 2.0)  # s
ESCAPE_ARRIVED = cython.declare(cython.double, 1e-9)  # rad; an escape ends with a step that is no larger


class Tracker(Workspace):
    """Follows a goal for the tool, or for the joints, through a governor. Call `restart` before the first tick.

    `settled` says whether the arm can get no nearer to the goal.

    Args:
        governor: Issues the commands.
        elbow: The joint that stays on its side of `straight_angle`, or -1 for none.
        straight_angle: The elbow's angle when the arm is stretched out, in rad.
        centre: A pose at the middle of the workspace.
        max_goal_distance: A goal that is further from `centre` is drawn in to this distance, in m.
        lever_arm: The tool's usual travel for each rad of the joints, in m.
        orientation_yields: Whether the position comes first, as it must on an arm with too few joints for a pose.
    """

    rollout: DlsRollout
    elbow_side: cython.double
    servo: LinearServo
    settled: cython.bint
    escapes_left: cython.int
    next_nudge: cython.int
    escape_ticks: cython.int

    def __init__(
        self,
        governor: Governor,
        elbow: cython.int,
        straight_angle: cython.double,
        centre: ArrayLike,
        max_goal_distance: cython.double,
        lever_arm: cython.double,
        orientation_yields: cython.bint,
    ) -> None:
        n = governor.nq
        self.governor = governor
        self.nq = n
        self.elbow = elbow
        self.straight_angle = straight_angle
        self.centre = self.keep(centre)
        self.max_goal_distance = max_goal_distance
        self.lever_arm = lever_arm
        self.orientation_yields = orientation_yields
        self.rollout = DlsRollout(governor.collision_model)
        self.elbow_side = 1.0
        self.active = no_constraint()
        self.escape_goal = self.reserve(POSE_SIZE)
        self.escape_q = self.reserve(n)
        self.jerk_planner = JerkPlanner(governor)
        self.path = LookAheadPath(governor)
        self.servo = LinearServo(governor)
        self.step_filter = StepFilter(governor)
        self.next_goal = self.reserve(POSE_SIZE)
        self.feed_forward = self.reserve(n)
        self.unscaled_feed_forward = self.reserve(n)
        self.position_feed_forward = self.reserve(n)
        self.wanted_dq = self.reserve(n)

    def __reduce__(self) -> tuple:
        centre = vector_from(self.centre, POSE_SIZE)
        state = {
            "rollout": self.rollout,
            "elbow_side": self.elbow_side,
            "servo": self.servo,
            "settled": self.settled,
            "active_constraint": self.active_constraint,
            "escape_goal": vector_from(self.escape_goal, POSE_SIZE),
            "escapes_left": self.escapes_left,
            "next_nudge": self.next_nudge,
            "escape_q": vector_from(self.escape_q, self.nq),
            "escape_ticks": self.escape_ticks,
            "feed_forward": vector_from(self.jerk_planner.feed_forward, self.nq),
        }
        arm = (self.elbow, self.straight_angle, centre, self.max_goal_distance, self.lever_arm, self.orientation_yields)
        return Tracker, (self.governor, *arm), state

    def __setstate__(self, state: dict) -> None:
        self.rollout = state["rollout"]
        self.elbow_side = state["elbow_side"]
        self.servo = state["servo"]
        self.settled = state["settled"]
        self.active = constraint_from_python(state["active_constraint"])
        copy(data(state["escape_goal"]), self.escape_goal, POSE_SIZE)
        self.escapes_left = state["escapes_left"]
        self.next_nudge = state["next_nudge"]
        copy(data(state["escape_q"]), self.escape_q, self.nq)
        self.escape_ticks = state["escape_ticks"]
        copy(data(state["feed_forward"]), self.jerk_planner.feed_forward, self.nq)

    def restart(self) -> None:
        """Start afresh from the governor's last command, after something else has moved the arm."""
        self.settled = False
        self.active = no_constraint()
        self.escapes_left = MAX_ESCAPES
        self.escape_ticks = 0
        clear(self.jerk_planner.feed_forward, self.nq)
        self.servo.forget_goal()
        if self.elbow >= 0:
            bend = self.governor.current.q[self.elbow] - self.straight_angle
            bend -= 2.0 * M_PI * rint(bend / (2.0 * M_PI))
            self.elbow_side = -1.0 if bend < -STRAIGHT_ELBOW else 1.0

    @property
    def active_constraint(self) -> Constraint | None:
        """The constraint that stands between the arm and the goal, if any."""
        return constraint_to_python(self.active)

    def forget_active_constraint(self) -> None:
        """Call this when the keep-outs change, since a constraint belongs to one collision model."""
        self.active = no_constraint()

    def follow(
        self,
        goal: ArrayLike,
        next_goal: ArrayLike,
        position_only: cython.bint,
        scale: cython.double,
        rest: ArrayLike | None = None,
        is_smooth: cython.bint = False,
    ) -> None:
        """Issue one command toward a pose, 4x4 in the base, that was `goal` a tick ago and is `next_goal` now.

        Give the same object twice for a goal that stands still. `scale`, up to 1, lowers the speed limits. Spare
        joints keep to the nq joints `rest`, or without them move least. A goal that `is_smooth` keeps the jerk limit
        itself, and is followed exactly at any rate.
        """
        pose = as_pose(goal, "goal")
        next_pose = as_pose(next_goal, "next_goal")
        if self.rollout.collision_model is not self.governor.collision_model:
            self.rollout = DlsRollout(self.governor.collision_model)
            self.escapes_left = MAX_ESCAPES
        self._clamp_goal(data(pose), self.rollout.goal)
        self._clamp_goal(data(next_pose), self.next_goal)
        self.rollout.task_rows = 3 if position_only else 6
        self.rollout.orientation_weight = YIELDING_WEIGHT if self.orientation_yields else 1.0
        self.rollout.rest_pull.is_on = rest is not None
        if rest is not None:
            posture = as_vector(rest, self.nq, "rest")
            copy(data(posture), self.rollout.rest_pull.rest, self.nq)
        self._bound_elbow()
        self.scale = scale
        self.servo.is_on = not is_smooth
        self.work_limit = self.rollout.work() + MAX_WORK

        self._choose_step(goal is not next_goal)
        self.jerk_planner.finish(self.wanted_dq)
        self.step_filter.filter_step(self.wanted_dq, self.jerk_planner.planned_ddq, True)

    def follow_joints(
        self,
        goal: ArrayLike,
        next_goal: ArrayLike,
        scale: cython.double,
        max_speed: cython.double,
        is_smooth: cython.bint = False,
    ) -> None:
        """As `follow`, for a goal of nq joints. The arm heads straight for it.

        No joint is asked to go faster than `max_speed`, in rad/s. An obstacle stops it.
        """
        joints = as_vector(goal, self.nq, "goal")
        next_joints = as_vector(next_goal, self.nq, "next_goal")
        self.scale = scale
        self.servo.is_on = not is_smooth
        for i in range(self.nq):
            self.feed_forward[i] = data(next_joints)[i] - data(joints)[i]
        max_step = max_speed * self.governor.period
        goal_step = max_abs(self.feed_forward, self.nq)
        if goal_step > max_step:
            for i in range(self.nq):
                self.feed_forward[i] *= max_step / goal_step
        self._step_toward(data(joints), max_step)
        self.jerk_planner.finish(self.wanted_dq)
        speed_ratio = max_abs(self.wanted_dq, self.nq) / max_step
        if speed_ratio > 1.0:
            clear(self.jerk_planner.planned_ddq, self.nq)
            for i in range(self.nq):
                self.wanted_dq[i] /= speed_ratio

        self.step_filter.filter_step(self.wanted_dq, self.jerk_planner.planned_ddq, False)
        self.active = self.governor.active
        self.settled = max_abs(self.governor.dq, self.nq) < SETTLED_STEP

    # Choosing the step

    def _choose_step(self, is_goal_moving: cython.bint) -> cython.void:
        """Fill `wanted_dq`: along the look-ahead path, or along an escape."""
        clear(self.feed_forward, self.nq)
        self._reset_escapes_if_goal_moved()
        if self.escape_ticks != 0:
            self._continue_escape()
            return

        self.path.trace(self.rollout, self.scale, self.work_limit)
        self.active = self.path.first_constraint
        self.settled = self.path.segment_count == 0
        if self.settled and not self.path.is_on_bumps and self._find_escape():
            self.settled = False
            self._step_toward(self.escape_q, INFINITY)
            return

        if is_goal_moving:
            self._find_feed_forward()
        self.jerk_planner.begin(self.feed_forward)
        if self.servo.takes_over(self.feed_forward):
            self.servo.step_along(self.path, self.wanted_dq, self.jerk_planner.planned_ddq)
        else:
            self.path.choose_step(self.jerk_planner, self.feed_forward, self.wanted_dq)

    def _step_toward(self, q: cython.p_double, max_step: cython.double) -> cython.void:
        """Fill `wanted_dq` with the feed-forward, plus a step straight toward `q` from which the arm can stop there."""
        self.jerk_planner.begin(self.feed_forward)
        if self.servo.takes_over(self.feed_forward):
            self.servo.step_toward(q, self.scale, max_step, self.wanted_dq, self.jerk_planner.planned_ddq)
            return
        straight_step(self.governor, self.jerk_planner, q, self.scale, max_step, self.wanted_dq)
        for i in range(self.nq):
            self.wanted_dq[i] += self.feed_forward[i]

    def _clamp_goal(self, pose: cython.p_double, out: cython.p_double) -> cython.void:
        """Copy a goal, drawn in so that one that is far out of reach pulls no harder than one just outside it."""
        axis: cython.int
        copy(pose, out, POSE_SIZE)
        goal_distance = distance(pose, self.centre)
        if goal_distance > self.max_goal_distance:
            for axis in range(3):
                i = 4 * axis + 3  # in the pose's last column
                out[i] = self.centre[i] + (pose[i] - self.centre[i]) * self.max_goal_distance / goal_distance

    def _bound_elbow(self) -> cython.void:
        """Give the rollout a bound just short of a straight elbow, from which the arm could come back flipped."""
        if self.elbow < 0:
            return
        angle = self.governor.current.q[self.elbow]
        straight = self.straight_angle + 2.0 * M_PI * rint((angle - self.straight_angle) / (2.0 * M_PI))
        bend = angle - straight
        if fabs(bend) > CLEAR_ELBOW_BEND:
            self.elbow_side = copysign(1.0, bend)
        if self.elbow_side < 0.0:
            self.rollout.elbow_limit = limit_constraint(ConstraintType.UPPER_LIMIT, self.elbow)
        else:
            self.rollout.elbow_limit = limit_constraint(ConstraintType.LOWER_LIMIT, self.elbow)
        min_bend = MIN_YIELDING_BEND if self.orientation_yields else MIN_ELBOW_BEND
        self.rollout.elbow_bound = straight + self.elbow_side * min(min_bend, self.elbow_side * bend)

    # The feed-forward

    def _reach_fraction(self) -> cython.double:
        """How much to feed forward, given how far from the goal the look-ahead path has just ended.

        An arm with spare joints may have no elbow to bound. It would bend to and fro after a goal that is out of reach.
        """
        if self.elbow >= 0 or self.nq <= JOINTS_FOR_A_POSE or self.active.type != ConstraintType.NO_CONSTRAINT:
            return 1.0
        return 1.0 / (1.0 + 2.0 * self.rollout.cost / (HALVING_SHORTFALL * HALVING_SHORTFALL))

    def _find_feed_forward(self) -> cython.void:
        """Fill `feed_forward`. Where that must be lessened, an orientation that yields gives way to the position."""
        twist = cython.declare(cython.double[6])
        pose_error(self.rollout.goal, self.next_goal, twist)
        squared_travel = dot(twist, twist, 3)
        if self.rollout.task_rows == 6:
            squared_travel += TURN_WEIGHT * dot(twist + 3, twist + 3, 3)
        goal_travel = sqrt(squared_travel)
        if goal_travel == 0.0:
            return
        reach_fraction = self._reach_fraction()
        self.rollout.start(self.governor.current.q)
        self.rollout.feed_forward(self.next_goal, self.path.first_damping, self.feed_forward)
        for i in range(self.nq):
            self.feed_forward[i] *= reach_fraction
        fraction = self._lessen(self.feed_forward, goal_travel)
        if fraction < 1.0 and self.orientation_yields and self.rollout.task_rows == 6:
            self._feed_position_forward(1.0 - fraction, goal_travel)

    def _feed_position_forward(self, share: cython.double, goal_travel: cython.double) -> cython.void:
        """Add to `feed_forward` a `share` of the position's own, in which the elbow takes only what is left to it."""
        rollout = self.rollout
        q = self.governor.current.q
        elbow_bound = rollout.elbow_bound
        if self.elbow >= 0:
            step_left = max(self._max_elbow_step() + self.elbow_side * self.feed_forward[self.elbow], 0.0)
            rollout.elbow_bound = q[self.elbow] - self.elbow_side * step_left / share
        rollout.task_rows = 3
        rollout.start(q)
        rollout.feed_forward(self.next_goal, self.path.first_damping, self.position_feed_forward)
        rollout.task_rows = 6
        rollout.elbow_bound = elbow_bound

        self._lessen(self.position_feed_forward, goal_travel)
        for i in range(self.nq):
            self.feed_forward[i] += share * self.position_feed_forward[i]

    def _lessen(self, feed_forward: cython.p_double, goal_travel: cython.double) -> cython.double:
        """Shorten a feed-forward (nq) near a singularity, at the speed limits, and before the elbow's bound.

        `goal_travel` is the goal's own step, in m. Returns the fraction that is left.
        """
        n = self.nq
        max_regular_step = MAX_LEVERAGE / self.lever_arm * goal_travel
        regularity = max_regular_step / max(max_abs(feed_forward, n), max_regular_step)
        for i in range(n):
            self.unscaled_feed_forward[i] = feed_forward[i] / self.scale
        fraction = min(regularity * regularity, self.governor.fraction_within_speed_limits(self.unscaled_feed_forward))

        if self.elbow >= 0 and self.elbow_side * feed_forward[self.elbow] < 0.0:
            fraction = min(fraction, self._max_elbow_step() / fabs(feed_forward[self.elbow]))
        for i in range(n):
            feed_forward[i] *= fraction
        return fraction

    def _max_elbow_step(self) -> cython.double:
        """The longest step toward its bound from which the elbow can brake gently, in rad."""
        to_bound = self.elbow_side * (self.governor.current.q[self.elbow] - self.rollout.elbow_bound)
        return braking_speed(to_bound, 0.0, ELBOW_BRAKING * self.governor.max_ddq[self.elbow])

    # Escaping from a saddle point

    def _reset_escapes_if_goal_moved(self) -> cython.void:
        twist = cython.declare(cython.double[6])
        pose_error(self.escape_goal, self.rollout.goal, twist)
        if not max_abs(twist, self.rollout.task_rows) < SAME_GOAL:
            copy(self.rollout.goal, self.escape_goal, POSE_SIZE)
            self.escapes_left = MAX_ESCAPES
            self.next_nudge = 0
            self.escape_ticks = 0

    def _continue_escape(self) -> cython.void:
        self._step_toward(self.escape_q, INFINITY)
        if max_abs(self.wanted_dq, self.nq) > ESCAPE_ARRIVED:
            self.escape_ticks -= 1
        else:
            self.escape_ticks = 0

    def _find_escape(self) -> cython.bint:
        """Nudge each joint each way, and start an escape if the error goes on downhill from there.

        A search that runs out of work goes on in the next tick.
        """
        error = sqrt(2.0 * self.rollout.cost)
        if error < MIN_ESCAPE_GAIN or self.escapes_left == 0:
            return False
        if self.orientation_yields and max_abs(self.rollout.error, 3) < MIN_ESCAPE_GAIN:
            return False  # an escape would take the tool off its position
        first_nudge = self.next_nudge
        self.next_nudge = 0
        for nudge in range(first_nudge, 2 * self.nq):
            if nudge > first_nudge and self.rollout.work() > self.work_limit:
                self.next_nudge = nudge
                return False
            if self._descends_from_nudge(nudge, error):
                copy(self.rollout.current.q, self.escape_q, self.nq)
                self.escapes_left -= 1
                self.escape_ticks = cython.cast(cython.int, MAX_ESCAPE_TIME / self.governor.period)
                return True
        self.escapes_left = 0
        return False

    def _descends_from_nudge(self, nudge: cython.int, error: cython.double) -> cython.bint:
        """Whether the rollout gets from a nudge to allowed joints with less than `error`. If so, it is left there.

        The nudges are numbered joint by joint, first up and then down.
        """
        current = self.governor.current
        bounds = self.governor.violation_bounds
        copy(current.q, self.escape_q, self.nq)
        self.escape_q[nudge // 2] += NUDGE if nudge % 2 == 0 else -NUDGE
        self.rollout.start(self.escape_q)
        self.rollout.work_limit = self.rollout.work() + MAX_WORK
        for _ in range(STEPS_PER_NUDGE):
            if not self.rollout.advance():
                return False
            bounds.start(current.near)
            if bounds.passes(self.rollout.current.near) and sqrt(2.0 * self.rollout.cost) < error - MIN_ESCAPE_GAIN:
                return self._is_line_open(self.rollout.current.q)
        return False

    def _is_line_open(self, q: cython.p_double) -> cython.bint:
        """Whether samples of the straight way to `q` are allowed. A nudge may have jumped a thin wall."""
        query = self.rollout.trial
        bounds = self.governor.violation_bounds
        bounds.start(self.governor.current.near)
        for sample in range(1, ESCAPE_SAMPLES):
            fraction = sample / cython.cast(cython.double, ESCAPE_SAMPLES)
            lerp(self.governor.current.q, q, fraction, self.escape_q, self.nq)
            query.move_to(self.escape_q)
            if not bounds.passes(query.near):
                return False
        return True

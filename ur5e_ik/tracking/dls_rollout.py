"""A path from some joints to a goal pose, rolled out in short steps of damped least squares (DLS).

With e the error from the tool's pose to the goal, and J the tool's Jacobian, a step dq solves

    minimise |J dq - e|^2 + damping |dq|^2
    subject to d + grad(d) . dq >= padding     for the distance d of each constraint that the step would run into

and is then shortened, so that no joint moves by more than 0.08 rad. Undamped, such a step shortens the error without
turning it, so the tool travels a straight line; the inequalities make it slide along whatever is in the way. A
second-order correction, from the same QP, takes out what the linearisation missed.

The damping follows Levenberg and Marquardt. It is at least in proportion to |e|^2, and is raised until a step achieves
0.4 of its predicted descent. Descent is of the Lagrangian, |e|^2 / 2 - sum of multiplier * d, which neither rewards
dipping into a constraint nor punishes backing out. Every step goes downhill, so the path ends, and never oscillates.

On an arm with spare joints, the damping term is |dq - b|^2, where b is the self-motion of `rest_pull.py`. On one with
too few, the orientation's rows of e and J have so little weight that they get only what the position leaves free.
For a goal that `is_in_joints`, e is the joints' own error and J the identity.

T. Sugihara, "Solvability-Unconcerned Inverse Kinematics by the Levenberg-Marquardt Method", IEEE Transactions on
Robotics 27(5), 2011.
J. Nocedal and S. J. Wright, "Numerical Optimization", 2006, for the gain ratio and the second-order correction.
"""

import cython
from cython.cimports.libc.limits import LLONG_MAX
from cython.cimports.libc.math import INFINITY, sqrt
from cython.cimports.ur5e_ik.collision.collision_model import CollisionModel
from cython.cimports.ur5e_ik.collision.constraint import ConstraintId, ConstraintType, Feature, is_same, no_constraint
from cython.cimports.ur5e_ik.collision.distance_query import DistanceQuery
from cython.cimports.ur5e_ik.collision.tangent_planes import (
    TangentPlane,
    TangentPlanePointer,
    find_tangent,
    is_same_wall,
    tangent_distance,
    tangent_gradient,
)
from cython.cimports.ur5e_ik.numerics.active_set_qp import ActiveSetQp
from cython.cimports.ur5e_ik.numerics.buffers import POSE_SIZE, Workspace
from cython.cimports.ur5e_ik.numerics.linalg import clear, copy, dot, euclidean_distance, max_abs, transposed_times
from cython.cimports.ur5e_ik.numerics.se3 import distance, pose_error
from cython.cimports.ur5e_ik.tracking.dls_rollout import ConstraintIdPointer, StepOutcome
from cython.cimports.ur5e_ik.tracking.rest_pull import RestPull

MAX_STEP = cython.declare(cython.double, 0.08)  # rad
MIN_STEP = cython.declare(cython.double, 0.02)  # rad; in tight bends
# A step is halved if it is longer than this, and its correction is more than this fraction of it.
MIN_STEP_TO_HALVE = cython.declare(cython.double, 1.5 * MIN_STEP)  # rad
BEND_FRACTION = cython.declare(cython.double, 0.08)
THIN_STEP_MARGIN = cython.declare(cython.double, 0.8)  # of the step that moves a body by just its thickness
MAX_CORRECTION_FRACTION = cython.declare(cython.double, 0.5)  # of the step

MIN_DAMPING = cython.declare(cython.double, 1e-8)
MAX_DAMPING = cython.declare(cython.double, 1e3)  # a path that needs more has ended
DAMPING_PER_COST = cython.declare(cython.double, 2e-5)
DAMPING_DECAY = cython.declare(cython.double, 0.1)  # from one step to the next
DAMPING_GROWTH = cython.declare(cython.double, 6.0)  # after a poor step
# Beyond this the arm is at a singularity or the edge of its reach, where self-motion is no longer free, and fades.
MAX_PULLING_DAMPING = cython.declare(cython.double, 1e-5)
MIN_GAIN_RATIO = cython.declare(cython.double, 0.4)  # actual over predicted descent
# The path ends where a step is predicted to shorten the error by less than this, or the cost by no more than rounding.
MIN_PROGRESS = cython.declare(cython.double, 2e-11)  # m or rad
COST_ROUNDING = cython.declare(cython.double, 1e-15)
MAX_REVERSAL = cython.declare(cython.double, 0.3)  # the fraction of a step that the next may undo

PADDING = cython.declare(cython.double, 3e-5)  # m or rad; kept from every constraint, so that rounding violates none
TOUCHING = cython.declare(cython.double, 0.9 * PADDING)  # a step that leaves a constraint less has run into it
ENDPOINT_BIAS = cython.declare(cython.double, 1e-9)  # m; in a tie, a whole capsule is taken before one of its ends
MIN_GRADIENT = cython.declare(cython.double, 1e-9)  # m/rad; no joint can change a distance with less
NO_TANGENT = cython.declare(cython.int, -1)  # in place of a tangent plane's frame
QP_ROWS_PER_JOINT = 4
SPARE_QP_ROWS = 24


class DlsRollout(Workspace):
    """Rolls out one path at a time. Set the goal, the task and the elbow's bound; then `start`, and `advance`.

    An advance moves `current` by `step` + `correction`. A fraction s of the way along it, the joints have moved by
    s * step + s^2 * correction.
    """

    damping: cython.double
    cost: cython.double
    max_step: cython.double
    current: DistanceQuery
    trial: DistanceQuery

    def __init__(self, collision_model: CollisionModel, is_in_joints: cython.bint = False) -> None:
        n = collision_model.kinematics.nq
        rows = n if is_in_joints else 6
        self.is_in_joints = is_in_joints
        self.collision_model = collision_model
        self.nq = n
        self.goal = self.reserve(max(n, POSE_SIZE))
        self.task_rows = rows
        self.orientation_weight = 1.0
        self.rest_pull = RestPull(collision_model.kinematics)
        self.elbow_limit = no_constraint()
        self.current = DistanceQuery(collision_model)
        self.error = self.reserve(rows)
        self.step = self.reserve(n)
        self.correction = self.reserve(n)
        self.jacobian = self.reserve(rows * n)
        self.trial = DistanceQuery(collision_model)
        self.trial_q = self.reserve(n)
        self.trial_error = self.reserve(rows)
        self.next_error = self.reserve(rows)
        self.predicted_motion = self.reserve(rows)
        self.missed_motion = self.reserve(rows)
        self.trial_jacobian = self.reserve(rows * n)
        self.next_step = self.reserve(n)
        self.gradient = self.reserve(n)
        self.qp = ActiveSetQp(n, QP_ROWS_PER_JOINT * n + SPARE_QP_ROWS)
        memory = self.reserve_unset(self.qp.capacity * cython.sizeof(ConstraintId))
        self.working_set = cython.cast(ConstraintIdPointer, memory)
        memory = self.reserve_unset(self.qp.capacity * cython.sizeof(TangentPlane))
        self.tangents = cython.cast(TangentPlanePointer, memory)
        self.thicknesses = self.reserve(collision_model.arm_body_count)
        self._find_thicknesses()
        self.multipliers = self.reserve(self.qp.capacity)

    def __reduce__(self) -> tuple:
        # Nothing is carried from one path to the next, and the owner sets the goal in each tick.
        return DlsRollout, (self.collision_model, self.is_in_joints)

    def start(self, q: cython.p_double) -> cython.void:
        """Begin a path at `q`."""
        self._move(self.current, q, self.error)
        self.cost = self._cost_of(self.error)
        self.damping = 0.0
        self.max_step = MAX_STEP
        self.longest_step = MAX_STEP
        self.last_row_count = 0
        self.work_limit = LLONG_MAX
        self.active = no_constraint()

    def advance(self) -> cython.bint:
        """Take one step, or return False at the end of the path."""
        self._linearise()
        self.damping = max(DAMPING_PER_COST * self.cost, MIN_DAMPING, DAMPING_DECAY * self.damping)
        self.max_step = min(2.0 * self.max_step, self.longest_step)
        while self.damping < MAX_DAMPING and self.work() < self.work_limit:
            outcome = self._try_step()
            if outcome == StepOutcome.NO_DESCENT:
                return False
            length = max_abs(self.step, self.nq)
            if length > MIN_STEP_TO_HALVE and max_abs(self.correction, self.nq) > BEND_FRACTION * length:
                self.max_step = max(0.5 * length, MIN_STEP)
            elif outcome == StepOutcome.POOR_STEP:
                self.damping *= DAMPING_GROWTH
            else:
                self.tool_travel = distance(self.current.tip, self.trial.tip)
                self.current, self.trial = self.trial, self.current
                copy(self.trial_error, self.error, self.task_rows)
                self.cost = self._cost_of(self.error)
                return True
        return False

    def feed_forward(self, next_goal: cython.p_double, damping: cython.double, out: cython.p_double) -> cython.void:
        """Fill `out` (nq) with the step from `current` that keeps up with the goal's move to `next_goal`.

        It is the difference between the DLS steps to the two goals.
        """
        self._find_error(self.current, next_goal, self.next_error)
        self._linearise()
        self.damping = damping
        self.qp.reset(self.jacobian, self.task_rows, self.damping)
        while True:  # until both steps have been solved under the same constraints
            self._solve_step(self.next_error, out)
            constraint_count = self.qp.count
            self._solve_step(self.error, self.step)
            if self.qp.count == constraint_count:
                break
        for i in range(self.nq):
            out[i] -= self.step[i]

    def work(self) -> cython.longlong:
        """All that it has computed so far, as `PlacedShapes.work` counts it."""
        return self.current.placed_shapes.work + self.trial.placed_shapes.work

    # Finding a step, and judging it

    def _try_step(self) -> StepOutcome:
        """Find `step` and `correction` at the present damping, leave `trial` at their end, and judge them."""
        twist = self.predicted_motion
        n = self.nq
        self._restart_qp()
        self._solve_step(self.error, self.step)
        self.last_row_count = self.qp.count
        copy(self.qp.multipliers, self.multipliers, self.qp.count)
        self._find_active_constraint()
        for i in range(n):
            self.step[i] = self.trial.q[i] - self.current.q[i]
        for i in range(self.task_rows):
            twist[i] = dot(self.jacobian + n * i, self.step, n)

        predicted = self._predicted_descent(twist)
        if not predicted > MIN_PROGRESS * sqrt(2.0 * self.cost) + COST_ROUNDING:
            return StepOutcome.NO_DESCENT
        self._add_correction(twist)
        actual = self._actual_descent()
        if actual > 0.0 and not self._would_turn_back() and actual / predicted > MIN_GAIN_RATIO:
            return StepOutcome.GOOD_STEP
        return StepOutcome.POOR_STEP

    def _solve_step(self, error: cython.p_double, out: cython.p_double) -> cython.void:
        """Fill `out` (nq) with the whole DLS step that closes `error`, and put `trial` at most `max_step` along it.

        Each constraint that `trial` runs into joins the working set, and the QP is solved again.
        """
        while True:
            if not self._solve_qp(error, True, out) and not self._solve_qp(error, False, out):
                clear(out, self.nq)
            scale = self.max_step / max(max_abs(out, self.nq), self.max_step)
            for i in range(self.nq):
                self.trial_q[i] = self.current.q[i] + scale * out[i]
            self._move(self.trial, self.trial_q, self.trial_error)
            if not (self._shorten_for_thin_bodies(scale * max_abs(out, self.nq)) or self._add_nearest_constraint()):
                return

    def _solve_qp(self, error: cython.p_double, restore_padding: cython.bint, out: cython.p_double) -> cython.bint:
        """Where the arm is within a constraint's padding, the step must `restore_padding`, or else go no deeper."""
        for k in range(self.qp.count):
            missing = PADDING - self._row_distance(self.current, k)
            self.qp.bounds[k] = missing if restore_padding else min(missing, 0.0)
        transposed_times(self.jacobian, self.task_rows, self.nq, error, out)
        is_solved = self.qp.solve(out)
        if not (is_solved and self.rest_pull.is_on):
            return is_solved

        # Solve again, with the self-motion that a step of this length may have.
        pull = min(self.damping, MAX_PULLING_DAMPING) * self.rest_pull.fraction_for(out, self.max_step)
        transposed_times(self.jacobian, self.task_rows, self.nq, error, out)
        for i in range(self.nq):
            out[i] += pull * self.rest_pull.direction[i]
        return self.qp.solve(out)

    def _predicted_descent(self, twist: cython.p_double) -> cython.double:
        """Of the linearised Lagrangian over `step`. It also sets the QP's bounds for `_add_correction`."""
        descent = dot(self.error, twist, self.task_rows) - 0.5 * dot(twist, twist, self.task_rows)
        for k in range(self.qp.count):
            self._row_gradient(self.current, k)
            gain = dot(self.gradient, self.step, self.nq)
            descent += self.multipliers[k] * gain
            # The correction must give back what the step lost of its predicted distance, up to the padding.
            predicted_distance = self._row_distance(self.current, k) + gain
            self.qp.bounds[k] = min(PADDING, predicted_distance) - self._row_distance(self.trial, k)
        return descent

    def _add_correction(self, twist: cython.p_double) -> cython.void:
        """Move `trial` on by the `correction` that makes the step move the tool by `twist`, as predicted."""
        missed = self.missed_motion
        n = self.nq
        for i in range(self.task_rows):
            missed[i] = twist[i] + (self.trial_error[i] - self.error[i])
        transposed_times(self.jacobian, self.task_rows, n, missed, self.correction)
        if not self.qp.solve(self.correction):
            clear(self.correction, n)

        max_correction = MAX_CORRECTION_FRACTION * max_abs(self.step, n)
        scale = max_correction / max(max_abs(self.correction, n), max_correction)
        for i in range(n):
            self.correction[i] *= scale
            self.trial_q[i] = self.trial.q[i] + self.correction[i]
        self._move(self.trial, self.trial_q, self.trial_error)

    def _actual_descent(self) -> cython.double:
        """Of the Lagrangian, from `current` to `trial`."""
        descent = self.cost - self._cost_of(self.trial_error)
        for k in range(self.qp.count):
            descent += self.multipliers[k] * (self._row_distance(self.trial, k) - self._row_distance(self.current, k))
        return descent

    def _would_turn_back(self) -> cython.bint:
        """Whether the step after this one would undo much of it.

        With the goal beyond an edge of the workspace, steps hop to and fro across that edge unless they are damped.
        """
        n = self.nq
        constraint_count = self.qp.count
        self._find_jacobian(self.trial, self.trial_jacobian)
        self.qp.reset(self.trial_jacobian, self.task_rows, self.damping)
        for k in range(constraint_count):
            self._row_gradient(self.trial, k)
            self.qp.add(self.gradient, min(PADDING - self._row_distance(self.trial, k), 0.0))
        transposed_times(self.trial_jacobian, self.task_rows, n, self.trial_error, self.next_step)
        self.qp.solve(self.next_step)

        length = sqrt(dot(self.step, self.step, n))
        next_length = sqrt(dot(self.next_step, self.next_step, n))
        return dot(self.next_step, self.step, n) < -MAX_REVERSAL * length * max(length, next_length)

    # Keeping a step too short to pass through a wall

    def _shorten_for_thin_bodies(self, step_size: cython.double) -> cython.bint:
        """Lower `max_step` if a body could pass through a thin wall unseen on its way to `trial`. Returns whether."""
        if self.collision_model.table.count == 0 or step_size <= MIN_STEP or self.max_step <= MIN_STEP:
            return False
        ratio = 0.0
        for body in range(self.collision_model.arm_body_count):
            start = self.current.placed_shapes.sphere_centres + 3 * body
            travel = euclidean_distance(start, self.trial.placed_shapes.sphere_centres + 3 * body, 3)
            ratio = max(ratio, travel / self.thicknesses[body])
        if not ratio > 1.0:
            return False
        self.longest_step = max(THIN_STEP_MARGIN * step_size / ratio, MIN_STEP)
        self.max_step = self.longest_step
        return True

    def _find_thicknesses(self) -> cython.void:
        """Fill `thicknesses`. That of a body that is checked against no obstacle is infinite."""
        model = self.collision_model
        for body in range(model.arm_body_count):
            self.thicknesses[body] = INFINITY
        for index in range(model.pair_count):
            pair = model.pairs + index
            if pair.other.is_table:
                thickness = 0.0
                for primitive in range(pair.body.first, pair.body.end):
                    entry = model.primitives + primitive
                    thickness = max(thickness, entry.radius)
                    if entry.box != cython.NULL:
                        half_size: cython.p_double = entry.box.half_size
                        thickness = max(thickness, min(half_size[0], half_size[1], half_size[2]))
                self.thicknesses[pair.body.index] = thickness + pair.margin

    # The working set: the constraints that are rows of the QP

    def _restart_qp(self) -> cython.void:
        """Begin with the contacts that held the last step back, each of which would take a trial step to find again."""
        self.qp.reset(self.jacobian, self.task_rows, self.damping)
        for k in range(self.last_row_count):
            constraint = self.working_set[k]
            is_whole: cython.bint = constraint.type == ConstraintType.CONTACT and self.tangents[k].frame == NO_TANGENT
            if is_whole and self.multipliers[k] > 0.0 and self._can_add(constraint):
                self._add_row(constraint)

    def _add_nearest_constraint(self) -> cython.bint:
        """Add to the working set the constraint that `trial` has run into most deeply. False if none is added."""
        feature: cython.int
        nearest = no_constraint()
        least = TOUCHING
        shapes = self.trial.placed_shapes
        for k in range(self.trial.near.count):
            constraint = self.trial.near.values[k].constraint
            clearance = self.trial.near.values[k].distance
            if not clearance < least:  # nor is either end of the capsule, then
                continue
            if self._can_add(constraint):
                nearest = constraint
                least = clearance
            elif constraint.type == ConstraintType.CONTACT:
                for feature in range(Feature.AXIS_START, Feature.AXIS_END + 1):
                    constraint.contact.feature = cython.cast(Feature, feature)
                    clearance = shapes.contact_bound(cython.address(constraint.contact), least) + ENDPOINT_BIAS
                    if clearance < least and self._can_add(constraint):
                        nearest = constraint
                        least = clearance
        if nearest.type == ConstraintType.NO_CONSTRAINT:
            return self._add_second_wall()
        self.current.gradient(nearest, self.gradient)
        return self._add_row(nearest) >= 0

    def _add_second_wall(self) -> cython.bint:
        """Add the plane of a wall that `trial` has run into, of a concave obstacle that is in the working set."""
        tangent = cython.declare(TangentPlane)
        shapes = self.trial.placed_shapes
        for k in range(self.trial.near.count):
            value = self.trial.near.values + k
            contact = cython.address(value.constraint.contact)
            if value.constraint.type != ConstraintType.CONTACT or value.distance >= TOUCHING:
                continue
            if shapes.is_convex(contact):
                continue
            find_tangent(shapes, contact, cython.address(tangent))
            tangent_gradient(self.current.placed_shapes, cython.address(tangent), self.gradient)
            can_move_away: cython.bint = max_abs(self.gradient, self.nq) > MIN_GRADIENT
            if can_move_away and self._is_new_wall(value.constraint, cython.address(tangent)):
                row = self._add_row(value.constraint)
                if row >= 0:
                    self.tangents[row] = tangent
                return row >= 0
        return False

    def _is_new_wall(self, constraint: ConstraintId, tangent: TangentPlanePointer) -> cython.bint:
        """Whether no row of the QP stands for this wall of the constraint's obstacle yet."""
        known = cython.declare(TangentPlane)
        for k in range(self.qp.count):
            if is_same(self.working_set[k], constraint):
                known = self.tangents[k]
                if known.frame == NO_TANGENT:
                    find_tangent(self.current.placed_shapes, cython.address(constraint.contact), cython.address(known))
                if is_same_wall(cython.address(known), tangent):
                    return False
        return True

    def _add_row(self, constraint: ConstraintId) -> cython.int:
        """Add a constraint to the QP, with `gradient`. Returns its row, or -1 if there is no room."""
        row = self.qp.add(self.gradient, 0.0)
        if row >= 0:
            self.working_set[row] = constraint
            self.tangents[row].frame = NO_TANGENT
        return row

    def _row_distance(self, query: DistanceQuery, row: cython.int) -> cython.double:
        """The signed distance of a row's constraint, or of the tangent plane that stands in for it."""
        if self.tangents[row].frame == NO_TANGENT:
            return query.distance(self.working_set[row])
        return tangent_distance(query.placed_shapes, self.tangents + row)

    def _row_gradient(self, query: DistanceQuery, row: cython.int) -> cython.void:
        """Fill `gradient` with that of `_row_distance`."""
        if self.tangents[row].frame == NO_TANGENT:
            query.gradient(self.working_set[row], self.gradient)
        else:
            tangent_gradient(query.placed_shapes, self.tangents + row, self.gradient)

    def _can_add(self, constraint: ConstraintId) -> cython.bint:
        """Whether a constraint is new, and the joints can change it. If so, its gradient is left in `gradient`."""
        for k in range(self.qp.count):
            if is_same(self.working_set[k], constraint):
                return False
        self.current.gradient(constraint, self.gradient)
        return max_abs(self.gradient, self.nq) > MIN_GRADIENT

    def _find_active_constraint(self) -> cython.void:
        """Set `active`. The elbow's bound is no limit of the robot's, so it does not count."""
        self.active = no_constraint()
        strongest = 0.0
        for k in range(self.qp.count):
            if self.multipliers[k] > strongest and not is_same(self.working_set[k], self.elbow_limit):
                self.active = self.working_set[k]
                strongest = self.multipliers[k]

    # The task: the error to the goal, and its Jacobian

    def _linearise(self) -> cython.void:
        """Fill `jacobian` at `current`, and aim the self-motion."""
        self._find_jacobian(self.current, self.jacobian)
        if self.rest_pull.is_on:
            self.rest_pull.aim(self.current.q, self.jacobian, self.task_rows)

    def _find_error(self, query: DistanceQuery, goal: cython.p_double, out: cython.p_double) -> cython.void:
        if self.is_in_joints:
            for i in range(self.nq):
                out[i] = goal[i] - query.q[i]
        else:
            pose_error(query.tip, goal, out)
            self._weigh_orientation(out, 1)

    def _find_jacobian(self, query: DistanceQuery, out: cython.p_double) -> cython.void:
        if self.is_in_joints:
            for i in range(self.nq):
                out[self.nq * i + i] = 1.0  # the rest is zero from the start
        else:
            query.jacobian(out)
            self._weigh_orientation(out, self.nq)

    def _weigh_orientation(self, rows: cython.p_double, columns: cython.int) -> cython.void:
        """Apply `orientation_weight` to an error or a Jacobian, 6 x `columns`."""
        for i in range(3 * columns, 6 * columns):
            rows[i] *= self.orientation_weight

    def _move(self, query: DistanceQuery, q: cython.p_double, error: cython.p_double) -> cython.void:
        """Move a query to `q`, with the elbow's bound in place of its limit on that side, and fill `error`."""
        joint = self.elbow_limit.joint
        if self.elbow_limit.type == ConstraintType.LOWER_LIMIT:
            query.lower[joint] = max(self.collision_model.kinematics.lower[joint], self.elbow_bound - PADDING)
            query.upper[joint] = self.collision_model.kinematics.upper[joint]
        elif self.elbow_limit.type == ConstraintType.UPPER_LIMIT:
            query.lower[joint] = self.collision_model.kinematics.lower[joint]
            query.upper[joint] = min(self.collision_model.kinematics.upper[joint], self.elbow_bound + PADDING)
        query.move_to(q)
        self._find_error(query, self.goal, error)

    def _cost_of(self, error: cython.p_double) -> cython.double:
        return 0.5 * dot(error, error, self.task_rows)

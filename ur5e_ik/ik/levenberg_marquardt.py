"""Numerical IK for any robot: Levenberg-Marquardt, with joint limits, restarts and a posture in the null space.

It minimises the cost E = e' e / 2 of the goals' weighted error e, whose Jacobian is J (see `goal_errors`). Each
iteration tries the damped least-squares step

    dq = inverse(J' J + damping I) J' e = J' inverse(J J' + damping I) e

and takes it if that lowers E. The damping starts in proportion to E, shrinks at least as fast as E does, and grows
whenever a step fails. So steps are short far from the goals and at singularities, and are Gauss-Newton's near a
solution. An attempt that stalls is restarted from random joints.

A joint that a step pushes against its limit is held: its column of J is set to zero, and the step is found again.

Spare joints are moved toward a preferred posture, which is a step b away, by the part of b in the null space of J:

    dq = b + J' inverse(J J' + damping I) (e - J b)

References: S. K. Chan and P. D. Lawrence, "General inverse kinematics with the error damped pseudoinverse", ICRA 1988.
T. Sugihara, "Solvability-unconcerned inverse kinematics by the Levenberg-Marquardt method", IEEE Transactions on
Robotics 27(5), 2011.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, M_PI, isfinite, sqrt
from cython.cimports.ur5e_ik.ik.goal_errors import GoalErrors
from cython.cimports.ur5e_ik.ik.levenberg_marquardt import Options
from cython.cimports.ur5e_ik.model.kinematics import JointType
from cython.cimports.ur5e_ik.numerics.buffers import POSE_SIZE, Workspace
from cython.cimports.ur5e_ik.numerics.least_squares import damped_least_squares
from cython.cimports.ur5e_ik.numerics.linalg import all_finite, copy, dot, max_abs, uniform

from ur5e_ik.errors import InputError

# The defaults, which the signatures of `Robot.ik` and `Robot.solve` spell out for their users.
DEFAULT_TOLERANCE = cython.declare(cython.double, 1e-6)  # m or rad
DEFAULT_MIN_DAMPING = cython.declare(cython.double, 1e-12)
DEFAULT_MAX_DAMPING = cython.declare(cython.double, 1e6)
DEFAULT_ITERATIONS = cython.declare(cython.int, 100)
DEFAULT_RESTARTS = cython.declare(cython.int, 100)
# Far enough below the largest C int that counting attempts cannot overflow.
MAX_RESTARTS = cython.declare(cython.int, (1 << 30) - 1)

# The damping is this times the cost at the start of an attempt.
DAMPING_PER_COST = cython.declare(cython.double, 0.05)
# It is multiplied by at most this after a step that succeeds, and by this after one that fails.
DAMPING_DECREASE = cython.declare(cython.double, 0.5)
DAMPING_INCREASE = cython.declare(cython.double, 6.0)

# An attempt is at a local minimum once a step is shorter than this, in rad or m, or gains less of the cost than this.
MIN_STEP = cython.declare(cython.double, 1e-14)
MIN_RELATIVE_GAIN = cython.declare(cython.double, 1e-13)
# A full step is slow if it leaves this fraction of the cost. So many in a row stall an attempt.
SLOW_COST_RATIO = cython.declare(cython.double, 0.9)
MAX_SLOW_STEPS = cython.declare(cython.int, 3)
# Attempts whose costs differ by less than this fraction are equally good.
COST_TIE = cython.declare(cython.double, 1e-6)

# Steps in the null space: their damping, and their range in rad or m.
NULL_SPACE_DAMPING = cython.declare(cython.double, 1e-9)
MIN_NULL_SPACE_STEP = cython.declare(cython.double, 1e-5)
MAX_NULL_SPACE_STEP = cython.declare(cython.double, 0.5)
# How many of them bring spare joints back toward the seed after a restart.
MAX_STEPS_TOWARD_SEED = cython.declare(cython.int, 8)


def default_options(tolerance: cython.double) -> Options:
    """The options of `Robot.ik` when it is given only a tolerance."""
    return Options(
        tolerance=tolerance,
        damping=0.0,
        min_damping=DEFAULT_MIN_DAMPING,
        max_damping=DEFAULT_MAX_DAMPING,
        step_scale=1.0,
        iterations=DEFAULT_ITERATIONS,
        restarts=DEFAULT_RESTARTS,
        limits=True,
    )


def local_options(tolerance: cython.double, iterations: cython.int) -> Options:
    """The options for refining a good seed: no restarts and no limits."""
    options = default_options(tolerance)
    options.iterations = iterations
    options.restarts = 0
    options.limits = False
    return options


def check_options(options: Options) -> cython.int:
    """Raise InputError for an option that is out of range."""
    if not (0.0 <= options.tolerance < INFINITY and options.iterations >= 0 and 0 <= options.restarts <= MAX_RESTARTS):
        raise InputError("tolerance, iterations and restarts must be finite and at least 0")
    if not (options.damping >= 0.0 and 0.0 < options.min_damping <= options.max_damping):
        raise InputError("damping must be at least 0, and min_damping above 0 and at most max_damping")
    if not (options.step_scale > 0.0 and isfinite(options.step_scale)):
        raise InputError(f"step_scale must be finite and above 0, not {options.step_scale}")
    return 0


class LevenbergMarquardt(Workspace):
    """The solver for one list of goals, with all the memory that it needs. It does one solve at a time.

    `solve` is the whole method. `descend` is a single attempt, from whatever the caller has put in `q`. Both leave
    their answer in `q`, `residual`, `iterations` and `damping`.
    """

    def __init__(self, goals: GoalErrors) -> None:
        nq = goals.kinematics.nq
        nv = goals.kinematics.nv
        rows = goals.rows
        system_size = min(rows, nv)

        self.kinematics = goals.kinematics
        self.goals = goals
        self.options = local_options(DEFAULT_TOLERANCE, DEFAULT_ITERATIONS)
        self.keep_out = None
        self.locked = self.keep_integers(np.zeros(nv))
        self.has_rest = False
        self.rest = self.reserve(nq)

        self.q = self.reserve(nq)
        self.error = self.reserve(rows)

        self.frames = self.reserve(POSE_SIZE * self.kinematics.bodies)
        self.jacobian = self.reserve(rows * nv)
        self.held = self.keep_integers(np.zeros(nv))
        self.free_jacobian = self.reserve(rows * nv)
        self.normal_matrix = self.reserve(system_size * system_size)
        self.right_side = self.reserve(rows)
        self.bias = self.reserve(nv)
        self.step = self.reserve(nv)
        self.trial = self.reserve(nq)
        self.trial_error = self.reserve(rows)

        self.best = self.reserve(nq)
        self.first_result = self.reserve(nq)

    def solve(self, seed: cython.p_double) -> cython.bint:
        """Solve from `seed`, nq numbers, and return whether that converged. If not, `q` is the best compromise."""
        self.iterations = 0
        self.damping = max(self.options.damping, self.options.min_damping)
        copy(seed, self.q, self.kinematics.nq)
        if not (all_finite(seed, self.kinematics.nq) and all_finite(self.goals.target, POSE_SIZE * self.goals.count)):
            self.residual = INFINITY
            return False
        if self.goals.count == 0:
            self.residual = 0.0
            return True
        if not self._solve_with_restarts(seed):
            return False
        if self.has_rest and self.iterations > 0:  # a seed that meets the goals stays as it is
            self._wrap_unbounded(self.rest, self.q)
            self._approach_in_null_space(self.rest, self.options.iterations)
            self._wrap_unbounded(self.q, seed)
        return True

    def evaluate(self) -> cython.void:
        """Compute `error`, `cost` and `residual` at `q`."""
        self.kinematics.forward_kinematics(self.q, self.frames)
        self.cost = self.goals.measure(self.frames, self.error)
        self.residual = self.goals.residual

    def descend(self, patient: cython.bint) -> cython.bint:
        """Iterate from `q`, and return whether that converged. Unless `patient`, give up when progress is slow."""
        options = self.options
        self.evaluate()
        damping = options.damping if options.damping > 0.0 else DAMPING_PER_COST * self.cost
        slow_cost_ratio = 1.0 - (1.0 - SLOW_COST_RATIO) * options.step_scale  # a shorter step may gain less
        slow_steps: cython.int = 0
        has_moved: cython.bint = True
        for _ in range(options.iterations):
            if self.residual <= options.tolerance or self.residual == INFINITY:
                break
            if has_moved:
                self.goals.jacobian(self.frames, self.jacobian)
            self.iterations += 1
            damping = min(max(damping, options.min_damping), options.max_damping)
            self.damping = damping

            trial_cost = INFINITY
            if self._find_step(damping, cython.NULL):
                if max_abs(self.step, self.kinematics.nv) < MIN_STEP:
                    break
                trial_cost = self._try_step()

            cost_ratio = trial_cost / self.cost
            has_moved = cost_ratio < 1.0
            if has_moved:
                self._accept_step(trial_cost)
                damping *= min(cost_ratio, DAMPING_DECREASE)
            elif damping >= options.max_damping:
                break
            else:
                damping *= DAMPING_INCREASE

            if 1.0 - MIN_RELATIVE_GAIN < cost_ratio <= 1.0:
                break
            slow_steps = 0 if cost_ratio < slow_cost_ratio else slow_steps + 1
            if slow_steps >= MAX_SLOW_STEPS and not patient:
                break
        return self.residual <= options.tolerance

    # Attempts and restarts.

    def _solve_with_restarts(self, seed: cython.p_double) -> cython.bint:
        """Descend from `q`, and then from random joints, until an attempt converges clear of the keep-outs."""
        nq = self.kinematics.nq
        is_only_attempt: cython.bint = self.options.restarts == 0
        self.random_state = 0  # so that the same input gives the same bits
        self._bring_within_limits(self.q)
        copy(self.q, self.best, nq)
        self.best_cost = INFINITY
        for attempt in range(self.options.restarts + 1):
            if attempt > 0:
                self._sample_restart(seed)
            converged = self.descend(is_only_attempt)
            if attempt == 0:
                copy(self.q, self.first_result, nq)
            if not self._is_clear():
                continue
            if converged:
                self._wrap_toward_seed(seed)
                is_redundant: cython.bint = self.kinematics.nv > self.goals.rows
                if attempt > 0 and is_redundant and not self.has_rest:
                    self._approach_in_null_space(seed, MAX_STEPS_TOWARD_SEED)
                return True
            if self.cost < self.best_cost:
                self.best_cost = self.cost
                copy(self.q, self.best, nq)
        return self._finish_best_attempt(seed)

    def _finish_best_attempt(self, seed: cython.p_double) -> cython.bint:
        """Put the best compromise in `q` when no attempt succeeded. Returns whether it is a solution after all."""
        if self.options.restarts > 0:
            # The attempts were cut short. The one from the seed is resumed last, so that it wins a tie.
            is_solved = self._resume_attempt(self.best)
            if not is_solved:
                self._resume_attempt(self.first_result)
        copy(self.best, self.q, self.kinematics.nq)
        self._wrap_toward_seed(seed)
        self.evaluate()
        return self.residual <= self.options.tolerance and self._is_clear()

    def _resume_attempt(self, q: cython.p_double) -> cython.bint:
        """Descend patiently from `q`, and keep the result in `best` unless it is worse. True if it is a solution."""
        copy(q, self.q, self.kinematics.nq)
        converged = self.descend(True)
        if not self._is_clear():
            return False
        if converged or self.cost <= self.best_cost * (1.0 + COST_TIE):
            self.best_cost = self.cost
            copy(self.q, self.best, self.kinematics.nq)
        return converged

    def _sample_restart(self, seed: cython.p_double) -> cython.void:
        """Put random joints in `q`. Locked joints, and prismatic ones without limits, keep the seed's values."""
        copy(seed, self.q, self.kinematics.nq)
        for body in range(1, self.kinematics.bodies):
            if self.locked[self.kinematics.dof[body]]:
                continue
            joint_type = self.kinematics.joint_type[body]
            coordinate = self.kinematics.coordinate[body]
            lower = self.kinematics.lower[coordinate]
            span = self.kinematics.upper[coordinate] - lower
            if joint_type == JointType.SPHERICAL:
                self._sample_quaternion(self.q + coordinate)
            elif joint_type == JointType.REVOLUTE and not (self.options.limits and isfinite(span)):
                self.q[coordinate] = seed[coordinate] + M_PI * (2.0 * self._random() - 1.0)
            elif isfinite(span):
                self.q[coordinate] = lower + span * self._random()
        self._bring_within_limits(self.q)

    def _sample_quaternion(self, out: cython.p_double) -> cython.void:
        """A random unit quaternion. Its distribution is not uniform, which a restart does not need."""
        i: cython.int
        for i in range(4):
            out[i] = self._random() - 0.5
        length = sqrt(dot(out, out, 4))
        for i in range(4):
            out[i] /= length

    def _random(self) -> cython.double:
        return uniform(cython.address(self.random_state))

    def _is_clear(self) -> cython.bint:
        """Whether `q` is clear of `keep_out`, if there is one. The joint limits do not count here."""
        if self.keep_out is None:
            return True
        self.keep_out.move_to(self.q)
        return self.keep_out.is_collision_free()

    def _approach_in_null_space(self, posture: cython.p_double, max_steps: cython.int) -> cython.void:
        """Move the solution in `q` toward `posture`, by motions that keep the goals met.

        Each step in the null space is followed by a descent back onto the goals. If that does not give a solution
        nearer to the posture, the step is undone, and later steps are half as long.
        """
        nq = self.kinematics.nq
        nv = self.kinematics.nv
        step_fraction = 1.0
        for _ in range(max_steps):
            self.evaluate()
            self.goals.jacobian(self.frames, self.jacobian)
            self.kinematics.difference(self.q, posture, self.bias)
            squared_distance = dot(self.bias, self.bias, nv)
            if not self._find_step(NULL_SPACE_DAMPING, self.bias):
                break
            step_length = max_abs(self.step, nv)
            if step_fraction * step_length < MIN_NULL_SPACE_STEP:
                break
            scale = step_fraction * min(1.0, MAX_NULL_SPACE_STEP / step_length)
            for dof in range(nv):
                self.step[dof] *= scale

            copy(self.q, self.best, nq)
            self.kinematics.integrate(self.best, self.step, self.q)
            self._bring_within_limits(self.q)
            converged = self.descend(False)

            self.kinematics.difference(self.q, posture, self.bias)
            is_nearer: cython.bint = dot(self.bias, self.bias, nv) < squared_distance
            if not (converged and is_nearer and self._is_clear()):
                copy(self.best, self.q, nq)
                step_fraction *= 0.5
        self.evaluate()

    # One step.

    def _try_step(self) -> cython.double:
        """The cost after `step`. Fills `trial` and `trial_error`, and leaves `q` as it is."""
        self.kinematics.integrate(self.q, self.step, self.trial)
        self._bring_within_limits(self.trial)
        self.kinematics.forward_kinematics(self.trial, self.frames)
        return self.goals.measure(self.frames, self.trial_error)

    def _accept_step(self, cost: cython.double) -> cython.void:
        """Make the trial, which has this cost, the iterate."""
        self.q, self.trial = self.trial, self.q
        self.error, self.trial_error = self.trial_error, self.error
        self.cost = cost
        self.residual = self.goals.residual

    def _find_step(self, damping: cython.double, bias: cython.p_double) -> cython.bint:
        """Fill `step` with the damped least-squares step that is nearest to `bias`, or to zero if that is NULL.

        Joints that are locked or pushed against a limit do not move. False if the system cannot be factorised.
        """
        nv = self.kinematics.nv
        rows = self.goals.rows
        is_any_held: cython.bint = False
        for dof in range(nv):
            self.held[dof] = self.locked[dof]
            if self.locked[dof]:
                is_any_held = True
        # Each pass but the last holds at least one more joint.
        while True:
            jacobian = self.jacobian
            if is_any_held:
                self._fill_free_jacobian()
                jacobian = self.free_jacobian
            for row in range(rows):
                self.right_side[row] = self.error[row]
                if bias:
                    self.right_side[row] -= dot(jacobian + row * nv, bias, nv)
            if not damped_least_squares(jacobian, rows, nv, damping, self.right_side, self.normal_matrix, self.step):
                return False
            for dof in range(nv):
                preferred_step = bias[dof] if bias and not self.held[dof] else 0.0
                self.step[dof] = self.options.step_scale * (self.step[dof] + preferred_step)
            if not self._hold_at_limits():
                return True
            is_any_held = True

    def _fill_free_jacobian(self) -> cython.void:
        nv = self.kinematics.nv
        for row in range(self.goals.rows):
            for dof in range(nv):
                self.free_jacobian[row * nv + dof] = 0.0 if self.held[dof] else self.jacobian[row * nv + dof]

    # Joint limits and whole turns. Spherical joints have neither, and their dofs have no coordinate.

    def _hold_at_limits(self) -> cython.bint:
        """Hold each joint that is at a limit and that `step` pushes against it. Returns whether any is newly held."""
        if not self.options.limits:
            return False
        is_any_new: cython.bint = False
        for dof in range(self.kinematics.nv):
            coordinate = self.kinematics.coordinate_of_dof[dof]
            if coordinate < 0 or self.held[dof]:
                continue
            lower = self.kinematics.lower[coordinate]
            upper = self.kinematics.upper[coordinate]
            if self.kinematics.periodic[coordinate] and upper - lower >= 2.0 * M_PI:
                continue  # past its limit, it wraps back in by a whole turn
            value = self.q[coordinate]
            if (value <= lower and self.step[dof] < 0.0) or (value >= upper and self.step[dof] > 0.0):
                self.held[dof] = True
                is_any_new = True
        return is_any_new

    def _bring_within_limits(self, q: cython.p_double) -> cython.void:
        """Bring each unlocked joint within its limits: by whole turns if that is possible, or else by clamping."""
        if not self.options.limits:
            return
        for dof in range(self.kinematics.nv):
            coordinate = self.kinematics.coordinate_of_dof[dof]
            if coordinate < 0 or self.locked[dof] or self._is_within_limits(coordinate, q[coordinate]):
                continue
            wrapped = q[coordinate]
            if self.kinematics.periodic[coordinate]:
                wrapped = self.kinematics.nearest_wrap(coordinate, q[coordinate], q[coordinate], True)
            if self._is_within_limits(coordinate, wrapped):
                q[coordinate] = wrapped
            else:
                q[coordinate] = self._clamp_to_limits(coordinate, q[coordinate])

    def _wrap_toward_seed(self, seed: cython.p_double) -> cython.void:
        """Add the whole turns to each joint of `q` that bring it nearest to the seed, within the limits that hold."""
        for dof in range(self.kinematics.nv):
            coordinate = self.kinematics.coordinate_of_dof[dof]
            if coordinate < 0 or self.locked[dof] or not self.kinematics.periodic[coordinate]:
                continue
            angle = self.q[coordinate]
            if not abs(angle - seed[coordinate]) > M_PI:
                continue
            if self.options.limits:
                near = self._clamp_to_limits(coordinate, seed[coordinate])
                wrapped = self.kinematics.nearest_wrap(coordinate, angle, near, True)
                if self._is_within_limits(coordinate, wrapped):
                    self.q[coordinate] = wrapped
            else:
                self.q[coordinate] = self.kinematics.nearest_wrap(coordinate, angle, seed[coordinate], False)

    def _wrap_unbounded(self, q: cython.p_double, near: cython.p_double) -> cython.void:
        """Bring each joint that turns without limits within half a turn of `near`. The posture stays the same."""
        for coordinate in range(self.kinematics.nq):
            lower = self.kinematics.lower[coordinate]
            upper = self.kinematics.upper[coordinate]
            if self.kinematics.periodic[coordinate] and lower == -INFINITY and upper == INFINITY:
                q[coordinate] = self.kinematics.nearest_wrap(coordinate, q[coordinate], near[coordinate], False)

    def _is_within_limits(self, coordinate: cython.int, value: cython.double) -> cython.bint:
        return self.kinematics.lower[coordinate] <= value <= self.kinematics.upper[coordinate]

    def _clamp_to_limits(self, coordinate: cython.int, value: cython.double) -> cython.double:
        return min(max(value, self.kinematics.lower[coordinate]), self.kinematics.upper[coordinate])

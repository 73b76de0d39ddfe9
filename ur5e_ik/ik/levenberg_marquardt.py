"""Levenberg-Marquardt over a list of goals, with joint limits, restarts and a posture in the null space."""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, M_PI, isfinite, sqrt
from cython.cimports.ur5e_ik.ik.goal_errors import GoalErrors
from cython.cimports.ur5e_ik.ik.levenberg_marquardt import Options
from cython.cimports.ur5e_ik.model.kinematics import JointType
from cython.cimports.ur5e_ik.numerics.buffers import Workspace
from cython.cimports.ur5e_ik.numerics.linalg import (
    all_finite,
    column_products,
    copy,
    dot,
    factor,
    largest,
    row_products,
    solve_lower,
    solve_upper,
    transposed_times,
    uniform,
)

DAMPING_PER_COST = cython.declare(cython.double, 0.05)
# An attempt is given up for a restart after this many steps in a row that each leave this much of the cost.
SLOW_STEPS = cython.declare(cython.int, 3)
SLOW_RATIO = cython.declare(cython.double, 0.9)


def local_options(tolerance: cython.double, iterations: cython.int) -> Options:
    """For polishing a good seed: no restarts and no limits."""
    return Options(tolerance, 0.0, 1e-12, 1e6, 1.0, iterations, 0, False)


class LevenbergMarquardt(Workspace):
    """One solve at a time. The answer is left in `q`, `residual`, `iterations` and `damping`."""

    def __init__(self, goals: GoalErrors) -> None:
        self.goals, self.kinematics = goals, goals.kinematics
        size, n, rows = self.kinematics.nq, self.kinematics.nv, goals.rows
        self.q, self.trial, self.best = self.reserve(size), self.reserve(size), self.reserve(size)
        self.from_seed, self.rest = self.reserve(size), self.reserve(size)
        self.frames = self.reserve(12 * self.kinematics.bodies)
        self.error, self.trial_error = self.reserve(rows), self.reserve(rows)
        self.jacobian, self.free_jacobian = self.reserve(rows * n), self.reserve(rows * n)
        self.normal, self.right_side = self.reserve(min(rows, n) * min(rows, n)), self.reserve(rows)
        self.step, self.bias = self.reserve(n), self.reserve(n)
        self.locked, self.held = self.keep_integers(np.zeros(n)), self.keep_integers(np.zeros(n))
        self.options = local_options(1e-6, 100)
        self.has_rest, self.guard = False, None

    def solve(self, seed: cython.p_double) -> cython.bint:
        self.iterations = 0
        self.damping = max(self.options.damping, self.options.min_damping)
        copy(seed, self.q, self.kinematics.nq)
        if not (all_finite(seed, self.kinematics.nq) and all_finite(self.goals.target, 12 * self.goals.count)):
            self.residual = INFINITY
            return False
        if self.goals.count == 0:
            self.residual = 0.0
            return True
        if not self._search(seed):
            return False
        if self.has_rest and self.iterations > 0:
            self._wind_unbounded(self.rest, self.q)
            self._approach(self.rest, self.options.iterations)
            self._wind_unbounded(self.q, seed)
        return True

    def _search(self, seed: cython.p_double) -> cython.bint:
        size = self.kinematics.nq
        best_cost = INFINITY
        self.random_state = 0
        self._bring_within_limits(self.q)
        copy(self.q, self.best, size)
        for attempt in range(self.options.restarts + 1):
            if attempt > 0:
                self._scatter(seed)
            converged = self.descend(self.options.restarts == 0)
            if attempt == 0:
                copy(self.q, self.from_seed, size)
            if self._is_clear():
                if converged:
                    self._unwind(seed)
                    if attempt > 0 and self.kinematics.nv > self.goals.rows and not self.has_rest:
                        self._approach(seed, 8)
                    return True
                if self.cost < best_cost:
                    best_cost = self.cost
                    copy(self.q, self.best, size)

        # Attempts were cut short. Finish the best one, then the seed's, which wins a tie.
        for attempt in range(2 if self.options.restarts > 0 else 0):
            copy(self.from_seed if attempt else self.best, self.q, size)
            converged = self.descend(True)
            if self._is_clear() and (converged or self.cost <= best_cost * (1.0 + 1e-6)):
                best_cost = self.cost
                copy(self.q, self.best, size)
                if converged:
                    break
        copy(self.best, self.q, size)
        self._unwind(seed)
        self.evaluate()
        return self.residual <= self.options.tolerance and self._is_clear()

    def evaluate(self) -> cython.void:
        self.kinematics.forward_kinematics(self.q, self.frames)
        self.cost = self.goals.measure(self.frames, self.error)
        self.residual = self.goals.worst

    def descend(self, patient: cython.bint) -> cython.bint:
        """Go downhill from `q`. The damping shrinks with the cost, and grows whenever a step fails."""
        options = self.options
        self.evaluate()
        damping = options.damping if options.damping > 0.0 else DAMPING_PER_COST * self.cost
        moved: cython.bint = True
        slow_steps: cython.int = 0
        for _ in range(options.iterations):
            if self.residual <= options.tolerance or self.residual == INFINITY:
                break
            if moved:
                self.goals.jacobian(self.frames, self.jacobian)
            self.iterations += 1
            damping = min(max(damping, options.min_damping), options.max_damping)
            self.damping = damping
            cost = INFINITY
            if self._find_step(damping, cython.NULL):
                if largest(self.step, self.kinematics.nv) < 1e-14:
                    break
                self.kinematics.integrate(self.q, self.step, self.trial)
                self._bring_within_limits(self.trial)
                self.kinematics.forward_kinematics(self.trial, self.frames)
                cost = self.goals.measure(self.frames, self.trial_error)
            ratio = cost / self.cost
            moved = ratio < 1.0
            if moved:
                self.q, self.trial = self.trial, self.q
                self.error, self.trial_error = self.trial_error, self.error
                self.cost, self.residual = cost, self.goals.worst
                damping *= min(ratio, 0.5)
            elif damping >= options.max_damping:
                break
            else:
                damping *= 6.0
            slow_steps = 0 if ratio < 1.0 - (1.0 - SLOW_RATIO) * options.step_scale else slow_steps + 1
            if (slow_steps >= SLOW_STEPS and not patient) or 1.0 - 1e-13 < ratio <= 1.0:
                break
        return self.residual <= options.tolerance

    def _find_step(self, damping: cython.double, bias: cython.p_double) -> cython.bint:
        """The damped least-squares step nearest to `bias` (NULL for zero), without the joints that cannot take it."""
        n, rows = self.kinematics.nv, self.goals.rows
        any_held: cython.bint = False
        for j in range(n):
            self.held[j] = self.locked[j]
            any_held = any_held or self.locked[j]
        while True:
            jacobian = self.jacobian
            if any_held:
                jacobian = self.free_jacobian
                for i in range(rows):
                    for j in range(n):
                        jacobian[i * n + j] = 0.0 if self.held[j] else self.jacobian[i * n + j]
            for i in range(rows):
                self.right_side[i] = self.error[i] - (dot(jacobian + i * n, bias, n) if bias else 0.0)
            # Both forms give the same step; the smaller system keeps long chains linear in their length.
            if rows <= n:
                row_products(jacobian, rows, n, damping, self.normal)
                if not factor(self.normal, rows):
                    return False
                solve_lower(self.normal, self.right_side, rows)
                solve_upper(self.normal, self.right_side, rows)
                transposed_times(jacobian, rows, n, self.right_side, self.step)
            else:
                column_products(jacobian, rows, n, damping, self.normal)
                if not factor(self.normal, n):
                    return False
                transposed_times(jacobian, rows, n, self.right_side, self.step)
                solve_lower(self.normal, self.step, n)
                solve_upper(self.normal, self.step, n)
            for j in range(n):
                self.step[j] = self.options.step_scale * (self.step[j] + (bias[j] if bias and not self.held[j] else 0))
            if not self._hold_at_limits():
                return True
            any_held = True

    def _hold_at_limits(self) -> cython.bint:
        """Hold each joint that the step pushes against a limit it cannot wind around. Returns whether any is new."""
        found: cython.bint = False
        for j in range(self.kinematics.nv if self.options.limits else 0):
            i = self.kinematics.coordinate_of[j]
            if i < 0 or self.held[j]:
                continue
            lower, upper = self.kinematics.lower[i], self.kinematics.upper[i]
            if self.kinematics.periodic[i] and upper - lower >= 2.0 * M_PI:
                continue
            if (self.q[i] <= lower and self.step[j] < 0.0) or (self.q[i] >= upper and self.step[j] > 0.0):
                self.held[j], found = 1, True
        return found

    def _bring_within_limits(self, q: cython.p_double) -> cython.void:
        for j in range(self.kinematics.nv if self.options.limits else 0):
            i = self.kinematics.coordinate_of[j]
            if i < 0 or self.locked[j] or self.kinematics.lower[i] <= q[i] <= self.kinematics.upper[i]:
                continue
            wound = self.kinematics.nearest_wrap(i, q[i], q[i], True) if self.kinematics.periodic[i] else q[i]
            if self.kinematics.lower[i] <= wound <= self.kinematics.upper[i]:
                q[i] = wound
            else:
                q[i] = min(max(q[i], self.kinematics.lower[i]), self.kinematics.upper[i])

    def _unwind(self, seed: cython.p_double) -> cython.void:
        for j in range(self.kinematics.nv):
            i = self.kinematics.coordinate_of[j]
            if i >= 0 and self.kinematics.periodic[i] and not self.locked[j] and abs(self.q[i] - seed[i]) > M_PI:
                near = (
                    min(max(seed[i], self.kinematics.lower[i]), self.kinematics.upper[i])
                    if self.options.limits
                    else seed[i]
                )
                wound = self.kinematics.nearest_wrap(i, self.q[i], near, self.options.limits)
                if not self.options.limits or self.kinematics.lower[i] <= wound <= self.kinematics.upper[i]:
                    self.q[i] = wound

    def _wind_unbounded(self, q: cython.p_double, near: cython.p_double) -> cython.void:
        """Bring each joint that turns without limits within half a turn of `near`. The posture stays the same."""
        for i in range(self.kinematics.nq):
            if (
                self.kinematics.periodic[i]
                and self.kinematics.lower[i] == -INFINITY
                and self.kinematics.upper[i] == INFINITY
            ):
                q[i] = self.kinematics.nearest_wrap(i, q[i], near[i], False)

    def _approach(self, posture: cython.p_double, rounds: cython.int) -> cython.void:
        """Slide a solution toward `posture` along the motions that keep the goals met."""
        size, n = self.kinematics.nq, self.kinematics.nv
        reach = 1.0
        for _ in range(rounds):
            self.evaluate()
            self.goals.jacobian(self.frames, self.jacobian)
            self.kinematics.difference(self.q, posture, self.bias)
            gap = dot(self.bias, self.bias, n)
            if not self._find_step(1e-9, self.bias) or reach * largest(self.step, n) < 1e-5:
                break
            scale = reach * min(1.0, 0.5 / largest(self.step, n))
            for j in range(n):
                self.step[j] *= scale
            copy(self.q, self.best, size)
            self.kinematics.integrate(self.best, self.step, self.q)
            self._bring_within_limits(self.q)
            converged = self.descend(False)
            self.kinematics.difference(self.q, posture, self.bias)
            if not (converged and dot(self.bias, self.bias, n) < gap and self._is_clear()):
                copy(self.best, self.q, size)
                reach *= 0.5
        self.evaluate()

    def _is_clear(self) -> cython.bint:
        """Of the keep-outs of `guard`, if there is one, whatever the joint limits say."""
        if self.guard is None:
            return True
        self.guard.move_to(self.q)
        return self.guard.is_clear(self.guard.collision_model.limit_count)

    def _scatter(self, seed: cython.p_double) -> cython.void:
        """Draw the unlocked joints anew. An unbounded slide keeps the seed's value."""
        k: cython.int
        copy(seed, self.q, self.kinematics.nq)
        for body in range(1, self.kinematics.bodies):
            i = self.kinematics.coordinate[body]
            if self.locked[self.kinematics.freedom[body]]:
                continue
            lower, span = self.kinematics.lower[i], self.kinematics.upper[i] - self.kinematics.lower[i]
            if self.kinematics.motion[body] == JointType.SPHERICAL:
                for k in range(4):
                    self.q[i + k] = self._random() - 0.5
                length = sqrt(dot(self.q + i, self.q + i, 4))
                for k in range(4):
                    self.q[i + k] /= length
            elif self.kinematics.motion[body] == JointType.REVOLUTE and not (self.options.limits and isfinite(span)):
                self.q[i] = seed[i] + M_PI * (2.0 * self._random() - 1.0)
            elif isfinite(span):
                self.q[i] = lower + span * self._random()
        self._bring_within_limits(self.q)

    def _random(self) -> cython.double:
        return uniform(cython.address(self.random_state))

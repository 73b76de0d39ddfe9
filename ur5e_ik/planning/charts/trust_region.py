"""Sequential quadratic programming in a trust region, after Fletcher's Sl1QP.

It lowers the merit, cost + penalty * violation. Each step minimises a model of that within a box: the constraints are
linearised, and the Lagrangian's Hessian is estimated by BFGS with Powell's damping. The box grows where the model
predicts the merit well, and shrinks where it does not. The variables' bounds are part of the box, so no point outside
them is ever evaluated. Variables, cost and margins should be scaled to about 1.

Two things suit it to charts. Distances have kinks where the nearest obstacle changes, and reachability may have no
gradient until it is lost. So the second-order correction of a failed step adds the violated constraints as they are
linearised at its end. And inside an obstacle the violation has local minima, so from one of those it starts afresh, a
long step down the cost.
"""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ur5e_ik.planning.charts.elastic_qp import ElasticQp, Step, violation_of

if TYPE_CHECKING:
    from ur5e_ik.planning.charts.nlp import Evaluation

_FIRST_RADIUS = 3.0  # about half a turn, so that the first steps can leave an obstacle on any side
_RADIUS_FACTOR = 2.0
_RESTARTS = 3

# The merit's actual fall, as a fraction of what the model predicts.
_MIN_RATIO = 0.01  # to take the step
_POOR_RATIO = 0.25  # under this, the step is corrected or the box shrinks
_GOOD_RATIO = 0.75  # over this, the box grows

_MIN_PENALTY = 1.0
_PENALTY_FACTOR = math.sqrt(10.0)
_MAX_PENALTY = 1e3  # times the cost's slope, if that is over 1
_PENALTY_BY_MULTIPLIER = 2.0  # the penalty is lowered no further than this; it is exact above 1
_MIN_PROGRESS = 0.1  # of the fall in violation that the greatest penalty would give
_STALLED_PROGRESS = 1e-3  # of the violation; a smaller predicted fall means that it is at a local minimum

# As fractions of the tolerance.
_CONVERGED_FALL = 0.3  # of the merit, as predicted
_CONVERGED_VIOLATION = 0.1
_NEGLIGIBLE_VIOLATION = 1e-3
_MIN_RADIUS = 0.1

_MIN_CURVATURE = 0.2  # along a step, as a fraction of the estimate before it
_MAX_CONDITION = 1e8  # of the Hessian's estimate, which beyond this starts afresh


def solve_in_trust_region(
    evaluate: Callable[[np.ndarray], "Evaluation"],
    first: np.ndarray,
    bounds: tuple[np.ndarray, np.ndarray],
    iterations: int,
    tolerance: float,
    restarts: int = _RESTARTS,
) -> None:
    """Take at most `iterations` steps from `first` toward a minimum. It is for `evaluate` to keep the best point."""
    program = _Program(evaluate, first, bounds)
    x = program.first
    for _ in range(restarts + 1):
        point = program.at(x)
        if point is None or len(x) == 0:
            return
        descent = _Descent(program, point, tolerance)
        while descent.steps < iterations and descent.try_step():
            pass
        iterations -= descent.steps + 1
        slope = np.abs(descent.point.gradient).max()
        if descent.was_feasible or iterations < 0 or slope == 0.0:
            return
        x = descent.point.x - descent.point.gradient * (_FIRST_RADIUS / slope)


class _Point(NamedTuple):
    """An `Evaluation` at `x`, in the variables that are free."""

    x: np.ndarray
    cost: float
    gradient: np.ndarray
    margins: np.ndarray
    jacobian: np.ndarray
    violation: float


class _Program:
    """The nonlinear program, without the variables whose two bounds are equal."""

    def __init__(
        self, evaluate: Callable[[np.ndarray], "Evaluation"], first: np.ndarray, bounds: tuple[np.ndarray, np.ndarray]
    ) -> None:
        lower, upper = bounds
        self._evaluate = evaluate
        self._all_variables = np.clip(first, lower, upper).astype(float)
        self._is_free = lower < upper
        self.first = self._all_variables[self._is_free]
        self.lower = lower[self._is_free]
        self.upper = upper[self._is_free]

    def at(self, x: np.ndarray) -> _Point | None:
        """The point within the bounds that is nearest to `x`. None if the program is not finite there."""
        x = np.clip(x, self.lower, self.upper)
        variables = self._all_variables.copy()
        variables[self._is_free] = x
        cost, gradient, margins, jacobian = self._evaluate(variables)
        violation = violation_of(margins)
        if not math.isfinite(cost + violation + gradient.sum() + jacobian.sum()):
            return None
        return _Point(x, cost, gradient[self._is_free], margins, jacobian[:, self._is_free], violation)


class _Descent:
    """One run from a first point.

    Attributes:
        point: Where it is.
        steps: How many steps it has taken. Those that it tried and refused do not count.
        was_feasible: Whether it has been at a point that meets the constraints.
    """

    def __init__(self, program: _Program, point: _Point, tolerance: float) -> None:
        self.point = point
        self.steps = 0
        self.was_feasible = point.violation <= tolerance
        self._previous = point
        self._program = program
        self._tolerance = tolerance
        self._hessian = _Bfgs(len(point.x))
        self._radius = _FIRST_RADIUS
        self._penalty = _MIN_PENALTY

    def try_step(self) -> bool:
        """Take a step, or refuse it and shrink the box. False if there is nothing more to gain."""
        point = self.point
        lower = np.maximum(self._program.lower - point.x, -self._radius)
        upper = np.minimum(self._program.upper - point.x, self._radius)
        qp = ElasticQp(point.gradient, self._hessian.matrix, lower, upper)
        step = self._steered_step(qp)
        self._relax_penalty(step)
        cost_change = float(step.change @ (point.gradient + 0.5 * self._hessian.matrix @ step.change))
        predicted = self._penalty * (point.violation - step.violation) - cost_change
        if self._is_finished(predicted):
            return False

        # A step need only improve on the worse of the last two points, which lets it cross a kink.
        reference = max(self._merit(point), self._merit(self._previous))
        trial = self._program.at(point.x + step.change)
        if trial is not None:
            if self._needs_correction(step, trial, reference - _POOR_RATIO * predicted):
                trial = min(trial, self._corrected(qp, trial) or trial, key=self._merit)
            gradient_change = trial.gradient - point.gradient - step.multipliers @ (trial.jacobian - point.jacobian)
            self._hessian.update(trial.x - point.x, gradient_change)
        ratio = -math.inf if trial is None else (reference - self._merit(trial)) / predicted

        length = np.abs(step.change).max()
        if ratio < _POOR_RATIO:
            self._radius = length / _RADIUS_FACTOR
        elif ratio > _GOOD_RATIO:
            self._radius = max(self._radius, _RADIUS_FACTOR * length)
        if trial is not None and ratio > _MIN_RATIO:
            self._previous = point
            self.point = trial
            self.steps += 1
            self.was_feasible |= trial.violation <= self._tolerance
        return self._radius >= _MIN_RADIUS * self._tolerance

    def _merit(self, point: _Point) -> float:
        return point.cost + self._penalty * point.violation

    def _steered_step(self, qp: ElasticQp) -> Step:
        """The model's minimum, once the penalty is high enough that it meets the linear constraints, or nears them."""
        point = self.point
        negligible = _NEGLIGIBLE_VIOLATION * self._tolerance
        max_penalty = _MAX_PENALTY * max(np.abs(point.gradient).max(), 1.0)
        step = qp.solve(point.margins, point.jacobian, self._penalty)
        if step.violation <= negligible or self._penalty >= max_penalty:
            return step

        least = qp.solve(point.margins, point.jacobian, max_penalty).violation
        wanted = 0.0 if least <= negligible else point.violation - _MIN_PROGRESS * (point.violation - least)
        while step.violation > wanted + negligible and self._penalty < max_penalty:
            self._penalty *= _PENALTY_FACTOR
            step = qp.solve(point.margins, point.jacobian, self._penalty)
        return step

    def _relax_penalty(self, step: Step) -> None:
        """Lower a penalty that is far above what this step needs, since it allows only short steps along a curve."""
        if step.violation <= _NEGLIGIBLE_VIOLATION * self._tolerance:
            needed = max(_PENALTY_BY_MULTIPLIER * step.multipliers.max(initial=0.0), _MIN_PENALTY)
            self._penalty = min(self._penalty, max(self._penalty / _PENALTY_FACTOR, needed))

    def _is_finished(self, predicted: float) -> bool:
        """Whether a predicted fall in the merit is so small that this is a minimum, of the program or its violation."""
        violation = self.point.violation
        if violation <= _CONVERGED_VIOLATION * self._tolerance:
            return predicted <= _CONVERGED_FALL * self._tolerance
        return predicted <= _STALLED_PROGRESS * self._penalty * violation

    def _needs_correction(self, step: Step, trial: _Point, wanted_merit: float) -> bool:
        """Whether the merit at the step's end is too high, and only because the constraints are not linear."""
        return trial.cost + self._penalty * step.violation < wanted_merit < self._merit(trial)

    def _corrected(self, qp: ElasticQp, trial: _Point) -> _Point | None:
        """The end of a step that also meets the constraints that `trial` violates, as they are linearised there."""
        point = self.point
        is_violated = trial.margins < 0.0
        added_rows = trial.jacobian[is_violated]
        added_margins = trial.margins[is_violated] + added_rows @ (point.x - trial.x)
        margins = np.concatenate([point.margins, added_margins])
        step = qp.solve(margins, np.vstack([point.jacobian, added_rows]), self._penalty)
        return self._program.at(point.x + step.change)


class _Bfgs:
    """A positive definite estimate of a Hessian, its `matrix`, from the changes of the gradient along steps."""

    def __init__(self, size: int) -> None:
        self.matrix = np.eye(size)
        self._is_scaled = False

    def update(self, step: np.ndarray, gradient_change: np.ndarray) -> None:
        estimated = step @ self.matrix @ step
        measured = step @ gradient_change
        if estimated <= 0.0:
            return
        if not self._is_scaled and measured > 0.0:
            self.matrix *= measured / estimated
            estimated = measured
        self._is_scaled = True

        expected_change = self.matrix @ step
        if measured < _MIN_CURVATURE * estimated:  # Powell's damping
            weight = (1.0 - _MIN_CURVATURE) * estimated / (estimated - measured)
            gradient_change = weight * gradient_change + (1.0 - weight) * expected_change
            measured = _MIN_CURVATURE * estimated
        self.matrix += np.outer(gradient_change, gradient_change / measured)
        self.matrix -= np.outer(expected_change, expected_change / estimated)

        eigenvalues = np.linalg.eigvalsh(self.matrix)
        if not eigenvalues[0] * _MAX_CONDITION > eigenvalues[-1]:
            self.matrix = np.eye(len(step))

"""The quadratic program that gives a trust region its step. Slacks make it solvable whatever its constraints are.

    minimise    g' p + p' B p / 2 + penalty (sum of t + _SLACK_CURVATURE t^2 / 2)
    subject to  c + J p + t >= 0,  t >= 0,  lower <= p <= upper

Only a constraint that p = 0 violates has a slack t. With z = (p, t), the Hessian L L' and the unconstrained minimum z0,
this asks for the shortest y = L' (z - z0) that meets some inequalities. Non-negative least squares solves its dual.
"""

import math
from typing import NamedTuple

import numpy as np

_SLACK_CURVATURE = 0.1  # makes the program strictly convex; the penalty stays exact, since its slope at 0 remains
_MIN_RESIDUAL = 1e-9  # of the dual; with a smaller one the solution is lost in rounding


class Step(NamedTuple):
    """The solution of an `ElasticQp`."""

    change: np.ndarray  # p
    multipliers: np.ndarray  # Lagrange's, one for each constraint
    violation: float  # of the linear constraints at p


def violation_of(margins: np.ndarray) -> float:
    """What the penalty multiplies: 0 if no margin is negative, and else about the sum of those that are, negated."""
    slacks = np.maximum(-margins, 0.0)
    return float(slacks.sum() + 0.5 * _SLACK_CURVATURE * slacks @ slacks)


class ElasticQp:
    """The cost's `gradient` g and positive definite `hessian` B, in a finite box around p = 0."""

    def __init__(self, gradient: np.ndarray, hessian: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> None:
        self._lower = lower
        self._upper = upper
        self._p_by_y = np.linalg.inv(np.linalg.cholesky(hessian)).T
        self._newton_step = -self._p_by_y @ (gradient @ self._p_by_y)

    def solve(self, margins: np.ndarray, jacobian: np.ndarray, penalty: float) -> Step:
        """The step under the constraints c = `margins` and J = `jacobian`. It is 0 if rounding defeats the solver."""
        least_in_box = margins + np.minimum(jacobian * self._lower, jacobian * self._upper).sum(axis=1)
        can_bind = np.flatnonzero(least_in_box < 0.0)
        solution = _least_distance(*self._inequalities(margins[can_bind], jacobian[can_bind], penalty))

        change = np.zeros(len(self._lower))
        multipliers = np.zeros(len(margins))
        if solution is not None:
            y, of_all_rows = solution
            change = np.clip(self._newton_step + self._p_by_y @ y[: len(change)], self._lower, self._upper)
            multipliers[can_bind] = of_all_rows[: len(can_bind)]
        return Step(change, multipliers, violation_of(margins + jacobian @ change))

    def _inequalities(self, margins: np.ndarray, jacobian: np.ndarray, penalty: float) -> tuple[np.ndarray, np.ndarray]:
        """G and h of G y >= h. The rows are the constraints, then t >= 0, then the lower and the upper bounds."""
        size = len(self._lower)
        count = len(margins)
        violated = np.flatnonzero(margins < 0.0)
        slacks = np.arange(len(violated))
        t_by_y = 1.0 / math.sqrt(penalty * _SLACK_CURVATURE)
        unconstrained_slack = -1.0 / _SLACK_CURVATURE

        normals = np.zeros((count + len(slacks) + 2 * size, size + len(slacks)))
        normals[:count, :size] = jacobian @ self._p_by_y
        normals[violated, size + slacks] = t_by_y
        normals[count + slacks, size + slacks] = t_by_y
        normals[-2 * size : -size, :size] = self._p_by_y
        normals[-size:, :size] = -self._p_by_y

        at_minimum = margins + jacobian @ self._newton_step
        at_minimum[violated] += unconstrained_slack
        of_slacks = np.full(len(slacks), unconstrained_slack)
        values = [at_minimum, of_slacks, self._newton_step - self._lower, self._upper - self._newton_step]
        return normals, -np.concatenate(values)


def _least_distance(normals: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The shortest y with `normals` y >= `bounds`, and the multipliers for |y|^2 / 2. None if the solver fails."""
    from scipy.optimize import nnls  # slow to import, and the controller never needs it

    # The dual is well conditioned with normals of length 1, and with a y about as long.
    lengths = np.linalg.norm(normals, axis=1)
    distances = bounds / lengths
    scale = distances.max()
    if scale <= 0.0:
        return np.zeros(normals.shape[1]), np.zeros(len(bounds))

    matrix = np.vstack([normals.T / lengths, distances / scale])
    target = np.zeros(len(matrix))
    target[-1] = 1.0
    try:
        weights, residual = nnls(matrix, target)
    except (RuntimeError, ValueError):  # it cycles, or the numbers have overflowed
        return None
    if residual < _MIN_RESIDUAL:
        return None
    multipliers = weights * scale / (lengths * residual**2)
    return multipliers @ normals, multipliers

"""Nonlinear programs: minimise cost(x) within bounds, subject to margins(x) >= 0."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ur5e_ik.errors import InputError, choices
from ur5e_ik.planning.charts.trust_region import solve_in_trust_region


class Evaluation(NamedTuple):
    """A nonlinear program at one point x."""

    cost: float
    gradient: np.ndarray  # of the cost
    margins: np.ndarray  # the point is feasible where all are at least 0
    jacobian: np.ndarray  # of the margins, with a row for each


def _solve_by_line_search(
    evaluate: Callable[[np.ndarray], Evaluation],
    first: np.ndarray,
    bounds: tuple[np.ndarray, np.ndarray],
    iterations: int,
    tolerance: float,
) -> None:
    """Run scipy's SLSQP."""
    from scipy import optimize  # takes half a second, and the controller never needs it

    constraint = {"type": "ineq", "fun": lambda x: evaluate(x).margins, "jac": lambda x: evaluate(x).jacobian}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about steps that leave the bounds or change nothing
        optimize.minimize(
            lambda x: evaluate(x).cost,
            first,
            jac=lambda x: evaluate(x).gradient,
            method="SLSQP",
            bounds=optimize.Bounds(*bounds),
            constraints=[constraint],
            tol=tolerance,
            options={"maxiter": iterations},
        )


SOLVERS: dict[str, Callable[..., None]] = {"line_search": _solve_by_line_search, "trust_region": solve_in_trust_region}


def minimise(
    evaluate: Callable[[np.ndarray], Evaluation],
    first: np.ndarray,
    bounds: tuple[np.ndarray, np.ndarray],
    *,
    iterations: int,
    solver: str = "line_search",
    tolerance: float = 1e-4,
    accepts: Callable[[np.ndarray], bool] = lambda _: True,
) -> np.ndarray | None:
    """The cheapest feasible point that the solver visits from `first`, or None.

    With inexact gradients that is often not its last. A point is feasible if it is within the lower and upper `bounds`,
    no margin is below -`tolerance`, and `accepts` says so.
    """
    if solver not in SOLVERS:
        raise InputError(f"the solver '{solver}' is unknown; {choices(str(solver), SOLVERS)}")
    lower, upper = bounds

    def is_feasible(x: np.ndarray, evaluation: Evaluation) -> bool:
        is_within_bounds = (lower <= x).all() and (x <= upper).all()
        return bool(is_within_bounds and evaluation.margins.min(initial=0.0) >= -tolerance and accepts(x))

    visits = _Visits(evaluate, is_feasible)
    SOLVERS[solver](visits.at, first, bounds, iterations, tolerance)
    return visits.best


class _Visits:
    """Evaluates each point once, though SLSQP asks four things of it, and keeps the `best` that is feasible."""

    def __init__(
        self, evaluate: Callable[[np.ndarray], Evaluation], is_feasible: Callable[[np.ndarray, Evaluation], bool]
    ) -> None:
        self._evaluate = evaluate
        self._is_feasible = is_feasible
        self._last_key = b""
        self._last: Evaluation | None = None
        self._best_cost = np.inf
        self.best: np.ndarray | None = None

    def at(self, x: np.ndarray) -> Evaluation:
        if self._last is None or x.tobytes() != self._last_key:
            self._last = self._evaluate(x)
            self._last_key = x.tobytes()
            if self._last.cost < self._best_cost and self._is_feasible(x, self._last):
                self.best = x.copy()
                self._best_cost = self._last.cost
        return self._last

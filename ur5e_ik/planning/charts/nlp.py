"""One front for scipy's constrained optimisers."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ur5e_ik.errors import InputError, choices

SOLVERS: dict[str, tuple[str, dict]] = {
    "line_search": ("SLSQP", {}),
    "trust_region": (
        "trust-constr",
        {"initial_barrier_parameter": 1e-2, "initial_barrier_tolerance": 1e-2, "initial_constr_penalty": 10},
    ),
}


class Evaluation(NamedTuple):
    """A point is feasible where all `margins` are at least 0."""

    cost: float
    gradient: np.ndarray
    margins: np.ndarray
    slopes: np.ndarray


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
    """The cheapest feasible point that the solver came by, which with inexact gradients is often not its last."""
    from scipy import optimize  # takes half a second, and the controller never needs it

    if solver not in SOLVERS:
        raise InputError(f"the solver '{solver}' is unknown; {choices(str(solver), SOLVERS)}")
    seen: dict[bytes, Evaluation] = {}
    best, least = None, np.inf

    def at(x: np.ndarray) -> Evaluation:
        nonlocal best, least
        if x.tobytes() not in seen:
            seen.clear()
            found = seen[x.tobytes()] = evaluate(x)
            is_within = (bounds[0] <= x).all() and (x <= bounds[1]).all()
            if found.cost < least and is_within and found.margins.min(initial=0.0) >= -tolerance and accepts(x):
                best, least = x.copy(), found.cost
        return seen[x.tobytes()]

    constraint = {"type": "ineq", "fun": lambda x: at(x).margins, "jac": lambda x: at(x).slopes}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about steps that leave the bounds or change nothing
        optimize.minimize(
            lambda x: at(x).cost,
            first,
            jac=lambda x: at(x).gradient,
            method=SOLVERS[solver][0],
            bounds=optimize.Bounds(*bounds),
            constraints=[constraint],
            tol=tolerance,
            options={"maxiter": iterations, **SOLVERS[solver][1]},
        )
    return best

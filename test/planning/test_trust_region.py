"""The solvers behind `minimise`, on programs whose optima are known."""

import numpy as np
import pytest
from scipy.optimize import minimize, rosen

from ur5e_ik import InputError
from ur5e_ik.planning.charts.elastic_qp import ElasticQp, violation_of
from ur5e_ik.planning.charts.nlp import SOLVERS, Evaluation, minimise
from ur5e_ik.planning.charts.trust_region import solve_in_trust_region


def program(cost, margins=lambda _: [], visited=None):
    """With derivatives by complex steps, which are exact."""

    def evaluate(x):
        if visited is not None:
            visited.append(x.copy())
        slopes = np.array([[cost(z), *margins(z)] for z in x + 1e-30j * np.eye(len(x))]).imag.T / 1e-30
        return Evaluation(cost(x), slopes[0], np.array(margins(x), float), slopes[1:])

    return evaluate


def solve(evaluate, first, lower=-np.inf, upper=np.inf, **options):
    bounds = np.full(len(first), lower, float), np.full(len(first), upper, float)
    options = {"iterations": 200, "tolerance": 1e-8, "solver": "trust_region", **options}
    return minimise(evaluate, np.array(first, float), bounds, **options)


def equal(value):
    return [value, -value]


def rosen_suzuki_margins(x):
    return [
        8 - x @ x - x @ (1, -1, 1, -1),
        10 - x**2 @ (1, 2, 1, 2) + x[0] + x[3],
        5 - x**2 @ (2, 1, 1, 0) - x @ (2, -1, 0, -1),
    ]


# Cost, margins, first point, bounds and optimum. HS numbers are those of Hock and Schittkowski's collection.
TEXTBOOK = {
    "Rosenbrock": (rosen, lambda _: [], [-1.2, 1], (), [1, 1]),
    "HS6": (lambda x: (1 - x[0]) ** 2, lambda x: equal(10 * (x[1] - x[0] ** 2)), [-1.2, 1], (), [1, 1]),
    "HS10": (lambda x: x[0] - x[1], lambda x: [1 - 2 * x[0] ** 2 - (x[0] - x[1]) ** 2], [-10, 10], (), [0, 1]),
    "HS15": (rosen, lambda x: [x[0] * x[1] - 1, x[0] + x[1] ** 2], [0.4, 1], (-np.inf, [0.5, np.inf]), [0.5, 2]),
    "HS21": (lambda x: x**2 @ (0.01, 1), lambda x: [10 * x[0] - x[1] - 10], [-1, -1], ([2, -50], 50), [2, 0]),
    "HS37": (lambda x: -x.prod(), lambda x: [72 - x @ (1, 2, 2), x @ (1, 2, 2)], [10] * 3, (0, 42), [24, 12, 12]),
    "HS43": (lambda x: x**2 @ (1, 1, 2, 1) - x @ (5, 5, 21, -7), rosen_suzuki_margins, [0] * 4, (), [0, 1, 2, -1]),
    "HS71": (
        lambda x: x[0] * x[3] * x[:3].sum() + x[2],
        lambda x: [x.prod() - 25, *equal(x @ x - 40)],
        [1, 5, 5, 1],
        (1, 5),
        [1, 4.743, 3.82115, 1.379408],
    ),
    "Maratos": (lambda x: 2 * (x @ x - 1) - x[0], lambda x: equal(x @ x - 1), [np.cos(2), np.sin(2)], (), [1, 0]),
    "contradictory tangents": (lambda x: x[0], lambda x: [x[0] ** 2 - 1, x[0] - 0.5], [0.1], (-2, 2), [1]),
    "a fixed variable": (lambda x: x @ x, lambda x: [x.sum() - 4], [0, 0, 0], ([-9, 2, -9], [9, 2, 9]), [1, 2, 1]),
    "all fixed": (lambda x: x @ x, lambda x: [x[0]], [0, 0], (1, 1), [1, 1]),
}


@pytest.mark.parametrize("name", TEXTBOOK)
def test_textbook_optima_are_found_without_leaving_the_bounds(name):
    cost, margins, first, bounds, optimum = TEXTBOOK[name]
    visited = []
    assert solve(program(cost, margins, visited), first, *bounds) == pytest.approx(optimum, abs=1e-3)
    assert len(visited) < 100
    if bounds:
        assert np.array_equal(np.clip(visited, *bounds), visited)


def test_fifty_variables_under_hundreds_of_constraints():
    rng = np.random.default_rng(0)
    optimum = rng.normal(size=50)
    centres = optimum + rng.normal(size=(400, 50))
    squared_radii = ((centres - optimum) ** 2).sum(axis=1) + np.r_[np.zeros(20), rng.uniform(0.1, 5, 380)]
    target = optimum + rng.uniform(0.05, 0.2, 20) @ (optimum - centres[:20])  # so the first 20 balls hold it back

    def evaluate(x):
        margins = squared_radii - ((centres - x) ** 2).sum(axis=1)
        return Evaluation((x - target) @ (x - target), 2 * (x - target), margins, 2 * (centres - x))

    assert solve(evaluate, np.zeros(50)) == pytest.approx(optimum, abs=1e-3)


def test_the_step_is_the_quadratic_programs_minimum():
    rng = np.random.default_rng(0)
    for penalty in np.geomspace(0.1, 100, 10):
        root, jacobian = rng.normal(size=(4, 4)), rng.normal(size=(9, 4))
        hessian, gradient, margins = root @ root.T + 0.1 * np.eye(4), 3 * rng.normal(size=4), rng.normal(size=9)
        step = ElasticQp(gradient, hessian, np.full(4, -0.5), np.full(4, 0.3)).solve(margins, jacobian, penalty)

        def cost(z, hessian=hessian, gradient=gradient, penalty=penalty):
            return (gradient @ z[:4] + z[:4] @ hessian @ z[:4] / 2) / penalty + z[4:].sum() + 0.05 * z[4:] @ z[4:]

        rows = {"type": "ineq", "fun": lambda z, c, J: c + J @ z[:4] + z[4:], "args": (margins, jacobian)}
        bounds = [(-0.5, 0.3)] * 4 + [(0, np.inf if margin < 0 else 0) for margin in margins]
        expected = minimize(cost, np.zeros(13), bounds=bounds, constraints=rows, tol=1e-12).x
        assert step.change == pytest.approx(expected[:4], abs=1e-4)
        assert step.violation == pytest.approx(violation_of(-expected[4:]), abs=1e-4)
        slope = gradient + hessian @ step.change - step.multipliers @ jacobian
        assert np.clip(step.change - slope, -0.5, 0.3) == pytest.approx(step.change, abs=1e-8)


def test_it_converges_with_gradients_that_are_a_fifth_wrong():
    rng = np.random.default_rng(0)
    cost, margins, first, _, optimum = TEXTBOOK["HS43"]

    def evaluate(x):
        exact = program(cost, margins)(x)
        return exact._replace(jacobian=exact.jacobian * rng.uniform(0.8, 1.2, (3, 1)))

    assert solve(evaluate, first, tolerance=1e-6) == pytest.approx(optimum, abs=1e-2)


def test_a_constraint_that_has_no_gradient_until_it_is_violated():
    def evaluate(x):
        is_outside = x @ x > 1
        return Evaluation(-x.sum(), -np.ones(2), np.array([min(1 - x @ x, 0)]), -2 * x[None] * is_outside)

    assert solve(evaluate, [0.5, -0.5], tolerance=1e-5).sum() == pytest.approx(np.sqrt(2), abs=1e-3)


def test_it_restarts_from_a_local_minimum_of_the_violation():
    def dip(x):
        return [-(x[0] - 3) * ((x[0] - 6) ** 2 + 0.1)]  # met up to 3, and nearly met around 6

    bounds, visited = (np.array([-9.0]), np.array([9.0])), []
    solve_in_trust_region(program(lambda x: 0.01 * x @ x, dip, visited), np.array([6.1]), bounds, 50, 1e-6, restarts=0)
    assert np.min(visited) > 3
    assert solve(program(lambda x: 0.01 * x @ x, dip), [6.1], *bounds) == pytest.approx([0], abs=1e-3)


def test_it_backs_away_from_where_the_program_is_not_finite():
    def evaluate(x):
        cost = 10 * x[0] - np.log(x[0]) if x[0] > 0 else np.nan
        return Evaluation(cost, 10 - 1 / x, np.zeros(0), np.zeros((0, 1)))

    assert solve(evaluate, [1.1]) == pytest.approx([0.1], abs=1e-3)
    assert solve(evaluate, [-1]) is None


@pytest.mark.parametrize("solver", SOLVERS)
def test_only_a_feasible_and_accepted_point_is_returned(solver):
    assert solve(program(lambda x: x @ x, lambda x: [x[0] - 1, -x[0]]), [3, 3], solver=solver) is None
    assert solve(program(lambda x: x @ x), [3, 3], solver=solver, accepts=lambda _: False) is None


def test_the_iterations_limit_the_work():
    visited = []
    assert rosen(solve(program(rosen, visited=visited), [-1.2, 1], iterations=3)) > 1
    assert len(visited) < 15


def test_an_unknown_solver_lists_the_known():
    with pytest.raises(InputError, match="trust_region"):
        solve(program(rosen), [0, 0], solver="trust")

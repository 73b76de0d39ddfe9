"""Finding and optimising paths on any chart."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import Code, InputError, MoveError
from ur5e_ik.ik.angle_wrap import long_ways, shortest_ways, unbounded_joints
from ur5e_ik.motion.moves import PLANNING_TIME
from ur5e_ik.motion.segments import violation_error
from ur5e_ik.numerics.poses import finite_vector, polyline_length
from ur5e_ik.planning.charts.chart import Chart
from ur5e_ik.planning.charts.nlp import Evaluation, minimise
from ur5e_ik.planning.sampling.path_finder import Curve, PathFinder, check_ends, find_curve
from ur5e_ik.robot import multibody_of
from ur5e_ik.scene.scene import Scene, workcell_of

_CONTROL_POINTS, _SAMPLES, _ROUNDS = 9, 25, 4
_STANDOFF, _FAR = 0.008, 0.15  # m
_SMOOTHING = 0.002


def find_path(
    scene: Scene,
    chart: Chart,
    start: ArrayLike,
    goal: ArrayLike,
    *,
    near: ArrayLike | None = None,
    planning_time: float = PLANNING_TIME,
    seed: int = 0,
) -> Curve:
    """A clear, smooth path between two points of the chart. Raises MoveError if there is none.

    The start's joints are wound toward `near`, and the goal's toward the start's. A joint without limits goes the
    long way round if no path is found the short way.
    """
    size, keep_outs = len(scene.robot.joint_names), workcell_of(scene).keep_outs
    finder, states = PathFinder(keep_outs, chart._mapping(size), seed), []
    for name, given in (("start", start), ("goal", goal)):
        y = finite_vector(given, len(chart.lower), f"the {name}")
        near = chart.joints(y) if near is None else finite_vector(near, size, "near")
        if (state := finder.local_planner.state(y, near)) is None:
            raise MoveError(Code.UNREACHABLE, f"the {name} is outside the chart's domain or the joint limits")
        near = state[-size:]
        states.append(state)
    check_ends(keep_outs, states[0][-size:], states[1][-size:])
    groups = _goal_windings(chart, states[0], states[1], unbounded_joints(multibody_of(scene.robot)))
    return find_curve([(finder, states[0], goals) for goals in groups if goals], planning_time)


def _goal_windings(
    chart: Chart, start: np.ndarray, goal: np.ndarray, is_unbounded: np.ndarray
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The states that are the same posture as `goal`: those the short way round from `start`, then the long way."""
    if not is_unbounded.any():
        return [goal], []
    y_start, q_start = np.split(start, [len(chart.lower)])
    y_goal, q_goal = np.split(goal, [len(chart.lower)])
    is_periodic = np.isin(np.arange(len(y_goal)), chart.periodic)
    coordinates = shortest_ways(y_goal, y_start, is_periodic)
    short = [np.r_[y, q] for y in coordinates for q in shortest_ways(q_goal, q_start, is_unbounded)]
    return short, [np.r_[coordinates[0], q] for q in long_ways(q_goal, q_start, is_unbounded)]


def optimise_path(scene: Scene, chart: Chart, path: Curve, *, solver: str = "line_search") -> Curve:
    """The shortest smooth path near this one that is clear and in the domain; this one, if none is shorter.

    It is a cubic B-spline in the chart, held to the constraints at samples and then checked at every instant.
    Where that check fails, the place becomes a sample too.
    """
    if not isinstance(path, Curve) or np.shape(path.coordinates)[1:] != np.shape(chart.lower):
        raise InputError("the path must be one that find_path gave for this chart")
    if breach := workcell_of(scene).keep_outs.first_violation(path.joints):
        raise violation_error(workcell_of(scene), path.joints, *breach)
    check_ends(workcell_of(scene).keep_outs, *path.joints[[0, -1]])
    if polyline_length(path.joints) < 1e-6:
        return path
    spline, places = _Spline(scene, chart, path), np.linspace(0.0, 1.0, _SAMPLES)
    finder = PathFinder(workcell_of(scene).keep_outs, chart._mapping(path.joints.shape[1]), 0)
    free, bounds = spline.fitted, spline.bounds()
    for _ in range(_ROUNDS):
        found = minimise(spline.evaluator(places), free, bounds, iterations=25, solver=solver, tolerance=1e-3)
        if found is None:
            break
        free, (curve, fault) = found, spline.trace(found, finder)
        if curve is not None:
            return curve if polyline_length(curve.joints) < polyline_length(path.joints) else path
        places = np.r_[places, np.clip(fault + np.array([-0.003, 0.007, 0.017]), 0.002, 0.998)]
    return path


class _Spline:
    """Its ends are the path's, and its other control points are free."""

    def __init__(self, scene: Scene, chart: Chart, path: Curve) -> None:
        from scipy.interpolate import BSpline

        self._cell, self._chart, self._path = workcell_of(scene), chart, path
        knots = np.r_[0.0, 0.0, 0.0, np.linspace(0.0, 1.0, _CONTROL_POINTS - 2), 1.0, 1.0, 1.0]
        self._basis, self._ends = BSpline(knots, np.eye(_CONTROL_POINTS), 3), path.coordinates[[0, -1]]
        along = np.r_[0.0, np.cumsum(np.linalg.norm(np.diff(path.joints, axis=0), axis=1))]
        self._shares, self._scale = along / along[-1], 1.0 / along[-1]
        weights = self._basis(self._shares)
        free = np.linalg.lstsq(weights[:, 1:-1], path.coordinates - weights[:, [0, -1]] @ self._ends, rcond=None)[0]
        self.fitted = np.clip(free.ravel(), *self.bounds())
        # Samples keep some room for what lies between them, but cannot be asked for more than the ends have.
        self._standoffs = np.minimum(
            self._cell.query.part_distances(path.joints[[0, -1]], _FAR)[0].min(axis=0), _STANDOFF
        )
        self._spares = 0.1 * np.min([chart.domain(y)[0] for y in self._ends], axis=0)

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        is_periodic = np.isin(np.arange(len(self._chart.lower)), self._chart.periodic)
        lower, upper = (
            np.where(is_periodic, -np.inf, self._chart.lower),
            np.where(is_periodic, np.inf, self._chart.upper),
        )
        return np.tile(lower, _CONTROL_POINTS - 2), np.tile(upper, _CONTROL_POINTS - 2)

    def evaluator(self, places: np.ndarray) -> Callable[[np.ndarray], Evaluation]:
        """The first `_SAMPLES` places are even, and give the cost."""
        weights, robot, chart = self._basis(places), self._cell.robot, self._chart
        guide = np.column_stack([np.interp(places, self._shares, column) for column in self._path.joints.T])
        turn = math.tau * np.array(self._cell.multibody.periodic)
        steps, bends = (
            np.diff(np.eye(len(places))[:_SAMPLES], order, axis=0) * (_SAMPLES - 1) ** order for order in (1, 2)
        )
        energy = (steps.T @ steps + _SMOOTHING * bends.T @ bends) * self._scale / (_SAMPLES - 1)

        def evaluate(free: np.ndarray) -> Evaluation:
            points = [(chart.joints(y), chart.derivative(y), *chart.domain(y)) for y in weights @ self._points(free)]
            rows, derivatives, inside, inward = (np.array(column) for column in zip(*points, strict=True))
            rows += turn * np.round((guide - rows) / math.tau)
            distances, outward = self._cell.query.part_distances(rows, _FAR)
            room = np.minimum(np.minimum(rows - robot.lower, robot.upper - rows), 1.0)
            tightest, each = room.argmin(axis=1), np.arange(len(rows))
            toward = np.where(rows - robot.lower < robot.upper - rows, 1.0, -1.0) * (room < 1.0)
            margins = np.column_stack([distances - self._standoffs, inside - self._spares, room[each, tightest]])
            limit_slopes = (toward[:, :, None] * derivatives)[each, tightest, None]
            slopes = np.concatenate([outward @ derivatives, inward, limit_slopes], axis=1)
            gradient = weights[:, 1:-1].T @ np.einsum("kn,knd->kd", energy @ rows, derivatives)
            by_point = np.einsum("kc,kmd->kmcd", weights[:, 1:-1], slopes).reshape(margins.size, -1)
            return Evaluation(0.5 * float(np.sum(rows * (energy @ rows))), gradient.ravel(), margins.ravel(), by_point)

        return evaluate

    def trace(self, free: np.ndarray, finder: PathFinder) -> tuple[Curve | None, float]:
        """The curve if it is sound, or else the share of it at which it is not."""
        count = int(1.5 / self._scale / 0.015) + 25
        coordinates, rows = self._basis(np.linspace(0.0, 1.0, count)) @ self._points(free), [self._path.joints[0]]
        for y in coordinates[1:]:
            state = finder.local_planner.state(y, rows[-1])
            if state is None or np.abs(state[len(y) :] - rows[-1]).max() > 0.1:
                return None, len(rows) / count
            rows.append(state[len(y) :])
        if found := self._cell.keep_outs.first_violation(np.array(rows)):
            return None, found[0] / count
        return Curve(coordinates, np.array(rows)) if np.allclose(
            rows[-1], self._path.joints[-1], atol=1e-6
        ) else None, 1.0

    def _points(self, free: np.ndarray) -> np.ndarray:
        return np.vstack([self._ends[0], free.reshape(_CONTROL_POINTS - 2, -1), self._ends[1]])

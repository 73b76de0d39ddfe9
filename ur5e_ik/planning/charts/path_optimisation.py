"""Shortening a path on any chart, by optimisation.

The path becomes a cubic B-spline y(u) in the chart, for u from 0 to 1, whose inner control points are the variables.
With q(u) its joints, ' for d/du, and L the length of the given path:

    minimise    the integral of (|q'|^2 + smoothing |q''|^2) / 2 L
    subject to  clearance from the keep-outs, the chart's domain, and the joint limits, at samples of u

The result is then checked at every instant. Where that fails, samples are added, and it is solved again.

See Cohn et al., "Planning along Differentiable Charts of Constraint Manifolds with General-Purpose IK Solvers".
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ur5e_ik.collision.lanes.lane_check import LaneCheck
from ur5e_ik.errors import InputError
from ur5e_ik.ik.angle_wrap import turns_toward
from ur5e_ik.motion.path import chord_lengths, running_sum
from ur5e_ik.motion.segments import check_clear
from ur5e_ik.numerics.poses import polyline_length
from ur5e_ik.planning.arguments import check_type
from ur5e_ik.planning.charts.chart import Chart, compile_chart, optimiser_bounds
from ur5e_ik.planning.charts.differentiable_ik import Constraint
from ur5e_ik.planning.charts.nlp import Evaluation, minimise
from ur5e_ik.planning.sampling.local_planner import LocalPlanner
from ur5e_ik.planning.sampling.path_finder import Curve, check_ends
from ur5e_ik.scene.scene import Scene, workcell_of
from ur5e_ik.scene.workcell import Workcell

_MIN_LENGTH = 1e-6  # rad; a shorter path is left alone
_DEGREE = 3
_CONTROL_POINTS = 9
_FREE_POINTS = _CONTROL_POINTS - 2
_SMOOTHING = 0.002
_ROUNDS = 4
_ITERATIONS = 25  # in each round
_TOLERANCE = 1e-3
# In m or rad, for each attempt in turn. A long step may land deep in an obstacle, where the gradients lead nowhere.
_MAX_CHANGES = (math.inf, 0.15, 0.04)

# Samples, as values of u.
_EVEN_SAMPLES = 25
_ADDED_SAMPLES = np.array([-0.003, 0.007, 0.017])  # from where a check fails
_MIN_ADDED_SAMPLE = 0.002
_MAX_ADDED_SAMPLE = 0.998

# Samples keep some room for what lies between them.
_PADDING = 0.008  # m
_DOMAIN_PADDING = 0.1  # as a fraction of the domain's values at the path's ends
# Anything further away than these has no gradient.
_MAX_DISTANCE = 0.15  # m, to a keep-out
_MAX_LIMIT_MARGIN = 1.0  # rad, to a joint limit

# The rows of the result.
_ROW_SPACING = 0.015  # rad
_ROW_OVERSAMPLING = 1.5  # since the joints do not move evenly with u
_MIN_ROWS = 25
_MAX_JOINT_JUMP = 0.1  # rad between rows; more is another branch
_END_TOLERANCE = 1e-6  # rad


def optimise_path(scene: Scene, chart: Chart, path: Curve, *, solver: str = "line_search") -> Curve:
    """The shortest smooth path near this one that is clear and in the chart's domain; this one, if none is shorter.

    `path` is from `find_path`, on the same chart. `solver` is "line_search" (SLSQP) or "trust_region" (Sl1QP).
    Raises MoveError if `path` is not clear in this scene.
    """
    check_type(chart, Chart, "chart")
    if not isinstance(path, Curve) or np.shape(path.coordinates)[1:] != np.shape(chart.lower):
        raise InputError("the path must be one that find_path gave for this chart")
    cell = workcell_of(scene)
    check_clear(cell, path.joints)
    check_ends(cell.keep_outs, path.joints[0], path.joints[-1])
    length = polyline_length(path.joints)
    if length < _MIN_LENGTH:
        return path

    program = _SplineProgram(cell, chart, path)
    for max_change in _MAX_CHANGES:
        curve = _solve(program, solver, max_change)
        if curve is not None and polyline_length(curve.joints) < length:
            return curve
    return path


def _solve(program: "_SplineProgram", solver: str, max_change: float) -> Curve | None:
    """The best clear spline that the solver finds within `max_change` of the first guess, in each coordinate."""
    samples = np.linspace(0.0, 1.0, _EVEN_SAMPLES)
    variables = program.initial_guess
    lower, upper = program.bounds
    bounds = (np.maximum(lower, variables - max_change), np.minimum(upper, variables + max_change))
    for _ in range(_ROUNDS):
        evaluate = program.evaluator(samples)
        solved = minimise(evaluate, variables, bounds, iterations=_ITERATIONS, solver=solver, tolerance=_TOLERANCE)
        if solved is None:
            return None
        variables = solved
        curve, failed_at = program.check(variables)
        if curve is not None:
            return curve
        samples = np.r_[samples, np.clip(failed_at + _ADDED_SAMPLES, _MIN_ADDED_SAMPLE, _MAX_ADDED_SAMPLE)]
    return None


class _Checked(NamedTuple):
    """The outcome of checking a spline at every instant."""

    curve: Curve | None  # None if it fails
    failed_at: float = 1.0  # the value of u at which it does


class _SplineProgram:
    """The nonlinear program for one path. Its variables are the inner control points, flattened."""

    def __init__(self, cell: Workcell, chart: Chart, path: Curve) -> None:
        from scipy.interpolate import BSpline  # slow to import, and the controller never needs it

        self._cell = cell
        self._chart = chart
        self._path = path
        self._ends = path.coordinates[[0, -1]]
        compiled_chart = compile_chart(chart, path.joints.shape[1])
        self._local_planner = LocalPlanner(compiled_chart, LaneCheck(cell.keep_outs.lane_model()), 0)

        # Clamped, so that it starts and ends at its first and last control points.
        inner_knots = np.linspace(0.0, 1.0, _CONTROL_POINTS - _DEGREE + 1)
        knots = np.r_[np.zeros(_DEGREE), inner_knots, np.ones(_DEGREE)]
        self._basis = BSpline(knots, np.eye(_CONTROL_POINTS), _DEGREE)

        distances = running_sum(chord_lengths(path.joints))
        self._path_u = distances / distances[-1]
        self._inverse_length = 1.0 / distances[-1]

        lower, upper = optimiser_bounds(chart.lower, chart.upper, chart.periodic)
        self.bounds = (np.tile(lower, _FREE_POINTS), np.tile(upper, _FREE_POINTS))
        self.initial_guess = np.clip(self._fit_to_path(), *self.bounds)

        # The ends are fixed, so no sample can be asked for more room than they have.
        end_distances, _ = cell.query.part_distances(path.joints[[0, -1]], _MAX_DISTANCE)
        self._paddings = np.minimum(end_distances.min(axis=0), _PADDING)
        self._domain_paddings = _DOMAIN_PADDING * np.min([chart.domain(y)[0] for y in self._ends], axis=0)

    def evaluator(self, samples: np.ndarray) -> Callable[[np.ndarray], Evaluation]:
        """The program with its constraints at these values of u. The first _EVEN_SAMPLES of them give the cost."""
        weights = self._basis(samples)
        free_weights = weights[:, 1:-1]
        cost_matrix = self._cost_matrix(len(samples))
        path_joints = np.column_stack([np.interp(samples, self._path_u, column) for column in self._path.joints.T])
        is_angle = np.array(self._cell.multibody.periodic)

        # In the subscripts, k is a sample, n a joint, d a coordinate, c a control point and m a constraint.
        def evaluate(variables: np.ndarray) -> Evaluation:
            joints, dq_dy, domain = self._sample_chart(weights @ self._control_points(variables))
            joints += turns_toward(joints, path_joints, is_angle)

            cost_by_joints = cost_matrix @ joints
            cost = 0.5 * float(np.sum(joints * cost_by_joints))
            gradient = free_weights.T @ np.einsum("kn,knd->kd", cost_by_joints, dq_dy)

            distances, distances_by_joints = self._cell.query.part_distances(joints, _MAX_DISTANCE)
            limits = self._nearest_joint_limits(joints, dq_dy)
            margins = np.column_stack(
                [distances - self._paddings, domain.values - self._domain_paddings, limits.values]
            )
            margins_by_y = np.concatenate([distances_by_joints @ dq_dy, domain.gradient, limits.gradient], axis=1)
            jacobian = np.einsum("kc,kmd->kmcd", free_weights, margins_by_y).reshape(margins.size, -1)
            return Evaluation(cost, gradient.ravel(), margins.ravel(), jacobian)

        return evaluate

    def check(self, variables: np.ndarray) -> _Checked:
        """The spline as a curve, if it stays in the domain, on its branch and clear, and ends where the path does."""
        count = int(_ROW_OVERSAMPLING / self._inverse_length / _ROW_SPACING) + _MIN_ROWS
        coordinates = self._basis(np.linspace(0.0, 1.0, count)) @ self._control_points(variables)
        rows = [self._path.joints[0]]
        for y in coordinates[1:]:
            state = self._local_planner.state_at(y, rows[-1])
            if state is None or np.abs(state[len(y) :] - rows[-1]).max() > _MAX_JOINT_JUMP:
                return _Checked(None, len(rows) / count)
            rows.append(state[len(y) :])

        joints = np.array(rows)
        violation = self._cell.keep_outs.first_violation(joints)
        if violation:
            row, _ = violation
            return _Checked(None, row / count)
        if not np.allclose(joints[-1], self._path.joints[-1], atol=_END_TOLERANCE):
            return _Checked(None, 1.0)
        return _Checked(Curve(coordinates, joints))

    def _control_points(self, variables: np.ndarray) -> np.ndarray:
        return np.vstack([self._ends[0], variables.reshape(_FREE_POINTS, -1), self._ends[1]])

    def _fit_to_path(self) -> np.ndarray:
        """The variables whose spline is nearest to the given path, by least squares."""
        weights = self._basis(self._path_u)
        without_ends = self._path.coordinates - weights[:, [0, -1]] @ self._ends
        return np.linalg.lstsq(weights[:, 1:-1], without_ends, rcond=None)[0].ravel()

    def _cost_matrix(self, sample_count: int) -> np.ndarray:
        """H, such that the cost is half the sum over the joints of q^T H q, with q that joint at each sample."""
        intervals = _EVEN_SAMPLES - 1
        even_samples = np.eye(sample_count)[:_EVEN_SAMPLES]
        first = np.diff(even_samples, 1, axis=0) * intervals
        second = np.diff(even_samples, 2, axis=0) * intervals**2
        return (first.T @ first + _SMOOTHING * second.T @ second) * self._inverse_length / intervals

    def _sample_chart(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, Constraint]:
        """The chart's joints, derivative and domain, each stacked over these rows of coordinates."""
        joints = []
        derivatives = []
        domain_values = []
        domain_gradients = []
        for y in points:
            joints.append(self._chart.joints(y))
            derivatives.append(self._chart.derivative(y))
            values, gradient = self._chart.domain(y)
            domain_values.append(values)
            domain_gradients.append(gradient)
        return np.array(joints), np.array(derivatives), Constraint(np.array(domain_values), np.array(domain_gradients))

    def _nearest_joint_limits(self, joints: np.ndarray, dq_dy: np.ndarray) -> Constraint:
        """One constraint for each sample: the margin of its joint that is nearest to a limit, and its gradient by y."""
        above_lower = joints - self._cell.robot.lower
        below_upper = self._cell.robot.upper - joints
        margins = np.minimum(np.minimum(above_lower, below_upper), _MAX_LIMIT_MARGIN)
        signs = np.where(above_lower < below_upper, 1.0, -1.0)
        signs[margins >= _MAX_LIMIT_MARGIN] = 0.0
        samples = np.arange(len(joints))
        nearest = margins.argmin(axis=1)
        return Constraint(margins[samples, nearest], (signs[:, :, None] * dq_dy)[samples, nearest, None])

"""Choosing a grasp: the reachable, clear one of least cost, by optimising its free parameters through IK.

The grasps of an object are a chart: parameters y give the tool's pose, and IK on one branch gives the joints q(y).

    minimise    cost(q(y))
    subject to  clearance from the keep-outs, reachability, the joint limits, and the bounds of y

That has many local minima, so it is started from the cheapest of many random grasps, on each of a few branches.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import Code, InputError, MoveError
from ur5e_ik.ik.branches import BRANCHES, Branch
from ur5e_ik.model.unit_hints import position_hint
from ur5e_ik.numerics.checks import finite_vector, format_vector, non_negative
from ur5e_ik.numerics.poses import checked_pose, from_xyz_rpy
from ur5e_ik.planning.arguments import check_type
from ur5e_ik.planning.charts.chart import PoseChart, optimiser_bounds
from ur5e_ik.planning.charts.differentiable_ik import DifferentiableIK
from ur5e_ik.planning.charts.nlp import Evaluation, minimise
from ur5e_ik.robot import multibody_of, ur_geometry_of
from ur5e_ik.scene.scene import Scene, workcell_of

_SAMPLE_COUNTS = (200, 600, 2000, 6000)  # random grasps in each round, until one serves
_MAX_STARTS = 3  # of the optimiser, in each round
_MAX_SEED = 2**64

_PADDING = 2e-5  # m; more than the solver's tolerance
_MAX_DISTANCE = 0.1  # m; a keep-out that is further away has no gradient
_MAX_LIMIT_MARGIN = math.tau  # rad; stands for a joint without limits
_MAX_RESIDUAL = 1e-6  # m and rad, of the IK at a grasp that counts as reached
_DIFFERENCE_STEP = 1e-6  # rad, for the gradient of a user's cost
# These bring the cost and the constraints to like sizes.
_COST_SCALE = 0.05
_DISTANCE_SCALE = 10.0  # 1/m


@dataclass(frozen=True, eq=False)
class Grasps:
    """All the ways to hold an object, as a family of poses of the tool.

    Attributes:
        pose: A function from a vector of parameters to the tool's 4x4 pose in the base.
        lower: The least value of each parameter.
        upper: The greatest value of each parameter.
        periodic: The indices of the parameters that are free angles in rad, which the optimiser may take past those.
    """

    pose: Callable[[np.ndarray], np.ndarray]
    lower: ArrayLike
    upper: ArrayLike
    periodic: Sequence[int] = ()

    @classmethod
    def cylinder(
        cls, pose: ArrayLike, *, depth: float = 0.0, slide: float = 0.0, tilt: float = 0.0, roll: float = 0.0
    ) -> "Grasps":
        """From any side of a cylinder along the z of `pose`. Its axis lies along the tool's y, `depth` m ahead.

        The grasp may `slide` along the axis in m, `tilt` toward it and `roll` about the approach in rad, each way by so
        much. Its parameters are the slide, the angle about the axis, the tilt and the roll.
        """
        X_object = checked_pose(pose, "the pose")
        X_back = from_xyz_rpy(0, 0, -non_negative(depth, "depth"))
        spans = finite_vector([slide, math.pi, tilt, roll], 4, "slide, tilt and roll")
        if spans.min() < 0.0:
            raise InputError("slide, tilt and roll must be at least 0")
        angles = (1, 2, 3)
        periodic = [index for index in angles if spans[index] >= math.pi]
        return cls(partial(_around_cylinder, X_object, X_back), -spans, spans, periodic)


def _around_cylinder(X_object: np.ndarray, X_back: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The tool's pose for a grasp's slide, angle about the axis, tilt and roll."""
    slide, angle, tilt, roll = y.tolist()
    X_approach = from_xyz_rpy(0.0, 0.0, slide, 0.5 * math.pi + tilt, 0.0, angle)
    return X_object @ X_approach @ from_xyz_rpy(0.0, 0.0, 0.0, yaw=roll) @ X_back


class Grasp(NamedTuple):
    """One way to hold an object."""

    q: np.ndarray  # the joints, in rad
    pose: np.ndarray  # the tool's, 4x4
    parameters: np.ndarray  # as `Grasps.pose` takes them
    cost: float


def choose_grasp(
    scene: Scene, grasps: Grasps, near: ArrayLike, *, cost: Callable[[np.ndarray], float] | None = None, seed: int = 0
) -> Grasp:
    """The cheapest clear grasp that is found on any branch of a UR arm: its `q`, `pose`, `parameters` and `cost`.

    Its joints have the whole turns that bring them nearest to the joints `near`. `cost` is a function of the joints, by
    default their squared distance from `near`. The same `seed` gives the same grasp. Raises MoveError if none serves.
    """
    search = GraspSearch(scene, grasps, near, cost)
    rng = np.random.default_rng(int(non_negative(seed, "seed", _MAX_SEED)))
    for count in _SAMPLE_COUNTS:
        samples = rng.uniform(search.lower, search.upper, (count, len(search.lower)))
        candidates = search.solve_all(samples)
        starts = _choose_starts(scene, candidates)
        results = [search.descend(BRANCHES[branch], parameters) for branch, parameters in starts.items()]
        found = [grasp for grasp in results if grasp is not None]
        if found:
            return min(found, key=lambda grasp: grasp.cost)

    if len(candidates.costs) == 0:
        hint = position_hint(multibody_of(scene.robot), np.asarray(grasps.pose(samples[0]))[:3, 3])
        raise MoveError(Code.UNREACHABLE, f"no grasp is within reach{hint}")
    violation = scene.violation(candidates.joints[candidates.costs.argmin()])
    raise MoveError(Code.KEEP_OUT, f"no grasp is clear; at the cheapest, {violation}")


class _Candidates(NamedTuple):
    """The IK solutions of random grasps. Each array has a row for each solution."""

    parameters: np.ndarray
    branches: np.ndarray  # indices into BRANCHES
    joints: np.ndarray
    costs: np.ndarray


def _choose_starts(scene: Scene, candidates: _Candidates) -> dict[int, np.ndarray]:
    """The parameters to optimise from, by branch index: those of the cheapest clear candidates on a few branches."""
    cell = workcell_of(scene)
    clear = np.flatnonzero(cell.keep_outs.are_free(candidates.joints))
    starts: dict[int, np.ndarray] = {}
    for index in clear[np.argsort(candidates.costs[clear])].tolist():
        branch = candidates.branches[index]
        if branch not in starts:
            starts[branch] = candidates.parameters[index]
            if len(starts) == _MAX_STARTS:
                break
    if starts:
        return starts

    # None is clear, but the optimiser may still find a way out from those that penetrate least.
    distances, _ = cell.query.part_distances(candidates.joints, 0.0)
    shallowest = np.argsort(distances.sum(axis=1))[-_MAX_STARTS:]
    return {candidates.branches[index]: candidates.parameters[index] for index in shallowest}


class _GraspChart(PoseChart):
    """An object's grasps, on one branch."""

    def __init__(self, grasps: Grasps, ik: DifferentiableIK, reachability: str) -> None:
        super().__init__(ik, reachability)
        self._grasps = grasps

    def pose(self, y: np.ndarray) -> np.ndarray:
        return self._grasps.pose(y)

    def is_reached(self, y: np.ndarray) -> bool:
        """Whether the joints at `y` put the tool at its pose, and not just as near as they can."""
        return np.abs(self._point_at(y).solution.residual).max() < _MAX_RESIDUAL


class GraspSearch:
    """One problem of `choose_grasp`, with its arguments checked."""

    def __init__(
        self, scene: Scene, grasps: Grasps, near: ArrayLike, cost: Callable[[np.ndarray], float] | None = None
    ) -> None:
        self._query = workcell_of(scene).query
        check_type(grasps, Grasps, "grasps")
        ur_geometry_of(scene.robot)  # refuses any other arm
        self._robot = scene.robot
        self._grasps = grasps
        self._cost = cost
        self._near = finite_vector(near, len(scene.robot.joint_names), "near")
        self.lower = finite_vector(grasps.lower, np.size(grasps.lower), "the grasps' lower bounds")
        self.upper = finite_vector(grasps.upper, len(self.lower), "the grasps' upper bounds")
        if (self.lower > self.upper).any():
            raise InputError("a lower bound of the grasps is above its upper bound")

    def solve_all(self, samples: np.ndarray) -> _Candidates:
        """Every IK solution of the grasps with these rows of parameters, whether it is clear or not."""
        by_branch = self._wrapped(self._robot.ik_all_batch([self._grasps.pose(y) for y in samples]))
        sample_indices, branches = np.nonzero(np.isfinite(by_branch[:, :, 0]))
        joints = by_branch[sample_indices, branches]
        if self._cost is None:
            costs = ((joints - self._near) ** 2).sum(axis=1)
        else:
            costs = np.array([self._cost(q) for q in joints])
        return _Candidates(samples[sample_indices], branches, joints, costs)

    def descend(
        self,
        branch: Branch,
        first: np.ndarray,
        *,
        reachability: str = "direct",
        regularisation: str = "residual",
        solver: str = "line_search",
        iterations: int = 15,
    ) -> Grasp | None:
        """One run of the optimiser, on one branch, from the parameters `first`. None if it finds no valid grasp."""
        chart = _GraspChart(self._grasps, DifferentiableIK(self._robot, branch, regularisation), reachability)
        evaluate = partial(self._evaluate, chart)
        is_valid = partial(self._is_valid, chart)
        lower, upper = optimiser_bounds(self.lower, self.upper, self._grasps.periodic)

        y = first
        if (lower != upper).any():
            best = minimise(evaluate, first, (lower, upper), iterations=iterations, solver=solver, accepts=is_valid)
            if best is not None:
                y = best
        if not is_valid(y):
            return None
        q = self._wrapped(chart.joints(y))
        cost, _ = self._cost_and_gradient(q)
        return Grasp(q, self._grasps.pose(y), y, cost)

    def _evaluate(self, chart: _GraspChart, y: np.ndarray) -> Evaluation:
        """The nonlinear program at the parameters `y`."""
        q = self._wrapped(chart.joints(y))
        dq_dy = chart.derivative(y)
        reachable = chart.domain(y)
        distances, distances_by_joints = self._query.part_distances(q[None], _MAX_DISTANCE)
        limit_margins = np.minimum(np.r_[q - self._robot.lower, self._robot.upper - q], _MAX_LIMIT_MARGIN)
        margins = np.r_[_DISTANCE_SCALE * (distances[0] - _PADDING), reachable.values, limit_margins]
        jacobian = np.vstack([_DISTANCE_SCALE * distances_by_joints[0] @ dq_dy, reachable.gradient, dq_dy, -dq_dy])
        cost, cost_by_joints = self._cost_and_gradient(q)
        return Evaluation(_COST_SCALE * cost, _COST_SCALE * cost_by_joints @ dq_dy, margins, jacobian)

    def _is_valid(self, chart: _GraspChart, y: np.ndarray) -> bool:
        """Whether the grasp is reached and clear, exactly, and not just to the solver's tolerance."""
        return chart.is_reached(y) and not self._query.violations(self._wrapped(chart.joints(y)))

    def _wrapped(self, q: np.ndarray) -> np.ndarray:
        """Joints with the whole turns that bring them nearest to `near`, or one turn back where that passes a limit."""
        nearest = q + math.tau * np.round((self._near - q) / math.tau)
        turned_up = np.where(nearest < self._robot.lower, nearest + math.tau, nearest)
        return np.where(nearest > self._robot.upper, nearest - math.tau, turned_up)

    def _cost_and_gradient(self, q: np.ndarray) -> tuple[float, np.ndarray]:
        """At these joints. A user's cost gets its gradient by forward differences."""
        if self._cost is None:
            offset = q - self._near
            return float(offset @ offset), 2.0 * offset
        cost = float(self._cost(q))
        if not math.isfinite(cost):
            raise InputError(f"the cost is {cost} at {format_vector(q)}; it must be finite")
        neighbours = q + _DIFFERENCE_STEP * np.eye(len(q))
        return cost, (np.array([self._cost(neighbour) for neighbour in neighbours]) - cost) / _DIFFERENCE_STEP

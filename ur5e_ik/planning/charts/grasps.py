"""Choosing a grasp: the reachable, clear one of least cost, by optimising its free parameters through IK."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import Code, InputError, MoveError
from ur5e_ik.ik.ur_geometry import BRANCHES, Branch
from ur5e_ik.model.unit_hints import position_hint
from ur5e_ik.numerics.poses import checked_pose, finite_vector, format_vector, from_xyz_rpy, non_negative
from ur5e_ik.planning.charts.chart import PoseChart
from ur5e_ik.planning.charts.differentiable_ik import DifferentiableIK
from ur5e_ik.planning.charts.nlp import Evaluation, minimise
from ur5e_ik.robot import multibody_of
from ur5e_ik.scene.scene import Scene, workcell_of

_DRAWS = (200, 600, 2000, 6000)
_POLISHED = 3
_FAR = 0.1  # m
_COST_SCALE, _DISTANCE_SCALE = 0.05, 10.0
_STANDOFF = 2e-5  # m; more than the solver's tolerance


@dataclass(frozen=True, eq=False)
class Grasps:
    """The ways to hold an object: the tool's `pose` for parameters within bounds. `periodic` indexes free angles."""

    pose: Callable[[np.ndarray], np.ndarray]
    lower: ArrayLike
    upper: ArrayLike
    periodic: Sequence[int] = ()

    @classmethod
    def cylinder(
        cls, pose: ArrayLike, *, depth: float = 0.0, slide: float = 0.0, tilt: float = 0.0, roll: float = 0.0
    ) -> "Grasps":
        """From any side of a cylinder along the z of `pose`. Its axis lies along the tool's y, `depth` ahead.

        The grasp may `slide` along the axis, `tilt` toward it and `roll` about the approach, each way, by so much.
        """
        X_object, X_back = checked_pose(pose, "the pose"), from_xyz_rpy(0, 0, -non_negative(depth, "depth"))
        spans = finite_vector([slide, math.pi, tilt, roll], 4, "slide, tilt and roll")
        if spans.min() < 0.0:
            raise InputError("slide, tilt and roll must be at least 0")
        tool = partial(_around_cylinder, X_object, X_back)
        return cls(tool, -spans, spans, [index for index in (1, 2, 3) if spans[index] >= math.pi])


def _around_cylinder(X_object: np.ndarray, X_back: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The tool's pose for a grasp's slide, angle about the axis, tilt and roll."""
    height, around, tilted, rolled = y.tolist()
    approach = from_xyz_rpy(0.0, 0.0, height, 0.5 * math.pi + tilted, 0.0, around)
    return X_object @ approach @ from_xyz_rpy(0.0, 0.0, 0.0, yaw=rolled) @ X_back


class Grasp(NamedTuple):
    q: np.ndarray
    pose: np.ndarray
    parameters: np.ndarray
    cost: float


def choose_grasp(
    scene: Scene, grasps: Grasps, near: ArrayLike, *, cost: Callable[[np.ndarray], float] | None = None, seed: int = 0
) -> Grasp:
    """Over all branches of a UR arm, wound toward `near`. The default cost is the squared distance from it.

    It draws grasps, and optimises the best few on different branches. Raises MoveError if none serves.
    """
    search, rng = GraspSearch(scene, grasps, near, cost), np.random.default_rng(int(non_negative(seed, "seed", 2**64)))
    for count in _DRAWS:
        drawn = rng.uniform(search.lower, search.upper, (count, len(search.lower)))
        joints = search.wound(scene.robot.ik_all_batch([grasps.pose(y) for y in drawn]))
        draws, slots = np.nonzero(np.isfinite(joints[:, :, 0]))
        costs = (
            np.array([cost(q) for q in joints[draws, slots]])
            if cost
            else ((joints - search.near) ** 2).sum(axis=2)[draws, slots]
        )
        starts: dict[int, int] = {}
        for index in np.argsort(costs).tolist():
            if slots[index] not in starts and not workcell_of(scene).query.violations(
                joints[draws[index], slots[index]]
            ):
                starts[slots[index]] = draws[index]
                if len(starts) == _POLISHED:
                    break
        if not starts:  # the optimiser may still find a way out from the least bad
            gaps = workcell_of(scene).query.part_distances(joints[draws, slots], 0.0)[0].sum(axis=1)
            starts = {slots[index]: draws[index] for index in np.argsort(gaps)[-_POLISHED:]}
        found = [search.descend(BRANCHES[slot], drawn[draw]) for slot, draw in starts.items()]
        if any(found):
            return min(filter(None, found), key=lambda grasp: grasp.cost)
    if not len(draws):
        hint = position_hint(multibody_of(scene.robot), np.asarray(grasps.pose(drawn[0]))[:3, 3])
        raise MoveError(Code.UNREACHABLE, f"no grasp is within reach{hint}")
    broken = scene.violation(joints[draws[costs.argmin()], slots[costs.argmin()]])
    raise MoveError(Code.KEEP_OUT, f"no grasp is clear; at the cheapest, {broken}")


class _GraspChart(PoseChart):
    def __init__(self, grasps: Grasps, ik: DifferentiableIK, reachability: str) -> None:
        super().__init__(ik, reachability)
        self._grasps = grasps

    def pose(self, y: np.ndarray) -> np.ndarray:
        return self._grasps.pose(y)


class GraspSearch:
    def __init__(
        self, scene: Scene, grasps: Grasps, near: ArrayLike, cost: Callable[[np.ndarray], float] | None = None
    ) -> None:
        self._scene, self._grasps, self._cost = scene, grasps, cost
        self.near = finite_vector(near, len(scene.robot.joint_names), "near")
        self.lower = finite_vector(grasps.lower, np.size(grasps.lower), "the grasps' lower bounds")
        self.upper = finite_vector(grasps.upper, len(self.lower), "the grasps' upper bounds")
        if (self.lower > self.upper).any():
            raise InputError("a lower bound of the grasps is above its upper bound")

    def wound(self, q: np.ndarray) -> np.ndarray:
        robot, q = self._scene.robot, q + math.tau * np.round((self.near - q) / math.tau)
        return q + math.tau * (q < robot.lower) - math.tau * (q > robot.upper)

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
        """One run of the optimiser, on one branch."""
        robot, query = self._scene.robot, workcell_of(self._scene).query
        chart = _GraspChart(self._grasps, DifferentiableIK(robot, branch, regularisation), reachability)

        def evaluate(y: np.ndarray) -> Evaluation:
            q, derivative, (inside, inward) = self.wound(chart.joints(y)), chart.derivative(y), chart.domain(y)
            distances, outward = query.part_distances(q[None], _FAR)
            room = np.minimum(np.r_[q - robot.lower, robot.upper - q], math.tau)
            margins = np.r_[_DISTANCE_SCALE * (distances[0] - _STANDOFF), inside, room]
            slopes = np.vstack([_DISTANCE_SCALE * outward[0] @ derivative, inward, derivative, -derivative])
            cost, gradient = self._cost_and_gradient(q)
            return Evaluation(_COST_SCALE * cost, _COST_SCALE * gradient @ derivative, margins, slopes)

        def accepts(y: np.ndarray) -> bool:
            solution = chart._at(y)[0]
            return np.abs(solution.residual).max() < 1e-6 and not query.violations(self.wound(solution.q))

        free = np.isin(np.arange(len(first)), self._grasps.periodic)
        bounds = np.where(free, -np.inf, self.lower), np.where(free, np.inf, self.upper)
        is_fixed = (bounds[0] == bounds[1]).all()
        y = (
            None
            if is_fixed
            else minimise(evaluate, first, bounds, iterations=iterations, solver=solver, accepts=accepts)
        )
        y = first if y is None else y
        if not accepts(y):
            return None
        q = self.wound(chart.joints(y))
        return Grasp(q, self._grasps.pose(y), y, self._cost_and_gradient(q)[0])

    def _cost_and_gradient(self, q: np.ndarray) -> tuple[float, np.ndarray]:
        if self._cost is None:
            return float((q - self.near) @ (q - self.near)), 2.0 * (q - self.near)
        if not math.isfinite(cost := float(self._cost(q))):
            raise InputError(f"the cost is {cost} at {format_vector(q)}; it must be finite")
        return cost, (np.array([self._cost(nudged) for nudged in q + 1e-6 * np.eye(len(q))]) - cost) / 1e-6

"""Charts: coordinates in which a constraint on the joints holds by construction."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import InputError
from ur5e_ik.ik.ur_geometry import branch_index
from ur5e_ik.numerics.poses import finite_vector, non_negative, polyline_length
from ur5e_ik.numerics.se3 import twist_between
from ur5e_ik.planning.charts.compiled_charts import BranchSolver, CallbackChart, UprightChart
from ur5e_ik.planning.charts.differentiable_ik import Constraint, DifferentiableIK, Linearised
from ur5e_ik.planning.sampling.local_planner import CompiledChart
from ur5e_ik.robot import Robot, ur_geometry_of

_NUDGE = 1e-6


class Chart(ABC):
    """Coordinates lie between `lower` and `upper`, but for the angles whose indices are in `periodic`."""

    lower: np.ndarray
    upper: np.ndarray
    periodic: Sequence[int] = ()

    @abstractmethod
    def joints(self, y: np.ndarray) -> np.ndarray:
        """In any winding. Outside the domain it must still give something near, for an optimiser to come back by."""

    @abstractmethod
    def derivative(self, y: np.ndarray) -> np.ndarray:
        """Of the joints (rows) by the coordinates (columns)."""

    def domain(self, y: np.ndarray) -> Constraint:
        """What must hold besides the bounds."""
        return Constraint(np.zeros(0), np.zeros((0, len(y))))

    def _mapping(self, size: int) -> CompiledChart:
        def joints(y: np.ndarray) -> np.ndarray | None:
            return self.joints(y) if (self.domain(y)[0] >= 0.0).all() else None

        return CallbackChart(self.lower, self.upper, self.periodic, joints, size)


class PoseChart(Chart):
    """Coordinates of the tool's pose, taken through IK. Its domain is where that pose can be reached."""

    def __init__(self, ik: DifferentiableIK, reachability: str = "probing") -> None:
        self._ik, self._reachability = ik, reachability
        self._last: tuple[bytes, Linearised, np.ndarray] | None = None

    @abstractmethod
    def pose(self, y: np.ndarray) -> np.ndarray: ...

    def joints(self, y: np.ndarray) -> np.ndarray:
        return self._at(y)[0].q

    def derivative(self, y: np.ndarray) -> np.ndarray:
        solution, twists = self._at(y)
        return solution.derivative @ twists

    def domain(self, y: np.ndarray) -> Constraint:
        solution, twists = self._at(y)
        values, gradient = solution.reachability(self._reachability)
        return Constraint(values, gradient @ twists)

    def _twists(self, y: np.ndarray, pose: np.ndarray) -> np.ndarray:
        return (
            np.reshape([twist_between(pose, self.pose(near)) for near in y + _NUDGE * np.eye(len(y))], (-1, 6)).T
            / _NUDGE
        )

    def _at(self, y: np.ndarray) -> tuple[Linearised, np.ndarray]:
        """Optimisers ask all three questions at each point."""
        y = np.asarray(y, dtype=float)
        if self._last is None or self._last[0] != y.tobytes():
            pose = self.pose(y)
            self._last = y.tobytes(), self._ik(pose), self._twists(y, pose)
        return self._last[1:]


class Upright(PoseChart):
    """The tool within `max_tilt` of how it stands to the vertical at the joints `q`, on their branch.

    The coordinates are its position, its spin about the vertical from there, and its tilt about x and y.
    """

    periodic = (3,)

    def __init__(self, robot: Robot, q: ArrayLike, max_tilt: float) -> None:
        if not non_negative(max_tilt, "max_tilt", math.pi):
            raise InputError("max_tilt must be above 0")
        joints = finite_vector(q, len(robot.joint_names), "q")
        branch, centres = robot.branch_of(joints), robot.joint_centres(joints)
        super().__init__(DifferentiableIK(robot, branch))
        self._robot, self._level, self._branch = robot, robot.fk(joints), branch
        reach = polyline_length(centres)
        self.lower = np.r_[centres[0] - reach, -math.pi, -max_tilt, -max_tilt]
        self.upper = np.r_[centres[0] + reach, math.pi, max_tilt, max_tilt]
        self._compiled = self._compile()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_compiled"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._compiled = self._compile()

    def pose(self, y: np.ndarray) -> np.ndarray:
        return self._compiled.pose(y)

    def coordinates(self, q: ArrayLike) -> np.ndarray:
        if (branch := self._robot.branch_of(q)) != self._branch:
            raise InputError(f"the joints are on {branch}, and the chart is on {self._branch}")
        pose = self._robot.fk(q)
        x, y, z = pose[:3, :3] @ self._level[2, :3]
        tilt = np.array([-y, x]) * math.atan2(math.hypot(x, y), z) / (math.hypot(x, y) + 1e-300)
        turn = self.pose(np.r_[0.0, 0.0, 0.0, 0.0, tilt])[:3, :3]
        spun = self._level[:3, :3] @ turn.T @ pose[:3, :3] @ self._level[:3, :3].T
        return np.r_[pose[:3, 3], math.atan2(spun[1, 0], spun[0, 0]), tilt]

    def domain(self, y: np.ndarray) -> Constraint:
        (values, gradient), most = super().domain(y), self.upper[4]
        spare = 1.0 - (y[4] ** 2 + y[5] ** 2) / most**2
        return Constraint(np.r_[values, spare], np.vstack([gradient, np.r_[np.zeros(4), -2.0 * y[4:] / most**2]]))

    def _mapping(self, size: int) -> CompiledChart:
        return self._compiled

    def _compile(self) -> UprightChart:
        solver = BranchSolver(self._robot, ur_geometry_of(self._robot), branch_index(self._branch), False)
        return UprightChart(self.lower, self.upper, self._level, solver)


def tilts(robot: Robot, rows: np.ndarray) -> np.ndarray:
    """Of the tool, from how it stands to the vertical at the first row."""
    turns = robot.fk_batch(rows)[:, :3, :3]
    up = turns @ turns[0, 2]
    return np.arctan2(np.hypot(up[:, 0], up[:, 1]), up[:, 2])

"""IK with its derivative, and reachability as constraints. Derivatives are with respect to a twist of the pose."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import InputError, choices
from ur5e_ik.ik.ur_geometry import Branch, branch_index, reach_probes
from ur5e_ik.numerics.poses import finite_vector, non_negative
from ur5e_ik.numerics.se3 import twist_between
from ur5e_ik.planning.charts.compiled_charts import BranchSolver
from ur5e_ik.planning.charts.regularisation import CONSTANTS, check_regularisation, jacobian_slopes, regularised_inverse
from ur5e_ik.robot import Robot, ur_geometry_of

REACHABILITY = ("direct", "probing", "boundary")
_REACHED = 1e-6
# The published values for a UR5e: the length that weighs a turn, the floor under the determinant, and the limit.
_LENGTH, _FLOOR, _LIMIT = 1.12, 1e-6, 10.0


class Constraint(NamedTuple):
    """Met where every value is at least 0. The gradient has a row for each."""

    values: np.ndarray
    gradient: np.ndarray


class PortableBranchSolver(BranchSolver):
    """A `BranchSolver` that can be pickled and copied."""

    def __init__(self, robot: Robot, branch: Branch, clips: bool) -> None:
        super().__init__(robot, ur_geometry_of(robot), branch_index(branch), clips)
        self._arguments = (robot, branch, clips)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments


class DifferentiableIK:
    """`ik` is a `Branch`, for the closed form extended to every pose by clipping, or a function from pose to joints.

    `regularisation` names what stands in for the inverse Jacobian, and `constant` replaces its published one.
    """

    def __init__(
        self,
        robot: Robot,
        ik: Branch | Callable[[np.ndarray], ArrayLike],
        regularisation: str = "residual",
        constant: float | None = None,
    ) -> None:
        check_regularisation(regularisation)
        self._robot, self._branch = robot, None if callable(ik) else ik
        self._ik = ik if callable(ik) else PortableBranchSolver(robot, ik, clips=True)
        self._regularisation = (
            regularisation,
            CONSTANTS[regularisation] if constant is None else non_negative(constant, "constant"),
        )

    def __call__(self, pose: ArrayLike) -> "Linearised":
        if (q := self._ik(np.asarray(pose, dtype=float))) is None:
            raise InputError("the pose is not finite, or the IK function gave no joints for it")
        return Linearised(self, np.asarray(pose), finite_vector(q, len(self._robot.joint_names), "the IK's joints"))


class Linearised:
    """The solution `q` for a pose. `residual` is the twist from that pose to the one that `q` reaches."""

    def __init__(self, solver: DifferentiableIK, pose: np.ndarray, q: np.ndarray) -> None:
        self._solver, self._pose, self.q = solver, pose, q
        self.residual: np.ndarray = twist_between(pose, solver._robot.fk(q))
        self._jacobian = solver._robot.jacobian(q)

    @cached_property
    def derivative(self) -> np.ndarray:
        """dq/dX, n x 6, by the inverse function theorem."""
        return regularised_inverse(self._jacobian, self.residual, *self._solver._regularisation)

    def reachability(self, kind: str = "direct") -> Constraint:
        """direct: the residual is zero. probing: nothing was clipped. boundary: the arm is far from singular."""
        if kind == "direct":
            length = math.hypot(*self.residual)
            heading = self.residual / length if length > 1e-3 * _REACHED else np.zeros(6)
            return Constraint(
                np.array([_REACHED - length]), (heading - heading @ self._jacobian @ self.derivative)[None]
            )
        if kind == "boundary":
            weights = np.array([1.0, 1.0, 1.0, _LENGTH, _LENGTH, _LENGTH])[:, None]
            weighted = weights * self._jacobian
            metric = weighted @ weighted.T + _FLOOR * np.eye(6)
            slope = 2.0 * np.einsum(
                "ikj,kj->i", jacobian_slopes(self._jacobian), weights * np.linalg.solve(metric, weighted)
            )
            return Constraint(np.array([_LIMIT + np.linalg.slogdet(metric)[1]]), (slope @ self.derivative)[None])
        if kind != "probing":
            raise InputError(f"the reachability '{kind}' is unknown; {choices(str(kind), REACHABILITY)}")
        if self._solver._branch is None:
            raise InputError("probing looks inside the closed form; with your own IK, use direct or boundary")
        return Constraint(*reach_probes(ur_geometry_of(self._solver._robot), self._solver._branch, self._pose))

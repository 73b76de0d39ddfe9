"""IK with its derivative, and reachability as smooth constraints.

Where fk(q) = X, the inverse function theorem gives dq/dX = J(q)^-1, whatever solver found q. Derivatives by a pose X
are by a twist of it: linear, then angular. Out of reach, the solver gives joints nearby, which leave a residual twist r
from X to fk(q), and regularisation.py keeps the inverse finite. That X can be reached is said in one of three ways:

    direct      tolerance - |r| >= 0
    probing     each argument of a square root or an arc cosine in the closed form is within its domain
    boundary    limit + log det(W J (W J)^T + floor I) >= 0, where W weighs turns against distances

See Cohn et al., "Planning along Differentiable Charts of Constraint Manifolds with General-Purpose IK Solvers".
"""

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
_REACH_TOLERANCE = 1e-6  # m and rad
_MIN_RESIDUAL = 1e-3 * _REACH_TOLERANCE  # a smaller one is rounding, and has no direction
# The boundary constraint's published values for a UR5e.
_TURN_WEIGHT = 1.12  # m/rad
_DETERMINANT_FLOOR = 1e-6
_BOUNDARY_LIMIT = 10.0


class Constraint(NamedTuple):
    """Inequalities, which are met where every value is at least 0. The gradient has a row for each value."""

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
    """An IK solver whose solutions have derivatives. Call it with a 4x4 pose of the tool.

    Args:
        robot: The arm.
        ik: A `Branch`, for a UR arm's closed form, extended to every pose by clipping; or a function from a pose to
            joints.
        regularisation: The name of what stands in for the inverse Jacobian.
        constant: In place of that regularisation's published constant.
    """

    def __init__(
        self,
        robot: Robot,
        ik: Branch | Callable[[np.ndarray], ArrayLike],
        regularisation: str = "residual",
        constant: float | None = None,
    ) -> None:
        check_regularisation(regularisation)
        self._robot = robot
        self._branch = None if callable(ik) else ik
        self._ik = ik if callable(ik) else PortableBranchSolver(robot, ik, clips=True)
        self._regularisation = regularisation
        self._constant = CONSTANTS[regularisation] if constant is None else non_negative(constant, "constant")

    def __call__(self, pose: ArrayLike) -> "Linearised":
        """The solution for a pose: its `q`, `residual`, `derivative` and `reachability`."""
        found = self._ik(np.asarray(pose, dtype=float))
        if found is None:
            raise InputError("the pose is not finite, or the IK function gave no joints for it")
        q = finite_vector(found, len(self._robot.joint_names), "the IK's joints")
        return Linearised(self._robot, self._branch, np.asarray(pose), q, self._regularisation, self._constant)


class Linearised:
    """The IK solution for one pose, with its derivatives.

    Attributes:
        q: The joints, in rad.
        residual: The twist from the pose to the one that `q` reaches, in m and rad.
    """

    def __init__(
        self, robot: Robot, branch: Branch | None, pose: np.ndarray, q: np.ndarray, regularisation: str, constant: float
    ) -> None:
        self.q = q
        self.residual: np.ndarray = twist_between(pose, robot.fk(q))
        self._robot = robot
        self._branch = branch  # None if the user's own function gave `q`
        self._pose = pose
        self._jacobian = robot.jacobian(q)
        self._regularisation = regularisation
        self._constant = constant

    @cached_property
    def derivative(self) -> np.ndarray:
        """dq/dX, with a row for each joint and a column for each of a twist's six elements."""
        return regularised_inverse(self._jacobian, self.residual, self._regularisation, self._constant)

    def reachability(self, kind: str = "direct") -> Constraint:
        """That the pose can be reached, as a constraint with its gradient by a twist of the pose.

        The `kind` is direct: the residual is zero; probing: nothing was clipped; or boundary: the arm is far from
        singular.
        """
        if kind == "direct":
            return self._direct_constraint()
        if kind == "probing":
            return self._probing_constraint()
        if kind == "boundary":
            return self._boundary_constraint()
        raise InputError(f"the reachability '{kind}' is unknown; {choices(str(kind), REACHABILITY)}")

    def _direct_constraint(self) -> Constraint:
        norm = math.hypot(*self.residual)
        direction = self.residual / norm if norm > _MIN_RESIDUAL else np.zeros(6)
        # dr/dX = J dq/dX - I
        gradient = direction - direction @ self._jacobian @ self.derivative
        return Constraint(np.array([_REACH_TOLERANCE - norm]), gradient[None])

    def _probing_constraint(self) -> Constraint:
        if self._branch is None:
            raise InputError("probing looks inside the closed form; with your own IK, use direct or boundary")
        return Constraint(*reach_probes(ur_geometry_of(self._robot), self._branch, self._pose))

    def _boundary_constraint(self) -> Constraint:
        weights = np.repeat([1.0, _TURN_WEIGHT], 3)[:, None]
        weighted = weights * self._jacobian
        gram = weighted @ weighted.T + _DETERMINANT_FLOOR * np.eye(6)
        _, log_determinant = np.linalg.slogdet(gram)
        by_jacobian = weights * np.linalg.solve(gram, weighted)  # half the gradient by each element of J
        by_joints = 2.0 * np.einsum("ikj,kj->i", jacobian_slopes(self._jacobian), by_jacobian)
        return Constraint(np.array([_BOUNDARY_LIMIT + log_determinant]), (by_joints @ self.derivative)[None])

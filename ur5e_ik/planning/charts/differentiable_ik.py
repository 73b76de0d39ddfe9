"""IK with its derivative, and reachability as smooth constraints.

Where fk(q) = X, the inverse function theorem gives dq/dX = J(q)^-1, whatever solver found q. Derivatives by a pose X
are by a twist of it: linear, then angular. Out of reach, the solver gives joints nearby, which leave a residual twist r
from X to fk(q), and regularisation.py keeps the inverse finite. That X can be reached is said in one of three ways:

    direct      tolerance - |r| >= 0
    probing     each argument of a square root or an arc cosine in the closed form is within its domain
    boundary    limit + log det(W J (W J)^T + floor I) >= 0, where W weighs turns against distances

Seven joints also take psi, which says where they are in their self-motion. J is then the augmented Jacobian, which has
d psi/dq as a seventh row and so is square again, and r, dq/dX and the gradients have a seventh element for psi. Only
the boundary constraint keeps to the six rows, since it is about the arm's own singularities.

See Cohn et al., "Planning along Differentiable Charts of Constraint Manifolds with General-Purpose IK Solvers".
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import InputError, choices
from ur5e_ik.ik.branches import Branch
from ur5e_ik.ik.robot_base import checked_psi
from ur5e_ik.ik.self_motion import JOINT_COUNT
from ur5e_ik.ik.srs_geometry import srs_reach_probes
from ur5e_ik.ik.ur_geometry import reach_probes
from ur5e_ik.numerics.checks import finite_vector, non_negative
from ur5e_ik.numerics.se3 import twist_between
from ur5e_ik.planning.arguments import check_type
from ur5e_ik.planning.charts.arm_solvers import ArmSolver, branch_solver
from ur5e_ik.planning.charts.regularisation import CONSTANTS, check_regularisation, jacobian_slopes, regularised_inverse
from ur5e_ik.robot import Robot, self_motion_of, ur_geometry_of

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


def check_reachability(kind: str) -> None:
    if kind not in REACHABILITY:
        raise InputError(f"the reachability '{kind}' is unknown; {choices(str(kind), REACHABILITY)}")


class DifferentiableIK:
    """An IK solver whose solutions have derivatives. Call it with a 4x4 pose of the tool and, for seven joints, psi.

    Args:
        robot: The arm.
        ik: A `Branch`, for the arm's closed form, extended to every pose by clipping; or a function that gives joints
            for a pose, and for a psi after it if the call has one.
        regularisation: The name of what stands in for the inverse Jacobian.
        constant: In place of that regularisation's published constant.
    """

    def __init__(
        self,
        robot: Robot,
        ik: Branch | Callable[..., ArrayLike | None],
        regularisation: str = "residual",
        constant: float | None = None,
    ) -> None:
        check_type(robot, Robot, "robot")
        check_regularisation(regularisation)
        self._robot = robot
        self._ik = ik if callable(ik) else branch_solver(robot, ik, np.zeros(len(robot.joint_names)), clips=True)
        self._branch = self._ik.branch if isinstance(self._ik, ArmSolver) else None
        self._regularisation = regularisation
        self._constant = CONSTANTS[regularisation] if constant is None else non_negative(constant, "constant")

    def __call__(self, pose: ArrayLike, psi: float | None = None) -> "Linearised":
        """The solution for a pose and any psi: its `q`, `residual`, `derivative` and `reachability`."""
        joint_count = len(self._robot.joint_names)
        target = np.asarray(pose, dtype=float)
        if psi is not None:
            self_motion_of(self._robot)  # refuses an arm that has none
            psi = checked_psi(psi)
            found = self._ik(target, psi)
        elif self._branch is not None and joint_count == JOINT_COUNT:
            raise InputError("the closed form of seven joints needs psi too, such as robot.self_motion(q)")
        else:
            found = self._ik(target)
        if found is None:
            raise InputError("the pose is not finite, or the IK function gave no joints for it")
        q = finite_vector(found, joint_count, "the IK's joints")
        return Linearised(self._robot, self._branch, target, psi, q, self._regularisation, self._constant)


class Linearised:
    """The IK solution for one pose, with its derivatives.

    Attributes:
        q: The joints, in rad.
        residual: The twist from the pose to the one that `q` reaches, in m and rad; and then the error of any psi.
    """

    def __init__(
        self,
        robot: Robot,
        branch: Branch | None,
        pose: np.ndarray,
        psi: float | None,
        q: np.ndarray,
        regularisation: str,
        constant: float,
    ) -> None:
        self.q = q
        self.residual: np.ndarray = twist_between(pose, robot.fk(q))
        self._jacobian = robot.jacobian(q)
        if psi is not None:
            self_motion = self_motion_of(robot)
            self.residual = np.append(self.residual, self_motion.psi_error(q, psi))
            self._jacobian = np.vstack([self._jacobian, self_motion.psi_gradient(q)])
        self._robot = robot
        self._branch = branch  # None if the user's own function gave `q`
        self._pose = pose
        self._regularisation = regularisation
        self._constant = constant

    @cached_property
    def derivative(self) -> np.ndarray:
        """dq/dX, with a row for each joint and a column for each of a twist's six elements, and for any psi."""
        return regularised_inverse(self._jacobian, self.residual, self._regularisation, self._constant)

    def reachability(self, kind: str = "direct") -> Constraint:
        """That the pose can be reached, as a constraint with its gradient by a twist of the pose and any psi.

        The `kind` is direct: the residual is zero; probing: nothing was clipped; or boundary: the arm is far from
        singular.
        """
        check_reachability(kind)
        if kind == "direct":
            return self._direct_constraint()
        if kind == "probing":
            return self._probing_constraint()
        return self._boundary_constraint()

    def _direct_constraint(self) -> Constraint:
        norm = math.hypot(*self.residual)
        direction = self.residual / norm if norm > _MIN_RESIDUAL else np.zeros_like(self.residual)
        # dr/dX = J dq/dX - I
        gradient = direction - direction @ self._jacobian @ self.derivative
        return Constraint(np.array([_REACH_TOLERANCE - norm]), gradient[None])

    def _probing_constraint(self) -> Constraint:
        if self._branch is None:
            raise InputError("probing looks inside the closed form; with your own IK, use direct or boundary")
        if len(self.q) == JOINT_COUNT:
            return Constraint(*srs_reach_probes(self_motion_of(self._robot).srs_geometry(), self._pose))
        return Constraint(*reach_probes(ur_geometry_of(self._robot), self._branch, self._pose))

    def _boundary_constraint(self) -> Constraint:
        weights = np.repeat([1.0, _TURN_WEIGHT], 3)[:, None]
        weighted = weights * self._jacobian[:6]
        gram = weighted @ weighted.T + _DETERMINANT_FLOOR * np.eye(6)
        _, log_determinant = np.linalg.slogdet(gram)
        by_jacobian = weights * np.linalg.solve(gram, weighted)  # half the gradient by each element of J
        by_joints = 2.0 * np.einsum("ikj,kj->i", jacobian_slopes(self._jacobian[:6]), by_jacobian)
        return Constraint(np.array([_BOUNDARY_LIMIT + log_determinant]), (by_joints @ self.derivative)[None])

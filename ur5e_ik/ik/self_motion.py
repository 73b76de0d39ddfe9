"""The self-motion of a seven-joint arm: the family of postures that all put its tip at one pose.

One number, psi, chooses among them, which leaves finitely many solutions of IK. For an arm with a spherical shoulder
and wrist it is the arm angle, and `srs_closed_form` solves it. For any other it is the value of one joint.
"""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import InputError, ModelError
from ur5e_ik.ik.robot_base import RobotBase, checked_psi, kinematics_of
from ur5e_ik.ik.srs_closed_form import SrsClosedForm
from ur5e_ik.ik.srs_geometry import SrsGeometry, recognise_srs
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.numerics.checks import float_array
from ur5e_ik.numerics.poses import FLOAT32_ROUNDING

JOINT_COUNT = 7  # of an arm whose self-motion has one dimension

_MIN_SHARE = 1e-3  # of the self-motion; a joint with less has no part in it
_MIN_SINGULAR_VALUE = 1e-6  # a smaller one is a loss of rank

# The numerical search for all solutions.
_STARTS = 200
_TOLERANCE = 1e-11  # m and rad
_ITERATIONS = 100  # from each start
_SAME_POSTURE_TOLERANCE = 1e-4  # rad or m; near a singularity, descents to one solution end this far apart


class SelfMotion(ABC):
    """How one arm's self-motion is measured and solved. Its arguments are checked already, as arrays of doubles.

    Attributes:
        joint: The index of the joint whose value is psi, or None if psi is the arm angle.
        is_angle: For each joint, whether a whole turn of it changes nothing.
    """

    joint: int | None = None
    is_angle = np.ones(JOINT_COUNT, dtype=bool)

    @abstractmethod
    def psi(self, q: np.ndarray) -> float:
        """Where seven joints are in their self-motion, in rad or m."""

    @abstractmethod
    def psi_gradient(self, q: np.ndarray) -> np.ndarray:
        """The derivative of psi by each joint: the row that makes the Jacobian square."""

    @abstractmethod
    def solve_all(self, pose: np.ndarray, psi: float, seed: np.ndarray, labels: bool) -> Any:
        """What `Robot.ik_all` returns."""

    def solve_batch(self, poses: np.ndarray, psi: ArrayLike, seeds: np.ndarray) -> np.ndarray:
        """What `Robot.ik_all_batch` returns. `psi` is not checked yet."""
        return self.closed_form().solve_batch(poses, _checked_angles(psi, len(poses)), seeds)

    def closed_form(self) -> SrsClosedForm:
        """The solver that has branches. Raises ModelError if the arm has none."""
        raise _no_branches()

    def srs_geometry(self) -> SrsGeometry:
        """What that solver is made from. Raises ModelError likewise."""
        raise _no_branches()

    def psi_error(self, q: np.ndarray, psi: float) -> float:
        """By how much the psi of some joints exceeds this one. For an angle, that is the short way round."""
        return math.remainder(self.psi(q) - psi, math.tau)


class ArmAngle(SelfMotion):
    """Of an arm with a spherical shoulder and wrist."""

    def __init__(self, arm: RobotBase, geometry: SrsGeometry) -> None:
        self._geometry = geometry
        self._closed_form = SrsClosedForm(kinematics_of(arm), geometry, tolerance=FLOAT32_ROUNDING)

    def psi(self, q: np.ndarray) -> float:
        return self._closed_form.psi(q)

    def psi_gradient(self, q: np.ndarray) -> np.ndarray:
        return self._closed_form.psi_gradient(q)

    def solve_all(self, pose: np.ndarray, psi: float, seed: np.ndarray, labels: bool) -> Any:
        return self._closed_form.solve_all(pose, psi, seed, labels)

    def closed_form(self) -> SrsClosedForm:
        return self._closed_form

    def srs_geometry(self) -> SrsGeometry:
        return self._geometry


class HeldJoint(SelfMotion):
    """Of any other arm. One joint is held at psi, and the other six are solved numerically from many starts."""

    joint: int

    def __init__(self, arm: RobotBase, multibody: Multibody) -> None:
        self._arm = arm
        self._names = multibody.names
        self.is_angle = np.array(multibody.periodic)
        self._starts = np.random.default_rng(0).uniform(-math.pi, math.pi, (_STARTS, JOINT_COUNT))
        self.joint = self._choose_joint()

    def psi(self, q: np.ndarray) -> float:
        return float(q[self.joint])

    def psi_gradient(self, q: np.ndarray) -> np.ndarray:
        return np.eye(JOINT_COUNT)[self.joint]

    def psi_error(self, q: np.ndarray, psi: float) -> float:
        return super().psi_error(q, psi) if self.is_angle[self.joint] else self.psi(q) - psi

    def solve_all(self, pose: np.ndarray, psi: float, seed: np.ndarray, labels: bool) -> Any:
        if labels:
            raise _no_branches()
        rows = np.zeros((0, JOINT_COUNT))
        if not np.isfinite(seed).all():
            return rows
        held = [self._names[self.joint]]
        starts = np.vstack([seed, self._starts])
        starts[:, self.joint] = psi
        for start in starts:
            found = self._arm.ik(pose, start, _TOLERANCE, iterations=_ITERATIONS, restarts=0, limits=False, locked=held)
            if found.converged and (np.abs(self._wrapped(rows - found.q)).max(axis=1) > _SAME_POSTURE_TOLERANCE).all():
                rows = np.vstack([rows, self._wrapped(found.q)])
        rows[:, self.joint] = psi
        return rows

    def _wrapped(self, q: np.ndarray) -> np.ndarray:
        """Joints with their angles within half a turn of zero."""
        return q - self.is_angle * math.tau * np.round(q / math.tau)

    def _choose_joint(self) -> int:
        """A sliding joint, such as a rail, if one takes part in the self-motion; or else the one that takes most part.

        The other six are singular where the held joint's share of the null vector is zero. So the shares are compared
        by their geometric mean over many postures, which punishes small ones.
        """
        jacobians = np.array([self._arm.jacobian(q) for q in self._starts])
        _, singular_values, right_vectors = np.linalg.svd(jacobians)
        if singular_values[:, -1].max() < _MIN_SINGULAR_VALUE:
            raise ModelError("psi needs an arm whose seven joints can move its tip in all six directions")
        shares = np.exp(np.log(np.abs(right_vectors[:, -1]) + np.finfo(float).tiny).mean(axis=0))
        sliding = np.flatnonzero(~self.is_angle & (shares > _MIN_SHARE))
        return int(sliding[0] if len(sliding) else shares.argmax())


def recognise_self_motion(arm: RobotBase, multibody: Multibody) -> SelfMotion:
    """That of a robot. Raises ModelError unless it is a chain of seven joints."""
    if multibody.tip_link is None or len(multibody.names) != JOINT_COUNT or len(multibody.dofs_of) != JOINT_COUNT:
        has = "no tip" if multibody.tip_link is None else f"{len(multibody.dofs_of)} joints"
        raise ModelError(f"psi is for a chain of seven single-axis joints, and this has {has}; arm.ik solves any robot")
    geometry = recognise_srs(arm, multibody)
    return HeldJoint(arm, multibody) if geometry is None else ArmAngle(arm, geometry)


def _checked_angles(psi: ArrayLike, count: int) -> np.ndarray:
    """The `psi` of a batch, as `count` finite numbers."""
    angles = float_array(psi, "psi")
    if angles.shape not in ((), (count,)):
        raise InputError(f"psi must be one number or {count}, not an array of shape {angles.shape}")
    checked_psi(np.abs(angles).max(initial=0.0))
    return np.full(count, angles)


def _no_branches() -> ModelError:
    return ModelError(
        "branches need the geometry of a UR arm, or seven joints with a spherical shoulder and wrist, and this arm's "
        "axes do not meet so; ik_all without labels solves it, and so does arm.ik"
    )

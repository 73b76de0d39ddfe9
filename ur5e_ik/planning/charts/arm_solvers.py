"""IK as a function, which a chart needs: one row of joints for each pose of the tip and, with seven joints, each psi.

A solver with `clips` has an answer for every pose, even one out of reach. A pose is 12 doubles in compiled calls.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, isfinite
from cython.cimports.ur5e_ik.ik.levenberg_marquardt import local_options
from cython.cimports.ur5e_ik.ik.robot_base import RobotBase
from cython.cimports.ur5e_ik.ik.srs_closed_form import SrsClosedForm
from cython.cimports.ur5e_ik.ik.ur_closed_form import UrClosedForm
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, as_pose, data, new_vector
from cython.cimports.ur5e_ik.numerics.linalg import copy

from ur5e_ik.ik.branches import BRANCHES, Branch, branch_index
from ur5e_ik.ik.self_motion import JOINT_COUNT
from ur5e_ik.robot import Robot, has_branches, self_motion_of, ur_geometry_of

TOLERANCE = cython.declare(cython.double, 1e-11)  # m and rad, of a pose that counts as reached
MAX_ITERATIONS = cython.declare(cython.int, 60)
NO_JOINT = cython.declare(cython.int, -1)


class ArmSolver(Workspace):
    """The base of the solvers. They have scratch memory, and can be pickled and copied."""

    def __init__(self, seed: np.ndarray, arguments: tuple) -> None:
        self.nq = len(seed)
        self.seed = self.keep(seed)
        self.arguments = arguments

    def __call__(self, pose: np.ndarray, psi: cython.double = 0.0) -> np.ndarray | None:
        """The joints for a 4x4 pose, or None if there are none."""
        target = as_pose(pose, "pose")
        q = new_vector(self.nq)
        return q if self.solve(data(target), psi, data(q)) else None

    @property
    def branch(self) -> Branch | None:
        """That of its closed form, if it is one."""
        return None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.arguments

    def solve(self, pose: cython.p_double, psi: cython.double, q: cython.p_double) -> cython.bint:
        """Fill the joints for a pose, in any 2π wrap. Returns False if there are none."""
        return False


class UrBranchSolver(ArmSolver):
    """A UR arm's closed form on one branch. `seed` has the angles that are free at a singularity."""

    def __init__(self, robot: RobotBase, branch: Branch, seed: np.ndarray, clips: cython.bint) -> None:
        self.closed_form = UrClosedForm(ur_geometry_of(robot), clips)
        ArmSolver.__init__(self, seed, (robot, branch, seed, clips))
        self.solver = robot.new_tip_solver()
        self.branch_index = branch_index(branch)

    @property
    def branch(self) -> Branch:
        return BRANCHES[self.branch_index]

    def solve(self, pose: cython.p_double, psi: cython.double, q: cython.p_double) -> cython.bint:
        all_branches = cython.declare(cython.double[48])  # 8 x 6
        if not self.closed_form.solve(pose, self.seed, self.solver, 1 << self.branch_index, all_branches):
            return False
        copy(all_branches + self.nq * self.branch_index, q, self.nq)
        return True


class SrsBranchSolver(ArmSolver):
    """Likewise, for an arm with a spherical shoulder and wrist."""

    def __init__(self, robot: RobotBase, branch: Branch, seed: np.ndarray, clips: cython.bint) -> None:
        geometry = self_motion_of(robot).srs_geometry()
        self.closed_form = SrsClosedForm(robot.kinematics, geometry, INFINITY if clips else TOLERANCE)
        ArmSolver.__init__(self, seed, (robot, branch, seed, clips))
        self.branch_index = branch_index(branch)

    @property
    def branch(self) -> Branch:
        return BRANCHES[self.branch_index]

    def solve(self, pose: cython.p_double, psi: cython.double, q: cython.p_double) -> cython.bint:
        all_branches = cython.declare(cython.double[56])  # 8 x 7
        if not self.closed_form.solve(pose, psi, self.seed, 1 << self.branch_index, all_branches):
            return False
        copy(all_branches + self.nq * self.branch_index, q, self.nq)
        return True


class SeededSolver(ArmSolver):
    """For an arm that has no closed form: a descent, always from the same `seed`, which stands in for a branch.

    Of seven joints, the robot's `self_motion_joint` is held at psi.
    """

    def __init__(self, robot: RobotBase, seed: np.ndarray, clips: cython.bint) -> None:
        ArmSolver.__init__(self, seed, (robot, seed, clips))
        self.solver = robot.new_tip_solver()
        self.solver.options = local_options(TOLERANCE, MAX_ITERATIONS)
        self.clips = clips
        self.held_joint = self_motion_of(robot).joint if self.nq == JOINT_COUNT else NO_JOINT
        if self.held_joint != NO_JOINT:
            self.solver.locked[self.held_joint] = True

    def solve(self, pose: cython.p_double, psi: cython.double, q: cython.p_double) -> cython.bint:
        copy(self.seed, self.solver.q, self.nq)
        if self.held_joint != NO_JOINT:
            self.solver.q[self.held_joint] = psi
        self.solver.goals.set_tip_target(pose, 1.0, 1.0)
        converged = self.solver.descend(True)
        copy(self.solver.q, q, self.nq)
        return converged or (self.clips and isfinite(self.solver.residual))


def branch_solver(robot: Robot, branch: Branch, seed: np.ndarray, clips: bool) -> ArmSolver:
    """The robot's closed form on one branch. Raises ModelError if it has none."""
    if len(robot.joint_names) == JOINT_COUNT:
        return SrsBranchSolver(robot, branch, seed, clips)
    return UrBranchSolver(robot, branch, seed, clips)


def solver_through(robot: Robot, q: np.ndarray, clips: bool) -> ArmSolver:
    """The solver that has the joints `q` among its answers: a closed form if there is one, or else a descent."""
    if has_branches(robot):
        return branch_solver(robot, robot.branch_of(q), q, clips)
    return SeededSolver(robot, q, clips)

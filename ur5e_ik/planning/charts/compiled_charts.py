"""The charts that a search walks through, compiled."""

from typing import Any

import cython
from cython.cimports.libc.math import M_PI, cos, hypot
from cython.cimports.ur5e_ik.ik.goal_errors import GoalErrors
from cython.cimports.ur5e_ik.ik.levenberg_marquardt import LevenbergMarquardt, local_options
from cython.cimports.ur5e_ik.ik.robot_base import RobotBase
from cython.cimports.ur5e_ik.ik.ur_closed_form import UrClosedForm
from cython.cimports.ur5e_ik.numerics.buffers import (
    Workspace,
    as_pose,
    as_vector,
    data,
    finish_pose,
    new_matrix,
    new_vector,
    vector_from,
)
from cython.cimports.ur5e_ik.numerics.linalg import clear, copy
from cython.cimports.ur5e_ik.numerics.se3 import compose, displace
from cython.cimports.ur5e_ik.planning.sampling.local_planner import CompiledChart


class BranchSolver(Workspace):
    """Closed-form IK on one branch. With `clips` it has an answer for every pose."""

    def __init__(self, arm: RobotBase, geometry: Any, slot: cython.int, clips: cython.bint) -> None:
        self.closed_form, self.solver, self.slot = UrClosedForm(geometry, clips), arm.new_tip_solver(), slot
        self.seed = self.reserve(6)

    def __call__(self, pose: Any) -> Any:
        """None where there is no solution."""
        target, q = as_pose(pose, "pose"), new_vector(6)
        return q if self.solve(data(target), data(q)) else None

    def solve(self, pose: cython.p_double, q: cython.p_double) -> cython.bint:
        branches = cython.declare(cython.double[48])
        if not self.closed_form.solve(pose, self.seed, self.solver, 1 << self.slot, branches):
            return False
        copy(branches + 6 * self.slot, q, 6)
        return True


class CallbackChart(CompiledChart):
    """`joints` is a Python function of the coordinates, which gives None outside the domain."""

    def __init__(self, lower: Any, upper: Any, periodic: Any, joints: Any, size: cython.int) -> None:
        CompiledChart.__init__(self, lower, upper, periodic)
        self.joints, self.size = joints, size

    def place(self, y: cython.p_double, q: cython.p_double) -> cython.bint:
        found = self.joints(vector_from(y, self.dimension))
        if found is None:
            return False
        joints = as_vector(found, self.size, "the chart's joints")
        copy(data(joints), q, self.size)
        return True


class UprightChart(CompiledChart):
    """The tool's position, its spin about the vertical from the pose `level`, and its tilt about x and y."""

    def __init__(self, lower: Any, upper: Any, level: Any, solver: BranchSolver) -> None:
        CompiledChart.__init__(self, lower, upper, [3])
        self.level, self.solver = self.keep(level), solver

    def pose(self, y: Any) -> Any:
        coordinates, out = as_vector(y, 6, "the coordinates"), new_matrix(4, 4)
        self._pose(data(coordinates), data(out))
        finish_pose(data(out))
        return out

    def place(self, y: cython.p_double, q: cython.p_double) -> cython.bint:
        pose = cython.declare(cython.double[12])
        self._pose(y, pose)
        return hypot(y[4], y[5]) <= self.upper[4] and self.solver.solve(pose, q)

    def improve(self, y: cython.p_double) -> cython.void:
        y[4], y[5] = 0.7 * y[4], 0.7 * y[5]

    def _pose(self, y: cython.p_double, out: cython.p_double) -> cython.void:
        spun = cython.declare(cython.double[12])
        twist = cython.declare(cython.double[6])
        clear(twist, 6)
        twist[5] = y[3]
        displace(self.level, twist, 1.0, spun)
        twist[3], twist[4], twist[5] = y[4], y[5], 0.0
        displace(spun, twist, 1.0, out)
        out[3], out[7], out[11] = y[0], y[1], y[2]


class ConeChart(CompiledChart):
    """The joints themselves, where they meet one axis goal to within `tilt`. Points are drawn onto the goal."""

    def __init__(self, lower: Any, upper: Any, arm: RobotBase, goal: Any, tilt: cython.double) -> None:
        CompiledChart.__init__(self, lower, upper)
        self.solver, self.cosine, self.is_explicit = (
            LevenbergMarquardt(GoalErrors(arm.kinematics, [goal])),
            cos(min(tilt, M_PI)),
            True,
        )
        self.solver.options = local_options(0.3 * tilt, 12)

    def place(self, y: cython.p_double, q: cython.p_double) -> cython.bint:
        copy(y, q, self.dimension)
        copy(y, self.solver.q, self.dimension)
        self.solver.evaluate()
        return self.solver.goals.placed[10] >= self.cosine

    def improve(self, y: cython.p_double) -> cython.void:
        copy(y, self.solver.q, self.dimension)
        self.solver.descend(False)
        copy(self.solver.q, y, self.dimension)


class TwoArmChart(CompiledChart):
    """The leader's joints. The follower's tool keeps the pose `grip` in the leader's."""

    def __init__(
        self, lower: Any, upper: Any, periodic: Any, leader: RobotBase, grip: Any, follower: BranchSolver
    ) -> None:
        CompiledChart.__init__(self, lower, upper, periodic)
        self.leader, self.grip, self.follower = leader.kinematics, self.keep(grip), follower
        self.frames = self.reserve(12 * self.leader.bodies)

    def place(self, y: cython.p_double, q: cython.p_double) -> cython.bint:
        pose = cython.declare(cython.double[12])
        copy(y, q, self.dimension)
        self.leader.place_tip(y, self.frames, pose)
        compose(pose, self.grip, pose)
        return self.follower.solve(pose, q + self.dimension)

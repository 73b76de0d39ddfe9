"""The kernels of the charts: their maps from coordinates to joints, which a search calls for every row that it checks.

chart.py and two_arms.py give the equations. A pose is 12 doubles here, the top three rows of its matrix.
"""

from collections.abc import Callable, Sequence

import cython
import numpy as np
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
from cython.cimports.ur5e_ik.planning.charts.compiled_charts import SPIN, TILT_X, TILT_Y, TOOL_X, TOOL_Y, TOOL_Z
from cython.cimports.ur5e_ik.planning.sampling.local_planner import CompiledChart

from ur5e_ik.ik.ur_geometry import UrGeometry

# Tilts are drawn from a square, and this brings its corners within the circle that is allowed.
TILT_SHRINK = cython.declare(cython.double, 0.7)
# A sample in joint space is projected to within this fraction of the allowed tilt.
PROJECTED_TILT = cython.declare(cython.double, 0.3)
PROJECTION_ITERATIONS = cython.declare(cython.int, 12)


class BranchSolver(Workspace):
    """A UR arm's closed-form IK on one branch. With `clips` it has an answer for every pose, even one out of reach."""

    def __init__(self, arm: RobotBase, geometry: UrGeometry, branch_index: cython.int, clips: cython.bint) -> None:
        self.closed_form = UrClosedForm(geometry, clips)
        self.solver = arm.new_tip_solver()
        self.branch_index = branch_index
        self.seed = self.reserve(6)

    def __call__(self, pose: np.ndarray) -> np.ndarray | None:
        """The joints for a 4x4 pose, or None if there are none."""
        target = as_pose(pose, "pose")
        q = new_vector(6)
        return q if self.solve(data(target), data(q)) else None

    def solve(self, pose: cython.p_double, q: cython.p_double) -> cython.bint:
        """Fill the six joints for a pose. Returns False if there are none."""
        all_branches = cython.declare(cython.double[48])  # 8 x 6
        wanted: cython.int = 1 << self.branch_index
        if not self.closed_form.solve(pose, self.seed, self.solver, wanted, all_branches):
            return False
        copy(all_branches + 6 * self.branch_index, q, 6)
        return True


class CallbackChart(CompiledChart):
    """A chart that is written in Python. `joints` gives the `nq` joints at some coordinates, or None outside it."""

    def __init__(
        self,
        lower: np.ndarray,
        upper: np.ndarray,
        periodic: Sequence[int],
        joints: Callable[[np.ndarray], np.ndarray | None],
        nq: cython.int,
    ) -> None:
        CompiledChart.__init__(self, lower, upper, periodic)
        self.joints = joints
        self.nq = nq

    def to_joints(self, y: cython.p_double, q: cython.p_double) -> cython.bint:
        found = self.joints(vector_from(y, self.dimension))
        if found is None:
            return False
        joints = as_vector(found, self.nq, "the chart's joints")
        copy(data(joints), q, self.nq)
        return True


class UprightChart(CompiledChart):
    """The tool's position, its spin about the vertical from `level_pose`, and its tilt about x and y. Its rotation is

    R(y) = exp(tilt_x, tilt_y, 0) exp(0, 0, spin) R_level
    """

    def __init__(self, lower: np.ndarray, upper: np.ndarray, level_pose: np.ndarray, solver: BranchSolver) -> None:
        CompiledChart.__init__(self, lower, upper, [SPIN])
        self.level_pose = self.keep(level_pose)
        self.solver = solver

    def pose(self, y: np.ndarray) -> np.ndarray:
        """The tool's 4x4 pose at these coordinates."""
        coordinates = as_vector(y, 6, "the coordinates")
        pose = new_matrix(4, 4)
        self._pose(data(coordinates), data(pose))
        finish_pose(data(pose))
        return pose

    def to_joints(self, y: cython.p_double, q: cython.p_double) -> cython.bint:
        pose = cython.declare(cython.double[12])
        max_tilt = self.upper[TILT_X]
        if not hypot(y[TILT_X], y[TILT_Y]) <= max_tilt:
            return False
        self._pose(y, pose)
        return self.solver.solve(pose, q)

    def refine_sample(self, y: cython.p_double) -> cython.void:
        y[TILT_X] *= TILT_SHRINK
        y[TILT_Y] *= TILT_SHRINK

    def _pose(self, y: cython.p_double, out: cython.p_double) -> cython.void:
        spun = cython.declare(cython.double[12])
        twist = cython.declare(cython.double[6])
        turn = twist + 3
        clear(twist, 6)
        turn[2] = y[SPIN]
        displace(self.level_pose, twist, 1.0, spun)

        turn[0] = y[TILT_X]
        turn[1] = y[TILT_Y]
        turn[2] = 0.0
        displace(spun, twist, 1.0, out)

        out[3] = y[TOOL_X]
        out[7] = y[TOOL_Y]
        out[11] = y[TOOL_Z]


class ConeChart(CompiledChart):
    """Joint space, where an axis of the tool is within `max_tilt` rad of the vertical. It serves any arm.

    `goal` is the row of `frame_goals` that asks for that axis to be vertical. Random samples are projected toward it.
    """

    def __init__(
        self, lower: np.ndarray, upper: np.ndarray, arm: RobotBase, goal: object, max_tilt: cython.double
    ) -> None:
        CompiledChart.__init__(self, lower, upper)
        self.coordinates_are_joints = True
        self.min_cosine = cos(min(max_tilt, M_PI))
        self.solver = LevenbergMarquardt(GoalErrors(arm.kinematics, [goal]))
        self.solver.options = local_options(PROJECTED_TILT * max_tilt, PROJECTION_ITERATIONS)

    def to_joints(self, y: cython.p_double, q: cython.p_double) -> cython.bint:
        copy(y, q, self.dimension)
        copy(y, self.solver.q, self.dimension)
        self.solver.evaluate()
        # The axis is the z of the goal's frame, so its vertical part is that pose's element (2, 2).
        cosine = self.solver.goals.placed[4 * 2 + 2]
        return cosine >= self.min_cosine

    def refine_sample(self, y: cython.p_double) -> cython.void:
        copy(y, self.solver.q, self.dimension)
        self.solver.descend(False)
        copy(self.solver.q, y, self.dimension)


class TwoArmChart(CompiledChart):
    """The leader's joints. The follower's tip keeps the pose `X_LF` in the leader's."""

    def __init__(
        self,
        lower: np.ndarray,
        upper: np.ndarray,
        periodic: Sequence[int],
        leader: RobotBase,
        X_LF: np.ndarray,
        follower: BranchSolver,
    ) -> None:
        CompiledChart.__init__(self, lower, upper, periodic)
        self.leader = leader.kinematics
        self.follower = follower
        self.X_LF = self.keep(X_LF)
        self.frames = self.reserve(12 * self.leader.bodies)

    def to_joints(self, y: cython.p_double, q: cython.p_double) -> cython.bint:
        X_WL = cython.declare(cython.double[12])
        X_WF = cython.declare(cython.double[12])
        copy(y, q, self.dimension)
        self.leader.write_tip_pose(y, self.frames, X_WL)
        compose(X_WL, self.X_LF, X_WF)
        return self.follower.solve(X_WF, q + self.dimension)

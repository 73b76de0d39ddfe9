"""The kernels of the charts: their maps from coordinates to joints, which a search calls for every row that it checks.

upright.py, two_arms.py and stability.py say what they are. A pose is 12 doubles here, the top three rows of its matrix.
"""

from collections.abc import Callable, Sequence

import cython
import numpy as np
from cython.cimports.libc.math import M_PI, cos, hypot
from cython.cimports.ur5e_ik.ik.goal_errors import GoalErrors
from cython.cimports.ur5e_ik.ik.levenberg_marquardt import LevenbergMarquardt, local_options
from cython.cimports.ur5e_ik.ik.robot_base import RobotBase
from cython.cimports.ur5e_ik.numerics.buffers import (
    as_vector,
    data,
    finish_pose,
    new_matrix,
    vector_from,
)
from cython.cimports.ur5e_ik.numerics.linalg import clear, copy
from cython.cimports.ur5e_ik.numerics.se3 import compose, displace, transform_point
from cython.cimports.ur5e_ik.planning.charts.arm_solvers import ArmSolver
from cython.cimports.ur5e_ik.planning.charts.compiled_charts import SPIN, TILT_X, TILT_Y, TOOL_X, TOOL_Y, TOOL_Z
from cython.cimports.ur5e_ik.planning.sampling.local_planner import CompiledChart

# Tilts are drawn from a square, and this brings its corners within the circle that is allowed.
TILT_SHRINK = cython.declare(cython.double, 0.7)
# A sample in joint space is projected to within this fraction of the allowed tilt.
PROJECTED_TILT = cython.declare(cython.double, 0.3)
PROJECTION_ITERATIONS = cython.declare(cython.int, 12)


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

    def __init__(self, lower: np.ndarray, upper: np.ndarray, level_pose: np.ndarray, solver: ArmSolver) -> None:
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
        return self.solver.solve(pose, 0.0, q)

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
    """The leader's joints, and then any psi of the follower, whose tip keeps the pose `X_LF` in the leader's.

    The first `shared_count` joints move both arms. `leader` and `follower` have their base B after those.
    """

    def __init__(
        self,
        lower: np.ndarray,
        upper: np.ndarray,
        periodic: Sequence[int],
        shared_count: cython.int,
        leader: RobotBase,
        X_LF: np.ndarray,
        follower: ArmSolver,
    ) -> None:
        CompiledChart.__init__(self, lower, upper, periodic)
        self.leader = leader.kinematics
        self.follower = follower
        self.X_LF = self.keep(X_LF)
        self.shared_count = shared_count
        self.frames = self.reserve(12 * self.leader.bodies)

    def to_joints(self, y: cython.p_double, q: cython.p_double) -> cython.bint:
        X_BL = cython.declare(cython.double[12])
        X_BF = cython.declare(cython.double[12])
        leader_count = self.shared_count + self.leader.nq
        psi = y[leader_count] if self.dimension > leader_count else 0.0
        copy(y, q, leader_count)
        self.leader.write_tip_pose(y + self.shared_count, self.frames, X_BL)
        compose(X_BL, self.X_LF, X_BF)
        return self.follower.solve(X_BF, psi, q + leader_count)


class StableChart(CompiledChart):
    """The part of another chart where the centre of mass is within some edges. The .pxd says what the arrays are."""

    def __init__(
        self, chart: CompiledChart, robot: RobotBase, shares: np.ndarray, centres: np.ndarray, edges: np.ndarray
    ) -> None:
        periodic = [i for i in range(chart.dimension) if chart.periodic[i]]
        lower = vector_from(chart.lower, chart.dimension)
        upper = vector_from(chart.upper, chart.dimension)
        CompiledChart.__init__(self, lower, upper, periodic)
        self.coordinates_are_joints = chart.coordinates_are_joints
        self.chart = chart
        self.kinematics = robot.kinematics
        self.shares = self.keep(shares)
        self.centres = self.keep(centres)
        self.edge_count = len(edges)
        self.edges = self.keep(edges)
        self.frames = self.reserve(12 * self.kinematics.bodies)

    def to_joints(self, y: cython.p_double, q: cython.p_double) -> cython.bint:
        centre = cython.declare(cython.double[3])
        if not self.chart.to_joints(y, q):
            return False
        self.kinematics.forward_kinematics(q, self.frames)
        centre_x = 0.0
        centre_y = 0.0
        for body in range(self.kinematics.bodies):
            transform_point(self.frames + 12 * body, self.centres + 3 * body, 1, centre)
            centre_x += self.shares[body] * centre[0]
            centre_y += self.shares[body] * centre[1]
        for index in range(self.edge_count):
            edge = self.edges + 3 * index
            if not edge[0] * centre_x + edge[1] * centre_y + edge[2] >= 0.0:
                return False
        return True

    def refine_sample(self, y: cython.p_double) -> cython.void:
        self.chart.refine_sample(y)

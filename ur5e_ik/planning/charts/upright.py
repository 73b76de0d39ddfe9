"""`Upright`: the chart in which a UR arm's tool keeps its angle to the vertical."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import InputError
from ur5e_ik.numerics.checks import finite_vector, non_negative
from ur5e_ik.numerics.poses import polyline_length
from ur5e_ik.planning.arguments import check_type
from ur5e_ik.planning.charts.arm_solvers import solver_through
from ur5e_ik.planning.charts.chart import PoseChart, check_joint_count
from ur5e_ik.planning.charts.compiled_charts import SPIN, TILT_X, UprightChart
from ur5e_ik.planning.charts.differentiable_ik import Constraint, DifferentiableIK
from ur5e_ik.planning.sampling.local_planner import CompiledChart
from ur5e_ik.robot import Robot, ur_geometry_of

_TINY_SINE = 1e-300  # keeps a division finite
_SAME_JOINTS = 1e-3  # rad


class Upright(PoseChart):
    """The chart of a UR arm whose tool stays within `max_tilt` rad of how it stands to the vertical at the joints `q`.

    The six coordinates are the tool's x, y and z in m; its spin about the vertical from where it is at `q`; and its
    tilt, as a rotation vector's x and y. Angles are in rad. The arm stays on the branch of `q`. At a
    singularity, the joint that the pose leaves free is as in `q`.
    """

    periodic = (SPIN,)

    def __init__(self, robot: Robot, q: ArrayLike, max_tilt: float) -> None:
        check_type(robot, Robot, "robot")
        if non_negative(max_tilt, "max_tilt", math.pi) == 0.0:
            raise InputError("max_tilt must be above 0")
        joints = finite_vector(q, len(robot.joint_names), "q")
        ur_geometry_of(robot)  # refuses any other arm
        self._robot = robot
        self._exact_solver = solver_through(robot, joints, clips=False)
        self._branch = robot.branch_of(joints)
        self._level_pose = robot.fk(joints)
        super().__init__(DifferentiableIK(robot, solver_through(robot, joints, clips=True)))

        centres = robot.joint_centres(joints)
        reach = polyline_length(centres)
        self.lower = np.r_[centres[0] - reach, -math.pi, -max_tilt, -max_tilt]
        self.upper = np.r_[centres[0] + reach, math.pi, max_tilt, max_tilt]
        self._kernel = self._make_kernel()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_kernel"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._kernel = self._make_kernel()

    def pose(self, y: np.ndarray) -> np.ndarray:
        """The tool's 4x4 pose at these coordinates."""
        return self._kernel.pose(y)

    def coordinates(self, q: ArrayLike) -> np.ndarray:
        """The coordinates of these joints. Raises InputError if the chart has other joints for their pose."""
        q = finite_vector(q, len(self._robot.joint_names), "q")
        branch = self._robot.branch_of(q)
        if branch != self._branch:
            raise InputError(f"the joints are on {branch}, and the chart is on {self._branch}")
        pose = self._robot.fk(q)
        on_chart = self._exact_solver(pose)
        if on_chart is None or np.abs(np.sin(0.5 * (on_chart - q))).max() > 0.5 * _SAME_JOINTS:  # but for whole turns
            raise InputError("the joints are too near to a singularity: the chart has others for that pose of the tool")
        return self._coordinates_of_pose(pose)

    def domain(self, y: np.ndarray) -> Constraint:
        """The pose can be reached, and its tilt is within the limit."""
        reachable = super().domain(y)
        tilt_x, tilt_y = y[TILT_X:]
        max_tilt = self.upper[TILT_X]
        tilt_margin = 1.0 - (tilt_x**2 + tilt_y**2) / max_tilt**2
        tilt_gradient = np.r_[np.zeros(4), -2.0 * tilt_x / max_tilt**2, -2.0 * tilt_y / max_tilt**2]
        return Constraint(np.r_[reachable.values, tilt_margin], np.vstack([reachable.gradient, tilt_gradient]))

    def _coordinates_of_pose(self, pose: np.ndarray) -> np.ndarray:
        R_level = self._level_pose[:3, :3]

        # The tilt is the least rotation from the vertical to where the tool's level "up" now points.
        up_x, up_y, up_z = pose[:3, :3] @ R_level[2]
        sine = math.hypot(up_x, up_y)
        tilt = np.array([-up_y, up_x]) * math.atan2(sine, up_z) / (sine + _TINY_SINE)

        # What is left without it is a turn about the vertical.
        R_tilted = self.pose(np.r_[np.zeros(4), tilt])[:3, :3]
        R_spin = R_level @ R_tilted.T @ pose[:3, :3] @ R_level.T
        return np.r_[pose[:3, 3], math.atan2(R_spin[1, 0], R_spin[0, 0]), tilt]

    def _why_outside(self, y: np.ndarray) -> str:
        tilt = math.hypot(*y[TILT_X:])
        max_tilt = self.upper[TILT_X]
        return f": it tilts the tool by {tilt:.3g} rad, and max_tilt is {max_tilt:g}" if tilt > max_tilt else ""

    def _to_compiled_chart(self, joint_count: int) -> CompiledChart:
        check_joint_count(len(self._robot.joint_names), joint_count)
        return self._kernel

    def _make_kernel(self) -> UprightChart:
        return UprightChart(self.lower, self.upper, self._level_pose, self._exact_solver)

"""The weighted errors of a list of goals, three rows each, and their Jacobian."""

from typing import Any

import cython
from cython.cimports.libc.math import INFINITY, atan2, fabs, isfinite, sqrt
from cython.cimports.ur5e_ik.ik.goal_errors import GoalType
from cython.cimports.ur5e_ik.model.kinematics import Kinematics
from cython.cimports.ur5e_ik.numerics.buffers import Workspace
from cython.cimports.ur5e_ik.numerics.linalg import clear, copy
from cython.cimports.ur5e_ik.numerics.se3 import compose, rotation_between


class GoalErrors(Workspace):
    """Each goal wants a frame on a body to match a target pose in its origin, its rotation or its z axis."""

    def __init__(self, kinematics: Kinematics, goals: Any) -> None:
        """`goals` holds (aim, body, offset in the body, target, weight)."""
        self.kinematics = kinematics
        self.count, self.rows = len(goals), 3 * len(goals)
        self.aim = self.keep_integers([goal[0] for goal in goals])
        self.body = self.keep_integers([goal[1] for goal in goals])
        self.offset = self.keep([goal[2][:3] for goal in goals])
        self.target = self.keep([goal[3][:3] for goal in goals])
        self.weight = self.keep([goal[4] for goal in goals])
        self.placed = self.reserve(12 * self.count)

    def aim_tip(
        self, pose: cython.p_double, position_weight: cython.double, orientation_weight: cython.double
    ) -> cython.void:
        """Point a position goal and an orientation goal, which must be all there are, at `pose`."""
        copy(pose, self.target, 12)
        copy(pose, self.target + 12, 12)
        self.weight[0], self.weight[1] = position_weight, orientation_weight

    def measure(self, frames: cython.p_double, error: cython.p_double) -> cython.double:
        """Fill the weighted error, set `worst` to its largest unweighted component, and return the cost."""
        cost, worst = 0.0, 0.0
        i: cython.int
        for goal in range(self.count):
            pose, target, out = self.placed + 12 * goal, self.target + 12 * goal, error + 3 * goal
            compose(frames + 12 * self.body[goal], self.offset + 12 * goal, pose)
            if self.weight[goal] == 0.0:
                clear(out, 3)
            elif self.aim[goal] == GoalType.POSITION:
                out[0], out[1], out[2] = target[3] - pose[3], target[7] - pose[7], target[11] - pose[11]
            elif self.aim[goal] == GoalType.ORIENTATION:
                rotation_between(pose, target, out)
            else:
                _axis_error(pose, target, out)
            for i in range(3):
                worst = max(worst, fabs(out[i]))
                out[i] *= self.weight[goal]
                cost += out[i] * out[i]
        self.worst = worst if isfinite(cost) else INFINITY
        return 0.5 * cost

    def jacobian(self, frames: cython.p_double, out: cython.p_double) -> cython.void:
        """Weighted, at the frames last measured."""
        point = cython.declare(cython.double[3])
        n = self.kinematics.nv
        for goal in range(self.count):
            pose, block = self.placed + 12 * goal, out + 3 * n * goal
            if self.aim[goal] == GoalType.POSITION:
                point[0], point[1], point[2] = pose[3], pose[7], pose[11]
                self.kinematics.jacobian(frames, self.body[goal], point, block, cython.NULL)
            else:
                self.kinematics.jacobian(frames, self.body[goal], cython.NULL, cython.NULL, block)
            if self.aim[goal] == GoalType.AXIS:
                for j in range(n):
                    spin = pose[2] * block[j] + pose[6] * block[n + j] + pose[10] * block[2 * n + j]
                    block[j] -= spin * pose[2]
                    block[n + j] -= spin * pose[6]
                    block[2 * n + j] -= spin * pose[10]
            if self.weight[goal] != 1.0:
                for j in range(3 * n):
                    block[j] *= self.weight[goal]


def _axis_error(pose: cython.p_double, target: cython.p_double, out: cython.p_double) -> cython.void:
    """The shortest rotation from one z axis to the other."""
    x = pose[6] * target[10] - pose[10] * target[6]
    y = pose[10] * target[2] - pose[2] * target[10]
    z = pose[2] * target[6] - pose[6] * target[2]
    sine = sqrt(x * x + y * y + z * z)
    angle = atan2(sine, pose[2] * target[2] + pose[6] * target[6] + pose[10] * target[10])
    if sine < 1e-12:  # parallel or opposite: any perpendicular serves
        x, y, z, sine = pose[0], pose[4], pose[8], 1.0
    out[0], out[1], out[2] = angle * x / sine, angle * y / sine, angle * z / sine

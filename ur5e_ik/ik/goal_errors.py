"""The errors of a list of IK goals, and their Jacobian.

A goal wants a frame F on a body to match a target T. Its error is three numbers along the axes of the base W:

    position:     p_WT - p_WF
    orientation:  Log(R_WT R_WF')
    axis:         the rotation vector of the shortest turn from F's z axis to T's

Each is multiplied by its goal's weight, and they are stacked into e. The cost is e' e / 2. The Jacobian J is that of
the frames, so a small step dq changes e by about -J dq.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import cython
from cython.cimports.libc.math import INFINITY, atan2, fabs, isfinite, sqrt
from cython.cimports.ur5e_ik.ik.goal_errors import GoalType
from cython.cimports.ur5e_ik.model.kinematics import Kinematics
from cython.cimports.ur5e_ik.numerics.buffers import POSE_SIZE, Workspace
from cython.cimports.ur5e_ik.numerics.linalg import clear, copy, euclidean_distance
from cython.cimports.ur5e_ik.numerics.se3 import compose, rotation_between

if TYPE_CHECKING:
    from ur5e_ik.ik.goals import FrameGoal

# Below this sine of the angle between them, two axes count as parallel or opposite.
PARALLEL_SINE = cython.declare(cython.double, 1e-12)


class GoalErrors(Workspace):
    """A list of goals on one robot, in the form that the solver measures and differentiates."""

    def __init__(self, kinematics: Kinematics, goals: "Sequence[FrameGoal]") -> None:
        self.kinematics = kinematics
        self.count = len(goals)
        self.rows = 3 * self.count
        self.goal_type = self.keep_integers([goal.type for goal in goals])
        self.body = self.keep_integers([goal.body for goal in goals])
        self.offset = self.keep([goal.offset[:3] for goal in goals])
        self.target = self.keep([goal.target[:3] for goal in goals])
        self.weight = self.keep([goal.weight for goal in goals])
        self.placed = self.reserve(POSE_SIZE * self.count)
        self.frame = self.keep_integers(range(self.count))
        for index in range(1, self.count):
            offset = self.offset + POSE_SIZE * index
            is_same_offset: cython.bint = euclidean_distance(offset, offset - POSE_SIZE, POSE_SIZE) == 0.0
            if is_same_offset and self.body[index] == self.body[index - 1]:
                self.frame[index] = self.frame[index - 1]

    def set_tip_target(
        self, pose: cython.p_double, position_weight: cython.double, orientation_weight: cython.double
    ) -> cython.void:
        """Set the target pose of the two goals that `RobotBase.new_tip_solver` makes: position, then orientation."""
        copy(pose, self.target, POSE_SIZE)
        copy(pose, self.target + POSE_SIZE, POSE_SIZE)
        self.weight[0] = position_weight
        self.weight[1] = orientation_weight

    def measure(self, frames: cython.p_double, error: cython.p_double) -> cython.double:
        """The cost with the bodies at `frames`. Also fills `error` with e, `rows` numbers, and sets `residual`."""
        i: cython.int
        squared_norm = 0.0
        residual = 0.0
        for goal in range(self.count):
            if self.frame[goal] == goal:
                body_pose = frames + POSE_SIZE * self.body[goal]
                compose(body_pose, self.offset + POSE_SIZE * goal, self.placed + POSE_SIZE * goal)
            goal_error = error + 3 * goal
            self._unweighted_error(goal, goal_error)
            weight = self.weight[goal]
            for i in range(3):
                residual = max(residual, fabs(goal_error[i]))
                goal_error[i] *= weight
                squared_norm += goal_error[i] * goal_error[i]
        self.residual = residual if isfinite(squared_norm) else INFINITY
        return 0.5 * squared_norm

    def jacobian(self, frames: cython.p_double, out: cython.p_double) -> cython.void:
        """Fill `out` with the weighted Jacobian, rows x nv. `frames` must be those that were last measured."""
        point = cython.declare(cython.double[3])
        nv = self.kinematics.nv
        for goal in range(self.count):
            pose = self.placed + POSE_SIZE * self.frame[goal]
            block = out + 3 * nv * goal
            if self.goal_type[goal] == GoalType.POSITION:
                point[0] = pose[3]
                point[1] = pose[7]
                point[2] = pose[11]
                next_block = block + 3 * nv if self._turns_with_previous(goal + 1) else cython.NULL
                self.kinematics.jacobian(frames, self.body[goal], point, block, next_block)
            elif not self._turns_with_previous(goal):
                self.kinematics.jacobian(frames, self.body[goal], cython.NULL, cython.NULL, block)
            if self.goal_type[goal] == GoalType.AXIS:
                _remove_spin(pose, block, nv)
            if self.weight[goal] != 1.0:
                for j in range(3 * nv):
                    block[j] *= self.weight[goal]

    def _turns_with_previous(self, goal: cython.int) -> cython.bint:
        """Whether this is an angular goal that follows a position goal on its body, so that one pass serves both."""
        if not 0 < goal < self.count or self.body[goal] != self.body[goal - 1]:
            return False
        return self.goal_type[goal - 1] == GoalType.POSITION and self.goal_type[goal] != GoalType.POSITION

    def _unweighted_error(self, goal: cython.int, out: cython.p_double) -> cython.void:
        """One goal's error, in m or rad. A goal with a weight of zero has none, so it does not count in `residual`."""
        pose = self.placed + POSE_SIZE * self.frame[goal]
        target = self.target + POSE_SIZE * goal
        if self.weight[goal] == 0.0:
            clear(out, 3)
        elif self.goal_type[goal] == GoalType.POSITION:
            out[0] = target[3] - pose[3]
            out[1] = target[7] - pose[7]
            out[2] = target[11] - pose[11]
        elif self.goal_type[goal] == GoalType.ORIENTATION:
            rotation_between(pose, target, out)
        else:
            _axis_error(pose, target, out)


def _axis_error(pose: cython.p_double, target: cython.p_double, out: cython.p_double) -> cython.void:
    """The rotation vector of the shortest turn from the pose's z axis to the target's."""
    # The turn is about the cross product of the two.
    x = pose[6] * target[10] - pose[10] * target[6]
    y = pose[10] * target[2] - pose[2] * target[10]
    z = pose[2] * target[6] - pose[6] * target[2]
    sine = sqrt(x * x + y * y + z * z)
    cosine = pose[2] * target[2] + pose[6] * target[6] + pose[10] * target[10]
    angle = atan2(sine, cosine)
    length = sine
    if sine < PARALLEL_SINE:  # any perpendicular serves, such as the pose's x axis
        x = pose[0]
        y = pose[4]
        z = pose[8]
        length = 1.0
    out[0] = angle * x / length
    out[1] = angle * y / length
    out[2] = angle * z / length


def _remove_spin(pose: cython.p_double, angular: cython.p_double, columns: cython.int) -> cython.void:
    """Take the rotation about the pose's z axis out of each column of a 3 x `columns` angular Jacobian."""
    x_row = angular
    y_row = angular + columns
    z_row = angular + 2 * columns
    for j in range(columns):
        spin = pose[2] * x_row[j] + pose[6] * y_row[j] + pose[10] * z_row[j]
        x_row[j] -= spin * pose[2]
        y_row[j] -= spin * pose[6]
        z_row[j] -= spin * pose[10]

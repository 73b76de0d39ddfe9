"""Local IK for an arm whose joints do not match its task: there are spare ones, or too few for the orientation.

Spare joints move toward a rest posture, by self-motion: motion that leaves the task met. With too few, the position is
met exactly, and the orientation as nearly as the position allows.
"""

import copy
import math

import numpy as np

from ur5e_ik.collision.distance_query import DistanceQuery
from ur5e_ik.ik.goals import AxisGoal, PositionGoal
from ur5e_ik.motion.tool_task import ToolTask
from ur5e_ik.numerics.poses import with_z_along
from ur5e_ik.robot import Robot, multibody_of
from ur5e_ik.tracking.elbow import find_elbow

_TOLERANCE = 1e-9  # m and rad
_DISPLACEMENT = 1e-6  # rad; the solver leaves a seed as it is, if that is a solution
# In m/rad, tried in turn. The first finds the way quickly, and the last leaves only micrometres to the position.
_YIELDING_WEIGHTS = (0.02, 0.001)
_LIMIT_MARGIN = 0.01  # rad or m
_MIN_ELBOW_BEND = 0.2  # rad, as in the tracker; costs about 0.3 % of the reach


class ToolIk:
    """Solves for a part of the tool's pose, within the robot's joint limits, and clear of any `keep_out`.

    Poses are 4x4 in the base. A solve is one descent from its seed, unless it is given `restarts`.
    """

    def __init__(self, robot: Robot, task: ToolTask, keep_out: DistanceQuery | None = None) -> None:
        self._robot = robot
        self._task = task
        self._keep_out = keep_out
        self._tip = str(multibody_of(robot).tip_link)

    def solve(
        self, pose: np.ndarray, seed: np.ndarray, rest: np.ndarray | None = None, restarts: int = 0
    ) -> np.ndarray | None:
        """Joints that meet the task, or None. Spare ones end as near to `rest` as they can, or else near `seed`."""
        robot = self._robot
        if self._task is ToolTask.AXIS:
            goals = (PositionGoal(self._tip, pose[:3, 3]), AxisGoal(self._tip, pose[:3, 2]))
            found = robot.solve(goals, seed, _TOLERANCE, restarts=restarts, rest=rest, keep_out=self._keep_out)
        else:
            weight = 1.0 if self._task is ToolTask.POSE else 0.0
            found = robot.ik(
                pose, seed, _TOLERANCE, orientation_weight=weight, restarts=restarts, rest=rest, keep_out=self._keep_out
            )
        return found.q if found.converged else None

    def toward_rest(self, pose: np.ndarray, q: np.ndarray, rest: np.ndarray, max_travel: float) -> np.ndarray:
        """The solution `q` after a self-motion toward `rest`, of at most about `max_travel` rad."""
        return self._toward(pose, q, self.solve(pose, q + _DISPLACEMENT, rest), max_travel)

    def toward_orientation(self, pose: np.ndarray, q: np.ndarray, max_travel: float = math.inf) -> np.ndarray:
        """As `toward_rest`, for joints that reach the pose's position, and toward its orientation."""
        best = q
        for weight in _YIELDING_WEIGHTS:
            best = self._robot.ik(pose, best, _TOLERANCE, orientation_weight=weight, restarts=0).q
        return self._toward(pose, q, self.solve(pose, best), max_travel)

    def _toward(self, pose: np.ndarray, q: np.ndarray, best: np.ndarray | None, max_travel: float) -> np.ndarray:
        """The solution `best`, or one on the way there from `q`, or else `q`."""
        if best is None:
            return q
        travel = float(np.linalg.norm(best - q))
        if travel <= max_travel:
            return best
        part_way = self.solve(pose, q + (best - q) * max_travel / travel)
        return q if part_way is None else part_way


def with_axis_of(pose: np.ndarray, goal: np.ndarray) -> np.ndarray:
    """The pose at the goal's position that has the goal's z axis, and is turned least from `pose`."""
    swung = goal.copy()
    swung[:3, :3] = pose[:3, :3] @ with_z_along(pose[:3, :3].T @ goal[:3, 2])[:3, :3]
    return swung


def with_margins(robot: Robot, q: np.ndarray, *, keeps_elbow_bent: bool = False) -> Robot:
    """The robot with its joint limits drawn in a little, but not past `q`. Its solutions leave room to move on.

    If it `keeps_elbow_bent`, the elbow has a limit just short of straight, on the side that it is on at `q`.
    """
    margins = np.minimum(_LIMIT_MARGIN, 0.5 * (robot.upper - robot.lower))
    lower = robot.lower + margins
    upper = robot.upper - margins
    elbow = find_elbow(robot) if keeps_elbow_bent else None
    if elbow is not None:
        bend = math.remainder(q[elbow.joint] - elbow.straight_angle, math.tau)
        straight = q[elbow.joint] - bend
        if bend < 0.0:
            upper[elbow.joint] = min(upper[elbow.joint], straight - _MIN_ELBOW_BEND)
        else:
            lower[elbow.joint] = max(lower[elbow.joint], straight + _MIN_ELBOW_BEND)

    within_limits = np.clip(q, robot.lower, robot.upper)
    multibody = copy.copy(multibody_of(robot))
    multibody.lower = np.minimum(lower, within_limits).tolist()
    multibody.upper = np.maximum(upper, within_limits).tolist()
    return Robot(multibody)

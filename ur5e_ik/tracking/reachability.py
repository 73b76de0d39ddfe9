"""Whether any posture reaches a setpoint, found out in portions that a tick can afford."""

import math
from functools import cached_property

import numpy as np

from ur5e_ik.collision.distance_query import DistanceQuery
from ur5e_ik.collision.planes import plane_query
from ur5e_ik.ik.robot_base import kinematics_of
from ur5e_ik.robot import wrapped_branches
from ur5e_ik.scene.workcell import Workcell

_ATTEMPTS_PER_CALL = 10
_MAX_ATTEMPTS = 100
_TOLERANCE = 1e-4  # m and rad


class Reachability:
    """Answers for one goal at a time. With `is_guarded`, only a posture that is clear of the keep-outs counts.

    A UR arm's closed form answers at once. For another arm, each call carries a numerical search on, so a goal that
    is hard to solve may count as unreachable for the first few calls.
    """

    def __init__(self, cell: Workcell, *, is_guarded: bool) -> None:
        self._cell = cell
        self._is_guarded = is_guarded
        self._goal: tuple[bytes, bool] | None = None
        self._solution: np.ndarray | None = None  # of this goal, or of the last that had one
        self._is_solved = False
        self._attempts = 0

    @cached_property
    def _random(self) -> np.random.Generator:
        return np.random.default_rng(0)

    @cached_property
    def _joint_limits_only(self) -> DistanceQuery:
        return plane_query(kinematics_of(self._cell.robot), [], ())

    @property
    def _keep_out(self) -> DistanceQuery | None:
        return self._cell.query if self._is_guarded else None

    def allows(self, pose: np.ndarray, position_only: bool, q: np.ndarray) -> bool:
        """Whether the tool can be at `pose`, less an orientation that yields. The search begins at the joints `q`."""
        robot = self._cell.robot
        position_only = position_only or self._cell.orientation_yields
        if self._cell.is_ur and not position_only:
            if not self._is_guarded and wrapped_branches(robot, pose, q):
                return True  # any solution will do, and the nearest costs far more
            return robot.ik_nearest(pose, q, keep_out=self._keep_out or self._joint_limits_only) is not None
        goal = (pose.tobytes(), position_only)
        if goal != self._goal:
            self._goal = goal
            self._is_solved = False
            self._attempts = 0
        if not self._is_solved and self._attempts < _MAX_ATTEMPTS:
            self._search(pose, position_only, q)
        return self._is_solved

    def _search(self, pose: np.ndarray, position_only: bool, q: np.ndarray) -> None:
        robot = self._cell.robot
        lower = np.where(np.isfinite(robot.lower), robot.lower, q - math.pi)
        upper = np.where(np.isfinite(robot.upper), robot.upper, q + math.pi)
        seeds = self._random.uniform(lower, upper, (_ATTEMPTS_PER_CALL, len(q)))
        if self._attempts == 0:
            seeds[0] = q
            if self._solution is not None:
                seeds[1] = self._solution
        weight = 0.0 if position_only else 1.0
        for seed in seeds:
            self._attempts += 1
            found = robot.ik(pose, seed, _TOLERANCE, orientation_weight=weight, restarts=0, keep_out=self._keep_out)
            if found.converged:
                self._solution = found.q
                self._is_solved = True
                return

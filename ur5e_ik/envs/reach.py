"""`ur5e_ik/Reach-v0`: bring the tool to a point, and stop there."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ur5e_ik.control.controller import Controller
from ur5e_ik.control.observation import Observation
from ur5e_ik.envs.arm_env import ActionOptions, ArmEnv, Verdict
from ur5e_ik.envs.backend import KinematicBackend
from ur5e_ik.envs.observations import position_bounds
from ur5e_ik.errors import InputError
from ur5e_ik.formats.files import PathLike
from ur5e_ik.numerics.checks import finite_vector, format_vector

_ACTION_RATE = 50.0  # Hz
# How far each joint is drawn from `initial_joints`, in rad, or in m for a sliding joint.
_START_SPREAD = 0.1
_GOAL_SPREAD = 0.5
_MIN_GOAL_DISTANCE = 0.03  # m from where the tool starts
_MAX_GOAL_DISTANCE = 0.4  # m from the home pose
# The arm has arrived within both of these.
_ARRIVED_DISTANCE = 0.01  # m
_ARRIVED_SPEED = 0.1  # rad/s of each joint


class ReachEnv(ArmEnv):
    """A kinematic arm that starts near `initial_joints`. The goal is where its tool is in a safe posture nearby.

    The reward is minus the distance to the goal, in m.
    """

    reset_options = ("joints", "goal")

    def __init__(self, config: PathLike | None = None, *, render_mode: None = None, **keywords: Any) -> None:
        """`keywords` are the fields of `ActionOptions`, and parameters over `config`, as for `Controller`."""
        if render_mode is not None:
            raise InputError("Reach has no pictures, so its render_mode must be None")
        options = ActionOptions.taken_from(keywords)
        controller = Controller(config, **keywords)
        period = options.period(controller, _ACTION_RATE)
        self._home_joints = controller.joints
        self._goal_bounds = position_bounds(controller.workcell)
        home = controller.tool_pose
        self._home_position = home[:3, 3]
        self._goal = self._home_position
        backend = KinematicBackend(controller, period)
        super().__init__(controller, backend, options, period, home, {"goal": self._goal_bounds}, has_gripper=False)

    def _draw_start(self) -> np.ndarray:
        return self._draw(lambda: self._posture_within(_START_SPREAD), "start near initial_joints")

    def _begin(self, joints: np.ndarray, options: Mapping[str, Any]) -> Observation:
        if "goal" in options:
            self._goal = self._checked_goal(options["goal"])
        else:
            start = self.controller.robot.fk(joints)[:3, 3]
            self._goal = self._draw(lambda: self._goal_away_from(start), "goal near initial_joints")
        return self.backend.reset(joints)

    def _judge(self, state: Observation, seconds: float) -> Verdict:
        distance = math.dist(state.tool_pose[:3, 3].tolist(), self._goal.tolist())
        has_arrived = distance < _ARRIVED_DISTANCE and bool(np.abs(state.velocities).max() < _ARRIVED_SPEED)
        return Verdict(-distance, has_arrived, False, {"is_success": has_arrived, "distance": distance})

    def _task_vectors(self, state: Observation) -> dict[str, np.ndarray]:
        return {"goal": self._goal}

    def _checked_goal(self, given: Any) -> np.ndarray:
        goal = finite_vector(given, 3, "the goal")
        low, high = self._goal_bounds
        if (goal < low).any() or (goal > high).any():
            raise InputError(
                f"the goal must be from {format_vector(low)} to {format_vector(high)} m, not {format_vector(goal)}"
            )
        return goal

    def _posture_within(self, spread: float) -> np.ndarray | None:
        """Random joints near home, or None if they are not safe."""
        cell = self.controller.workcell
        low = np.maximum(self._home_joints - spread, cell.robot.lower)
        high = np.minimum(self._home_joints + spread, cell.robot.upper)
        joints = low + (high - low) * self.np_random.random(len(low))
        return None if cell.query.violations(joints) else joints

    def _goal_away_from(self, start: np.ndarray) -> np.ndarray | None:
        joints = self._posture_within(_GOAL_SPREAD)
        if joints is None:
            return None
        goal = self.controller.robot.fk(joints)[:3, 3]
        is_near_home = np.linalg.norm(goal - self._home_position) <= _MAX_GOAL_DISTANCE
        return goal if is_near_home and np.linalg.norm(goal - start) >= _MIN_GOAL_DISTANCE else None

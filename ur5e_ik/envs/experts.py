"""Scripted policies, for demonstrations and as baselines.

Each is a function of the observation alone, so a learned policy can imitate it. They serve every action type.
"""

from collections.abc import Mapping
from typing import TypeVar

import gymnasium
import numpy as np

from ur5e_ik.envs.arm_env import ArmEnv
from ur5e_ik.envs.pick import PickEnv
from ur5e_ik.envs.reach import ReachEnv
from ur5e_ik.errors import InputError
from ur5e_ik.numerics.poses import from_position_quaternion
from ur5e_ik.numerics.se3 import twist_between
from ur5e_ik.sim import can_cell

_GAIN = 3.0  # 1/s; the tool's velocity for each unit of its error
_MAX_SPEED = 0.25  # m/s
_MAX_TURN_SPEED = 1.0  # rad/s

# The fingers come down a funnel: beyond its throat, each m that they are off to the side keeps them so many m higher.
_FUNNEL_THROAT = 0.004  # m
_FUNNEL_SLOPE = 8.0
_CLEAR_HEIGHT = 0.15  # m above the can's centre, where the gripper passes over it
_CLOSING_DISTANCE = 0.01  # m from the grasp, within which the fingers close
_KEEPING_DISTANCE = 0.025  # m, within which they stay closed
_HOLDING_WIDTH = 2.0 * can_cell.CAN_RADIUS + 0.004  # m; fingers that are closer have the can
_LIFT = 0.2  # m
_OPEN = 1.0
_CLOSED = -1.0

_Task = TypeVar("_Task", bound=ArmEnv)


class ReachExpert:
    """Heads straight for the goal of `ur5e_ik/Reach-v0`. Call it with an observation, for an action.

    It keeps the tool's orientation, and does not go around obstacles.
    """

    def __init__(self, env: gymnasium.Env) -> None:
        self._env = _task_of(env, ReachEnv)

    def __call__(self, observation: Mapping[str, np.ndarray]) -> np.ndarray:
        target = _heading(self._env, observation)
        target[:3, 3] = observation["goal"]
        return _toward(self._env, observation, target).astype(np.float32)


class PickExpert:
    """Comes down around the can of `ur5e_ik/Pick-v0`, closes and lifts. Call it with an observation, for an action."""

    def __init__(self, env: gymnasium.Env) -> None:
        self._env = _task_of(env, PickEnv)

    def __call__(self, observation: Mapping[str, np.ndarray]) -> np.ndarray:
        can = observation["can_position"]
        target = self._env.grasp_pose(can)
        error = target[:3, 3] - observation["tool_position"]
        was_closing = observation["last_action"][-1] < 0.0
        should_close = np.linalg.norm(error) < (_KEEPING_DISTANCE if was_closing else _CLOSING_DISTANCE)

        if should_close and observation["gripper_width"][0] < _HOLDING_WIDTH:
            # The can moves with the fingers now, so to follow it sideways would be to drift.
            target[:2, 3] = _heading(self._env, observation)[:2, 3]
            target[2, 3] += can_cell.CAN_PLACE[2] + _LIFT - can[2]
        else:
            off_centre = max(np.linalg.norm(error[:2]) - _FUNNEL_THROAT, 0.0)
            target[2, 3] += min(_FUNNEL_SLOPE * off_centre, _CLEAR_HEIGHT)
        gripper = _CLOSED if should_close else _OPEN
        return np.append(_toward(self._env, observation, target), gripper).astype(np.float32)


def _task_of(env: gymnasium.Env, task: type[_Task]) -> _Task:
    unwrapped = getattr(env, "unwrapped", None)
    if not isinstance(unwrapped, task):
        raise InputError(f"this expert is for a {task.__name__}, not for {env!s:.80}")
    return unwrapped


def _last_arm_action(env: ArmEnv, observation: Mapping[str, np.ndarray]) -> np.ndarray:
    return observation["last_action"][: env.actions.size].astype(float)


def _heading(env: ArmEnv, observation: Mapping[str, np.ndarray]) -> np.ndarray:
    """The tool's 4x4 pose that the next action goes on from."""
    tool_pose = from_position_quaternion(observation["tool_position"])
    tool_pose[:3, :3] = observation["tool_rotation"].reshape(3, 3)
    return env.actions.heading(_last_arm_action(env, observation), tool_pose)


def _toward(env: ArmEnv, observation: Mapping[str, np.ndarray], target: np.ndarray) -> np.ndarray:
    """The arm's part of an action that moves the tool toward a 4x4 pose."""
    twist = _GAIN * twist_between(_heading(env, observation), target)
    excess = max(np.linalg.norm(twist[:3]) / _MAX_SPEED, np.linalg.norm(twist[3:]) / _MAX_TURN_SPEED, 1.0)
    return env.actions.moving(_last_arm_action(env, observation), twist / excess).clip(-1.0, 1.0)

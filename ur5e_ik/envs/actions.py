"""What the arm's part of an action means. Its numbers go from -1 to 1, and stand for a setpoint in SI units."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.control.observation import Observation
from ur5e_ik.control.stream_verbs import StreamVerbs
from ur5e_ik.motion.step_fields import to_whole_poses
from ur5e_ik.numerics.checks import finite_vector
from ur5e_ik.numerics.se3 import displaced, twist_between
from ur5e_ik.robot import Robot

_MAX_JOINT_RANGE = 2.0 * math.pi  # rad to either side of zero, for a joint without limits
_DAMPING = 0.02  # of the least squares that turn a small motion of the tool into one of the joints


class ActionType(ABC):
    """One meaning of actions. `size` is how many numbers the arm takes."""

    size: int

    @abstractmethod
    def setpoint_of(self, action: np.ndarray) -> np.ndarray:
        """What the arm is sent for this action."""

    @abstractmethod
    def action_for(self, setpoint: ArrayLike) -> np.ndarray:
        """The inverse of `setpoint_of`, not clipped. Raises InputError for a setpoint of the wrong kind."""

    @abstractmethod
    def send(self, arm: StreamVerbs, action: np.ndarray, timing: Mapping[str, Any]) -> None:
        """Give the arm this action's setpoint. `timing` has the keywords that place it in a stream."""

    @abstractmethod
    def applied(self, before: Observation, after: Observation) -> np.ndarray:
        """The action that describes what the governor commanded in a step. For one observation twice, it is to stay."""

    @abstractmethod
    def heading(self, last_action: np.ndarray, tool_pose: np.ndarray) -> np.ndarray:
        """The 4x4 pose of the tool that the next action goes on from."""

    @abstractmethod
    def moving(self, last_action: np.ndarray, twist: np.ndarray) -> np.ndarray:
        """The action that goes on from `heading` at this twist, for one step. It is not clipped."""


class PoseDeltas(ActionType):
    """How far the tool shifts and turns in this step, along the axes of `world`: a twist, held for the step.

    Nothing but the arm's velocity carries over to the next step, and an arm whose policy dies brakes by itself.
    """

    size = 6

    def __init__(self, robot: Robot, speed: float, turn_speed: float) -> None:
        """An action of 1 is `speed` m/s, or `turn_speed` rad/s."""
        self._robot = robot
        self._scale = np.repeat([speed, turn_speed], 3)

    def setpoint_of(self, action: np.ndarray) -> np.ndarray:
        return action * self._scale

    def action_for(self, setpoint: ArrayLike) -> np.ndarray:
        return finite_vector(setpoint, self.size, "the twist") / self._scale

    def send(self, arm: StreamVerbs, action: np.ndarray, timing: Mapping[str, Any]) -> None:
        arm.set_twist(self.setpoint_of(action))

    def applied(self, before: Observation, after: Observation) -> np.ndarray:
        seconds = after.time - before.time
        if seconds <= 0.0:
            return np.zeros(self.size)
        travel = twist_between(self._robot.fk(before.commanded_joints), self._robot.fk(after.commanded_joints))
        return travel / (seconds * self._scale)

    def heading(self, last_action: np.ndarray, tool_pose: np.ndarray) -> np.ndarray:
        return tool_pose

    def moving(self, last_action: np.ndarray, twist: np.ndarray) -> np.ndarray:
        return twist / self._scale


class Poses(ActionType):
    """The tool's pose, as a shift and a rotation vector from a fixed `home` pose, along the axes of `world`."""

    size = 6

    def __init__(self, robot: Robot, home: np.ndarray, max_shift: float, period: float) -> None:
        """An action of 1 is `max_shift` m, or half a turn. `period` is the seconds of a step."""
        self._robot = robot
        self._home = home
        self._scale = np.repeat([max_shift, math.pi], 3)
        self._period = period

    def setpoint_of(self, action: np.ndarray) -> np.ndarray:
        return displaced(self._home, action * self._scale)

    def action_for(self, setpoint: ArrayLike) -> np.ndarray:
        return self._action_at(to_whole_poses([setpoint])[0])

    def send(self, arm: StreamVerbs, action: np.ndarray, timing: Mapping[str, Any]) -> None:
        arm.set_pose(self.setpoint_of(action), **timing)

    def applied(self, before: Observation, after: Observation) -> np.ndarray:
        return self._action_at(self._robot.fk(after.commanded_joints))

    def heading(self, last_action: np.ndarray, tool_pose: np.ndarray) -> np.ndarray:
        return self.setpoint_of(last_action)

    def moving(self, last_action: np.ndarray, twist: np.ndarray) -> np.ndarray:
        return self._action_at(displaced(self.setpoint_of(last_action), twist, self._period))

    def _action_at(self, pose: np.ndarray) -> np.ndarray:
        return twist_between(self._home, pose) / self._scale


class Joints(ActionType):
    """The joints' positions: -1 is a joint's lower limit, and 1 its upper."""

    def __init__(self, robot: Robot, period: float) -> None:
        """`period` is the seconds of a step."""
        lower = np.where(np.isfinite(robot.lower), robot.lower, -_MAX_JOINT_RANGE)
        upper = np.where(np.isfinite(robot.upper), robot.upper, _MAX_JOINT_RANGE)
        self.size = len(lower)
        self._robot = robot
        self._middle = (lower + upper) / 2
        self._scale = np.where(upper > lower, (upper - lower) / 2, 1.0)
        self._period = period

    def setpoint_of(self, action: np.ndarray) -> np.ndarray:
        return self._middle + action * self._scale

    def action_for(self, setpoint: ArrayLike) -> np.ndarray:
        return self._action_at(finite_vector(setpoint, self.size, "the joints"))

    def send(self, arm: StreamVerbs, action: np.ndarray, timing: Mapping[str, Any]) -> None:
        arm.set_joints(self.setpoint_of(action), **timing)

    def applied(self, before: Observation, after: Observation) -> np.ndarray:
        return self._action_at(after.commanded_joints)

    def heading(self, last_action: np.ndarray, tool_pose: np.ndarray) -> np.ndarray:
        return self._robot.fk(self.setpoint_of(last_action))

    def moving(self, last_action: np.ndarray, twist: np.ndarray) -> np.ndarray:
        """The position comes first. The orientation gets the motions that leave it alone, as on a five-joint arm."""
        q = self.setpoint_of(last_action)
        linear, angular = np.split(self._robot.jacobian(q), 2)
        velocities = _damped_solution(linear, twist[:3])
        null_space = np.eye(self.size) - np.linalg.pinv(linear) @ linear
        velocities += _damped_solution(angular @ null_space, twist[3:] - angular @ velocities)
        return self._action_at(q + velocities * self._period)

    def _action_at(self, q: np.ndarray) -> np.ndarray:
        return (q - self._middle) / self._scale


def _damped_solution(jacobian: np.ndarray, velocity: np.ndarray) -> np.ndarray:
    """The joints' velocities for one of the tool, by damped least squares."""
    return jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + _DAMPING**2 * np.eye(len(velocity)), velocity)

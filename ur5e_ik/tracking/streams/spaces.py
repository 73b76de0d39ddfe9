"""What a stream's setpoints are: poses, positions or joints. The stream itself sees only vectors between them."""

import math
from abc import ABC, abstractmethod

import numpy as np

from ur5e_ik.ik.angle_wrap import turns_toward
from ur5e_ik.numerics.poses import TURN_RADIUS
from ur5e_ik.numerics.se3 import displaced, twist_between
from ur5e_ik.robot import Robot
from ur5e_ik.safety.governor import Governor


class Space(ABC):
    """An offset between two setpoints is groups of `group_size` numbers. `scales` turn those of each group into m."""

    def __init__(self, governor: Governor, scales: tuple[float, ...], group_size: int) -> None:
        self.scales = scales
        self.group_size = group_size
        self._governor = governor
        self._weights = np.repeat(scales, group_size)

    def length(self, offset: np.ndarray) -> float:
        """The size of an offset, in m, or of a velocity, in m/s."""
        return math.hypot(*(offset * self._weights).tolist())

    def dot(self, one: np.ndarray, other: np.ndarray) -> float:
        return float((one * self._weights) @ (other * self._weights))

    @abstractmethod
    def between(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """The offset from one setpoint to another."""

    @abstractmethod
    def displaced(self, setpoint: np.ndarray, offset: np.ndarray) -> np.ndarray:
        """The setpoint that is this offset away."""

    @abstractmethod
    def arm(self) -> np.ndarray:
        """The last command, as a setpoint."""

    @abstractmethod
    def arm_velocity(self) -> np.ndarray:
        """The offset that the arm covers in a second."""


class PoseSpace(Space):
    """4x4 poses of the tool, with twists between them. With `position_only`, the orientation does not count."""

    def __init__(self, governor: Governor, robot: Robot, position_only: bool) -> None:
        super().__init__(governor, (1.0, TURN_RADIUS), 3)
        self.position_only = position_only
        self._robot = robot

    def between(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return self._what_counts(twist_between(start, end))

    def displaced(self, setpoint: np.ndarray, offset: np.ndarray) -> np.ndarray:
        return displaced(setpoint, offset)

    def arm(self) -> np.ndarray:
        return self._governor.tool_pose

    def arm_velocity(self) -> np.ndarray:
        return self._what_counts(self._robot.jacobian(self._governor.q) @ self._governor.velocity)

    def _what_counts(self, twist: np.ndarray) -> np.ndarray:
        if self.position_only:
            twist[3:] = 0.0
        return twist


class JointSpace(Space):
    """Vectors of the joints. Those that are unbounded go the short way round."""

    def __init__(self, governor: Governor, is_unbounded: np.ndarray) -> None:
        super().__init__(governor, (TURN_RADIUS,), len(is_unbounded))
        self._is_unbounded = is_unbounded
        self._has_unbounded = bool(is_unbounded.any())

    def between(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        return self.nearest(end, start) - start

    def displaced(self, setpoint: np.ndarray, offset: np.ndarray) -> np.ndarray:
        return setpoint + offset

    def arm(self) -> np.ndarray:
        return self._governor.q

    def arm_velocity(self) -> np.ndarray:
        return self._governor.velocity

    def nearest(self, joints: np.ndarray, reference: np.ndarray) -> np.ndarray:
        """The same posture, with each unbounded joint within half a turn of `reference`."""
        if not self._has_unbounded:
            return joints.copy()
        return joints + turns_toward(joints, reference, self._is_unbounded)

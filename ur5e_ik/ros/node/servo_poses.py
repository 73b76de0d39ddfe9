"""Holds pose targets to a speed, as MoveIt Servo does. This module needs no ROS."""

import math

import numpy as np

from ur5e_ik.numerics.se3 import displaced, twist_between

_ACCELERATION = 2.5  # times the speed limit, per second
_EASING_SECONDS = 0.08  # the time constant of the last approach; the tool would pass a goal that stopped dead
_MIN_PACE = 0.01  # of the speed limit, so that the approach ends
_MAX_INTERVAL = 0.1  # s between two targets that counts; a longer pause does not pay for a jump
_ALLOWANCE = 0.02  # s of travel, for noise and jitter
_MAX_LAG = 0.25  # s of travel by which the goal may lead a tool that is held back


class SpeedLimitedGoal:
    """A goal that is the newest target, unless that has run away. It then catches up, on a trapezoidal profile.

    Lengths are in seconds of travel at `speeds`: the tool's in m/s and its turn's in rad/s, whichever takes longer.
    """

    def __init__(self, tool: np.ndarray, speeds: tuple[float, float]) -> None:
        """Begin at rest at the tool's 4x4 pose."""
        self.speeds = speeds
        self._goal = tool
        self._target = tool
        self._target_pace = 0.0  # as a fraction of `speeds`
        self._pace: float | None = None  # likewise, of the goal while it catches up
        self._is_new = False

    def add(self, target: np.ndarray, interval: float) -> None:
        """Take a target that came `interval` s after the last."""
        seconds = min(interval, _MAX_INTERVAL)
        length = self._length(twist_between(self._target, target))
        is_jump = length > seconds + _ALLOWANCE
        if is_jump and self._pace is None:
            self._pace = self._target_pace
        self._target_pace = 0.0 if is_jump else min(length / max(seconds, _ALLOWANCE), 1.0)
        self._target = target
        self._is_new = True

    def advance(self, tool: np.ndarray, period: float) -> np.ndarray | None:
        """The setpoint for this tick, or None if the last one stands."""
        is_new = self._is_new
        self._is_new = False
        twist = twist_between(self._goal, self._target)
        length = self._length(twist)
        if self._pace is None and self._length(twist_between(tool, self._target)) > _MAX_LAG:
            self._pace = self._target_pace
        if self._pace is None:
            self._goal = self._target
            return self._goal if is_new else None
        easing = _ACCELERATION * _EASING_SECONDS
        stoppable = self._target_pace + _MIN_PACE + math.sqrt(2.0 * _ACCELERATION * length + easing**2) - easing
        self._pace = min(self._pace + _ACCELERATION * period, stoppable, 1.0)
        if length <= self._pace * period:
            self._pace = None
            goal = self._target
        else:
            goal = displaced(self._goal, twist, self._pace * period / length)
        self._goal = self._near(tool, goal)
        return self._goal

    def _near(self, tool: np.ndarray, goal: np.ndarray) -> np.ndarray:
        """Drawn toward the tool, so that an arm that was held back does not race."""
        lead = twist_between(tool, goal)
        length = self._length(lead)
        return goal if length <= _MAX_LAG else displaced(tool, lead, _MAX_LAG / length)

    def _length(self, twist: np.ndarray) -> float:
        return float((np.linalg.norm(twist.reshape(2, 3), axis=1) / self.speeds).max())

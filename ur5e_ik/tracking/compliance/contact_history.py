"""The tool's recent motion and wrench, and a model of the delay between the two."""

import math

import numpy as np

from ur5e_ik.numerics.se3 import displaced, twist_between
from ur5e_ik.settings import Settings

_SECONDS = 2.0  # that are kept
_SERVO_SHARE = 0.55  # of the delay, which is the servo's first-order lag; the rest is dead time
_SETTLING_DELAYS = 2.5  # after so many, all of a command has been sensed


class ContactHistory:
    """Its arrays have a row for each tick, the newest first, along the axes of `world`.

    Attributes:
        commanded: Where the tool was told to be, as the sum of its twists since the first tick, in m and rad.
        sensed: Likewise, where it was when the wrench was measured.
        wrenches: What the world exerted on the tool point.
        unsensed: The twist that has been commanded, and has yet to show in the wrench.
        sensed_pose: The tool's 4x4 pose when the newest wrench was measured.
    """

    def __init__(self, period: float, commanded_pose: np.ndarray, wrench: np.ndarray) -> None:
        """It starts as if the tool had long stood at this pose."""
        count = math.ceil(_SECONDS / period)
        self.period = period
        self.commanded = np.zeros((count, 6))
        self.sensed = np.zeros((count, 6))
        self.wrenches = np.tile(wrench, (count, 1))
        self.unsensed = np.zeros(6)
        self.sensed_pose = commanded_pose
        self._commanded_pose = commanded_pose
        self._delay = math.nan  # s, that the weights are for
        self._weights = np.zeros(0)

    def add(
        self, commanded_pose: np.ndarray, measured_pose: np.ndarray | None, wrench: np.ndarray, delay: float
    ) -> None:
        """One tick, before its command is made. Without a `measured_pose`, the model of the `delay` in s gives one."""
        _push(self.commanded, self.commanded[0] + twist_between(self._commanded_pose, commanded_pose))
        self._commanded_pose = commanded_pose
        if delay != self._delay:
            self._delay = delay
            self._weights = _unsensed_fractions(delay, self.period)
        count = len(self._weights)
        self.unsensed = self._weights @ (self.commanded[:count] - self.commanded[1 : count + 1])

        pose = displaced(commanded_pose, self.unsensed, -1.0) if measured_pose is None else measured_pose
        _push(self.sensed, self.sensed[0] + twist_between(self.sensed_pose, pose))
        self.sensed_pose = pose
        _push(self.wrenches, wrench)


def sensing_time(settings: Settings) -> float:
    """The seconds after which a command shows in full in the wrench."""
    return _SETTLING_DELAYS * settings.force_delay + 1.0 / settings.rate


def _unsensed_fractions(delay: float, period: float) -> np.ndarray:
    """How much of the step of one tick ago has yet to be sensed, of that of two ticks ago, and so on.

    The robot takes a period over each step, so on average it begins one half a period late.
    """
    time_constant = max(_SERVO_SHARE * delay, 1e-6)
    dead_time = delay - time_constant + 0.5 * period
    ages = period * np.arange(1, math.ceil(2.0 * _SETTLING_DELAYS * delay / period) + 2)
    return np.exp(-np.maximum(ages - dead_time, 0.0) / time_constant)


def _push(rows: np.ndarray, newest: np.ndarray) -> None:
    rows[1:] = rows[:-1]
    rows[0] = newest

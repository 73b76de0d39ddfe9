"""Judges what a force sensor reports, and takes off its bias.

Wrenches here are in the flange's frame, in which the bias stays the same however the tool turns.
"""

import math
from collections import deque

import numpy as np

_MAX_FORCE = 2000.0  # N; no arm of this kind survives more, so a greater reading is absurd
_MAX_TORQUE = 500.0  # N m
_ZEROING_SECONDS = 0.4  # of readings that are averaged
_RECOVERY_SECONDS = 0.2  # of sound readings, after an absurd one
# A UR's sensor is accurate to about this on each axis, in N and N m. First readings within it are taken for its bias.
_ACCURACY = np.array([4.0] * 3 + [0.4] * 3)
# A reading that differs by more than this from the mean of those before it is a touch, and not noise.
_STEADY = np.array([2.0] * 3 + [0.3] * 3)
_ROUNDING = 1e-9  # s


class ForceSensor:
    """Until one is expected, there is none, and the tool is taken to touch nothing.

    Attributes:
        wrench: The newest sound reading, less the bias. None if there is none, or `problem` says why it is no use.
        is_zeroed: Whether the bias is known.
    """

    def __init__(self, period: float) -> None:
        self.is_expected = False
        self.wrench: np.ndarray | None = None
        self.problem: str | None = None
        self.is_zeroed = False
        self._period = period
        self._bias = np.zeros(6)
        self._readings: deque[np.ndarray] = deque(maxlen=max(round(_ZEROING_SECONDS / period), 1))
        self._is_learning_bias = True  # from its first readings
        self._takes_any_bias = False
        self._silence = math.inf  # s since the last reading
        self._distrust = 0.0  # s for which readings must yet be sound
        self._why_silent = ""

    def expect(self, why_silent: str) -> None:
        """There is a sensor. `why_silent` is the problem in words, whenever no reading has come for too long."""
        self.is_expected = True
        self._why_silent = why_silent

    def add(self, reading: np.ndarray) -> None:
        """Take a reading, at most one for each tick."""
        self._silence = 0.0
        if not (np.abs(reading[:3]).max() < _MAX_FORCE and np.abs(reading[3:]).max() < _MAX_TORQUE):
            self._distrust = _RECOVERY_SECONDS
            self._readings.clear()
            self._is_learning_bias = not self.is_zeroed
            return
        self._readings.append(reading)
        if self._is_learning_bias:
            self._learn_bias(reading)

    def tick(self, interval: float, timeout: float) -> None:
        """Judge the readings, `interval` s after the last tick."""
        if not self.is_expected:
            return
        if self._silence > timeout + _ROUNDING:
            self.problem = self._why_silent
            self._readings.clear()
        elif self._distrust > 0.0 or not self._readings:
            self.problem = "the force sensor has given an absurd value"
        else:
            self.problem = None
        self.wrench = self._readings[-1] - self._bias if self.problem is None else None
        # At most a period: after a stall of ours, the readings that came meanwhile may not have been received yet.
        seconds = min(interval, self._period)
        self._silence += seconds
        self._distrust -= seconds

    def zero(self) -> None:
        """Take the recent steady readings for the bias, or if there are none yet, the next ones."""
        self._takes_any_bias = True
        self._is_learning_bias = not self._readings
        if self._readings:
            newest_first = np.array(self._readings)[::-1]
            is_steady = (abs(newest_first - newest_first[0]) < 2.0 * _STEADY).all(axis=1)
            self._bias = newest_first[np.logical_and.accumulate(is_steady)].mean(axis=0)
            self.is_zeroed = True
            self.wrench = None if self.wrench is None else self._readings[-1] - self._bias

    def _learn_bias(self, reading: np.ndarray) -> None:
        is_first = not self.is_zeroed or len(self._readings) == 1
        if is_first:
            self._is_learning_bias = self._takes_any_bias or bool((abs(reading) < _ACCURACY + _STEADY / 2.0).all())
        else:
            self._is_learning_bias = bool((abs(reading - self._bias) < _STEADY).all())
        if self._is_learning_bias:
            self._bias = np.mean(self._readings, axis=0)
            self.is_zeroed = True
            self._is_learning_bias = len(self._readings) != self._readings.maxlen

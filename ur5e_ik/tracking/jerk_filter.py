"""A moving average, which gives a velocity that is limited in acceleration a limited jerk too."""

import math
from collections import deque

import numpy as np

from ur5e_ik.safety.limits import Limits


class JerkFilter:
    """Averages the velocities over the limits' `ramp_time`, from a steady `velocity` on. It loses no distance."""

    def __init__(self, velocity: np.ndarray, limits: Limits) -> None:
        ticks = max(math.ceil(limits.ramp_time / limits.period), 1)
        self._velocities = deque([velocity] * ticks, maxlen=ticks)

    def filtered(self, velocity: np.ndarray) -> np.ndarray:
        """Take this tick's velocity, and return the one to move by."""
        self._velocities.append(velocity)
        return np.add.reduce(self._velocities) / len(self._velocities)

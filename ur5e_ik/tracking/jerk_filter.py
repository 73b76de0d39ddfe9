"""A moving average, which gives a velocity that is limited in acceleration a limited jerk too."""

import math
from collections import deque

import numpy as np

from ur5e_ik.safety.limits import Limits

# Of the time in which the arm may reach its acceleration limit. Eased velocities use about half of that limit.
_WINDOW = 1.0


class JerkFilter:
    """Averages the last few ticks' velocities, from a steady `velocity` on. It loses no distance."""

    def __init__(self, velocity: np.ndarray, limits: Limits) -> None:
        ramp_time = np.max(limits.acceleration / limits.jerk)
        ticks = max(math.ceil(_WINDOW * ramp_time / limits.period), 1)
        self._velocities = deque([velocity] * ticks, maxlen=ticks)

    def filtered(self, velocity: np.ndarray) -> np.ndarray:
        """Take this tick's velocity, and return the one to move by."""
        self._velocities.append(velocity)
        return np.add.reduce(self._velocities) / len(self._velocities)

"""How fast a stream is going, and where it will go next, so that the goal keeps moving while a setpoint is late."""

from collections import deque

import numpy as np

from ur5e_ik.tracking.streams.sender_clock import MIN_INTERVAL
from ur5e_ik.tracking.streams.spaces import Space

_HISTORY = 64  # setpoints
# The velocity is taken between two setpoints that are at least so many seconds apart, and so many more with noise.
_MIN_BASE = 0.06
_NOISE_BASE = 0.06
_SPEED_AVERAGING = 0.2  # s; the time constant of the mean speed, in a noisy stream
_SPEED_NOISE = 0.03  # m/s; the most that noise adds to the speed
_MIN_PERIOD_TO_BEND = 0.04  # s; in a faster stream, a straight line is guess enough
_MAX_BEND = 0.5  # the fraction of the velocity by which the next one may be predicted to differ
_TINY = 1e-300  # keeps a divisor from being zero


class Predictor:
    """Positions are in the stream's coordinates, and times in s.

    `velocity` is the stream's latest, and `speed` its length in m/s. `sure_speed` is that without what noise adds.
    `count` is how many setpoints there have been.
    """

    def __init__(self, space: Space, time: float, position: np.ndarray) -> None:
        self.velocity = np.zeros_like(position)
        self.speed = 0.0
        self.sure_speed = 0.0
        self._mean_speed = 0.0
        self.count = 1
        self._space = space
        self._history = deque([(time, position)], maxlen=_HISTORY)
        self._velocity_time = time  # the middle of the span that `velocity` is taken over
        self._previous = (time, self.velocity, self.speed)

    def add(self, time: float, position: np.ndarray, noisiness: float) -> None:
        """Take the next setpoint. `noisiness` is from 0, for a clean stream, to 1."""
        latest_start = time - _MIN_BASE - noisiness * _NOISE_BASE
        for start in reversed(self._history):
            if start[0] <= latest_start:
                break
        start_time, start_position = start
        interval = time - self._history[-1][0]
        self._history.append((time, position))
        self._previous = (self._velocity_time, self.velocity, self.speed)
        self.velocity = (position - start_position) / max(time - start_time, MIN_INTERVAL)
        self.speed = self._space.length(self.velocity)
        averaging_time = interval + noisiness * _SPEED_AVERAGING + _TINY
        self._mean_speed += (self.speed - self._mean_speed) * interval / averaging_time
        self.sure_speed = max(self._mean_speed, self.speed - noisiness * _SPEED_NOISE)
        self.count += 1
        self._velocity_time = 0.5 * (time + start_time)

    def next_velocity(self, period: float, noisiness: float) -> np.ndarray:
        """The mean velocity over the next `period`. A slow, clean stream is taken to keep turning and gaining speed."""
        if period < _MIN_PERIOD_TO_BEND or noisiness == 1.0:
            return self.velocity
        previous_time, previous_velocity, previous_speed = self._previous
        ahead = self._history[-1][0] + 0.5 * period - self._velocity_time
        gain = (1.0 - noisiness) * ahead / max(self._velocity_time - previous_time, MIN_INTERVAL)
        change = self.velocity - previous_velocity
        gain = min(gain, _MAX_BEND * self.speed / (self._space.length(change) + _TINY))

        # The direction and the speed are each carried on, or every turn would add speed.
        direction = self.velocity + gain * change
        speed = self.speed + gain * (self.speed - previous_speed)
        return direction * (speed / (self._space.length(direction) + _TINY))

"""The way back to a stream after a dropout, in which the arm has braked and fallen behind."""

import math

import numpy as np

from ur5e_ik.tracking.streams.spaces import Space

_SPEED_GAIN = 1.1  # the most that it goes, over the stream's own top speed since the dropout
_MIN_SPEED = 0.02  # m/s; it may always go this fast
# Both are relative to the stream, in m/s^2.
_ACCELERATION = 1.0
_BRAKING = 0.4
# A small gap is closed at this rate, in 1/s, but by no more than this fraction in a tick.
_CLOSING_RATE = 15.0
_MAX_CLOSING_FRACTION = 0.3
_CAUGHT_UP = 5e-5  # m


class CatchUp:
    """A goal that starts with the arm, and closes in on the stream's at little more than the stream's own speed.

    Positions and velocities are in the stream's coordinates.
    """

    def __init__(self, space: Space, position: np.ndarray, velocity: np.ndarray, speed: float) -> None:
        """Start with the arm's `position` and `velocity`. `speed` is the stream's before the dropout, in m/s."""
        self.position = position
        self.is_done = False
        self._space = space
        self._velocity = velocity
        self._stream_velocity: np.ndarray | None = None
        self._speed = max(speed, _MIN_SPEED)

    def advance(self, before: np.ndarray, after: np.ndarray, seconds: float, stream_speed: float) -> None:
        """Move `position` on by so long, in which the stream's goal goes from `before` to `after`."""
        stream_velocity = (after - before) / seconds
        gap = before - self.position
        distance = self._space.length(gap)
        closing_rate = min(_CLOSING_RATE, _MAX_CLOSING_FRACTION / seconds)
        closing_speed = min(math.sqrt(2.0 * _BRAKING * distance), closing_rate * distance)
        wanted = stream_velocity + self._shortened(gap / seconds, closing_speed)
        self._speed = max(self._speed, stream_speed)
        max_speed = _SPEED_GAIN * self._speed

        # What the stream's own velocity has gained comes on top, or a lively hand would never be caught.
        velocity = self._velocity
        if self._stream_velocity is not None:
            velocity = velocity + (stream_velocity - self._stream_velocity)
        velocity = velocity + self._shortened(self._shortened(wanted, max_speed) - velocity, _ACCELERATION * seconds)

        self._stream_velocity = stream_velocity
        self._velocity = self._shortened(velocity, max(max_speed, self._space.length(self._velocity)))
        self.position = self.position + self._velocity * seconds
        self.is_done = max(distance, self._space.length(after - self.position)) < _CAUGHT_UP

    def _shortened(self, vector: np.ndarray, max_length: float) -> np.ndarray:
        length = self._space.length(vector)
        return vector if length <= max_length else vector * (max_length / length)

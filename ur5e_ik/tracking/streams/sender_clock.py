"""When each setpoint of a stream was taken, which is not when it arrived.

There are three guesses of the interval since the last setpoint: that between their stamps, that between their arrivals,
and the period of a sender that keeps a steady rate. The noise estimate says which is best. The chosen intervals add up
to the stream's timeline, which is steered gently, so that on average it keeps to the arrivals.
"""

import math
from collections import deque
from typing import NamedTuple

MIN_INTERVAL = 1e-3  # s

# The steady rate is a straight line through the arrivals, over their numbers.
_MAX_FIT_LENGTH = 200  # arrivals; it forgets older ones
_MIN_FIT_LENGTH = 8  # before this many, no setpoint is taken to be missing
_MAX_FIT_ERROR = 2.5  # periods; an arrival that is further from the line begins a new one
_JITTER_SPREAD = 2.5  # standard deviations of the arrivals' jitter, by which one may be off
_NOISE_SPREAD = 4.0  # standard deviations of the setpoints' noise, by which a distance may be too long
_AVERAGING = 0.1  # the weight of the newest value in a running mean
_JITTER_AVERAGING = 0.02  # likewise

# Stamps are sound if, over so many setpoints, they keep time with the arrivals to this fraction, and one period.
_STAMP_HISTORY = 16
_STAMP_TOLERANCE = 0.15

# Steering the timeline changes the arm's speed, so within `_MAX_OFFSET` of the arrivals it is all but imperceptible.
_MAX_OFFSET = 0.15  # periods
_GENTLE_STEERING = 0.002  # of each interval
_FIRM_STEERING = 0.2  # of the offset beyond `_MAX_OFFSET`


class Intervals(NamedTuple):
    """The guesses of the seconds between two setpoints, in the order in which they are trusted."""

    by_stamps: float  # or by the arrivals, if the stamps are not sound
    by_arrivals: float
    by_rate: float


class SenderClock:
    """`time` is that of the newest setpoint on the timeline, and `period` the sender's. Both are in s."""

    def __init__(self, arrival: float, stamp: float) -> None:
        """Begin with one setpoint. A `stamp` is in s on any clock, and 0 is none."""
        self.time = arrival
        self.period = 0.0
        self._arrival = arrival
        self._stamp = stamp
        self._mean_offset = 0.0  # of the arrivals from the timeline
        self._stamp_errors: deque[tuple[float, float]] = deque(maxlen=_STAMP_HISTORY)  # with the true intervals
        self._fit_length = 1
        self._fitted_arrival = arrival
        self._jitter_variance = 0.0  # s^2
        # The distance that the stream moves in a period: on average, and lately.
        self._mean_step = 0.0
        self._last_step = 0.0

    @property
    def jitter(self) -> float:
        """The standard deviation of the arrivals from a steady rate, in s."""
        return math.sqrt(self._jitter_variance)

    def guess(self, arrival: float, stamp: float, moved: float, noise: float) -> Intervals:
        """Take the next setpoint, and then call `advance` with one guess.

        It has `moved` so far from the last, in a stream whose `noise` has that standard deviation.
        """
        by_arrivals = max(arrival - self._arrival, MIN_INTERVAL)
        by_rate = self._fit(arrival, moved, noise)
        by_stamps = self._sound_interval(stamp, arrival - self._arrival) or by_arrivals
        self._arrival = arrival
        self._stamp = stamp
        return Intervals(by_stamps, by_arrivals, by_rate)

    def advance(self, interval: float) -> None:
        """Move `time` on to the newest setpoint, by about this interval."""
        offset = self._arrival - (self.time + interval)
        self._mean_offset += _AVERAGING * (offset - self._mean_offset)
        excess = self._mean_offset - _clamped(self._mean_offset, _MAX_OFFSET * self.period)
        steering = _clamped(self._mean_offset, _GENTLE_STEERING * interval) + _FIRM_STEERING * excess
        self._mean_offset -= steering
        self.time += max(interval + steering, MIN_INTERVAL)

    def _sound_interval(self, stamp: float, between_arrivals: float) -> float | None:
        if not (self._stamp and stamp > self._stamp):
            return None
        between_stamps = stamp - self._stamp
        self._stamp_errors.append((between_stamps - between_arrivals, between_arrivals))
        drift, elapsed = map(sum, zip(*self._stamp_errors, strict=True))
        if abs(drift) > _STAMP_TOLERANCE * elapsed + self.period:
            return None
        return max(between_stamps, MIN_INTERVAL)

    def _fit(self, arrival: float, moved: float, noise: float) -> float:
        """Fit the line to one more arrival, by recursive least squares. Returns the interval that it gives."""
        periods = self._periods_until(arrival, moved - _NOISE_SPREAD * noise)
        self._last_step = moved / periods
        self._mean_step += max(_AVERAGING, 1.0 / self._fit_length) * (self._last_step - self._mean_step)
        error = arrival - (self._fitted_arrival + periods * self.period)
        if self._fit_length >= _MIN_FIT_LENGTH and abs(error) > _MAX_FIT_ERROR * self.period:
            self._fit_length = 1
            self._fitted_arrival = self._arrival
            return self._fit(arrival, moved, noise)

        if self._fit_length > 1:
            weight = max(_JITTER_AVERAGING, 1.0 / (self._fit_length + _MIN_FIT_LENGTH))
            self._jitter_variance += weight * (error * error - self._jitter_variance)
        n = min(self._fit_length + 1, _MAX_FIT_LENGTH)
        self._fit_length = n
        self._fitted_arrival = arrival - error + error * 2.0 * (2 * n - 1) / (n * (n + 1))
        self.period += error / periods * 6.0 / (n * (n + 1))
        return max(periods * self.period, MIN_INTERVAL)

    def _periods_until(self, arrival: float, moved: float) -> int:
        """How many periods after the last this setpoint was sent: more than one, if some were lost or not seen.

        Where jitter leaves that in doubt, the distance that it has surely `moved` decides.
        """
        if self._fit_length < _MIN_FIT_LENGTH or self.period < MIN_INTERVAL:
            return 1
        by_time = (arrival - self._fitted_arrival) / self.period
        doubt = _JITTER_SPREAD * self.jitter / self.period
        step = max(self._mean_step, self._last_step)
        by_distance = moved / step if step > 0.0 else by_time
        return max(round(by_time + _clamped(by_distance - by_time, doubt)), 1)


def _clamped(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)

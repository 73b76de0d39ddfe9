"""The S-curve: the fastest way from rest to rest over a distance, under limits on speed, acceleration and jerk.

It has seven phases, in which the jerk is +j, 0, -j, 0, -j, 0, +j. Over a distance of 1, with peaks v and a, they last

    ramp = a / j              each of the four with jerk
    hold = v / a - ramp       each of the two at the peak acceleration
    cruise = 1 / v - v / a - ramp

The peaks are lowered from their limits until none of these is negative. See the double-S profile in Biagiotti and
Melchiorri, "Trajectory Planning for Automatic Machines and Robots" (2008).
"""

import math
from typing import NamedTuple

import numpy as np

from ur5e_ik.motion.trajectory import check_duration

_JERK_SIGNS = (1, 0, -1, 0, -1, 0, 1)


class _PhaseStart(NamedTuple):
    """The state at the start of a phase, and the jerk throughout it. Each is a number, or an array for many phases."""

    position: np.ndarray | float
    speed: np.ndarray | float
    acceleration: np.ndarray | float
    jerk: np.ndarray | float

    def position_after(self, t: np.ndarray | float) -> np.ndarray | float:
        return self.position + t * (self.speed + t * (self.acceleration / 2 + t * self.jerk / 6))


class SCurve:
    """An S-curve from 0 to 1, which takes `duration` s. Raises MoveError if that would be far too long.

    The limits are in 1/s, 1/s^2 and 1/s^3.
    """

    def __init__(self, max_speed: float, max_acceleration: float, jerk: float) -> None:
        durations = _phase_durations(max_speed, max_acceleration, jerk)
        self._start_times = np.r_[0.0, np.cumsum(durations)]
        self.duration = self._start_times[-1]

        starts = []
        state = _PhaseStart(0.0, 0.0, 0.0, 0.0)
        for duration, sign in zip(durations, _JERK_SIGNS, strict=True):
            start = state._replace(jerk=sign * jerk)
            starts.append(start)
            state = start._replace(
                position=start.position_after(duration),
                speed=start.speed + duration * (start.acceleration + duration * start.jerk / 2),
                acceleration=start.acceleration + duration * start.jerk,
            )
        self._starts = np.array(starts)

    def fractions(self, times: np.ndarray) -> np.ndarray:
        """The position at each of these times, which must end at `duration`. The last is exactly 1."""
        phases = np.searchsorted(self._start_times[1:-1], times, side="right")
        starts = _PhaseStart(*self._starts[phases].T)
        positions = np.asarray(starts.position_after(times - self._start_times[phases]))
        return positions / positions[-1]


def _phase_durations(max_speed: float, max_acceleration: float, jerk: float) -> list[float]:
    """In s. The two checks are of lower bounds on the total, and keep the divisions after them finite."""
    check_duration(1.0 / max_speed if max_speed else math.inf)
    # The ramps alone must neither pass the speed limit nor cover more than the distance.
    acceleration = min(max_acceleration, math.sqrt(max_speed * jerk), (0.5 * jerk**2) ** (1 / 3))
    check_duration(2.0 / math.sqrt(acceleration) if acceleration else math.inf)
    ramp = acceleration / jerk
    speed_without_cruise = 0.5 * acceleration * (math.sqrt(ramp**2 + 4.0 / acceleration) - ramp)
    speed = min(max_speed, speed_without_cruise)
    hold = max(speed / acceleration - ramp, 0.0)
    cruise = max(1.0 / speed - speed / acceleration - ramp, 0.0)
    return [ramp, hold, ramp, cruise, ramp, hold, ramp]

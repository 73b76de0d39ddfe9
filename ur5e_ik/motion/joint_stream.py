"""Timed joint positions, joined by cubics."""

import numpy as np

from ur5e_ik.motion.streams import GoalPair


class JointStream:
    """`times` count from the start. Until then the stream before it carries on, or the arm holds."""

    _earlier: "JointStream | None"

    def __init__(
        self,
        times: np.ndarray,
        positions: np.ndarray,
        velocities: np.ndarray | None,
        delay: float,
        earlier: "JointStream | None",
    ) -> None:
        self.joints = positions[-1]
        self._times, self._positions, self._velocities = times, positions, velocities
        self._time, self._begun = -delay, False
        self._earlier = earlier if earlier is None or earlier._begun else earlier._earlier

    def advance(self, q: np.ndarray, velocity: np.ndarray, tick: float, scale: float) -> GoalPair | None:
        """None while there is nothing to follow yet."""
        before = self._time
        self._time += tick * (scale if self._begun else 1.0)
        if self._time <= 0.0:
            return None if self._earlier is None else self._earlier.advance(q, velocity, tick, scale)
        if not self._begun:
            self._begin(q, velocity, before)
        assert self._velocities is not None
        curve = self._times, self._positions, self._velocities
        return hermite(*curve, before), hermite(*curve, self._time)

    def _begin(self, q: np.ndarray, velocity: np.ndarray, now: float) -> None:
        """Lead to the first point from where the arm is, if there is time before it."""
        self._begun, self._earlier = True, None
        if self._times[0] > max(now, 0.0):
            self._times, self._positions = np.r_[max(now, 0.0), self._times], np.vstack([q, self._positions])
            if self._velocities is not None:
                self._velocities = np.vstack([velocity, self._velocities])
        if self._velocities is None:
            self._velocities = monotone_slopes(self._times, self._positions)


def hermite(times: np.ndarray, positions: np.ndarray, velocities: np.ndarray, time: float) -> np.ndarray:
    """The cubics through these points, held at both ends."""
    k = int(np.searchsorted(times, time, side="right")) - 1
    if k < 0 or k == len(times) - 1:
        return positions[max(k, 0)]
    span = times[k + 1] - times[k]
    u = (time - times[k]) / span
    (start, end), (leaving, arriving) = positions[k : k + 2], velocities[k : k + 2]
    return start + u * u * (3 - 2 * u) * (end - start) + span * u * (1 - u) * ((1 - u) * leaving - u * arriving)


def hermite_velocity(times: np.ndarray, positions: np.ndarray, velocities: np.ndarray, time: float) -> np.ndarray:
    """The derivative of `hermite` with respect to time."""
    k = int(np.searchsorted(times, time, side="right")) - 1
    if k < 0 or k == len(times) - 1:
        return np.zeros_like(positions[0])
    span = times[k + 1] - times[k]
    u = (time - times[k]) / span
    secant = (positions[k + 1] - positions[k]) / span
    return 6 * u * (1 - u) * secant + (1 - u) * (1 - 3 * u) * velocities[k] + u * (3 * u - 2) * velocities[k + 1]


def monotone_slopes(times: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """At rest at both ends, and never so steep that a joint passes a point and comes back."""
    secants = np.diff(positions, axis=0) / np.diff(times)[:, None]
    before, after = secants[:-1], secants[1:]
    steepest = np.where(before * after > 0.0, 2.0 * np.minimum(abs(before), abs(after)), 0.0)
    slopes = np.zeros_like(positions)
    slopes[1:-1] = np.clip(0.5 * (before + after), -steepest, steepest)
    return slopes

"""Cubic Hermite curves through timed rows of joints."""

import numpy as np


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

"""Piecewise cubic Hermite curves through timed rows of joints.

`times` is N increasing times in s. `positions` is N x n in rad or m, and `velocities` is the same per second.
"""

import numpy as np


def hermite(times: np.ndarray, positions: np.ndarray, velocities: np.ndarray, time: float) -> np.ndarray:
    """The curve's n positions at a time. Before its first point and after its last, it stays at that point."""
    k = _last_point_by(times, time)
    if k < 0:
        return positions[0]
    if k == len(times) - 1:
        return positions[k]
    duration = times[k + 1] - times[k]
    u = (time - times[k]) / duration
    from_positions = positions[k] + u * u * (3 - 2 * u) * (positions[k + 1] - positions[k])
    from_velocities = duration * u * (1 - u) * ((1 - u) * velocities[k] - u * velocities[k + 1])
    return from_positions + from_velocities


def hermite_velocity(times: np.ndarray, positions: np.ndarray, velocities: np.ndarray, time: float) -> np.ndarray:
    """The derivative of `hermite` with respect to time."""
    k = _last_point_by(times, time)
    if k < 0 or k == len(times) - 1:
        return np.zeros_like(positions[0])
    duration = times[k + 1] - times[k]
    u = (time - times[k]) / duration
    secant = (positions[k + 1] - positions[k]) / duration
    return 6 * u * (1 - u) * secant + (1 - u) * (1 - 3 * u) * velocities[k] + u * (3 * u - 2) * velocities[k + 1]


def monotone_slopes(times: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Velocities, N x n, with which the curve is at rest at both ends and no joint overshoots a point.

    Each is the mean of the secants on its two sides, limited to twice the smaller, and zero where a joint turns back.
    """
    secants = np.diff(positions, axis=0) / np.diff(times)[:, None]
    before = secants[:-1]
    after = secants[1:]
    max_slopes = np.where(before * after > 0.0, 2.0 * np.minimum(abs(before), abs(after)), 0.0)
    slopes = np.zeros_like(positions)
    slopes[1:-1] = np.clip(0.5 * (before + after), -max_slopes, max_slopes)
    return slopes


def _last_point_by(times: np.ndarray, time: float) -> int:
    """The index of the last point at or before a time, or -1 if there is none."""
    return int(np.searchsorted(times, time, side="right")) - 1

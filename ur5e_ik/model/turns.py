"""Angles of a joint without limits that differ by whole turns are one posture."""

import math

import numpy as np

from ur5e_ik.model.layout import Layout


def unbounded_joints(layout: Layout) -> np.ndarray:
    """For each joint, whether it turns without end."""
    return np.array(layout.periodic) & np.isinf(layout.lower) & np.isinf(layout.upper)


def turns_toward(q: np.ndarray, reference: np.ndarray, is_unbounded: np.ndarray) -> np.ndarray:
    """The whole turns, in rad, that bring each unbounded joint of `q` nearest to `reference`. Zero for the others."""
    return np.where(is_unbounded, math.tau * np.round((reference - q) / math.tau), 0.0)


def unwrapped(
    times: np.ndarray, positions: np.ndarray, velocities: np.ndarray | None, is_unbounded: np.ndarray
) -> np.ndarray:
    """Timed rows of joints, with each at the turn nearest to where the row before it, and any velocities, lead."""
    if not is_unbounded.any():
        return positions
    columns = positions[:, is_unbounded]
    expected = columns[:-1]
    if velocities is not None:
        rates = velocities[:, is_unbounded]
        expected = expected + 0.5 * (rates[:-1] + rates[1:]) * np.diff(times)[:, None]
    rows = positions.copy()
    rows[1:, is_unbounded] += np.cumsum(turns_toward(columns[1:], expected, np.array(True)), axis=0)
    return rows

"""Starting from a moving arm, by superposition: the old motion brakes while the new one starts, and the two are added.

The new motion is planned from rest, from where the braking ends. With b(t) the braking and m(t) the new motion,

    q(t) = m(t - delay) + b(t) - b(end)

Run backward in time, the same gives a motion that ends with a velocity. All motions are rows of control points, and dq
and ddq are their first and second differences.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ur5e_ik.motion.peaks import limit_ratios
from ur5e_ik.motion.trajectory import SPACING, knot_positions
from ur5e_ik.scene.workcell import Workcell

_DELAYS_TRIED = 12
_LIMIT_TOLERANCE = 1e-4  # as a fraction of the limits; it is within their headroom
_MAX_SPEED_GAIN = 1.05  # of the sum, over the faster of its two motions


class Superposition(NamedTuple):
    """The sum of a braking motion and a new one."""

    delay: int  # control points of braking before the new motion starts
    points: np.ndarray


def brake(cell: Workcell, first: np.ndarray, effort: float, duration: float = 0.0) -> np.ndarray:
    """Control points from these three to rest. The acceleration ramps to a constant value, holds, and ramps to zero.

    It uses the fraction `effort` of the limits on acceleration and jerk, or takes `duration` s if that is gentler.
    """
    max_ddq = effort * cell.limits.acceleration * SPACING**2
    max_dddq = effort * cell.limits.jerk * SPACING**3
    dq = first[2] - first[1]
    ddq = first[2] - 2.0 * first[1] + first[0]

    ramp_steps = math.ceil(np.max((abs(ddq) + max_ddq) / max_dddq))
    # The present acceleration goes on adding speed while it ramps away.
    dq_to_lose = dq + 0.5 * (ramp_steps - 1) * ddq
    braking_steps = max(math.ceil(np.max(abs(dq_to_lose) / max_ddq)), round(duration / SPACING), ramp_steps)
    braking_ddq = -dq_to_lose / braking_steps

    ramp = np.arange(1, ramp_steps + 1)[:, None] / ramp_steps
    ramp_in = ddq + ramp * (braking_ddq - ddq)
    hold = np.tile(braking_ddq, (braking_steps - ramp_steps, 1))
    ramp_out = (1.0 - ramp) * braking_ddq
    dq_rows = dq + np.cumsum(np.concatenate([ramp_in, hold, ramp_out]), axis=0)
    points = np.concatenate([first, first[2] + np.cumsum(dq_rows, axis=0)])
    points[-2:] = points[-3]  # exactly at rest, whatever the rounding
    return points


def is_feasible(cell: Workcell, points: np.ndarray) -> bool:
    """Whether a motion keeps all the limits and keep-outs."""
    is_within_limits = limit_ratios(cell, points).max() <= 1.0 + _LIMIT_TOLERANCE
    return is_within_limits and not cell.keep_outs.first_violation(knot_positions(points))


def superpose(cell: Workcell, braking: np.ndarray, points: np.ndarray) -> Iterator[Superposition]:
    """The feasible ways to start `points` during `braking`, soonest first. They begin at rest where that ends."""
    max_dq = _MAX_SPEED_GAIN * max(_largest_dq(braking), _largest_dq(points))
    delays = np.unique(np.linspace(0, len(braking) - 3, _DELAYS_TRIED).astype(int))
    for delay in delays.tolist():
        rows_after = max(len(braking) - delay - len(points), 0)
        total = np.pad(points, ((delay, rows_after), (0, 0)), mode="edge")
        total[: len(braking)] += braking - braking[-1]
        overlap = total[: len(braking) + 3]  # every span that a changed control point shapes
        if _largest_dq(overlap) <= max_dq and is_feasible(cell, overlap):
            yield Superposition(delay, total)


def _largest_dq(points: np.ndarray) -> float:
    return abs(np.diff(points, axis=0)).max()

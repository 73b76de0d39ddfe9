"""Starting from a moving arm: the old motion brakes while the new one starts, and the two are added.

Run backward, the same gives a motion that ends with a velocity.
"""

import math
from collections.abc import Iterator

import numpy as np

from ur5e_ik.motion.time_parameterisation import overload
from ur5e_ik.motion.trajectory import SPACING, knot_positions
from ur5e_ik.scene.workcell import Workcell

_DELAYS_TRIED = 12


def brake(cell: Workcell, first: np.ndarray, effort: float, duration: float = 0.0) -> np.ndarray:
    """Control points from these three to rest, with `effort` of the limits, in `duration` if that is gentler."""
    most_change = effort * cell.limits.acceleration * SPACING**2
    step, change = first[2] - first[1], first[2] - 2.0 * first[1] + first[0]
    ramp = math.ceil(np.max((abs(change) + most_change) / (effort * cell.limits.jerk * SPACING**3)))
    to_lose = step + 0.5 * (ramp - 1) * change
    span = max(math.ceil(np.max(abs(to_lose) / most_change)), round(duration / SPACING), ramp)
    braking, rising = -to_lose / span, np.arange(1, ramp + 1)[:, None] / ramp
    changes = np.concatenate(
        [change + rising * (braking - change), [braking] * (span - ramp + 1), (1 - rising) * braking]
    )
    changes = np.delete(changes, ramp, axis=0)
    points = np.concatenate([first, first[2] + np.cumsum(step + np.cumsum(changes, axis=0), axis=0)])
    points[-2:] = points[-3]
    return points


def is_feasible(cell: Workcell, points: np.ndarray) -> bool:
    return overload(cell, points).max() <= 1.0 + 1e-4 and not cell.keep_outs.first_violation(knot_positions(points))


def superpose(cell: Workcell, braking: np.ndarray, points: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Ways to start `points`, which begin at rest where `braking` ends, during it: soonest first, with the delay."""
    fastest = 1.05 * max(abs(np.diff(motion, axis=0)).max() for motion in (braking, points))
    for delay in np.unique(np.linspace(0, len(braking) - 3, _DELAYS_TRIED).astype(int)).tolist():
        total = np.pad(points, ((delay, max(len(braking) - delay - len(points), 0)), (0, 0)), mode="edge")
        total[: len(braking)] += braking - braking[-1]
        changed = total[: len(braking) + 3]
        if abs(np.diff(changed, axis=0)).max() <= fastest and is_feasible(cell, changed):
            yield delay, total

"""Another way to stop, for when the keep-outs change and something now stands in the governor's own."""

import math
from collections.abc import Iterator

import numpy as np

from ur5e_ik.safety.governor import Governor
from ur5e_ik.safety.limits import Limits
from ur5e_ik.scene.keep_outs import KeepOuts

_INSIDE_LIMITS = 1.0 - 1e-6
_WORTH_LEAVING_THE_PATH = 1e-3  # m less deep, if no stop stays clear
_SWERVE_FRACTIONS = (0.125, 0.25, 0.5)  # of the time that braking takes
# A joint that does this fraction as much for the distance as the best one swerves with all its acceleration.
_USEFUL_FRACTION = 0.3


def evade(governor: Governor, limits: Limits, keep_outs: KeepOuts) -> None:
    """Give the governor the least disturbing stop that is clear of the new `keep_outs`, or else the shallowest.

    Call it while the governor still has the old ones, so that it takes no stop that breaks those.
    """
    if governor.is_at_rest():
        return
    q = governor.q
    path = np.vstack([q, governor.stop_rows()])
    depths, indices = keep_outs.tick_violations(path, limits)
    least_depth = depths.max()
    if least_depth == 0.0:
        return

    step = governor.velocity * limits.period
    max_change = _INSIDE_LIMITS * limits.acceleration * limits.period**2
    for steps in (_straight_stop(step, max_change), _hardest_stop(step, max_change)):
        rows = q + np.cumsum(steps, axis=0)
        depth = keep_outs.tick_violations(np.vstack([q, rows]), limits)[0].max()
        if (depth == 0.0 or depth < least_depth - _WORTH_LEAVING_THE_PATH) and governor.replace_stop(rows):
            least_depth = depth
        if least_depth == 0.0:
            return

    first = int(np.flatnonzero(depths)[0])
    away = keep_outs.query.gradient_at(path[first], indices[first])
    for steps in _swerving_stops(step, max_change, _INSIDE_LIMITS * limits.speed * limits.period, away):
        rows = q + np.cumsum(steps, axis=0)
        if not keep_outs.tick_violations(np.vstack([q, rows]), limits)[0].any() and governor.replace_stop(rows):
            return


def _braking_ticks(step: np.ndarray, max_change: np.ndarray) -> float:
    return max(float(np.max(abs(step) / max_change)), 1.0)


def _straight_stop(step: np.ndarray, max_change: np.ndarray) -> np.ndarray:
    """The steps of the hardest stop in which all joints slow together."""
    return _hardest_stop(step, abs(step) / _braking_ticks(step, max_change), _braking_ticks(step, max_change))


def _hardest_stop(step: np.ndarray, max_change: np.ndarray, ticks: float | None = None) -> np.ndarray:
    """The steps of the stop in which each joint brakes as hard as it may."""
    count = math.ceil(ticks or _braking_ticks(step, max_change))
    return np.sign(step) * np.maximum(abs(step) - np.outer(np.arange(1, count + 1), max_change), 0.0)


def _swerving_stops(
    step: np.ndarray, max_change: np.ndarray, max_step: np.ndarray, away: np.ndarray
) -> Iterator[np.ndarray]:
    """Stops that first accelerate along `away`, the distance's gradient, each for longer than the one before."""
    usefulness = away * max_change
    if not usefulness.any():
        return
    push = np.clip(usefulness / (_USEFUL_FRACTION * abs(usefulness).max()), -1.0, 1.0)
    for fraction in _SWERVE_FRACTIONS:
        ticks = np.arange(1, math.ceil(fraction * _braking_ticks(step, max_change)) + 1)[:, None]
        # What a joint does not spend on the swerve, it spends on braking.
        braked = np.sign(step) * np.maximum(abs(step) - ticks * (1.0 - abs(push)) * max_change, 0.0)
        swerve = np.clip(braked + ticks * push * max_change, -max_step, max_step)
        yield np.vstack([swerve, _hardest_stop(swerve[-1], max_change)])

"""Another way to stop, for when the keep-outs change and something now stands in the governor's own.

Time is counted in ticks, as in the governor: dq is a step of the joints, and ddq a change of it.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ur5e_ik.safety.governor import Governor
from ur5e_ik.safety.limits import Limits
from ur5e_ik.scene.keep_outs import KeepOuts

_INSIDE_LIMITS = 1.0 - 1e-6  # the fraction of a limit to use, so that rounding cannot take a step outside
_MIN_GAIN = 1e-3  # m; if no stop stays clear, another must be this much shallower to be worth leaving the path
_HARD_BRAKING = 0.6  # of the acceleration limit
_SWERVE_FRACTIONS = (0.125, 0.25, 0.5)  # of the time that braking takes
# A joint that does this fraction as much for the distance as the best one swerves with all its acceleration.
_USEFUL_FRACTION = 0.3


def evade(governor: Governor, limits: Limits, keep_outs: KeepOuts, arms: Sequence[np.ndarray] = ()) -> None:
    """Give the governor the least disturbing stop that is clear of the new `keep_outs`, or else the shallowest.

    In order: its own, one straight in joint space, one with each joint braking as hard as it may, and ones that swerve.
    Of a robot with several `arms`, each of which is its joints' indices, one arm at a time brakes so before all do.
    Call it while the governor still has the old keep-outs, so that it takes no stop that violates those.
    """
    if governor.is_at_rest():
        return
    q = governor.q
    own_stop = np.vstack([q, governor.stop_rows()])
    first_violation = keep_outs.tick_violations(own_stop, limits).first
    if first_violation is None:
        return

    gradient = keep_outs.query.gradient_at(own_stop[first_violation.row], first_violation.constraint)
    at_fault_first = sorted(arms, key=lambda joints: not gradient[joints].any())
    for joints in (*at_fault_first, np.arange(len(q))):
        if _brake_harder(governor, limits, keep_outs, joints):
            return

    dq = governor.velocity * limits.period
    max_dq = _INSIDE_LIMITS * limits.speed * limits.period
    for steps in _swerving_stops(dq, max_dq, _max_ddq(limits), gradient):
        rows = q + np.cumsum(steps, axis=0)
        if _depths(q, rows, limits, keep_outs).max() == 0.0 and governor.replace_stop(rows):
            return


def _brake_harder(governor: Governor, limits: Limits, keep_outs: KeepOuts, joints: np.ndarray) -> bool:
    """Give these `joints` a harder stop, if that is better, while others keep theirs. Returns whether it is clear."""
    q = governor.q
    dq = governor.velocity * limits.period
    max_ddq = _max_ddq(limits)[joints]
    stop = governor.stop_rows()
    own_stop = np.vstack([q, stop])
    depths = _depths(q, stop, limits, keep_outs)
    least_depth = depths.max()
    # This is an emergency, so a stop that eases in for the jerk limit gives way to any that is hardly deeper. So does
    # one that is still going deeper while it eases out.
    ddq = np.diff(own_stop, 2, axis=0, prepend=[q - dq])[:, joints]
    is_gentle = (abs(ddq) < _HARD_BRAKING * max_ddq).all(axis=1)
    is_easing = is_gentle[:1].any() or (is_gentle & (depths[1:] > 0.0))[:-1].any()
    min_gain = -_MIN_GAIN if is_easing else _MIN_GAIN
    for steps in (_straight_stop(dq[joints], max_ddq), _hardest_stop(dq[joints], max_ddq)):
        rows = _with_steps_of(joints, steps, own_stop)
        depth = _depths(q, rows, limits, keep_outs).max()
        is_better = depth == 0.0 or depth <= least_depth - min_gain
        if is_better and governor.replace_stop(rows):
            least_depth = depth
            min_gain = _MIN_GAIN
        if least_depth == 0.0:
            return True
    return False


def _with_steps_of(joints: np.ndarray, steps: np.ndarray, own_stop: np.ndarray) -> np.ndarray:
    """The rows after the first of `own_stop`, where these `joints` take those `steps` instead."""
    others_move = np.delete(np.diff(own_stop, axis=0), joints, axis=1).any(axis=1)
    length = max(len(steps), int(np.flatnonzero(others_move).max(initial=-1)) + 1)
    rows = own_stop[np.minimum(np.arange(1, length + 1), len(own_stop) - 1)]
    rows[:, joints] = own_stop[0, joints] + np.cumsum(np.pad(steps, ((0, length - len(steps)), (0, 0))), axis=0)
    return rows


def _depths(q: np.ndarray, stop: np.ndarray, limits: Limits, keep_outs: KeepOuts) -> np.ndarray:
    """How deep in a keep-out the arm is at `q` and at each row of a stop from there, beyond what it is at `q`."""
    return keep_outs.tick_violations(np.vstack([q, stop]), limits).depths


def _max_ddq(limits: Limits) -> np.ndarray:
    return _INSIDE_LIMITS * limits.acceleration * limits.period**2


def _straight_stop(dq: np.ndarray, max_ddq: np.ndarray) -> np.ndarray:
    """The steps of the hardest stop in which all joints slow together."""
    ticks = _braking_ticks(dq, max_ddq)
    return _slowed(dq, _tick_numbers(ticks) * (abs(dq) / ticks))


def _hardest_stop(dq: np.ndarray, max_ddq: np.ndarray) -> np.ndarray:
    """The steps of the stop in which each joint brakes as hard as it may."""
    return _slowed(dq, _tick_numbers(_braking_ticks(dq, max_ddq)) * max_ddq)


def _swerving_stops(
    dq: np.ndarray, max_dq: np.ndarray, max_ddq: np.ndarray, gradient: np.ndarray
) -> Iterator[np.ndarray]:
    """The steps of stops that first accelerate along a distance's `gradient`, each for longer than the one before."""
    usefulness = gradient * max_ddq
    if not usefulness.any():
        return
    # The signed fraction of each joint's acceleration that goes into the swerve. The rest goes into braking.
    effort = np.clip(usefulness / (_USEFUL_FRACTION * abs(usefulness).max()), -1.0, 1.0)
    for fraction in _SWERVE_FRACTIONS:
        ticks = _tick_numbers(fraction * _braking_ticks(dq, max_ddq))
        braked = _slowed(dq, ticks * (1.0 - abs(effort)) * max_ddq)
        swerve = np.clip(braked + ticks * effort * max_ddq, -max_dq, max_dq)
        yield np.vstack([swerve, _hardest_stop(swerve[-1], max_ddq)])


def _braking_ticks(dq: np.ndarray, max_ddq: np.ndarray) -> float:
    """How long the slowest joint takes to stop, and at least one tick."""
    return max(float(np.max(abs(dq) / max_ddq)), 1.0)


def _tick_numbers(ticks: float) -> np.ndarray:
    """A column of 1, 2, ..., for as many whole ticks as cover `ticks`."""
    return np.arange(1, math.ceil(ticks) + 1)[:, None]


def _slowed(dq: np.ndarray, losses: np.ndarray) -> np.ndarray:
    """The step `dq`, brought toward zero by each row of `losses`, and never past it."""
    return np.sign(dq) * np.maximum(abs(dq) - losses, 0.0)

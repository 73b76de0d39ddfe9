"""Whole turns of unbounded joints: those that rotate without limits, so that angles 2 pi apart are one posture.

`is_unbounded` has a boolean for each joint, as `unbounded_joints` gives. Angles are in rad.
"""

import itertools
import math

import numpy as np

from ur5e_ik.model.multibody import Multibody

# A turn this near to half a turn, in rad, is as short one way as the other: 3.14 is meant as pi.
_HALF_TURN_TOLERANCE = 0.005
# Each joint that goes half a turn doubles the equally short ways. No more than these are returned.
_MAX_SHORTEST_WAYS = 64
# An angle this far past a limit, in rad, is on the limit: rounding must not cost it a whole turn.
LIMIT_TOLERANCE = 1e-9


def unbounded_joints(multibody: Multibody) -> np.ndarray:
    """For each joint, whether it turns without limits."""
    return np.array(multibody.periodic, dtype=bool) & np.isinf(multibody.lower) & np.isinf(multibody.upper)


def turns_toward(q: np.ndarray, reference: np.ndarray, is_unbounded: np.ndarray) -> np.ndarray:
    """The whole turns, in rad, that bring each unbounded joint of `q` nearest to `reference`. Zero for the others."""
    return np.where(is_unbounded, _whole_turns(reference - q), 0.0)


def wrapped_within(
    rows: np.ndarray, near: np.ndarray, lower: np.ndarray, upper: np.ndarray, is_angle: np.ndarray
) -> np.ndarray:
    """Those rows of joints that whole turns of their angles bring within the limits, each wrapped toward `near`."""
    wrapped = rows + is_angle * _whole_turns(np.clip(near, lower, upper) - rows)
    wrapped += is_angle * math.tau * (wrapped < lower - LIMIT_TOLERANCE)
    wrapped -= is_angle * math.tau * (wrapped > upper + LIMIT_TOLERANCE)
    clipped = np.clip(wrapped, lower, upper)
    return clipped[(np.abs(clipped - wrapped) <= LIMIT_TOLERANCE).all(axis=1)]


def unwrapped(
    times: np.ndarray, positions: np.ndarray, velocities: np.ndarray | None, is_unbounded: np.ndarray
) -> np.ndarray:
    """N x n timed positions, with the jumps of whole turns taken out of the unbounded joints.

    Each row is brought nearest to the one before it or, with N x n `velocities`, to where those lead from there.
    """
    if not is_unbounded.any():
        return positions
    angles = positions[:, is_unbounded]
    expected = angles[:-1]
    if velocities is not None:
        rates = velocities[:, is_unbounded]
        expected = expected + 0.5 * (rates[:-1] + rates[1:]) * np.diff(times)[:, None]
    rows = positions.copy()
    rows[1:, is_unbounded] += np.cumsum(_whole_turns(expected - angles[1:]), axis=0)
    return rows


def shortest_ways(goal: np.ndarray, start: np.ndarray, is_unbounded: np.ndarray) -> list[np.ndarray]:
    """Copies of `goal`, wrapped so that each unbounded joint gets there from `start` the short way round.

    There are several if a joint must go half a turn. In the first, it goes in the direction that `goal` has it.
    """
    if not is_unbounded.any():
        return [goal.copy()]
    travel = goal - start
    excess_turns = np.sign(travel) * np.ceil((np.abs(travel) - math.pi - _HALF_TURN_TOLERANCE) / math.tau)
    nearest = np.where(is_unbounded, goal - math.tau * excess_turns, goal)

    is_half_turn = is_unbounded & (np.abs(nearest - start) >= math.pi - _HALF_TURN_TOLERANCE)
    tied = np.flatnonzero(is_half_turn).tolist()
    subsets = itertools.chain.from_iterable(itertools.combinations(tied, size) for size in range(len(tied) + 1))
    return [_other_way_round(nearest, start, list(joints)) for joints in itertools.islice(subsets, _MAX_SHORTEST_WAYS)]


def long_ways(goal: np.ndarray, start: np.ndarray, is_unbounded: np.ndarray) -> list[np.ndarray]:
    """A copy of `goal` for each unbounded joint, wrapped so that this one goes the other way round from `start`."""
    return [_other_way_round(goal, start, [joint]) for joint in np.flatnonzero(is_unbounded).tolist()]


def _whole_turns(angles: np.ndarray) -> np.ndarray:
    """Each angle rounded to a multiple of 2 pi."""
    return math.tau * np.round(angles / math.tau)


def _other_way_round(goal: np.ndarray, start: np.ndarray, joints: list[int]) -> np.ndarray:
    """`goal` with these joints moved by a whole turn toward `start`, and so past it."""
    wrapped = goal.copy()
    wrapped[joints] -= np.copysign(math.tau, (goal - start)[joints])
    return wrapped

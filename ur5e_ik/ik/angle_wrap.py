"""Joints that turn without limits. Angles of such a joint that differ by whole turns are one posture."""

import itertools
import math

import numpy as np

from ur5e_ik.model.multibody import Multibody

# In rad. A turn this near to half a turn is as short one way as the other: 3.14 is meant as π.
_TIE = 0.005
_MAX_WAYS = 64


def unbounded_joints(multibody: Multibody) -> np.ndarray:
    """For each joint, whether it turns without limits."""
    return np.array(multibody.periodic, dtype=bool) & np.isinf(multibody.lower) & np.isinf(multibody.upper)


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


def shortest_ways(goal: np.ndarray, start: np.ndarray, is_unbounded: np.ndarray) -> list[np.ndarray]:
    """The windings of `goal` that its unbounded joints reach from `start` the short way round.

    There are several if a joint must go half a turn. In the first, it goes in the direction that `goal` has it.
    """
    travel = goal - start
    whole_turns = np.sign(travel) * np.ceil((np.abs(travel) - math.pi - _TIE) / math.tau)
    nearest = np.where(is_unbounded, goal - math.tau * whole_turns, goal)
    tied = np.flatnonzero(is_unbounded & (np.abs(nearest - start) >= math.pi - _TIE)).tolist()
    choices = (joints for count in range(len(tied) + 1) for joints in itertools.combinations(tied, count))
    return [_other_way(nearest, start, list(joints)) for joints in itertools.islice(choices, _MAX_WAYS)]


def long_ways(goal: np.ndarray, start: np.ndarray, is_unbounded: np.ndarray) -> list[np.ndarray]:
    """The windings of `goal` in which one unbounded joint goes the other way round from `start`."""
    return [_other_way(goal, start, [joint]) for joint in np.flatnonzero(is_unbounded).tolist()]


def _other_way(goal: np.ndarray, start: np.ndarray, joints: list[int]) -> np.ndarray:
    wound = goal.copy()
    wound[joints] -= np.copysign(math.tau, (goal - start)[joints])
    return wound

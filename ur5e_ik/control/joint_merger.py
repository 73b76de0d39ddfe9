"""The arm's joints, from joint states that may each hold only some of them, as when a lift has its own driver."""

import math
from collections import deque
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from ur5e_ik.numerics.checks import MAX_VALUE
from ur5e_ik.safety.watchdog import Freshness, Watchdog

_VELOCITY_SAMPLES = 3  # positions of a joint, over which its velocity is estimated


class MergedJoints(NamedTuple):
    """What the joint states amount to at one tick."""

    positions: np.ndarray | None  # (joints,); None if no joint has a new one, or if any joint is missing
    missing: tuple[str, ...]  # the joints that have timed out; empty if all of them have


class _Sample(NamedTuple):
    time: float  # s
    position: float  # rad, or m


class JointMerger:
    """The newest position of each joint, whichever message it came in. Arrays are in the order of `names`.

    A joint is missing once `max_silent_ticks` whole ticks have passed without it. The joints in `unbounded` have no
    limits, and their positions stay continuous when the driver wraps them into one turn.
    """

    def __init__(self, names: list[str], max_silent_ticks: float, unbounded: Collection[str] = ()) -> None:
        self._unbounded = unbounded
        self._last_angles: dict[str, float] = {}  # of the unbounded joints, unwrapped
        self._watchdogs = {name: Watchdog(math.ceil(max_silent_ticks)) for name in names}
        self._samples: dict[str, deque[_Sample]] = {name: deque(maxlen=_VELOCITY_SAMPLES) for name in names}

    def add(self, names: Sequence[str], positions: Sequence[float], time: float, wanted: Collection[str]) -> set[str]:
        """Take the `wanted` joints from one message, measured at `time` in s. Returns those that it had."""
        taken = set()
        for name, position in zip(names, positions, strict=False):
            if name in wanted:
                self._samples[name].append(_Sample(time, self._unwrap(name, position)))
                self._watchdogs[name].feed()
                taken.add(name)
        return taken

    def tick(self) -> MergedJoints:
        """Call it once a tick, after that tick's messages have been added."""
        freshness = {name: watchdog.tick() for name, watchdog in self._watchdogs.items()}
        missing = tuple(name for name in freshness if freshness[name] is Freshness.STALE)
        if len(missing) == len(freshness):
            return MergedJoints(None, ())
        if missing or Freshness.NEW not in freshness.values():
            return MergedJoints(None, missing)
        return MergedJoints(self.positions(), ())

    def positions(self) -> np.ndarray:
        """The newest positions, however old. NaN for a joint that has never come."""
        return np.array([samples[-1].position if samples else math.nan for samples in self._samples.values()])

    def velocities(self) -> np.ndarray:
        """Estimated by finite differences, since some drivers report none, or only zeros. NaN where not known."""
        return np.array([_finite_difference(samples) for samples in self._samples.values()])

    def _unwrap(self, name: str, position: float) -> float:
        """For an unbounded joint, add the whole turns that bring `position` nearest to the one before."""
        if name not in self._unbounded or not abs(position) < MAX_VALUE:
            return position
        last = self._last_angles.get(name, position)
        turns = round((last - position) / math.tau)
        self._last_angles[name] = position + math.tau * turns
        return self._last_angles[name]


def _finite_difference(samples: deque[_Sample]) -> float:
    """The mean velocity from the oldest sample to the newest, or NaN if no time lies between them."""
    if not samples:
        return math.nan
    oldest = samples[0]
    newest = samples[-1]
    if newest.time <= oldest.time:
        return math.nan
    return (newest.position - oldest.position) / (newest.time - oldest.time)

"""The arm's joints, from joint states that may each hold only some of them, as when a lift has its own driver."""

import math
from collections import deque
from collections.abc import Collection, Sequence

import numpy as np

from ur5e_ik.numerics.poses import MAX_VALUE

_VELOCITY_SAMPLES = 3


class JointMerger:
    """Keeps each joint's newest positions. One is missing once `max_silent_ticks` have passed without it.

    A joint in `unbounded` goes on counting when its driver wraps it into one turn.
    """

    def __init__(self, names: list[str], max_silent_ticks: float, unbounded: Collection[str] = ()) -> None:
        self._unbounded = unbounded
        self._last_angles: dict[str, float] = {}
        self._max_silent_ticks = max_silent_ticks
        self._silent_ticks = dict.fromkeys(names, math.inf)
        # The time in s, and the position.
        self._samples: dict[str, deque[tuple[float, float]]] = {name: deque(maxlen=_VELOCITY_SAMPLES) for name in names}

    def add(self, names: Sequence[str], positions: Sequence[float], time: float, wanted: Collection[str]) -> set[str]:
        """Take a message's positions of the `wanted` joints. Returns the names that it had."""
        taken = set()
        for name, position in zip(names, positions, strict=False):
            if name in wanted:
                self._samples[name].append((time, self._unwrapped(name, position)))
                self._silent_ticks[name] = 0
                taken.add(name)
        return taken

    def tick(self) -> tuple[np.ndarray | None, tuple[str, ...]]:
        """The joints, if some are new and none is missing; and the names of the missing ones, unless all are."""
        missing = tuple(name for name, ticks in self._silent_ticks.items() if ticks >= self._max_silent_ticks)
        has_news = 0 in self._silent_ticks.values()
        for name in self._silent_ticks:
            self._silent_ticks[name] += 1
        joints = self.positions() if has_news and not missing else None
        return joints, missing if len(missing) < len(self._samples) else ()

    def positions(self) -> np.ndarray:
        """NaN for a joint that has never come."""
        return np.array([samples[-1][1] if samples else math.nan for samples in self._samples.values()])

    def velocities(self) -> np.ndarray:
        """By differences, since some drivers report none, or only zeros."""
        return np.array([_slope(samples) for samples in self._samples.values()])

    def _unwrapped(self, name: str, position: float) -> float:
        if name not in self._unbounded or not abs(position) < MAX_VALUE:
            return position
        last = self._last_angles.get(name, position)
        self._last_angles[name] = position + math.tau * round((last - position) / math.tau)
        return self._last_angles[name]


def _slope(samples: deque[tuple[float, float]]) -> float:
    if not samples or samples[-1][0] <= samples[0][0]:
        return math.nan
    return (samples[-1][1] - samples[0][1]) / (samples[-1][0] - samples[0][0])

"""The contact phases of a hop, and the knots of its splines."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import InputError
from ur5e_ik.numerics.checks import finite_vector, non_negative

STANCE_SECONDS = 0.3
FLIGHT_SECONDS = 0.22
MIN_PHASE = 0.02  # s
MAX_DURATION = 60.0  # s
MAX_PHASES = 301

_MIN_DURATION = 0.1  # s
_MIN_HOPPING = 0.6  # s; for less, the foot stays where it is
_END_STANCE = 0.35  # s at the start and at the end, where the hopper sets off and comes to rest
_MAX_SEGMENT = 0.08  # s
_MIN_SEGMENTS = 3  # in a phase
_ROUNDING = 1e-6  # s


class Timeline(NamedTuple):
    """The phases take turns, and the first and the last are stances. Each is cut into equal segments."""

    phases: np.ndarray  # s
    counts: tuple[int, ...]  # of each phase's segments

    @classmethod
    def of(cls, duration: float, phases: ArrayLike | None) -> "Timeline":
        """From a user's values. Without `phases` it hops about twice a second. Raises InputError."""
        total = non_negative(duration, "the duration", MAX_DURATION)
        if total < _MIN_DURATION:
            raise InputError(f"the duration is {total:g}; it must be from {_MIN_DURATION:g} to {MAX_DURATION:g} s")
        seconds = _default_phases(total) if phases is None else _checked_phases(phases)
        if len(seconds) % 2 == 0 or len(seconds) > MAX_PHASES or seconds.min() < MIN_PHASE:
            raise InputError(
                f"phases must be the seconds of a stance, then of a flight, and so on to a last stance: "
                f"an odd number up to {MAX_PHASES}, each {MIN_PHASE:g} or more"
            )
        if abs(seconds.sum() - total) > _ROUNDING:
            raise InputError(f"the phases add up to {seconds.sum():g} s, and the duration is {total:g} s")
        counts = np.maximum(np.ceil(seconds / _MAX_SEGMENT - _ROUNDING), _MIN_SEGMENTS)
        return cls(seconds, tuple(counts.astype(int).tolist()))

    @property
    def times(self) -> np.ndarray:
        """Of the knots."""
        return np.r_[0.0, np.cumsum(np.repeat(self.phases / self.counts, self.counts))]

    @property
    def contacts(self) -> np.ndarray:
        """For each segment."""
        return np.repeat(np.arange(len(self.counts)) % 2 == 0, self.counts)

    def halved(self) -> "Timeline":
        """The same phases, in segments of half the length."""
        return self._replace(counts=tuple(2 * count for count in self.counts))

    def stance_knots(self) -> list[range]:
        """For each stance, the indices of its knots, with both of its ends."""
        return stance_knots(self.counts)

    def stance_times(self) -> np.ndarray:
        """When the body is over each foothold: in the middle of its stance, or at the hop's two ends."""
        middles = (np.cumsum(self.phases) - self.phases / 2.0)[::2]
        middles[-1] = self.phases.sum()
        middles[0] = 0.0
        return middles


def stance_knots(counts: tuple[int, ...]) -> list[range]:
    ends = np.cumsum(counts).tolist()
    return [range(end - count, end + 1) for end, count in zip(ends[::2], counts[::2], strict=True)]


def _checked_phases(phases: ArrayLike) -> np.ndarray:
    try:
        seconds = np.asarray(phases, float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"phases must be a list of seconds, not {phases!r:.60}") from None
    return finite_vector(seconds, seconds.size, "phases")


def _default_phases(duration: float) -> np.ndarray:
    if duration < _MIN_HOPPING:
        return np.array([duration])
    flights = max(round((duration - 2.0 * _END_STANCE + STANCE_SECONDS) / (STANCE_SECONDS + FLIGHT_SECONDS)), 1)
    phases = np.array([_END_STANCE, *[FLIGHT_SECONDS, STANCE_SECONDS] * (flights - 1), FLIGHT_SECONDS, _END_STANCE])
    return phases * duration / phases.sum()

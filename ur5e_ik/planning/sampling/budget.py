"""How long a search may go on: by the clock, or by the work that it has done."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator

# What a second of `planning_time` buys where no clock is read. A hard search for a UR5e among a few boxes draws at
# least this many on one core.
NOMINAL_SAMPLE_RATE = 100_000.0  # samples/s

# A search that fails starts again with new trees, and twice the samples.
_FIRST_SAMPLES = 10_000
_MAX_SAMPLES = 1_000_000


class Budget(ABC):
    """The allowance for one search. It only ever ends a search without a path, and never changes which is found."""

    @abstractmethod
    def spend(self, samples: int) -> None:
        """Count the work of drawing and trying this many samples."""

    @abstractmethod
    def is_spent(self) -> bool:
        """Whether the search must give up."""


class TimeBudget(Budget):
    """Seconds on the clock, from when it is made."""

    def __init__(self, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds

    def spend(self, samples: int) -> None:
        pass

    def is_spent(self) -> bool:
        return time.monotonic() > self._deadline


class WorkBudget(Budget):
    """Seconds counted in samples, at the nominal rate, so that the outcome does not depend on the machine's speed."""

    def __init__(self, seconds: float) -> None:
        self._samples_left = seconds * NOMINAL_SAMPLE_RATE

    def spend(self, samples: int) -> None:
        self._samples_left -= samples

    def is_spent(self) -> bool:
        return self._samples_left <= 0.0


def rounds(budget: Budget) -> Iterator[int]:
    """How many samples each search may draw, for as long as the budget lasts. There is always a first."""
    max_samples = _FIRST_SAMPLES
    yield max_samples
    while not budget.is_spent():
        max_samples = min(2 * max_samples, _MAX_SAMPLES)
        yield max_samples

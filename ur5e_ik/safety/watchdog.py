"""A watchdog for messages that should keep coming."""

import math
from enum import Enum, auto


class Freshness(Enum):
    """How recent the newest message is, at one tick."""

    NEW = auto()  # it came since the last tick
    RECENT = auto()  # it is older, but within the time-out
    STALE = auto()  # it is beyond the time-out, or none has ever come


class Watchdog:
    """A time-out that is counted in ticks of the control loop.

    Seconds would not do: after a stall of our own, the messages that came meanwhile may not have been read yet.
    """

    def __init__(self, max_silent_ticks: float) -> None:
        self._max_silent_ticks = max_silent_ticks
        self._silent_ticks = math.inf

    def feed(self) -> None:
        """Note that a message has come."""
        self._silent_ticks = 0

    def tick(self) -> Freshness:
        """Count one tick. Call it after that tick's messages have been fed."""
        self._silent_ticks += 1
        if self._silent_ticks > self._max_silent_ticks:
            return Freshness.STALE
        if self._silent_ticks == 1:
            return Freshness.NEW
        return Freshness.RECENT

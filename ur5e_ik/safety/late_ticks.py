"""Notices when the computer is too busy for the tick, and when a move gets nowhere because of it."""

from collections import deque

_LATE_PERIODS = 2.0  # a tick is late if it comes this many periods after the last
_MIN_LATE_INTERVAL = 0.04  # s; at a high rate, less is ordinary scheduling
_MEMORY_SECONDS = 2.0  # for which a late tick is recent
_MIN_REPORTED = 3  # recent late ticks; the status does not tell of fewer
# A move is stuck if, over this long, it makes less than this fraction of the progress that was due.
_PROGRESS_SECONDS = 4.0
_MIN_PROGRESS = 0.1
_MAX_COUNTED_INTERVAL = 0.5  # s, so that one long suspension fails no move


class LateTicks:
    """The recent ticks that came late. `count` is of all since the start."""

    def __init__(self, period: float) -> None:
        self.count = 0
        self._period = period
        self._time = 0.0
        self._interval = period
        self.recent: deque[tuple[float, float]] = deque()  # when, and the interval before it; s
        self._watched_seconds = 0.0
        self._due = 0.0  # s of its trajectory that the move should have gained while it was watched
        self._made = 0.0  # and those that it has gained

    def observe(self, interval: float) -> None:
        """A tick has come, `interval` seconds after the last."""
        self._interval = interval
        self._time += interval
        if interval > max(_LATE_PERIODS * self._period, _MIN_LATE_INTERVAL):
            self.count += 1
            self.recent.append((self._time, interval))
        while self.recent and self.recent[0][0] < self._time - _MEMORY_SECONDS:
            self.recent.popleft()

    def description(self) -> str | None:
        """How late the ticks are, in words for the status. None while they are on time."""
        if len(self.recent) < _MIN_REPORTED:
            return None
        worst = max(interval for _, interval in self.recent) - self._period
        return f"ticks are late by up to {1000 * worst:.0f} ms, so this computer is too busy"

    def is_stuck(self, progress: float, rate: float) -> bool:
        """Whether late ticks have all but stopped a move. Call it on each tick.

        `progress` is how many seconds of its trajectory it gained in this tick, and `rate` how many it should gain in
        each second: 0 if no move is meant to be under way.
        """
        if rate == 0.0 or self.description() is None:
            self._restart_watch()
            return False
        counted = min(self._interval, _MAX_COUNTED_INTERVAL)
        self._watched_seconds += counted
        self._due += rate * counted
        self._made += progress
        if self._watched_seconds < _PROGRESS_SECONDS:
            return False
        is_stuck = self._made < _MIN_PROGRESS * self._due
        self._restart_watch()
        return is_stuck

    def _restart_watch(self) -> None:
        self._watched_seconds = 0.0
        self._due = 0.0
        self._made = 0.0

"""From one command a tick to one every 2 ms, for a controller that does not interpolate."""

import threading
from collections import deque

import numpy as np

INTERVAL = 0.002
# The robot ignores a step over 0.04 rad. This holds whatever the timing.
LARGEST_STEP = 0.0099
_BUFFER = 0.004  # s by which a tick may be late before the commands run out
_SLEWED = 0.03


class Upsampler:
    """One thread adds commands, and another takes samples. A stall only delays them: there is no catching up."""

    def __init__(self, period: float) -> None:
        self._period, self._lock = period, threading.Lock()
        self._commands: deque[np.ndarray] = deque()
        self._cursor = self._added_at = 0.0  # in ticks from the first command that is kept
        self._last: np.ndarray | None = None
        self._live = False

    def add(self, q: np.ndarray | None, now: float) -> None:
        """None ends the samples. They begin again at the next command, which is where the robot then is."""
        with self._lock:
            if q is not None and not self._live:
                self._commands, self._cursor = deque(), 0.0
                if self._last is not None and np.abs(q - self._last).max() > _SLEWED:
                    self._last = None
            self._live = q is not None
            if q is not None:
                self._commands.append(q)
                self._added_at = now

    def sample(self, now: float) -> np.ndarray | None:
        with self._lock:
            if not self._live:
                return None
            newest, pace = len(self._commands) - 1, INTERVAL / self._period
            behind = newest - 1 + min((now - self._added_at - _BUFFER) / self._period, 1.0) - self._cursor - pace
            self._cursor = min(self._cursor + pace + min(max(0.05 * behind, -0.25 * pace), 0.25 * pace), newest)
            while self._cursor >= 1.0:
                self._commands.popleft()
                self._cursor -= 1.0
            q = self._commands[0]
            if self._cursor > 0.0:
                q = q + self._cursor * (self._commands[1] - q)
            if self._last is not None and (step := max(map(abs, (q - self._last).tolist()))) > LARGEST_STEP:
                q = self._last + (q - self._last) * (LARGEST_STEP / step)
            self._last = q
            return q

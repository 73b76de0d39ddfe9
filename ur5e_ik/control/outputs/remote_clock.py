"""The clock of the driver's computer, which need not agree with ours."""

from collections import deque
from collections.abc import Callable

_SAMPLES = 50
_MIN_JUMP = 0.005  # s; less is a message that was delayed less than the others


class RemoteClock:
    """Estimates it from stamped messages. The one that arrived soonest after its stamp was delayed least."""

    def __init__(self, local_time: Callable[[], float]) -> None:
        self._local_time = local_time
        self._differences: deque[float] = deque(maxlen=_SAMPLES)
        self._offset = 0.0
        self._last_stamp = 0.0

    def observe(self, stamp: float, age: float) -> float:
        """A message with this stamp arrived `age` seconds ago. Returns the seconds by which that clock was just set."""
        if stamp < self._last_stamp:
            self._differences.clear()
        self._last_stamp = stamp
        self._differences.append(self._local_time() - age - stamp)
        jump = self._offset - min(self._differences)
        self._offset -= jump
        return jump if abs(jump) > _MIN_JUMP else 0.0

    def is_known(self) -> bool:
        return bool(self._differences)

    def now(self) -> float:
        """Its time in s, less the least delay of a message. Our own time until a message has come."""
        return self._local_time() - self._offset

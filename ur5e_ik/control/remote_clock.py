"""The clock of the driver's computer, which need not agree with ours."""

from collections import deque
from collections.abc import Callable

_SAMPLES = 50


class RemoteClock:
    """Estimates it from stamped messages. The one that arrived soonest after its stamp was delayed least."""

    def __init__(self, local_time: Callable[[], float]) -> None:
        self._local_time = local_time
        self._differences: deque[float] = deque(maxlen=_SAMPLES)
        self._offset = 0.0

    def observe(self, stamp: float, age: float) -> None:
        """A message with this stamp arrived `age` seconds ago."""
        self._differences.append(self._local_time() - age - stamp)
        self._offset = min(self._differences)

    def is_known(self) -> bool:
        return bool(self._differences)

    def now(self) -> float:
        """Its time in s, less the least delay of a message. Our own time until a message has come."""
        return self._local_time() - self._offset

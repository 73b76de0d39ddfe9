"""The clock of the driver's computer, which need not agree with ours."""

from collections import deque
from collections.abc import Callable

_FILTER_LENGTH = 50  # messages
_MIN_JUMP = 0.005  # s; a smaller change of the offset is a message that was delayed less than the others


class RemoteClock:
    """An estimate of another computer's clock, from the stamps of its messages. Times are in s.

    A message's arrival on our clock, less its stamp, is the clocks' offset plus its delay. The estimate is the minimum
    of that over the last messages, since the least delayed one is nearest to the true offset.
    """

    def __init__(self, local_time: Callable[[], float]) -> None:
        self._local_time = local_time
        self._measured_offsets: deque[float] = deque(maxlen=_FILTER_LENGTH)
        self._offset = 0.0  # our clock less the remote one
        self._last_stamp = 0.0

    def observe(self, stamp: float, age: float) -> float:
        """Take in a message with this stamp, which arrived `age` seconds ago.

        Returns the seconds by which the remote clock has jumped forward, or 0 if it has not jumped.
        """
        if stamp < self._last_stamp:
            self._measured_offsets.clear()  # The remote clock has been set back.
        self._last_stamp = stamp
        self._measured_offsets.append(self._local_time() - age - stamp)
        jump = self._offset - min(self._measured_offsets)
        self._offset -= jump
        return jump if abs(jump) > _MIN_JUMP else 0.0

    def is_known(self) -> bool:
        return bool(self._measured_offsets)

    def now(self) -> float:
        """The remote time, less the least delay of a message. It is our own time until a message has come."""
        return self._local_time() - self._offset

"""A model of the network between our node and the robot's controllers."""

import random
from collections import deque
from dataclasses import dataclass
from typing import Generic, TypeVar

MIN_DELAY = 0.0002  # s
DEFAULT_JITTER = 0.001  # s

Message = TypeVar("Message")


@dataclass
class _InTransit(Generic[Message]):
    message: Message
    arrival: float  # s, unless an earlier message or a gap holds it up


class Delivery(Generic[Message]):
    """A queue that delays each message by MIN_DELAY, and by up to `jitter` more at random. Times are in s."""

    def __init__(self, seed: int = 0) -> None:
        self.jitter = DEFAULT_JITTER
        self._random = random.Random(seed)
        self._blocked_until = 0.0
        self._queue: deque[_InTransit[Message]] = deque()

    def send(self, message: Message, time: float) -> None:
        arrival = time + MIN_DELAY + self._random.uniform(0.0, self.jitter)
        self._queue.append(_InTransit(message, arrival))

    def block(self, until: float) -> None:
        """Make a gap: nothing arrives before this time, and then everything at once."""
        self._blocked_until = until

    def arrivals(self, time: float) -> list[Message]:
        """Take the messages that have arrived by `time`, in the order in which they were sent."""
        arrived = []
        while self._queue and time >= max(self._queue[0].arrival, self._blocked_until):
            arrived.append(self._queue.popleft().message)
        return arrived

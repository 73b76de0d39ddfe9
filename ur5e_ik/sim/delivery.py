"""The way from our node to the robot's controllers, with its delays."""

import random
from collections import deque
from typing import Generic, TypeVar

MIN_DELAY = 0.0002  # s
DEFAULT_JITTER = 0.001  # s

Message = TypeVar("Message")


class Delivery(Generic[Message]):
    """Delays each message by up to `jitter` seconds at random, and keeps their order."""

    def __init__(self, seed: int = 0) -> None:
        self.jitter = DEFAULT_JITTER
        self._random = random.Random(seed)
        self._blocked_until = 0.0
        self._on_the_way: deque[tuple[float, Message]] = deque()

    def send(self, message: Message, time: float) -> None:
        self._on_the_way.append((time + MIN_DELAY + self._random.uniform(0.0, self.jitter), message))

    def block(self, until: float) -> None:
        """A gap: nothing arrives before this time, and then everything at once."""
        self._blocked_until = until

    def arrivals(self, time: float) -> list[Message]:
        arrived = []
        while self._on_the_way and time >= max(self._on_the_way[0][0], self._blocked_until):
            arrived.append(self._on_the_way.popleft()[1])
        return arrived

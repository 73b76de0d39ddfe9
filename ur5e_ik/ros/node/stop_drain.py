"""The time after a stop in which goals that were sent before it may still be unread.

Each action has a queue of its own, so a stop can overtake a goal. Whatever is read until each queue has been found
empty counts as older. No time limit ends this, since a busy computer could reach it with goals still waiting.
"""

import math
import time
from typing import Any, NamedTuple

from rclpy.action import ActionServer
from rclpy.node import Node
from rclpy.task import Future

from ur5e_ik.ros.interfaces import QUEUE_DEPTH, SERVER_OPTIONS
from ur5e_ik.ros.node.slow_requests import awaitable
from ur5e_ik.ros.polling import wake_executor
from ur5e_ik.status import Outcome

_DELIVERY_SECONDS = 0.02  # by which a stop may arrive ahead of a goal that was sent before it


class _WatchedServer(ActionServer):
    """An action server that notes how far the executor has got with its requests."""

    found_empty_at = -math.inf  # s on the monotonic clock, at the start of the last wait that found no request
    read_count = 0  # each read takes the oldest goal, if there is one
    _wait_began_at = -math.inf

    def add_to_wait_set(self, wait_set: Any) -> None:
        self._wait_began_at = time.monotonic()
        super().add_to_wait_set(wait_set)

    def is_ready(self, wait_set: Any) -> bool:
        # The executor asks only while none of this server's callbacks runs, so every goal taken has been accepted.
        has_request = bool(super().is_ready(wait_set))
        if not has_request:
            self.found_empty_at = self._wait_began_at
        return has_request

    def take_data(self) -> Any:
        self.read_count += 1
        return super().take_data()


class _Stop(NamedTuple):
    """A stop that has not been answered."""

    outcome: Outcome  # of the goals that it ends
    delivered_at: float  # s on the monotonic clock, by when the older goals have arrived
    read_counts: dict[_WatchedServer, int]  # when it came
    drained: Future

    def has_drained(self, server: _WatchedServer) -> bool:
        # Under a flood a queue is never empty, but it held no more older goals than its depth.
        has_read_whole_queue = server.read_count - self.read_counts[server] > QUEUE_DEPTH
        return server.found_empty_at > self.delivered_at or has_read_whole_queue


class StopDrain:
    """Tells the action servers which of the goals that they accept a stop has already ended. Hold the node's lock."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._servers: list[_WatchedServer] = []
        self._stops: list[_Stop] = []  # oldest first

    def serve(self, action: Any, name: str, execute: Any, **options: Any) -> ActionServer:
        """Make an action server whose queue each stop waits for. The arguments are those of `ActionServer`."""
        server = _WatchedServer(self._node, action, name, execute, **SERVER_OPTIONS, **options)
        self._servers.append(server)
        return server

    def begin(self, outcome: Outcome) -> Future:
        """The future is done once the last older goal has been read. New goals run again when no stop is left."""
        read_counts = {server: server.read_count for server in self._servers}
        stop = _Stop(outcome, time.monotonic() + _DELIVERY_SECONDS, read_counts, awaitable(self._node))
        self._stops.append(stop)
        return stop.drained

    def outcome(self) -> Outcome | None:
        """How a goal that is accepted now ends, or None if it may run."""
        return self._stops[0].outcome if self._stops else None

    def check(self) -> None:
        """Call it each time that the executor has had its turn."""
        while self._stops and all(self._stops[0].has_drained(server) for server in self._servers):
            self._stops.pop(0).drained.set_result(None)
        if self._stops:
            wake_executor(self._node)  # so that it looks at the queues again

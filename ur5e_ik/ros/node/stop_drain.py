"""The time after a stop in which goals that were sent before it may still be unread.

Each action has a queue of its own, so a stop can overtake a goal. Whatever is read until the next lull counts as older.
"""

import time

from rclpy.node import Node
from rclpy.task import Future

from ur5e_ik.ros.node.slow_requests import awaitable
from ur5e_ik.status import Outcome

_MAX_SECONDS = 0.5  # for which goals that keep coming can hold up the answer to a stop


class StopDrain:
    """Tells the action servers which of the goals that they accept a stop has already ended. Hold the node's lock."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._outcome: Outcome | None = None  # of the stop, while its drain lasts
        self._deadline = 0.0  # s, on the monotonic clock
        self._is_quiet = False  # nothing has come or been read since the last check
        self._done = Future()

    def begin(self, outcome: Outcome) -> Future:
        """The future is done once the last older goal has been read, and new goals run again."""
        if self._outcome is None:
            self._outcome = outcome
            self._deadline = time.monotonic() + _MAX_SECONDS
            self._done = awaitable(self._node)
        self._is_quiet = False
        return self._done

    def note_goal(self) -> Outcome | None:
        """A goal has been accepted. Returns how it ends, or None if it may run."""
        self._is_quiet = False
        return self._outcome

    def check(self, has_served_all: bool, is_reading: bool) -> None:
        """Call it each time that the executor has had its turn. `is_reading` says that a long goal is being read."""
        if self._outcome is None:
            return
        if is_reading:
            self._is_quiet = False
            self._deadline = time.monotonic() + _MAX_SECONDS
        elif (self._is_quiet and has_served_all) or time.monotonic() > self._deadline:
            self._outcome = None
            self._done.set_result(None)
        else:
            self._is_quiet = True

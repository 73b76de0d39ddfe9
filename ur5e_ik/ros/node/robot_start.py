"""Lets a goal wait for a robot that is only just connecting, as when a script starts together with the driver."""

import math
import time
from collections.abc import Callable

from ur5e_ik.control.hosted import HostedController

# For which a goal waits at most. It also counts from the robot's first report: a fault that outlasts it needs a person.
_WAIT_SECONDS = 3.0


class RobotStart:
    """The time until the robot is first ready. After that, no goal waits for a fault to clear. Hold the node's lock.

    Times are in s on the monotonic clock, which is what discovery goes by.
    """

    def __init__(self, controller: HostedController) -> None:
        self._controller = controller
        self._is_over = False
        self._first_report = math.inf
        self._waiting: list[tuple[float, Callable[[], object]]] = []

    def is_awaited(self, arrival_time: float) -> bool:
        """Whether a goal that came at this time may still wait."""
        return not self._is_over and time.monotonic() < min(arrival_time, self._first_report) + _WAIT_SECONDS

    def wait(self, arrival_time: float, resume: Callable[[], object]) -> None:
        """Have `check` call `resume` once the robot is ready, or has had its time."""
        self._waiting.append((arrival_time, resume))

    def check(self) -> None:
        """Call it about once a tick."""
        if self._is_over:
            return
        health = self._controller.health
        self._is_over = health.takes_commands
        if health.knows_joints:
            self._first_report = min(self._first_report, time.monotonic())
        waiting = self._waiting
        self._waiting = []
        for arrival_time, resume in waiting:
            if self.is_awaited(arrival_time):
                self.wait(arrival_time, resume)
            else:
                resume()

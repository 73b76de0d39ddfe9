"""When ticks happen, and when the executor may work."""

import threading
import time

from rclpy.clock import Clock
from rclpy.executors import SingleThreadedExecutor

from ur5e_ik.ros.convert import seconds_on
from ur5e_ik.ros.node.slow_requests import serve

# The end of each period is kept free, so that a callback ends before the tick is due.
_QUIET_FRACTION = 0.4
_SIMULATED_POLL = 0.004  # s between looks at a simulated clock
_MIN_SERVICE = 0.001  # s that the executor gets, however late the tick is
_MAX_EARLINESS = 1e-4  # s before its time at which a tick may run
_CLOCK_JUMP_PERIODS = 1.5  # a tick that is further off than this shows that the clock has jumped back


class TickTimer:
    """The control loop's timer, which gives the executor the time between ticks. Times are in s, on `clock`.

    Ticks that were missed are not made up for, and a clock that jumps back starts the count anew.
    """

    def __init__(self, executor: SingleThreadedExecutor, lock: threading.RLock, clock: Clock, period: float) -> None:
        self.has_served_all = True  # whether the last wait had time for every callback that was ready
        self._executor = executor
        self._lock = lock
        self._clock = clock
        self._period = period
        self._due = seconds_on(self._clock)  # the time of the next tick

    def wait(self) -> bool:
        """Serve the executor for up to a period. Returns whether a tick is due: a simulated clock may stand still."""
        is_simulated = getattr(self._clock, "ros_time_is_active", False)
        if is_simulated:
            self._serve(min(self._seconds_left(), _SIMULATED_POLL))
        else:
            self._serve(min(self._seconds_left(), self._period) - _QUIET_FRACTION * self._period)
            time.sleep(min(max(self._seconds_left(), 0.0), self._period))

        lateness = -self._seconds_left()
        if -_CLOCK_JUMP_PERIODS * self._period < lateness < -_MAX_EARLINESS:
            return False
        if abs(lateness) < 0.5 * self._period:
            self._due += self._period
        else:
            self._due += self._period + lateness  # one period from the present
        return True

    def tick_in(self, seconds: float) -> None:
        """Move the next tick, and so all later ones."""
        self._due = seconds_on(self._clock) + seconds

    def _seconds_left(self) -> float:
        return self._due - seconds_on(self._clock)

    def _serve(self, seconds: float) -> None:
        self.has_served_all = serve(self._executor, self._lock, max(seconds, _MIN_SERVICE))

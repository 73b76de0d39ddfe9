"""When ticks happen, and when the executor may work."""

import threading
import time

from rclpy.clock import Clock
from rclpy.executors import SingleThreadedExecutor

from ur5e_ik.ros.convert import seconds_on
from ur5e_ik.ros.node.slow_requests import serve

# The end of each period is kept free, so that a callback ends before the tick is due.
_QUIET_SHARE = 0.4
_SIMULATED_POLL = 0.004
_MIN_SERVICE = 0.001  # s


class TickTimer:
    """Ticks that were missed are not made up for, and a clock that jumps back starts the count anew."""

    def __init__(self, executor: SingleThreadedExecutor, lock: threading.RLock, clock: Clock, period: float) -> None:
        self.has_served_all = True  # whether the last wait had time for every callback that was ready
        self._lock = lock
        self._executor, self._clock, self._period = executor, clock, period
        self._due = seconds_on(self._clock)

    def wait(self) -> bool:
        """Serve the executor for up to a period. Returns whether a tick is due: a simulated clock may stand still."""
        left = self._due - seconds_on(self._clock)
        if getattr(self._clock, "ros_time_is_active", False):
            self._serve(min(left, _SIMULATED_POLL))
        else:
            self._serve(min(left, self._period) - _QUIET_SHARE * self._period)
            time.sleep(min(max(self._due - seconds_on(self._clock), 0.0), self._period))
        late = seconds_on(self._clock) - self._due
        if -1.5 * self._period < late < -1e-4:
            return False
        self._due += self._period + (0.0 if abs(late) < 0.5 * self._period else late)
        return True

    def tick_in(self, seconds: float) -> None:
        """Move the next tick, and so all later ones."""
        self._due = seconds_on(self._clock) + seconds

    def _serve(self, seconds: float) -> None:
        self.has_served_all = serve(self._executor, self._lock, max(seconds, _MIN_SERVICE))

"""When ticks happen, and when requests may be served."""

from rclpy.clock import Clock

from ur5e_ik.ros.convert import seconds_on
from ur5e_ik.ros.node.request_queue import RequestQueue

# The end of each period is kept free, so that a callback ends before the tick is due.
_QUIET_FRACTION = 0.4
# However late a tick is, its thread first waits for the shorter of these, or it could keep all others from running.
_REST_FRACTION = 0.1  # of a period
_MAX_REST = 0.001  # s
_SIMULATED_POLL = 0.004  # s between looks at a simulated clock
_MIN_SIMULATED_POLL = 0.001  # s
_MAX_EARLINESS = 1e-4  # s before its time at which a tick may run
_CLOCK_JUMP_PERIODS = 1.5  # a tick that is further off than this shows that the clock has jumped back


class TickTimer:
    """The control loop's timer, which gives requests the time between ticks. Times are in s, on `clock`.

    Ticks that were missed are not made up for, and a clock that jumps back starts the count anew.
    """

    def __init__(self, requests: RequestQueue, clock: Clock, period: float) -> None:
        self._requests = requests
        self._clock = clock
        self._period = period
        self._due = seconds_on(self._clock)  # the time of the next tick

    def wait(self) -> bool:
        """Serve requests for up to a period. Returns whether a tick is due: a simulated clock may stand still."""
        if getattr(self._clock, "ros_time_is_active", False):
            seconds = min(max(self._seconds_left(), _MIN_SIMULATED_POLL), _SIMULATED_POLL)
            quiet_seconds = 0.0
        else:
            min_rest = min(_REST_FRACTION * self._period, _MAX_REST)
            seconds = min(max(self._seconds_left(), min_rest), _CLOCK_JUMP_PERIODS * self._period)
            quiet_seconds = min(_QUIET_FRACTION * self._period, seconds - min_rest)
        self._requests.serve(seconds - quiet_seconds, quiet_seconds)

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

"""The output to a joint trajectory controller, such as the one that the UR driver starts with.

That controller has a clock of its own for each trajectory, which the speed scaling slows. In its first cycle with a
new one, at time t, the clock reads t - stamp, or zero if there is no stamp. Each cycle it commands the point one
unscaled cycle ahead of that clock. A new trajectory must therefore be spliced in: timed to pass through whatever the
old one commands in that cycle. If it arrives d seconds off, at a speed scaling s, the error in time is

    (1 - s) d    with a stamp,
    s d          without one.

Each splice risks such a step, so a trajectory is sent only when the one that the controller has will not do.
"""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ur5e_ik.control.outputs.output import Output, Progress, Slider
from ur5e_ik.control.outputs.stream_player import HOLD_TOLERANCE
from ur5e_ik.control.outputs.trajectory_monitor import MAX_MISMATCH, Finding, TrajectoryMonitor
from ur5e_ik.control.outputs.trajectory_window import MAX_POINTS, TrajectoryWindow
from ur5e_ik.control.outputs.window import Window
from ur5e_ik.settings import Settings

# How much of a planned move one trajectory holds before its stop. A low slider may jump to 100 %, hence the minimum.
_PREVIEW_SECONDS = 0.6
_MIN_NOMINAL_PREVIEW_SECONDS = 0.18
_RENEWAL_FRACTION = 1 / 3  # of the preview, that is left when the next trajectory is sent
_SAME_POSITION = 1e-9  # rad

_SLOPE_ROWS = 3  # before the cursor, that shape the curve under it
_MAX_ROWS = MAX_POINTS - 2  # a trajectory adds a point at the splice, and one at rest

_NO_STAMP = 0.0
_MAX_UNSTAMPED_SCALING = 0.5  # above it, a stamp gives the smaller error
_STAMPED_HISTORY = 0.01  # s before the expected arrival that a stamped trajectory covers, in case it comes early
_TRANSIT_SECONDS = 0.0013  # that a message may take to reach the controller
_MAX_ENCODING_SECONDS = 0.003  # a longer encoding was a stall, and does not predict the next
# For each try, the delay beyond which a trajectory is timed anew. The last is lenient, since it may be a stop.
_TOLERATED_DELAYS = (0.003, 0.003, 0.012)  # s
_STALL_PERIODS = 2.0  # between ticks; more means that our process has stalled

_ABANDONED = (
    "the robot does not follow: its controller has left our trajectory, because something holds the arm or another "
    "client has sent one"
)


class TrajectoryOutput(Output):
    """Sends windows as trajectories, each spliced into the one that is playing. Give `monitor` the reports."""

    max_rate = math.inf

    def __init__(
        self,
        settings: Settings,
        encode: Callable[[TrajectoryWindow, float], Any],
        publish: Callable[[Any], None],
        local_time: Callable[[], float],
        sleep: Callable[[float], None],
    ) -> None:
        """`encode` makes a message of a trajectory and its stamp, where 0 is none, and `publish` sends that message.

        `local_time` is our clock, and `sleep` waits on it. All times are in s.
        """
        self.monitor = TrajectoryMonitor(settings, local_time)
        self._encode = encode
        self._publish = publish
        self._sleep = sleep
        self._period = 1.0 / settings.rate
        self._encoding_seconds = 0.0  # that the last message took to make
        self._window: Window | None = None  # the newest; None during a break
        self._sent_window: Window | None = None  # the one that the last trajectory was made of
        self._must_resend = False  # every try to send the last trajectory was held up
        self._cannot_splice = False  # the newest window does not pass through what the controller is playing

    def preview_seconds(self, scaling: float) -> float:
        return max(_PREVIEW_SECONDS, _MIN_NOMINAL_PREVIEW_SECONDS / scaling)

    def progress(self, slider: Slider) -> Progress:
        monitor = self.monitor
        window = self._window
        has_stalled = monitor.clock.now() - monitor.estimated_at > _STALL_PERIODS * self._period
        finding = monitor.update(slider)
        observed = Progress(monitor.scaling, held=monitor.commanded_positions(), is_active=monitor.is_active)

        if monitor.scaling == 0.0 and monitor.trajectory is not None and monitor.is_moving():
            # At once, and until it is confirmed: the pause only freezes the trajectory, and may end at any moment.
            assert observed.held is not None
            self._rest_at(observed.held)
            self._cannot_splice = True
        if window is None or self._sent_window is None:
            return dataclasses.replace(observed, is_interrupted=monitor.is_moving())
        if monitor.trajectory is None or self._cannot_splice or finding == Finding.BRAKED:
            problem = _ABANDONED if finding == Finding.ABANDONED else None
            return dataclasses.replace(observed, is_interrupted=True, problem=problem)
        if has_stalled and monitor.state is not None and monitor.estimated_at - monitor.state.stamp > self._period:
            # Newer reports are still in the socket, and the slider may have moved meanwhile. So there is no cursor.
            return observed

        if (self._must_resend or finding == Finding.LOST) and monitor.scaling > 0.0:
            self._send_trajectory(window)
            monitor.advance_to(monitor.clock.now())
        # While a trajectory is owed, the robot is not playing the newest window's preview, but must still be followed.
        stop_begins = window.stop_begins if self._must_resend else self._sent_window.stop_begins
        return dataclasses.replace(observed, cursor=self._update_cursor(window), stop_begins=stop_begins)

    def begin(self, window: Window) -> None:
        self._window = window
        self._sent_window = window
        self._must_resend = False
        self._cannot_splice = False
        self._rest_at(window.positions[0])

    def send(self, window: Window) -> None:
        self._window = window
        if self._must_resend or self._needs_new_trajectory(window):
            self._send_trajectory(window)

    def interrupt(self, is_paused: bool) -> None:
        self._window = None

    def hold(self, measured: np.ndarray) -> None:
        commanded = self.monitor.commanded_positions()
        if self.monitor.trajectory is None or commanded is None:
            return
        if np.abs(measured - commanded).max() > HOLD_TOLERANCE:
            self._rest_at(measured)

    def is_finished(self) -> bool:
        return self.monitor.trajectory is None or not self.monitor.is_moving()

    def _update_cursor(self, window: Window) -> float:
        """The played time as a command number. A robot at rest waits for the next command, however late that is."""
        monitor = self.monitor
        assert monitor.trajectory is not None
        if not monitor.trajectory.moves_after(monitor.played_time):
            end_time = max(window.nominal_times[-1], monitor.trajectory.times[-1])
            monitor.played_time = min(monitor.played_time, end_time)
        return float(np.interp(monitor.played_time, window.nominal_times, window.numbers))

    def _needs_new_trajectory(self, window: Window) -> bool:
        """Whether the trajectory in play differs from this window, or reaches its stop too soon."""
        sent = self._sent_window
        assert sent is not None
        scaling = float(window.scalings[-1])
        if scaling != sent.scalings[-1] and not window.is_at_rest():
            return True
        # The two must agree for this many commands ahead, and for all that the sent one has before its stop.
        reserve = round(_RENEWAL_FRACTION * self.preview_seconds(scaling) / self._period)
        last = min(window.newest + reserve, window.stop_begins)
        last = max(last, sent.stop_begins)
        differences = window.rows(window.newest, last) - sent.rows(window.newest, last)
        return bool(np.abs(differences).max() > _SAME_POSITION)

    def _send_trajectory(self, window: Window) -> None:
        """Splice the window in at the first cycle that a message can reach. If we are held up, aim at a later one."""
        monitor = self.monitor
        clock = monitor.clock
        assert monitor.trajectory is not None
        trajectory = self._trajectory_through(window)
        for tolerated_delay in _TOLERATED_DELAYS:
            began = clock.now()
            arrival = monitor.first_cycle_after(began + self._encoding_seconds + _TRANSIT_SECONDS)
            played_time = monitor.played_time_at(arrival)
            splice = trajectory.project(monitor.trajectory.position(played_time), played_time)
            if splice.distance > MAX_MISMATCH:
                self._cannot_splice = True
                return
            message = self._encode_spliced(trajectory, splice.time, arrival)
            self._encoding_seconds = min(clock.now() - began, _MAX_ENCODING_SECONDS)
            if monitor.scaling < 1.0 and monitor.state is not None:
                # Only a stamp at full speed is right in any cycle. So let the cycle before the intended one pass.
                self._sleep(max(arrival - monitor.cycle - clock.now(), 0.0))
            if clock.now() < arrival + tolerated_delay:
                self._publish(message)
                monitor.expect(trajectory, splice.time, arrival)
                self._sent_window = window
                self._must_resend = False
                return
        self._must_resend = True

    def _trajectory_through(self, window: Window) -> TrajectoryWindow:
        """The spline through the window, less the rows that are too old for a splice."""
        earliest_time = self.monitor.played_time - self.monitor.cycle - _STAMPED_HISTORY
        earliest_number = int(np.interp(earliest_time, window.nominal_times, window.numbers))
        return TrajectoryWindow.through(window.thinned(earliest_number - _SLOPE_ROWS, _MAX_ROWS))

    def _encode_spliced(self, trajectory: TrajectoryWindow, splice_time: float, arrival: float) -> Any:
        """The message, cut and stamped so that the point at `splice_time` is commanded in the cycle at `arrival`."""
        monitor = self.monitor
        start = splice_time - monitor.cycle  # The controller commands the point one cycle ahead of its clock.
        if monitor.scaling > _MAX_UNSTAMPED_SCALING and monitor.clock.is_known():
            return self._encode(trajectory.since(start - _STAMPED_HISTORY), arrival - _STAMPED_HISTORY)
        return self._encode(trajectory.since(start), _NO_STAMP)

    def _rest_at(self, q: np.ndarray) -> None:
        """Replace whatever the controller has with the single point `q`."""
        monitor = self.monitor
        is_there = monitor.state is not None and not monitor.is_moving() and np.array_equal(monitor.state.positions, q)
        trajectory = TrajectoryWindow.at_rest(q)
        if not is_there:
            self._publish(self._encode(trajectory, _NO_STAMP))
        monitor.expect(trajectory, played_time=0.0, arrival=monitor.clock.now())

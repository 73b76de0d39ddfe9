"""The output to a joint trajectory controller, such as the one that the UR driver starts with.

That controller has a clock of its own for each trajectory, which the speed scaling slows. In its first cycle with a
new one, at time t, the clock reads t - stamp, or zero if there is no stamp. Each cycle it commands the point one
unscaled cycle ahead of that clock. A new piece must therefore be timed to pass through whatever the old one commands
in that cycle. If it arrives d seconds off, at a scaling s, the error is (1 - s) d with a stamp, and s d without one.

So a piece is sent only when the one that the controller has will not do.
"""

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

# How long a piece of a planned move lasts before its stop. A low slider may jump to 100 %, hence the nominal time.
_PIECE_SECONDS = 0.6
_PIECE_NOMINAL_SECONDS = 0.18
_RENEWAL_FRACTION = 1 / 3  # of that, left when the next piece is sent

_STAMPED_ABOVE = 0.5  # speed scaling
_STAMPED_HISTORY = 0.01  # s before the expected arrival, in case the piece comes early
_TRANSIT_SECONDS = 0.0013  # that a piece may take to reach the controller
# A piece that was held up for longer is timed anew. The last try is lenient, since it may be a stop.
_TOLERATED_DELAYS = (0.003, 0.003, 0.012)  # s
_SLOPE_ROWS = 3  # before the cursor, that shape the curve under it
_SAME = 1e-9  # rad
_ABANDONED = (
    "the robot does not follow: its controller has left our trajectory, because something holds the arm or another "
    "client has sent one"
)


class TrajectoryOutput(Output):
    """`encode` makes a message of a piece and a stamp, where 0 is none, and `publish` sends it."""

    max_rate = math.inf

    def __init__(
        self,
        settings: Settings,
        encode: Callable[[TrajectoryWindow, float], Any],
        publish: Callable[[Any], None],
        local_time: Callable[[], float],
        sleep: Callable[[float], None],
    ) -> None:
        self.monitor = TrajectoryMonitor(settings, local_time)
        self._encode = encode
        self._publish = publish
        self._sleep = sleep
        self._period = 1.0 / settings.rate
        self._encoding_seconds = 0.0
        self._window: Window | None = None  # the newest; None during a break
        self._sent: Window | None = None  # the one that the last piece was made of
        self._must_resend = False
        self._cannot_go_on = False  # no piece of the newest window fits what the controller is playing

    def preview_seconds(self, scaling: float) -> float:
        return max(_PIECE_SECONDS, _PIECE_NOMINAL_SECONDS / scaling)

    def progress(self, slider: Slider) -> Progress:
        monitor = self.monitor
        window = self._window
        was_stalled = monitor.clock.now() - monitor.time > 2.0 * self._period
        finding = monitor.update(slider)
        known: dict[str, Any] = {"scaling": monitor.scaling, "held": monitor.held(), "is_active": monitor.is_active}

        if monitor.scaling == 0.0 and monitor.piece is not None and monitor.is_moving():
            # At once, and until it is confirmed: the pause only freezes the piece, and may end at any moment.
            self._rest_at(known["held"])
            self._cannot_go_on = True
        if window is None or self._sent is None:
            return Progress(is_interrupted=monitor.is_moving(), **known)
        if monitor.piece is None or self._cannot_go_on or finding == Finding.BRAKED:
            return Progress(is_interrupted=True, problem=_ABANDONED if finding == Finding.ABANDONED else None, **known)
        if was_stalled and monitor.state is not None and monitor.time - monitor.state.stamp > self._period:
            # Newer states are still in the socket, and the slider may have moved meanwhile.
            return Progress(**known)

        if (self._must_resend or finding == Finding.LOST) and monitor.scaling > 0.0:
            self._send_piece(window)
            monitor.reckon_to(monitor.clock.now())
        if not monitor.piece.moves_after(monitor.played):
            # At rest, the robot waits for the next command, however late that is.
            monitor.played = min(monitor.played, max(window.nominal_times[-1], monitor.piece.times[-1]))
        cursor = float(np.interp(monitor.played, window.nominal_times, window.numbers))
        # While a piece is owed, the robot is not playing the newest window's preview, but it must still be followed.
        stop_begins = window.stop_begins if self._must_resend else self._sent.stop_begins
        return Progress(cursor=cursor, stop_begins=stop_begins, **known)

    def begin(self, window: Window) -> None:
        self._window = window
        self._sent = window
        self._must_resend = False
        self._cannot_go_on = False
        self._rest_at(window.positions[0])

    def send(self, window: Window) -> None:
        self._window = window
        if self._must_resend or self._needs_piece(window):
            self._send_piece(window)

    def interrupt(self, is_paused: bool) -> None:
        self._window = None

    def hold(self, measured: np.ndarray) -> None:
        held = self.monitor.held()
        if self.monitor.piece is not None and held is not None and np.abs(measured - held).max() > HOLD_TOLERANCE:
            self._rest_at(measured)

    def is_finished(self) -> bool:
        return self.monitor.piece is None or not self.monitor.is_moving()

    def _needs_piece(self, window: Window) -> bool:
        """Whether the piece in play differs from this window, or reaches its stop too soon."""
        sent = self._sent
        assert sent is not None
        scaling = float(window.scalings[-1])
        if scaling != sent.scalings[-1] and not window.is_at_rest():
            return True
        reserve = round(_RENEWAL_FRACTION * self.preview_seconds(scaling) / self._period)
        last = max(min(window.newest + reserve, window.stop_begins), sent.stop_begins)
        return bool(np.abs(window.rows(window.newest, last) - sent.rows(window.newest, last)).max() > _SAME)

    def _send_piece(self, window: Window) -> None:
        monitor = self.monitor
        clock = monitor.clock
        assert monitor.piece is not None
        first = np.interp(monitor.played - monitor.cycle - _STAMPED_HISTORY, window.nominal_times, window.numbers)
        piece = TrajectoryWindow.through(window.thinned(int(first) - _SLOPE_ROWS, MAX_POINTS - 2))
        for tolerated_delay in _TOLERATED_DELAYS:
            began = clock.now()
            arrival = monitor.first_cycle_after(began + self._encoding_seconds + _TRANSIT_SECONDS)
            played, miss = piece.locate(monitor.piece.position(monitor.played_at(arrival)), monitor.played_at(arrival))
            if miss > MAX_MISMATCH:
                self._cannot_go_on = True
                return
            message = self._encode(*self._timed(piece, played, arrival))
            self._encoding_seconds = min(clock.now() - began, _TOLERATED_DELAYS[0])
            if monitor.scaling < 1.0 and monitor.state is not None:
                # Only a stamp at full speed is right in any cycle. So let the one before the intended one pass.
                self._sleep(max(arrival - monitor.cycle - clock.now(), 0.0))
            if clock.now() < arrival + tolerated_delay:
                self._publish(message)
                monitor.expect(piece, played, arrival)
                self._sent = window
                self._must_resend = False
                return
        self._must_resend = True

    def _timed(self, piece: TrajectoryWindow, played: float, arrival: float) -> tuple[TrajectoryWindow, float]:
        """The piece, cut and stamped so that the controller commands its point `played` in the cycle at `arrival`."""
        monitor = self.monitor
        if monitor.scaling > _STAMPED_ABOVE and monitor.clock.is_known():
            return piece.since(played - monitor.cycle - _STAMPED_HISTORY), arrival - _STAMPED_HISTORY
        return piece.since(played - monitor.cycle), 0.0

    def _rest_at(self, q: np.ndarray) -> None:
        """Replace whatever the controller has with one point."""
        monitor = self.monitor
        is_there = monitor.state is not None and not monitor.is_moving() and np.array_equal(monitor.state.positions, q)
        piece = TrajectoryWindow.at_rest(q)
        if not is_there:
            self._publish(self._encode(piece, 0.0))
        monitor.expect(piece, 0.0, monitor.clock.now())

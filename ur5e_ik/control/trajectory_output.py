"""The output to a joint trajectory controller, such as the one that the UR driver starts with.

That controller has a clock of its own for each trajectory, which the speed scaling slows. In its first cycle with a
new one, at time t, the clock reads t - stamp, or zero if there is no stamp. Each cycle it commands the point one
unscaled cycle ahead of that clock. A new piece must therefore be timed to pass through whatever the old one commands
in that cycle. If it arrives d seconds off, at a scaling s, the error is (1 - s) d with a stamp, and s d without one.

So we follow where the controller is, by what it reports, and send a piece only when the one that it has will not do.
Here, the played time is the nominal time of the point that it commands.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ur5e_ik.control.output import Output, Progress, Slider
from ur5e_ik.control.piece import MAX_POINTS, Piece
from ur5e_ik.control.remote_clock import RemoteClock
from ur5e_ik.control.window import CommandWindow
from ur5e_ik.kernels.stream_player import HOLD_TOLERANCE
from ur5e_ik.settings import Settings

# How long a piece of a planned move lasts before its stop. A low slider may jump to 100 %, hence the nominal time.
_PIECE_SECONDS = 0.6
_PIECE_NOMINAL_SECONDS = 0.18
_RENEWAL_FRACTION = 1 / 3  # of that, left when the next piece is sent

_STAMPED_ABOVE = 0.5  # speed scaling
_STAMPED_HISTORY = 0.01  # s before the expected arrival, in case the piece comes early
_DELIVERY_SECONDS = 0.0013  # that a piece may take to reach the controller
_UPTAKE_SECONDS = 0.006  # after a piece's expected arrival, by which the controller's state shows it
_MAX_SEND_DELAY = 0.003  # s; a piece that took longer to make is timed anew
_SEND_ATTEMPTS = 3
_SLOPE_ROWS = 3  # before the cursor, that shape the curve under it
_MAX_MISMATCH = 0.008  # rad between two pieces where one takes over, or between a piece and what is played
_MAX_VELOCITY_MISMATCH = 0.02  # rad/s
_GIVEN_UP = 0.05  # rad
_MAX_SPEED_JUMP = 0.3  # rad/s
_MAX_SLIP = 0.012  # s by which the controller may fall behind a piece that it has
_LOSS_SECONDS = 0.1  # after a piece's arrival, by which its loss would have shown
_SAME = 1e-9  # rad
_SAME_START = 1e-5  # s
_SCALING_NOISE = 0.004
_LEFT_OUR_PIECE = (
    "the robot does not follow: its controller has left our trajectory, because something holds the arm or another "
    "client has sent one"
)


class ControllerState(NamedTuple):
    """From control_msgs/JointTrajectoryControllerState, with the joints in our order."""

    stamp: float  # s, on the controller's clock
    positions: np.ndarray  # `output`: what it commanded
    velocities: np.ndarray  # `reference`: one cycle before that, and unscaled
    # Its `speed_scaling_factor` is of no use: the UR driver's scaled controller leaves that at 1.
    scaled_time: float  # `reference`: s on the trajectory's own clock
    unscaled_time: float  # `feedback`: s since the trajectory's start


class TrajectoryOutput(Output):
    """`encode` makes a message of a piece and a stamp, where 0 is none, and `publish` sends it.

    Until `receive` is given a state, the controller's progress is reckoned from the clock and the slider alone.
    """

    max_rate = math.inf

    def __init__(
        self,
        settings: Settings,
        encode: Callable[[Piece, float], Any],
        publish: Callable[[Any], None],
        local_time: Callable[[], float],
        sleep: Callable[[float], None],
    ) -> None:
        self.clock = RemoteClock(local_time)
        self._encode = encode
        self._publish = publish
        self._sleep = sleep
        self._period = 1.0 / settings.rate
        self._cycle = 1.0 / settings.driver_rate
        self._max_silent_ticks = settings.feedback_timeout * settings.rate
        self._silent_ticks = 0
        self._state: ControllerState | None = None
        self._measured_scaling: float | None = None  # by the last two states
        self._slider = 1.0
        self._encoding_seconds = 0.0

        self._is_streaming = False
        self._window: CommandWindow | None = None  # the newest; None if the controller could not be given it
        self._sent_window: CommandWindow | None = None  # that `_piece` was made of
        self._piece: Piece | None = None  # what the controller is playing, if it is ours
        self._piece_arrival = 0.0
        self._located = 0.0  # the played time by the last state
        self._slip = 0.0  # s of nominal time that the controller has fallen behind since then
        self._owes_hold = False
        self._problem: str | None = None

        # At `_time` on the controller's clock, the played time was `_played`. It advances at `_scaling`.
        self._time = 0.0
        self._played = 0.0
        self._scaling = 1.0

    def receive(self, state: ControllerState, age: float) -> None:
        """A state that arrived `age` seconds ago. Give the last two on each tick, which show the speed scaling."""
        self.clock.observe(state.stamp, age)
        self._measured_scaling = None if self._state is None else _scaling_between(self._state, state)
        self._state = state
        self._silent_ticks = 0

    def preview_seconds(self, scaling: float) -> float:
        return max(_PIECE_SECONDS, _PIECE_NOMINAL_SECONDS / scaling)

    def progress(self, slider: Slider) -> Progress:
        now = self.clock.now()
        state = self._state
        self._silent_ticks += 1
        if state is not None and self._silent_ticks > self._max_silent_ticks:
            return Progress(slider.scaling, is_interrupted=True, is_active=False)
        was_stalled = now - self._time > 2.0 * self._period
        self._follow(now, slider)
        if self._window is not None and self._sent_window is None and self._scaling > 0.0:
            self.send(self._window)
            self._reckon_to(now)

        is_active = None if state is None else True
        window = self._window
        if window is None or self._piece is None:
            is_interrupted = self._is_streaming or self._is_moving()
            return Progress(
                self._scaling,
                is_interrupted=is_interrupted,
                held=self._held(),
                is_active=is_active,
                problem=self._problem,
            )
        if was_stalled and state is not None and now - state.stamp > self._period:
            # Newer states are still in the socket, and the slider may have moved meanwhile.
            return Progress(self._scaling, is_active=True)
        cursor = float(np.interp(self._played, window.nominal_times, window.numbers))
        stop_begins = window.stop_begins if self._sent_window is None else self._sent_window.stop_begins
        return Progress(self._scaling, cursor, stop_begins, held=self._held(), is_active=is_active)

    def begin(self, window: CommandWindow) -> None:
        self._is_streaming = True
        self._window = window
        self._rest_at(window.positions[0])
        self._sent_window = window
        self._owes_hold = False

    def send(self, window: CommandWindow) -> None:
        self._window = window
        if self._piece is None or not self._needs_piece(window):
            return
        first = np.interp(self._played - self._cycle - _STAMPED_HISTORY, window.nominal_times, window.numbers)
        piece = Piece.through(window.thinned(int(first) - _SLOPE_ROWS, MAX_POINTS - 2))
        for _ in range(_SEND_ATTEMPTS):
            began = self.clock.now()
            arrival = self._first_cycle_after(began + self._encoding_seconds + _DELIVERY_SECONDS)
            played, miss = piece.locate(self._piece.position(self._played_at(arrival)), self._played_at(arrival))
            if miss > _MAX_MISMATCH:
                break  # We were held up, and the old piece has gone its own way. The next tick finds a break.
            message = self._encode(*self._timed(piece, played, arrival))
            self._encoding_seconds = min(self.clock.now() - began, _MAX_SEND_DELAY)
            if self._scaling < 1.0 and self._state is not None:
                # Only a stamp at full speed is right in any cycle. So let the one before the intended one pass.
                self._sleep(max(arrival - self._cycle - self.clock.now(), 0.0))
            if self.clock.now() < arrival + _MAX_SEND_DELAY:
                self._publish(message)
                self._piece = piece
                self._piece_arrival = arrival
                self._slip = 0.0
                self._sent_window = window
                self._played = played
                self._time = arrival
                return
        self._window = None

    def interrupt(self) -> None:
        self._is_streaming = False
        self._window = None
        self._problem = None
        self._owes_hold = self._piece is not None

    def hold(self, measured: np.ndarray) -> None:
        held = self._held()
        if not self._owes_hold or held is None:
            return
        has_stopped_short = np.abs(measured - held).max() > HOLD_TOLERANCE
        if has_stopped_short or self._is_moving():
            self._rest_at(measured if has_stopped_short else held)
        else:
            self._owes_hold = False

    def is_finished(self) -> bool:
        return not (self._owes_hold and self._scaling == 0.0)

    def _follow(self, now: float, slider: Slider) -> None:
        """Bring the played time up to `now`."""
        state = self._state
        measured = self._measured_scaling
        if state is not None and measured is not None:
            # The slider's topic is exact, but it comes later, and not every controller obeys it.
            self._reckon_to(state.stamp)
            likely = (slider.scaling, self._scaling, 1.0, 0.0)
            self._scaling = next((known for known in likely if abs(known - measured) < _SCALING_NOISE), measured)
        elif slider.scaling != self._slider:
            self._reckon_to(now - slider.age)
            self._scaling = slider.scaling
        self._slider = slider.scaling
        self._measured_scaling = None
        if state is not None and self._piece is not None and state.stamp >= self._piece_arrival + _UPTAKE_SECONDS:
            self._correct(self._piece, state)
        self._reckon_to(now)

    def _correct(self, piece: Piece, state: ControllerState) -> None:
        expected = self._played_at(state.stamp)
        self._played, miss = piece.locate(state.positions, expected)
        self._slip += expected - self._played
        self._time = state.stamp
        # Beyond its path tolerance, the controller gives up and holds the measured joints, which lie on our path.
        has_gone_back = (
            self._played < self._located and np.abs(piece.position(self._located) - state.positions).max() > _GIVEN_UP
        )
        self._located = self._played
        reference_time = self._played - self._cycle
        velocities = piece.velocity(reference_time)
        has_other_velocity = np.abs(velocities - state.velocities).max() > _MAX_VELOCITY_MISMATCH
        is_over = not piece.moves_after(reference_time) and state.stamp > self._piece_arrival + _LOSS_SECONDS
        if is_over and (has_other_velocity or miss > HOLD_TOLERANCE):
            self._piece = None  # Another client has the controller.
        elif miss > _MAX_MISMATCH or has_gone_back:
            self._piece = None
            self._problem = _LEFT_OUR_PIECE if self._is_streaming else None
        elif has_other_velocity or self._slip > _MAX_SLIP * self._scaling:
            self._sent_window = None  # The piece was lost, and is sent again.
            if (np.abs(velocities) - np.abs(state.velocities)).max() > _MAX_SPEED_JUMP:
                self._window = None  # The arm has braked too far for that.

    def _reckon_to(self, time: float) -> None:
        self._played = self._played_at(time)
        self._time = time
        if self._window is not None and self._piece is not None and not self._piece.moves_after(self._played):
            # At rest, the robot waits for the next command, however late that is.
            self._played = min(self._played, max(self._window.nominal_times[-1], self._piece.times[-1]))

    def _played_at(self, time: float) -> float:
        return self._played + self._scaling * (time - self._time)

    def _is_moving(self) -> bool:
        """Whether the controller has motion left to play, ours or another client's."""
        state = self._state
        if state is not None and state.velocities.any():
            return True
        if state is not None and self._scaling > 0.0 and state.stamp > self._piece_arrival + _LOSS_SECONDS:
            return False
        return self._piece is not None and self._piece.moves_after(self._played)

    def _held(self) -> np.ndarray | None:
        if self._state is not None:
            return self._state.positions
        return None if self._piece is None else self._piece.position(self._played)

    def _needs_piece(self, window: CommandWindow) -> bool:
        """Whether the piece in play differs from this window, or reaches its stop too soon."""
        sent = self._sent_window
        if sent is None:
            return True
        scaling = float(window.scalings[-1])
        if scaling != sent.scalings[-1] and not window.is_at_rest():
            return True
        reserve = round(_RENEWAL_FRACTION * self.preview_seconds(scaling) / self._period)
        last = max(min(window.newest + reserve, window.stop_begins), sent.stop_begins)
        return bool(np.abs(window.rows(window.newest, last) - sent.rows(window.newest, last)).max() > _SAME)

    def _first_cycle_after(self, time: float) -> float:
        if self._state is None:
            return time
        return self._state.stamp + self._cycle * math.ceil((time - self._state.stamp) / self._cycle)

    def _timed(self, piece: Piece, played: float, arrival: float) -> tuple[Piece, float]:
        """The piece, cut and stamped so that the controller commands its point `played` in the cycle at `arrival`."""
        if self._scaling > _STAMPED_ABOVE and self.clock.is_known():
            return piece.since(played - self._cycle - _STAMPED_HISTORY), arrival - _STAMPED_HISTORY
        return piece.since(played - self._cycle), 0.0

    def _rest_at(self, q: np.ndarray) -> None:
        """Replace whatever the controller has with one point."""
        is_there = self._state is not None and not self._is_moving() and np.array_equal(self._state.positions, q)
        self._piece = Piece.at_rest(q)
        self._played = 0.0
        self._located = 0.0
        self._time = self.clock.now()
        self._piece_arrival = self._time
        self._slip = 0.0
        if not is_there:
            self._publish(self._encode(self._piece, 0.0))


def _scaling_between(older: ControllerState, newer: ControllerState) -> float | None:
    """How fast the trajectory's clock ran, from 0 to 1. None unless both states are of one trajectory."""
    seconds = newer.unscaled_time - older.unscaled_time
    if not (seconds > 0.0 and abs(newer.stamp - older.stamp - seconds) < _SAME_START):
        return None
    return min(max((newer.scaled_time - older.scaled_time) / seconds, 0.0), 1.0)

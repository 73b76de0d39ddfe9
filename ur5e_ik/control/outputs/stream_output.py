"""The output to our own stream controller, which plays whole windows and reports what it has played."""

import secrets
from collections.abc import Callable

import numpy as np

from ur5e_ik.control.outputs.output import RETRY_DELAY, Output, Progress, Slider
from ur5e_ik.control.outputs.remote_clock import RemoteClock
from ur5e_ik.control.outputs.stream_player import MAX_ROWS, Mode, PlayerState, WindowMessage
from ur5e_ik.control.outputs.window import Window
from ur5e_ik.settings import Settings

# A move rides out a stall this long, and goes on for this long before it brakes if our process dies.
_PREVIEW_SECONDS = 0.16
_SLOPE_ROWS = 2  # before the cursor, that shape the curve under it
_ANSWER_SECONDS = 0.5
_UNANSWERED = "the stream controller is active, but takes none of our commands: they are lost, or it has another sender"


class StreamOutput(Output):
    """`publish` sends a window, and `receive` takes the answers. `local_time` is our clock, in s."""

    def __init__(
        self, settings: Settings, publish: Callable[[WindowMessage], None], local_time: Callable[[], float]
    ) -> None:
        self._publish = publish
        self._clock = RemoteClock(local_time)
        self._max_silent_ticks = settings.feedback_timeout * settings.rate
        self._silent_ticks = 0
        self._state: PlayerState | None = None
        self._stamp = 0.0
        self._window: Window | None = None
        self._stream = 0
        self._sequence = 0
        self._period = 1.0 / settings.rate
        self._begin_attempts = _ANSWER_SECONDS / (RETRY_DELAY * self._period)
        self._is_unanswered = False

    def receive(self, state: PlayerState, stamp: float, age: float) -> None:
        """The controller's state at `stamp` on its own clock, which arrived `age` seconds ago."""
        self._clock.observe(stamp, age)
        self._state = state
        self._stamp = stamp
        self._silent_ticks = 0

    def preview_seconds(self, scaling: float) -> float:
        return _PREVIEW_SECONDS

    def progress(self, slider: Slider) -> Progress:
        state = self._state
        window = self._window
        self._silent_ticks += 1
        if state is None or self._silent_ticks > self._max_silent_ticks:
            return Progress(slider.scaling, is_interrupted=True, is_active=False)
        refusal = f"the stream controller refused a window of commands: {state.refusal}" if state.refusal else None
        if window is None:
            return self._progress_in_break(state, refusal)
        if state.stream != self._stream and window.newest > 0:
            return Progress(state.scaling, is_interrupted=True, is_active=True)  # Another sender has taken over.
        if state.stream != self._stream:
            self._is_unanswered = self._sequence >= self._begin_attempts
            self.send(window)
            return Progress(state.scaling, is_interrupted=self._is_unanswered, is_active=True)
        if state.mode != Mode.PLAYING or state.scaling == 0.0 or refusal:
            return Progress(state.scaling, is_interrupted=True, is_active=True, problem=refusal)

        times = window.play_times(state.scaling, self.max_rate)
        now = np.interp(state.cursor, window.numbers, times) + max(self._clock.now() - self._stamp, 0.0)
        cursor = float(np.interp(now, times, window.numbers))
        return Progress(state.scaling, cursor, window.stop_begins, held=state.positions, is_active=True)

    def begin(self, window: Window) -> None:
        # At random, so that neither another node nor this one after a restart can continue it by accident.
        self._stream = 1 + secrets.randbits(63)
        self._sequence = 0
        self.send(window)

    def send(self, window: Window) -> None:
        state = self._state
        played = int(state.cursor) if state is not None and state.stream == self._stream else 0
        rows = window.thinned(played - _SLOPE_ROWS, MAX_ROWS)
        self._window = window
        self._sequence += 1
        self._publish(
            WindowMessage(
                self._stream, self._sequence, rows.period, rows.stop_begins, rows.numbers, rows.scalings, rows.positions
            )
        )

    def interrupt(self, is_paused: bool) -> None:
        self._window = None

    def _progress_in_break(self, state: PlayerState, refusal: str | None) -> Progress:
        """After a stream could not begin, ask it to hold where it is, until it shows that it hears us."""
        self._is_unanswered = self._is_unanswered and state.stream != self._stream
        problem = None
        if self._is_unanswered:
            problem = refusal or _UNANSWERED
            self._sequence += 1
            row = (np.zeros(1, int), np.ones(1), state.positions[None])
            self._publish(WindowMessage(self._stream, self._sequence, self._period, 0, *row))
        return Progress(
            state.scaling, is_interrupted=state.has_rows_left, held=state.positions, is_active=True, problem=problem
        )

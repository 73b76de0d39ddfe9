"""The output to our own stream controller, which plays whole windows and reports what it has played."""

import secrets
from collections.abc import Callable

import numpy as np

from ur5e_ik.control.output import Output, Progress, Slider
from ur5e_ik.control.remote_clock import RemoteClock
from ur5e_ik.control.window import CommandWindow
from ur5e_ik.kernels.stream_player import MAX_ROWS, Mode, Packet, PlayerState
from ur5e_ik.settings import Settings

# A move rides out a stall this long, and goes on for this long before it brakes if our process dies.
_PREVIEW_SECONDS = 0.16
_SLOPE_ROWS = 2  # before the cursor, that shape the curve under it
_BEGIN_ATTEMPTS = 20


class StreamOutput(Output):
    """`publish` sends a packet, and `receive` takes the answers. `local_time` is our clock, in s."""

    def __init__(self, settings: Settings, publish: Callable[[Packet], None], local_time: Callable[[], float]) -> None:
        self._publish = publish
        self._clock = RemoteClock(local_time)
        self._max_silent_ticks = settings.feedback_timeout * settings.rate
        self._silent_ticks = 0
        self._state: PlayerState | None = None
        self._stamp = 0.0
        self._window: CommandWindow | None = None
        self._stream = 0
        self._sequence = 0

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
        if window is None:
            return Progress(state.scaling, is_interrupted=state.has_rows_left, held=state.positions, is_active=True)

        problem = f"the stream controller refused a window of commands: {state.refusal}" if state.refusal else None
        if state.stream != self._stream:
            # It has yet to answer the first window, or another sender has taken over.
            has_failed = window.newest > 0 or self._sequence >= _BEGIN_ATTEMPTS
            if not has_failed:
                self.send(window)
            problem = problem if has_failed else None
            return Progress(state.scaling, is_interrupted=has_failed, is_active=True, problem=problem)
        if state.mode != Mode.PLAYING or state.scaling == 0.0 or problem:
            return Progress(state.scaling, is_interrupted=True, is_active=True, problem=problem)

        times = window.play_times(state.scaling, self.max_rate)
        now = np.interp(state.cursor, window.numbers, times) + max(self._clock.now() - self._stamp, 0.0)
        cursor = float(np.interp(now, times, window.numbers))
        return Progress(state.scaling, cursor, window.stop_begins, held=state.positions, is_active=True)

    def begin(self, window: CommandWindow) -> None:
        # At random, so that neither another node nor this one after a restart can continue it by accident.
        self._stream = 1 + secrets.randbits(63)
        self._sequence = 0
        self.send(window)

    def send(self, window: CommandWindow) -> None:
        state = self._state
        played = int(state.cursor) if state is not None and state.stream == self._stream else 0
        rows = window.thinned(played - _SLOPE_ROWS, MAX_ROWS)
        self._window = window
        self._sequence += 1
        self._publish(
            Packet(
                self._stream, self._sequence, rows.period, rows.stop_begins, rows.numbers, rows.scalings, rows.positions
            )
        )

    def interrupt(self) -> None:
        self._window = None

"""The output to our own stream controller, which plays whole windows and reports what it has played."""

import secrets
from collections.abc import Callable

import numpy as np

from ur5e_ik.control.outputs.output import RETRY_DELAY, Output, Progress, Slider
from ur5e_ik.control.outputs.remote_clock import RemoteClock
from ur5e_ik.control.outputs.stream_player import MAX_ROWS, Mode, PlayerState, WindowMessage
from ur5e_ik.control.outputs.window import Window
from ur5e_ik.safety.watchdog import Freshness, Watchdog
from ur5e_ik.settings import Settings

# A move rides out a stall this long, and goes on for this long before it brakes if our process dies.
_PREVIEW_SECONDS = 0.16
_SLOPE_ROWS = 2  # before the cursor, that shape the curve under it
_ANSWER_SECONDS = 0.5  # within which the controller must begin a new stream
_STREAM_ID_BITS = 63
_UNANSWERED = "the stream controller is active, but takes none of our commands: they are lost, or it has another sender"


class StreamOutput(Output):
    """The sending end of a `StreamPlayer`.

    The commands between two breaks are one stream, with an id of its own. Its first window is repeated until the
    player reports that id. From then on, each command is sent once, in a window that replaces the one before.
    """

    def __init__(
        self, settings: Settings, publish: Callable[[WindowMessage], None], local_time: Callable[[], float]
    ) -> None:
        """`publish` sends a window to the player, and `local_time` is our clock, in s."""
        self._publish = publish
        self._period = 1.0 / settings.rate
        self._max_begin_attempts = _ANSWER_SECONDS / (RETRY_DELAY * self._period)

        # What the player has reported.
        self._clock = RemoteClock(local_time)
        self._watchdog = Watchdog(settings.feedback_timeout * settings.rate)
        self._state: PlayerState | None = None
        self._stamp = 0.0  # of `_state`, in s on the player's clock

        # What has been sent.
        self._window: Window | None = None  # the newest; None during a break
        self._stream = 0  # the stream's id
        self._sequence = 0  # how many messages of that stream have been sent
        self._is_unanswered = False  # the player did not begin the stream in time, and has not heard us since

    def receive(self, state: PlayerState, stamp: float, age: float) -> None:
        """Take the player's state at `stamp` on its own clock, which arrived `age` seconds ago."""
        self._clock.observe(stamp, age)
        self._state = state
        self._stamp = stamp
        self._watchdog.feed()

    def preview_seconds(self, scaling: float) -> float:
        return _PREVIEW_SECONDS

    def progress(self, slider: Slider) -> Progress:
        state = self._state
        window = self._window
        freshness = self._watchdog.tick()
        if state is None or freshness is Freshness.STALE:
            return Progress(slider.scaling, is_interrupted=True, is_active=False)
        if window is None:
            return self._progress_in_break(state)
        if state.stream != self._stream:
            return self._progress_on_other_stream(state, window)
        if state.mode != Mode.PLAYING or state.scaling == 0.0 or state.refusal:
            return Progress(state.scaling, is_interrupted=True, is_active=True, problem=_refusal_in(state))
        cursor = self._extrapolate_cursor(state, window)
        return Progress(state.scaling, cursor, window.stop_begins, held=state.positions, is_active=True)

    def begin(self, window: Window) -> None:
        # At random, so that neither another node nor this one after a restart can continue it by accident.
        self._stream = 1 + secrets.randbits(_STREAM_ID_BITS)
        self._sequence = 0
        self.send(window)

    def send(self, window: Window) -> None:
        played = 0
        if self._state is not None and self._state.stream == self._stream:
            played = int(self._state.cursor)
        self._window = window
        self._publish_window(window.thinned(played - _SLOPE_ROWS, MAX_ROWS))

    def interrupt(self, is_paused: bool) -> None:
        self._window = None

    def _progress_in_break(self, state: PlayerState) -> Progress:
        """If the last stream could not begin, keep asking the player to hold, until it shows that it hears us."""
        if state.stream == self._stream:
            self._is_unanswered = False
        problem = None
        if self._is_unanswered:
            problem = _refusal_in(state) or _UNANSWERED
            self._publish_window(_window_at_rest(state.positions, self._period))
        return Progress(
            state.scaling, is_interrupted=state.has_rows_left, held=state.positions, is_active=True, problem=problem
        )

    def _progress_on_other_stream(self, state: PlayerState, window: Window) -> Progress:
        """The player has not begun our stream yet, or has left it for another sender's."""
        had_begun = window.newest > 0
        if had_begun:
            return Progress(state.scaling, is_interrupted=True, is_active=True)
        self._is_unanswered = self._sequence >= self._max_begin_attempts
        self.send(window)
        return Progress(state.scaling, is_interrupted=self._is_unanswered, is_active=True)

    def _extrapolate_cursor(self, state: PlayerState, window: Window) -> float:
        """The reported cursor, moved on by the time that has passed since the report."""
        elapsed = max(self._clock.now() - self._stamp, 0.0)
        return window.cursor_after(elapsed, state.cursor, state.scaling, self.max_rate)

    def _publish_window(self, window: Window) -> None:
        self._sequence += 1
        message = WindowMessage(
            stream=self._stream,
            sequence=self._sequence,
            period=window.period,
            stop_begins=window.stop_begins,
            numbers=window.numbers,
            scalings=window.scalings,
            positions=window.positions,
        )
        self._publish(message)


def _refusal_in(state: PlayerState) -> str | None:
    if not state.refusal:
        return None
    return f"the stream controller refused a window of commands: {state.refusal}"


def _window_at_rest(q: np.ndarray, period: float) -> Window:
    """The single row with which a stream begins."""
    return Window(
        period=period,
        newest=0,
        stop_begins=0,
        numbers=np.zeros(1, int),
        nominal_times=np.zeros(1),
        scalings=np.ones(1),
        positions=q[None],
    )

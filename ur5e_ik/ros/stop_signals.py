"""The signals that ask a process to end. Each must leave time to brake or cancel. This module needs no ROS."""

import contextlib
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator

# Ctrl-C, kill, a terminal that closes, and Ctrl-backslash.
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
# A closing terminal sends SIGHUP twice, by the shell and by the kernel. The second must not cut the cancel short.
_REPEAT_SECONDS = 3.0
_SIGNAL_EXIT_STATUS = 128  # a shell reports death by a signal as this plus the signal's number


def stop_event() -> threading.Event:
    """An event that the stop signals set from now on."""
    event = threading.Event()
    is_setting = False

    def set_once(*_: object) -> None:
        # Handlers nest, and the event's lock is not reentrant.
        nonlocal is_setting
        if not is_setting:
            is_setting = True
            event.set()

    _handle_stop_signals(set_once)
    return event


@contextlib.contextmanager
def stop_signals_interrupt() -> Iterator[None]:
    """Within the block, each stop signal raises KeyboardInterrupt, unless it closely follows one that did."""
    raised_at = -math.inf

    def interrupt(*_: object) -> None:
        nonlocal raised_at
        if time.monotonic() - raised_at > _REPEAT_SECONDS:
            raised_at = time.monotonic()
            raise KeyboardInterrupt

    previous_handlers = {number: signal.getsignal(number) for number in STOP_SIGNALS}
    _handle_stop_signals(interrupt)
    try:
        yield
    finally:
        # After a signal the process is ending, and a repeat must not change how.
        has_raised = raised_at > -math.inf
        is_still_installed = signal.getsignal(signal.SIGTERM) is interrupt
        if is_still_installed and not has_raised:
            for number, handler in previous_handlers.items():
                signal.signal(number, handler)


@contextlib.contextmanager
def fatal_signals_deferred() -> Iterator[None]:
    """A stop signal that would kill the process raises SystemExit, and kills it once that has left this block.

    Signals that the program handles or ignores are left alone. Only for the main thread.
    """
    received: list[int] = []

    def unwind(number: int, _: object) -> None:
        if not received:
            received.append(number)
            raise SystemExit(_SIGNAL_EXIT_STATUS + number)

    fatal = [number for number in STOP_SIGNALS if signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in fatal:
            signal.signal(number, unwind)
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


def _handle_stop_signals(handler: Callable[..., None]) -> None:
    """Install one handler for all the stop signals. Under nohup, SIGHUP stays ignored."""
    for number in STOP_SIGNALS:
        is_under_nohup = number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN
        if not is_under_nohup:
            signal.signal(number, handler)

"""How a client waits for a goal or a chunk, and cancels it if the process is told to end meanwhile."""

import contextlib
import signal
import threading
import time
from collections.abc import Callable, Iterator

from rclpy import signals

from ur5e_ik.control.verbs import resolve_timeout
from ur5e_ik.errors import WaitTimeoutError
from ur5e_ik.ros.client.connection import POLL_PERIOD, Connection
from ur5e_ik.ros.stop_signals import fatal_signals_deferred


def wait_until_done(
    connection: Connection, is_done: Callable[[], bool], is_alive: Callable[[], bool], timeout: float | None, what: str
) -> None:
    """Raises WaitTimeoutError after a user's `timeout`, and NoControllerError if the controller is no longer alive."""
    seconds = resolve_timeout(timeout)
    deadline = time.monotonic() + seconds
    while not is_done():
        if not time.monotonic() < deadline:
            raise WaitTimeoutError(f"{what} did not end within {seconds:g} s")
        connection.until(lambda: is_done() or is_alive())
        time.sleep(POLL_PERIOD)


@contextlib.contextmanager
def canceled_by_interrupt(cancel: Callable[[], None]) -> Iterator[None]:
    """Within the block, Ctrl-C or a signal that ends the process calls `cancel` first."""
    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.enter_context(_without_rclpys_handlers())
            stack.enter_context(fatal_signals_deferred())
        try:
            yield
        except (KeyboardInterrupt, SystemExit):
            with contextlib.suppress(WaitTimeoutError):
                cancel()
            raise


@contextlib.contextmanager
def _without_rclpys_handlers() -> Iterator[None]:
    """On a signal they shut down every context, which would cut the connection before the cancel could use it."""
    options = signals.get_current_signal_handlers_options()
    if options == signals.SignalHandlerOptions.NO:
        yield
        return
    signals.uninstall_signal_handlers()
    # That put back the handlers from before `rclpy.init`, over any that the program has set since.
    for number in (signal.SIGINT, signal.SIGTERM):
        if (handler := signal.getsignal(number)) is not None:
            signal.signal(number, handler)
    try:
        yield
    finally:
        signals.install_signal_handlers(options)

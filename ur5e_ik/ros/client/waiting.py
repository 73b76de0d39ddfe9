"""How a client waits for a goal or a chunk, and cancels it if the process is told to end meanwhile."""

import contextlib
import signal
import threading
import time
from collections.abc import Callable, Iterator

from rclpy import signals

from ur5e_ik.control.verbs import resolve_timeout
from ur5e_ik.errors import NoControllerError, WaitTimeoutError
from ur5e_ik.ros.client.connection import POLL_PERIOD
from ur5e_ik.ros.client.remote_controller import RemoteController
from ur5e_ik.ros.stop_signals import fatal_signals_deferred


class ControllerRun:
    """The present run of the controller, to which a goal or a chunk is sent. A restart begins another."""

    def __init__(self, remote: RemoteController) -> None:
        self._remote = remote
        self._model = remote.model()
        self._is_over = False

    def is_over(self) -> bool:
        """Whether a new controller has been seen, which knows nothing of what this one was sent."""
        if not self._is_over and self._remote.connection.is_open():
            self._is_over = self._remote.has_restarted(self._model)
        return self._is_over

    def wait_for(self, has_result: Callable[[], bool], timeout: float | None, what: str) -> None:
        """Raises WaitTimeoutError after a user's `timeout`, and NoControllerError if the run ends or falls silent."""
        seconds = resolve_timeout(timeout)
        deadline = time.monotonic() + seconds
        while not has_result():
            if not time.monotonic() < deadline:
                raise WaitTimeoutError(f"{what} did not end within {seconds:g} s")
            self._remote.connection.until(lambda: has_result() or self._check_alive())
            time.sleep(POLL_PERIOD)

    def _check_alive(self) -> bool:
        if self.is_over():
            raise NoControllerError("the controller was restarted, and has forgotten the goal")
        return self._remote.is_reporting()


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

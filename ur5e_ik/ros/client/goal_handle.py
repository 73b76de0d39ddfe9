"""A client's handle on one goal of an action: its feedback, its result, and its cancellation."""

import contextlib
import math
import signal
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from typing import Any

from action_msgs.srv import CancelGoal
from rclpy import signals
from rclpy.action import ActionClient
from rclpy.task import Future
from unique_identifier_msgs.msg import UUID

from ur5e_ik.control.move_result import MoveResult
from ur5e_ik.control.verbs import resolve_timeout
from ur5e_ik.errors import Code, Error, MoveError, WaitTimeoutError
from ur5e_ik.ros.client.connection import POLL_PERIOD, Connection
from ur5e_ik.ros.convert import to_matrix
from ur5e_ik.ros.results import checked_result
from ur5e_ik.ros.stop_signals import fatal_signals_deferred


class MoveHandle:
    """A goal that the controller has.

    `progress`, from 0 to 1, `time_remaining`, in s, and `step`, the index in a sequence, follow its feedback.
    """

    def __init__(
        self, connection: Connection, client: ActionClient, name: str, goal: Any, is_alive: Callable[[], bool]
    ) -> None:
        """`name` is the action's, and `is_alive` says whether the controller that was sent the goal still reports."""
        self._connection = connection
        self._client = client
        self._name = name
        self._goal = goal
        self._is_alive = is_alive
        self._id = UUID(uuid=list(uuid.uuid4().bytes))
        self._accepted: Future | None = None
        self._ended: Future | None = None  # of the action's response, which is None if the goal was rejected
        self.progress = 0.0
        self.time_remaining = math.inf
        self.step = 0

    def done(self) -> bool:
        """Whether it has ended, well or badly."""
        return self._ended is not None and self._ended.done()

    def wait(self, timeout: float | None = None) -> Any:
        """The action's result, or for a guarded move a `MoveResult`.

        Raises MoveError if it failed, and WaitTimeoutError, which leaves it running.
        Ctrl-C cancels it, and so does a signal that ends the process.
        """
        timeout = resolve_timeout(timeout)
        deadline = time.monotonic() + timeout
        with canceled_by_interrupt(self._cancel_and_wait):
            while not self.done():
                if not time.monotonic() < deadline:
                    raise WaitTimeoutError(f"the move did not end within {timeout:g} s")
                self._connection.until(lambda: self.done() or self._is_alive())
                time.sleep(POLL_PERIOD)
        assert self._ended is not None
        response = self._ended.result()
        if response is None:
            raise MoveError(Code.INVALID_GOAL, f"the server of {self._name} rejected the goal")
        fallback_code = Code.GRIPPER_FAULT if self._name == "gripper" else Code.ROBOT_FAULT
        result = checked_result(response, fallback_code)
        self.progress = 1.0
        self.time_remaining = 0.0
        has_contacts = len(getattr(result, "contact_steps", ())) > 0  # as a resumed goal may
        return _with_contacts(result) if has_contacts or self._is_guarded() else result

    def cancel(self) -> None:
        """The arm brakes on its path, and `wait` then raises. Does nothing to a goal that has ended."""
        if self.done() or self._accepted is None:
            return
        request = CancelGoal.Request()
        request.goal_info.goal_id = self._id
        service = f"{self._name}/_action/cancel_goal"
        try:
            self._connection.until(self._accepted.done)
            self._connection.call(CancelGoal, service, request)
        except (Error, RuntimeError):
            if self._connection.is_open():
                raise
            # rclpy's own Ctrl-C handler shuts down every context, a moment after the interrupt.
            with contextlib.closing(self._connection.reopened()) as connection:
                connection.call(CancelGoal, service, request)

    def _is_guarded(self) -> bool:
        return any(getattr(step, "until_force", 0.0) for step in getattr(self._goal, "steps", [self._goal]))

    def _send(self) -> None:
        self._connection.until(self._client.server_is_ready)
        with canceled_by_interrupt(self._cancel_and_wait):
            self._accepted = self._connection.spawn(self._request)
            self._connection.until(self._accepted.done)

    async def _request(self) -> None:
        """On the spinning thread: rclpy's action client has no lock, and drops a reply that overtakes its request."""
        handle = await self._client.send_goal_async(self._goal, self._on_feedback, self._id)
        if handle.accepted:
            self._ended = handle.get_result_async()
        else:
            self._ended = Future()
            self._ended.set_result(None)

    def _on_feedback(self, message: Any) -> None:
        if not self.done():
            self.progress = message.feedback.progress
            self.time_remaining = message.feedback.time_remaining
            self.step = getattr(message.feedback, "step", 0)

    def _cancel_and_wait(self) -> None:
        self.cancel()
        self._connection.until(lambda: self._ended is None or self.done())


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


def _with_contacts(result: Any) -> MoveResult:
    """The result of a MoveL or a sequence, with its poses as arrays."""
    if hasattr(result, "has_contact"):
        contacts = {0: to_matrix(result.contact_pose)} if result.has_contact else {}
        return MoveResult(Code.SUCCESS, result.message, result.duration, [result.duration], contacts)
    contacts = dict(zip(result.contact_steps, map(to_matrix, result.contact_poses), strict=True))
    return MoveResult(Code.SUCCESS, result.message, result.duration, list(result.step_durations), contacts)


def send(handle: MoveHandle) -> None:
    """Send the handle's goal, and wait until it is accepted. It is no method, since those of a handle are public."""
    handle._send()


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

"""A client's chunks of timed poses or joints, and its handles on them."""

import contextlib
import math
import secrets
import time

from ur5e_ik.control.move_result import ChunkResult
from ur5e_ik.errors import Code, Error, MoveError
from ur5e_ik.msg import Chunk, ChunkState
from ur5e_ik.ros.client.connection import FLUSH_TIME
from ur5e_ik.ros.client.remote_controller import RemoteController
from ur5e_ik.ros.client.waiting import ControllerRun, canceled_by_interrupt
from ur5e_ik.ros.interfaces import CHUNK_QOS, CHUNK_STATE_QOS, CHUNK_STATE_TOPIC, CHUNK_TOPIC
from ur5e_ik.ros.polling import advertise
from ur5e_ik.ros.results import check_error_code

_ID_BITS = 63


class ChunkHandle:
    """A chunk that the controller was sent.

    `progress`, from 0 to 1, and `time_remaining`, in s, follow its reports. `result` is None until it has ended, and
    then has its `error_code` and `message`.
    """

    def __init__(self, channel: "ChunkChannel", chunk_id: int, run: ControllerRun) -> None:
        self.progress = 0.0
        self.time_remaining = math.inf
        self.result: ChunkResult | None = None
        self._channel = channel
        self._id = chunk_id
        self._run = run

    def done(self) -> bool:
        """Whether it has ended, well or badly, or was lost in a restart of the controller."""
        return self.result is not None or self._run.is_over()

    def wait(self, timeout: float | None = None) -> ChunkResult:
        """Its result. Raises MoveError unless it was played to its end, and WaitTimeoutError, which leaves it running.

        Ctrl-C cancels it, and so does a signal that ends the process.
        """
        with canceled_by_interrupt(self._cancel_and_wait):
            self._run.wait_for(lambda: self.result is not None, timeout, "the chunk")
        assert self.result is not None
        if self.result.error_code != Code.SUCCESS:
            raise MoveError(self.result.error_code, self.result.message)
        return self.result

    def cancel(self) -> None:
        """The arm brakes, and `wait` then raises. Does nothing to a chunk that has ended."""
        if self.result is None:
            self._channel.cancel(self._id)

    def _cancel_and_wait(self) -> None:
        self.cancel()
        self._channel.connection.until(self.done)


class ChunkChannel:
    """Sends chunks, and keeps their handles up to date on the connection's thread."""

    def __init__(self, remote: RemoteController) -> None:
        self.connection = remote.connection
        self._publisher = advertise(self.connection.node, Chunk, CHUNK_TOPIC, CHUNK_QOS)
        self.arrived_at = -math.inf  # when one was last played to its end, in s on the monotonic clock
        self._remote = remote
        self._open: dict[int, ChunkHandle] = {}
        self._is_listening = False

    def send(self, message: Chunk) -> ChunkHandle:
        """Give the message an id, and publish it."""
        self.connection.until(self._publisher.get_subscription_count)
        if not self._is_listening:  # only now, or a client that sends none would read everybody else's
            self._is_listening = True
            self.connection.node.create_subscription(ChunkState, CHUNK_STATE_TOPIC, self._on_state, CHUNK_STATE_QOS)
        message.id = secrets.randbits(_ID_BITS)  # not from `random`, which two scripts may have seeded alike
        handle = ChunkHandle(self, message.id, ControllerRun(self._remote))
        self._open[message.id] = handle
        self._publisher.publish(message)
        return handle

    def cancel(self, chunk_id: int) -> None:
        message = Chunk(id=chunk_id, cancel=True)
        if self.connection.is_open():
            with contextlib.suppress(RuntimeError):
                self._publisher.publish(message)
                return
        # rclpy's own Ctrl-C handler shuts down every context, a moment after the interrupt.
        with contextlib.closing(self.connection.reopened()) as connection:
            publisher = advertise(connection.node, Chunk, CHUNK_TOPIC, CHUNK_QOS)
            connection.until(publisher.get_subscription_count)
            publisher.publish(message)
            publisher.wait_for_all_acked(FLUSH_TIME)

    def flush(self) -> None:
        """Give what has been sent a moment to be delivered."""
        self._publisher.wait_for_all_acked(FLUSH_TIME)

    def cancel_all(self) -> None:
        for chunk_id in list(self._open):
            with contextlib.suppress(Error):
                self.cancel(chunk_id)

    def _on_state(self, state: ChunkState) -> None:
        handle = self._open.get(state.id)
        if handle is None:
            return
        handle.progress = state.progress
        handle.time_remaining = state.time_remaining
        if not state.done:
            return
        del self._open[state.id]
        try:
            check_error_code(state, Code.ROBOT_FAULT)
        except MoveError as error:
            handle.result = ChunkResult(error.code, error.message)
        else:
            self.arrived_at = time.monotonic()
            handle.result = ChunkResult(Code.SUCCESS, state.message)

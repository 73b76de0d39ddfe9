"""Waits for requests on a thread, so that the tick's thread runs their callbacks and pays nothing while none come.

For each wait, rclpy builds a wait set of all the node's entities anew, in Python. That costs more than a tick.
"""

import queue
import threading
import time
from functools import partial
from typing import NamedTuple

from rclpy.executors import Executor, TimeoutException, TimeoutObject
from rclpy.task import Task

from ur5e_ik.ros.node.slow_requests import SlowGroup, share_the_gil

_BUSY_WAIT = 0.02  # s; the length of a wait after a callback, or while one is suspended
_IDLE_WAIT = 2.0  # s; the length of one otherwise. Whatever comes ends it at once


class _Ready(NamedTuple):
    """A callback that may run."""

    handler: Task
    group: object  # its callback group, or None


class RequestQueue:
    """The executor's ready callbacks, one at a time. Its `thread` looks for the next only once the last has been run.

    A callback runs on the thread that calls `serve`, holding `lock`, or else on the thread of its `SlowGroup`.
    """

    def __init__(self, executor: Executor, lock: threading.RLock) -> None:
        self._executor = executor
        self._lock = lock
        # Not a SimpleQueue: if its time-out passes at the wrong moment, as during a signal, it waits for ever.
        self._found: queue.Queue[_Ready | Exception] = queue.Queue()
        self._may_go_on: queue.SimpleQueue[bool] = queue.SimpleQueue()  # the answer to each that is ready
        self._held: _Ready | None = None  # one that came too late for the last `serve`
        self._is_closed = False
        self.thread = threading.Thread(target=self._watch, name="ur5e_ik requests", daemon=True)
        share_the_gil()
        self.thread.start()

    def serve(self, seconds: float, quiet_seconds: float) -> None:
        """Run callbacks as they come for so many `seconds`, and then sleep for `quiet_seconds`."""
        quiet_begins = time.monotonic() + seconds
        end = quiet_begins + quiet_seconds
        if self._held is not None:
            self._run(self._held)
            self._held = None
        # One wait spans both parts, so that a period without requests has a single wake-up.
        while True:
            try:
                found = self._found.get(timeout=max(end - time.monotonic(), 0.0))
            except queue.Empty:
                return
            if isinstance(found, Exception):
                raise found
            if time.monotonic() > quiet_begins:
                self._held = found
            else:
                self._run(found)

    def close(self) -> None:
        """End the thread. Callbacks that have not run never will."""
        self._is_closed = True
        self._may_go_on.put(False)
        self._executor.wake()
        self.thread.join()

    def _run(self, ready: _Ready) -> None:
        handler, group = ready
        if isinstance(group, SlowGroup):
            group.arrival_time = time.monotonic()
            group.thread.submit(partial(_call, handler))
        else:
            with self._lock:
                _call(handler)
        self._may_go_on.put(True)

    def _watch(self) -> None:
        # One object for all waits. With a new time-out each time, rclpy runs one waiting goal's task over and over.
        wait = TimeoutObject(_BUSY_WAIT)
        was_busy = False  # since the last wait that timed out
        while True:
            try:
                handler, entity, _ = self._executor.wait_for_ready_callbacks(wait, condition=self._has_closed)
            except TimeoutException:
                wait.timeout = _BUSY_WAIT if was_busy else _IDLE_WAIT
                was_busy = False
                continue
            except Exception as error:  # which includes the one for a condition that has come true
                self._found.put(error)
                return
            wait.timeout = _BUSY_WAIT
            was_busy = True
            self._found.put(_Ready(handler, getattr(entity, "callback_group", None)))
            if not self._may_go_on.get():
                return

    def _has_closed(self) -> bool:
        return self._is_closed


def _call(handler: Task) -> None:
    handler()
    handler.result()  # raises what the callback raised

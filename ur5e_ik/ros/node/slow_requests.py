"""Serves the executor, and keeps requests that may take long off the thread that ticks.

rclpy needs tens of milliseconds just to read a sequence of 1,000 steps, or 1,000 parameters. That is Python code, which
gives up the GIL when asked, so it can run on a thread beside the tick.
"""

import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.executors import Executor, TimeoutException, TimeoutObject
from rclpy.task import Task

_GIL_SWITCH_INTERVAL = 0.0005  # s; by default, a thread that wakes may wait 5 ms for its turn


def share_the_gil() -> None:
    """Call it before starting a thread that runs beside the tick."""
    sys.setswitchinterval(_GIL_SWITCH_INTERVAL)


class SideThread:
    """Does work in order, beside the tick. An exception in it is raised again on the thread that gives the work."""

    def __init__(self, name: str) -> None:
        share_the_gil()
        self._pool = ThreadPoolExecutor(1, f"ur5e_ik {name}")
        self._unfinished: list[Future] = []

    def submit(self, work: Callable[[], Any], then: Callable[[], Any] = lambda: None) -> Future:
        """`then` is called once the thread no longer counts as busy with this work."""
        self._forget_finished()
        future = self._pool.submit(work)
        self._unfinished.append(future)
        future.add_done_callback(lambda _: then())
        return future

    def is_busy(self) -> bool:
        self._forget_finished()
        return bool(self._unfinished)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _forget_finished(self) -> None:
        while self._unfinished and self._unfinished[0].done():
            future = self._unfinished.pop(0)
            if not future.cancelled():
                future.result()


class SlowGroup(MutuallyExclusiveCallbackGroup):
    """Callbacks that run on a thread of their own. They must hold the node's lock while they use what the tick does."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.thread = SideThread(name)
        self.arrival_time = 0.0  # on the monotonic clock, of the request that the thread has

    def can_execute(self, entity: Any) -> bool:
        return not self.thread.is_busy() and super().can_execute(entity)


def serve(executor: Executor, lock: threading.RLock, seconds: float) -> bool:
    """Run callbacks for this long: those of a `SlowGroup` on its thread, and the others here, holding `lock`.

    Returns whether the time was enough for all that were ready.
    """
    end = time.monotonic() + seconds
    # One object for all waits. With a new time-out each time, rclpy runs one waiting goal's task over and over.
    left = TimeoutObject(seconds)
    while left.timeout > 0.0:
        try:
            handler, entity, _ = executor.wait_for_ready_callbacks(left)
        except TimeoutException:
            return True
        group = getattr(entity, "callback_group", None)
        if isinstance(group, SlowGroup):
            group.arrival_time = time.monotonic()
            group.thread.submit(partial(_run, handler), executor.wake)
        else:
            with lock:
                _run(handler)
        left.timeout = end - time.monotonic()
    return False


def _run(handler: Task) -> None:
    handler()
    handler.result()  # raises what the callback raised

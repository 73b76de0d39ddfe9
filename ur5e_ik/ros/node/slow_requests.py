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
    """Have Python switch between threads more often. Call it before starting one that runs beside the tick."""
    sys.setswitchinterval(_GIL_SWITCH_INTERVAL)


class SideThread:
    """A worker thread that does its work in order, beside the tick.

    An exception in the work is raised again from a later call of `submit` or `is_busy`.
    """

    def __init__(self, name: str) -> None:
        share_the_gil()
        self._pool = ThreadPoolExecutor(max_workers=1, thread_name_prefix=f"ur5e_ik {name}")
        self._unfinished: list[Future] = []

    def submit(self, work: Callable[[], Any], then: Callable[[], Any] = lambda: None) -> Future:
        """Queue some work. `then` is called once that is over, and does not count for `is_busy` any more."""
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
                future.result()  # raises what the work raised


class SlowGroup(MutuallyExclusiveCallbackGroup):
    """A callback group that `serve` runs on a thread of its own.

    Its callbacks must hold the node's lock while they use anything that the tick uses.
    """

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
    remaining = TimeoutObject(seconds)
    while remaining.timeout > 0.0:
        try:
            handler, entity, _ = executor.wait_for_ready_callbacks(remaining)
        except TimeoutException:
            return True
        group = getattr(entity, "callback_group", None)
        if isinstance(group, SlowGroup):
            group.arrival_time = time.monotonic()
            group.thread.submit(partial(_run, handler), executor.wake)
        else:
            with lock:
                _run(handler)
        remaining.timeout = end - time.monotonic()
    return False


def _run(handler: Task) -> None:
    handler()
    handler.result()  # raises what the callback raised

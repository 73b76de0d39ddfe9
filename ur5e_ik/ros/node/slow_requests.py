"""Keeps requests that may take long off the thread that ticks.

rclpy needs tens of milliseconds just to read a sequence of 1,000 steps, or 1,000 parameters. That is Python code, which
gives up the GIL when asked, so it can run on a thread beside the tick.
"""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node
from rclpy.task import Future as RosFuture

from ur5e_ik.ros.polling import wake_executor

_GIL_SWITCH_INTERVAL = 0.0005  # s; by default, a thread that wakes may wait 5 ms for its turn


def share_the_gil() -> None:
    """Have Python switch between threads more often. Call it before starting one that runs beside the tick."""
    sys.setswitchinterval(_GIL_SWITCH_INTERVAL)


class SideThread:
    """A worker thread that does its work in order, beside the tick.

    An exception in the work is raised again from a later call of `submit` or `is_busy`.
    """

    def __init__(self, name: str, after_work: Callable[[], Any] = lambda: None) -> None:
        """`after_work` is called each time that some work is over, and does not count for `is_busy` any more."""
        share_the_gil()
        self._after_work = after_work
        self._unfinished: list[Future] = []
        self._lock = threading.Lock()  # for that list
        self._pool = ThreadPoolExecutor(max_workers=1, thread_name_prefix=f"ur5e_ik {name}")
        # This starts the thread. One that the tick started later would inherit the tick's cores.
        self._pool.submit(lambda: None)

    def submit(self, work: Callable[[], Any]) -> Future:
        """Queue some work."""
        with self._lock:
            self._forget_finished()
            future = self._pool.submit(work)
            self._unfinished.append(future)
        future.add_done_callback(lambda _: self._after_work())
        return future

    def is_busy(self) -> bool:
        with self._lock:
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
    """A callback group that a `RequestQueue` runs on a thread of its own.

    Its callbacks must hold the node's lock while they use anything that the tick uses.
    """

    def __init__(self, node: Node, name: str) -> None:
        super().__init__()
        # While the thread is busy, the executor does not wait for this group's requests.
        self.thread = SideThread(name, after_work=lambda: wake_executor(node))
        self.arrival_time = 0.0  # on the monotonic clock, of the request that the thread has

    def can_execute(self, entity: Any) -> bool:
        return not self.thread.is_busy() and super().can_execute(entity)


def awaitable(node: Node) -> RosFuture:
    """A future for a callback to await, which goes on as soon as that is done."""
    future = RosFuture()
    future.add_done_callback(lambda _: wake_executor(node))
    return future

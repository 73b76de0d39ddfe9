"""Keeps the pauses of Python's garbage collector short.

A full collection visits every object that is not frozen, and holds the GIL meanwhile. The parameters and markers of
4,000 obstacles would make that 50 ms. So full collections come often, and once one takes long its survivors are frozen.
A frozen object is still freed when its last reference goes; only one that is part of a cycle stays.
"""

import gc
import time

_OLDEST_GENERATION = 2
_THRESHOLDS = (700, 3, 0)  # of allocations, and then of collections of the generation before
_MAX_PAUSE = 0.001  # s of CPU time


def bound_collection_pauses() -> None:
    """Freeze what start-up has made, and tune the collector for short pauses. Call it once, after start-up."""
    gc.freeze()
    # Python puts off a full collection until it has a quarter as many new objects as the last one kept.
    gc.collect()
    gc.set_threshold(*_THRESHOLDS)
    gc.callbacks.append(_Freezer())


class _Freezer:
    """A callback of the collector, which freezes the survivors of a full collection that took too long.

    It goes by time. Counting the survivors instead would take references to tuples that another thread is still
    filling, which then fails with a SystemError.
    """

    def __init__(self) -> None:
        self._began = 0.0  # s of this thread's CPU time

    def __call__(self, phase: str, info: dict[str, int]) -> None:
        if phase == "start":
            self._began = time.thread_time()
        elif info["generation"] == _OLDEST_GENERATION and time.thread_time() - self._began > _MAX_PAUSE:
            gc.freeze()

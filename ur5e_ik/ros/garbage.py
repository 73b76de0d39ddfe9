"""Keeps the pauses of Python's garbage collector short.

A full collection visits every object that is not frozen, and holds the GIL meanwhile. The parameters and markers of
4,000 obstacles would make that 50 ms. So full collections come often, and their survivors are frozen once they are
many. A frozen object is still freed when its last reference goes; only one that is part of a cycle stays.
"""

import gc

_OLDEST_GENERATION = 2
_THRESHOLDS = (700, 3, 0)  # of allocations, and then of collections of the generation before
_MAX_SURVIVORS = 2000  # objects


def bound_collection_pauses() -> None:
    """Call it once, after start-up."""
    gc.freeze()
    # Python puts off a full collection until it has a quarter as many new objects as the last one kept.
    gc.collect()
    gc.set_threshold(*_THRESHOLDS)
    gc.callbacks.append(_freeze_survivors)


def _freeze_survivors(phase: str, info: dict[str, int]) -> None:
    has_collected_all = phase == "stop" and info["generation"] == _OLDEST_GENERATION
    if has_collected_all and len(gc.get_objects(_OLDEST_GENERATION)) > _MAX_SURVIVORS:
        gc.freeze()

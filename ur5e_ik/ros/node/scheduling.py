"""The parameters `realtime_priority` and `cpu_affinity`: how the operating system schedules the node's threads.

    the tick, and an output's own thread    the priority, and the cores
    the thread that waits for requests      the lowest real-time priority, on any core
    side threads and planning processes     an ordinary priority, on any core

The tick shares the GIL with the thread that waits for requests, which works only in short bursts. Its priority keeps
other programs from preempting it while it has the GIL. A side thread may work for seconds. At a real-time priority that
would keep DDS from delivering, and have the kernel throttle every real-time thread on its core, the tick included.
"""

import contextlib
import os
import threading
from collections.abc import Iterator, Sequence

from ur5e_ik.planning.jobs import Job
from ur5e_ik.planning.plan_runner import PlanRequest
from ur5e_ik.planning.planner_process import PlannerProcess
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings

_LOWEST_PRIORITY = 1


def schedule(settings: Settings, timed: Sequence[threading.Thread], helper: threading.Thread) -> list[str]:
    """Apply both parameters to the running threads that keep time, and put their `helper` just above other programs.

    Returns a warning for each parameter that could not be applied in full.
    """
    if not (settings.realtime_priority or settings.cpu_affinity):
        return []
    if not hasattr(os, "sched_setaffinity"):
        return ["realtime_priority and cpu_affinity have no effect, since they need Linux; leave them out"]
    warnings = [_prioritise(timed, helper, settings.realtime_priority), _pin(timed, set(settings.cpu_affinity))]
    return [warning for warning in warnings if warning]


class UnpinnedPlanner(PlannerProcess):
    """A planner whose process for dry runs is on the cores that the node started with, whichever thread starts it."""

    def __init__(self) -> None:
        super().__init__()
        self._cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None

    def submit_dry_run(self, cell: Workcell, request: PlanRequest) -> Job:
        with contextlib.nullcontext() if self._cores is None else _on_cores(self._cores):
            return super().submit_dry_run(cell, request)


def _prioritise(timed: Sequence[threading.Thread], helper: threading.Thread, priority: int) -> str | None:
    if priority == 0:
        return None
    try:
        for thread in timed:
            _set_priority(thread, priority)
        if priority > _LOWEST_PRIORITY:
            _set_priority(helper, _LOWEST_PRIORITY)
    except OSError as error:
        return (
            f"realtime_priority {priority} is not allowed ({error.strerror}), so the tick has an ordinary priority; "
            f"give this user an rtprio of at least {priority} in /etc/security/limits.conf and log in again, or start "
            f"the container with --ulimit rtprio={priority}"
        )
    return None


def _set_priority(thread: threading.Thread, priority: int) -> None:
    """Threads and processes that it starts do not inherit it."""
    assert thread.native_id is not None
    os.sched_setscheduler(thread.native_id, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(priority))


def _pin(timed: Sequence[threading.Thread], cores: set[int]) -> str | None:
    if not cores:
        return None
    usable = os.sched_getaffinity(0)
    granted = usable
    with contextlib.suppress(OSError):  # The kernel passes over cores that are not allowed, and refuses if none is.
        for thread in timed:
            assert thread.native_id is not None
            os.sched_setaffinity(thread.native_id, cores)
            granted = os.sched_getaffinity(thread.native_id)
    if granted == cores:
        return None
    return (
        f"cpu_affinity {sorted(cores)} is not allowed, since this process may not use {sorted(cores - granted)}, so "
        f"the tick runs on {sorted(granted)}; choose among the cores {sorted(usable)}, or widen the process's cpuset"
    )


@contextlib.contextmanager
def _on_cores(cores: set[int]) -> Iterator[None]:
    """Let the calling thread use these cores for the block. What it starts meanwhile inherits them."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)

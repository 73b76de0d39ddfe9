"""The plan runner for real time: a thread passes jobs, one at a time, to a process that runs `worker.py`."""

import os
import queue
import socket
import subprocess
import sys
import threading
import time
from typing import NamedTuple

from ur5e_ik.errors import Code, MoveError
from ur5e_ik.motion.trajectory import Trajectory
from ur5e_ik.planning.cell_transfer import CellDifference
from ur5e_ik.planning.channel import Channel
from ur5e_ik.planning.jobs import Job, finish
from ur5e_ik.planning.plan_runner import PlanRequest, PlanRunner
from ur5e_ik.scene.workcell import Workcell

TIME_LIMIT = 60.0  # s for one plan
# A canceled job gets this long to end by itself, which is cheaper than replacing the process.
_GRACE_SECONDS = 0.3
_POLL_SECONDS = 0.05
_NICENESS = 5
_DRY_RUN_NICENESS = 10
_DRY_RUN_IDLE_SECONDS = 60.0  # after which their process ends, and gives its memory back
# Its arguments are the socket's descriptor, the niceness, and then our own module search path.
_START_WORKER = (
    "import sys; sys.path[:] = sys.argv[3:]; from ur5e_ik.planning.worker import serve; serve(*map(int, sys.argv[1:3]))"
)


class _Waiting(NamedTuple):
    """A job that the process has not been given yet."""

    job: Job
    cell: Workcell
    request: PlanRequest


class PlannerProcess(PlanRunner):
    """Has jobs planned in order, in a process of its own. One `for_dry_runs` has that process only while it is used."""

    _process: subprocess.Popen
    _channel: Channel
    _cell_sent: Workcell | None  # the one that the process has
    _is_worker_ready: bool  # whether it has finished its imports

    def __init__(self, *, for_dry_runs: bool = False) -> None:
        self._for_dry_runs = for_dry_runs
        self._dry_runs: PlannerProcess | None = None
        self._has_worker = False
        self._waiting: queue.Queue[_Waiting | None] = queue.Queue()  # None ends the thread
        self._lock = threading.Lock()
        self._is_closed = False
        if not for_dry_runs:
            self._start_worker()
        self._thread = threading.Thread(target=self._run, name="ur5e_ik planning", daemon=True)
        self._thread.start()

    def submit(self, cell: Workcell, request: PlanRequest) -> Job:
        job = Job()
        with self._lock:
            if self._is_closed:
                finish(job, MoveError(Code.PLANNER_FAILED, "the planner is closed"))
            else:
                self._waiting.put(_Waiting(job, cell, request))
        return job

    def submit_dry_run(self, cell: Workcell, request: PlanRequest) -> Job:
        """In a second process."""
        with self._lock:
            if self._dry_runs is None and not self._is_closed:
                self._dry_runs = PlannerProcess(for_dry_runs=True)
        return (self._dry_runs or self).submit(cell, request)

    def close(self) -> None:
        """Cancel all jobs and end the process."""
        with self._lock:
            self._is_closed = True
            self._waiting.put(None)
        if self._dry_runs is not None:
            self._dry_runs.close()
        self._thread.join()

    def _run(self) -> None:
        while (waiting := self._next_waiting()) is not None:
            if self._is_closed:
                waiting.job.cancel()
            elif not waiting.job.ready():
                finish(waiting.job, self._ask(waiting))
        self._stop_worker()

    def _next_waiting(self) -> _Waiting | None:
        try:
            return self._waiting.get(timeout=_DRY_RUN_IDLE_SECONDS if self._for_dry_runs else None)
        except queue.Empty:
            self._stop_worker()
            return self._waiting.get()

    def _ask(self, waiting: _Waiting) -> Trajectory | MoveError:
        job, cell, request = waiting
        try:
            if not self._has_worker or self._process.poll() is not None:
                self._replace_worker()
            change = None if cell is self._cell_sent else CellDifference.between(self._cell_sent, cell)
            self._channel.send((change, request))
            self._cell_sent = cell
            return self._await_answer(job)
        except (EOFError, OSError) as error:
            if not self._has_worker:
                return MoveError(Code.PLANNER_FAILED, f"the planning process cannot be started: {error}")
            self._stop_worker()
            exit_code = self._process.returncode
            return MoveError(Code.PLANNER_FAILED, f"the planning process died ({exit_code}); send the goal again")
        except Exception as error:  # from pickling, before anything was sent
            return MoveError(Code.INVALID_GOAL, f"the request cannot be passed to the planner: {error}")

    def _await_answer(self, job: Job) -> Trajectory | MoveError:
        began = time.monotonic()
        while True:
            if self._channel.poll(_POLL_SECONDS):
                answer = self._channel.receive()
                if answer is not None:
                    return answer
                self._is_worker_ready = True
                began = time.monotonic()
            if self._is_closed:
                return MoveError(Code.CANCELED, "the planner was closed")
            waited = time.monotonic() - began
            is_abandoned = job.ready() and waited > _GRACE_SECONDS and self._is_worker_ready
            if waited > TIME_LIMIT or is_abandoned:
                self._replace_worker()
                return MoveError(Code.PLANNER_FAILED, f"planning took more than {TIME_LIMIT:g} s")

    def _start_worker(self) -> None:
        ours, theirs = socket.socketpair()
        niceness = _DRY_RUN_NICENESS if self._for_dry_runs else _NICENESS
        try:
            # In a session of its own, out of Ctrl-C's reach. It ends when the socket closes.
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START_WORKER, str(theirs.fileno()), str(niceness), *sys.path],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
            )
        except OSError:
            ours.close()
            raise
        finally:
            theirs.close()
        self._channel = Channel(ours)
        self._cell_sent = None
        self._is_worker_ready = False
        self._has_worker = True

    def _stop_worker(self) -> None:
        if self._has_worker:
            self._channel.close()
            self._process.kill()
            self._process.wait()
        self._has_worker = False

    def _replace_worker(self) -> None:
        self._stop_worker()
        self._start_worker()

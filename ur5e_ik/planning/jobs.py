"""Jobs, and the thread that passes them to the planning process one at a time."""

import copy
import math
import os
import queue
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Sequence

import numpy as np

from ur5e_ik.errors import Code, InputError, MoveError, WaitTimeoutError
from ur5e_ik.motion.moves import Move, State
from ur5e_ik.motion.trajectory import Trajectory
from ur5e_ik.planning.channel import Channel
from ur5e_ik.scene.workcell import Workcell

TIME_LIMIT = 60.0
# A canceled job gets this long to end by itself, which is cheaper than replacing the process.
_GRACE = 0.3
_POLL = 0.05  # s
_NICENESS = 5
_DRY_RUN_NICENESS = 10
_DRY_RUN_IDLE_SECONDS = 60.0  # after which their process ends, and gives its memory back
_START_WORKER = (
    "import sys; sys.path[:] = sys.argv[3:]; from ur5e_ik.planning.worker import serve; serve(*map(int, sys.argv[1:3]))"
)


class Job:
    """A plan that may not be ready yet. Any thread may use it."""

    def __init__(self) -> None:
        self._done, self._lock = threading.Event(), threading.Lock()
        self._answer: Trajectory | MoveError | None = None

    def ready(self) -> bool:
        """Whether `wait` would return, or raise, at once."""
        return self._done.is_set()

    def wait(self, timeout: float | None = None) -> Trajectory:
        """The plan. Raises MoveError if there is none, and WaitTimeoutError after `timeout` seconds."""
        if timeout is not None and math.isnan(timeout):
            raise InputError("the timeout is NaN")
        self._done.wait(None if timeout is None else min(max(timeout, 0.0), threading.TIMEOUT_MAX))
        if self._answer is None:
            raise WaitTimeoutError(f"the plan was not ready within {timeout:g} s")
        if isinstance(self._answer, MoveError):
            # A copy, since its traceback would make a reference cycle through this job.
            raise copy.copy(self._answer)
        return self._answer

    def cancel(self) -> bool:
        """Returns False if it had already ended."""
        return self._finish(MoveError(Code.CANCELED, "planning was canceled"))

    def _finish(self, answer: Trajectory | MoveError) -> bool:
        with self._lock:
            if self._done.is_set():
                return False
            self._answer = answer
            self._done.set()
            return True


class PlannerProcess:
    """Has jobs planned in order, in a process of its own. One `for_dry_runs` has that process only while it is used."""

    _process: subprocess.Popen
    _cell_sent: Workcell | None
    _is_worker_ready: bool

    def __init__(self, *, for_dry_runs: bool = False) -> None:
        self._for_dry_runs = for_dry_runs
        self._dry_runs: PlannerProcess | None = None
        self._has_worker = False
        self._waiting: queue.SimpleQueue[tuple[Job, Workcell, tuple] | None] = queue.SimpleQueue()
        self._lock, self._closed = threading.Lock(), False
        if not for_dry_runs:
            self._start_worker()
        self._thread = threading.Thread(target=self._run, name="ur5e_ik planning", daemon=True)
        self._thread.start()

    def submit(self, cell: Workcell, start: State, moves: Sequence[Move], origin: np.ndarray | None = None) -> Job:
        job = Job()
        with self._lock:
            if self._closed:
                job._finish(MoveError(Code.PLANNER_FAILED, "the planner is closed"))
            else:
                self._waiting.put((job, cell, (start, moves, origin)))
        return job

    def submit_dry_run(self, cell: Workcell, start: State, moves: Sequence[Move]) -> Job:
        """As `submit`, but in a second process, so that no real move waits for it."""
        if self._dry_runs is None:
            self._dry_runs = PlannerProcess(for_dry_runs=True)
        return self._dry_runs.submit(cell, start, moves)

    def close(self) -> None:
        """Cancel all jobs and end the process."""
        if self._dry_runs is not None:
            self._dry_runs.close()
        with self._lock:
            self._closed = True
            self._waiting.put(None)
        self._thread.join()

    def _run(self) -> None:
        while (waiting := self._next_request()) is not None:
            job, cell, request = waiting
            if not (self._closed or job.ready()):
                job._finish(self._ask(job, cell, request))
            job.cancel()
        self._stop_worker()

    def _next_request(self) -> tuple[Job, Workcell, tuple] | None:
        try:
            return self._waiting.get(timeout=_DRY_RUN_IDLE_SECONDS if self._for_dry_runs else None)
        except queue.Empty:
            self._stop_worker()
            return self._waiting.get()

    def _ask(self, job: Job, cell: Workcell, request: tuple) -> Trajectory | MoveError:
        try:
            if not self._has_worker or self._process.poll() is not None:
                self._replace_worker()
            parts = None if cell is self._cell_sent else (cell.robot, cell.settings, cell.world)
            self._connection.send((parts, request))
            self._cell_sent = cell
            return self._await_answer(job)
        except (EOFError, OSError):
            self._stop_worker()
            ending = self._process.returncode
            return MoveError(Code.PLANNER_FAILED, f"the planning process died ({ending}); send the goal again")
        except Exception as error:  # from pickling, before anything was sent
            return MoveError(Code.INVALID_GOAL, f"the request cannot be passed to the planner: {error}")

    def _await_answer(self, job: Job) -> Trajectory | MoveError:
        began = time.monotonic()
        while True:
            if self._connection.poll(_POLL):
                if (answer := self._connection.receive()) is not None:
                    return answer
                self._is_worker_ready = True
                began = time.monotonic()
            waited = time.monotonic() - began
            if self._closed:
                return MoveError(Code.CANCELED, "the planner was closed")
            if waited > TIME_LIMIT or (job.ready() and waited > _GRACE and self._is_worker_ready):
                self._replace_worker()
                return MoveError(Code.PLANNER_FAILED, f"planning took more than {TIME_LIMIT:g} s")

    def _start_worker(self) -> None:
        ours, theirs = socket.socketpair()
        self._connection = Channel(ours)
        self._cell_sent = None
        self._is_worker_ready = False
        niceness = _DRY_RUN_NICENESS if self._for_dry_runs else _NICENESS
        with theirs:
            # In a session of its own, out of Ctrl-C's reach. It ends when the pipe closes.
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START_WORKER, str(theirs.fileno()), str(niceness), *sys.path],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
            )
        self._has_worker = True

    def _stop_worker(self) -> None:
        if self._has_worker:
            self._connection.close()
            self._process.kill()
            self._process.wait()
        self._has_worker = False

    def _replace_worker(self) -> None:
        self._stop_worker()
        self._start_worker()

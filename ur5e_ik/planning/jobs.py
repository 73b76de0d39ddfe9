"""`Job`: a plan that may not be ready yet."""

import copy
import math
import threading
from typing import Any

from ur5e_ik.errors import Code, InputError, MoveError, WaitTimeoutError
from ur5e_ik.motion.trajectory import Trajectory


class Job:
    """A plan that may not be ready yet. Any thread may use it."""

    def __init__(self) -> None:
        self._done = threading.Event()
        self._lock = threading.Lock()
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
        """Give up the plan. Returns False if the job had already ended."""
        return finish(self, MoveError(Code.CANCELED, "planning was canceled"))

    def __reduce__(self) -> tuple[Any, ...]:
        if self._answer is None:
            raise TypeError("a job cannot be copied until it has ended")
        return Job, (), self._answer

    def __setstate__(self, answer: Trajectory | MoveError) -> None:
        finish(self, answer)


def finish(job: Job, answer: Trajectory | MoveError) -> bool:
    """End the job with this answer; False if it had already ended. It is no method, since a job's are public."""
    with job._lock:
        if job._done.is_set():
            return False
        job._answer = answer
        job._done.set()
        return True

"""The handles of a `Controller`'s goals. They have what those of `connect()` have."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from ur5e_ik.control.arbiter import Arbiter
from ur5e_ik.control.chunks import Chunk, Chunks
from ur5e_ik.control.gripper import GripGoal, GripperArbiter
from ur5e_ik.control.move_result import ChunkResult, GripResult, MoveResult
from ur5e_ik.control.sources.move_executor import MoveExecutor
from ur5e_ik.control.sources.move_goal import GoalPhase, MoveGoal
from ur5e_ik.control.verbs import resolve_timeout
from ur5e_ik.errors import Code, MoveError, WaitTimeoutError
from ur5e_ik.motion.trajectory import Trajectory
from ur5e_ik.status import CANCELED, Outcome

# Steps a controller until a condition holds, for at most so many simulated seconds. Returns whether it then holds.
StepUntil = Callable[[Callable[[], bool], float], bool]


class GoalHandle(ABC):
    """A goal that a `Controller` has. It gets on as the controller is stepped, by you or by `wait`."""

    def __init__(self, step_until: StepUntil) -> None:
        self._step_until = step_until

    @property
    @abstractmethod
    def outcome(self) -> Outcome | None:
        """Its code and message, once it has ended."""

    @property
    def progress(self) -> float:
        """From 0 to 1."""
        return 1.0 if self._has_succeeded() else 0.0

    @property
    def time_remaining(self) -> float:
        """In s, at the present speed. Infinite before it runs, and while it is paused."""
        return 0.0 if self._has_succeeded() else math.inf

    @property
    def step(self) -> int:
        """The index of the step of a sequence that is under way."""
        return 0

    def done(self) -> bool:
        """Whether it has ended, well or badly."""
        return self.outcome is not None

    def wait(self, timeout: float | None = None) -> Any:
        """Step until it ends, and return its result. `timeout` is in simulated seconds.

        Raises MoveError if it failed, and WaitTimeoutError, which leaves it running. Ctrl-C cancels it.
        """
        seconds = resolve_timeout(timeout)
        try:
            if not self.done() and not self._step_until(self.done, seconds):
                raise WaitTimeoutError(f"the move did not end within {seconds:g} s")
        except KeyboardInterrupt:
            self.cancel()
            raise
        assert self.outcome is not None
        if not self._has_succeeded():
            raise MoveError(*self.outcome)
        return self._result(self.outcome)

    @abstractmethod
    def cancel(self) -> None:
        """The arm brakes on its path, and `wait` then raises. Does nothing to a goal that has ended."""

    def _has_succeeded(self) -> bool:
        return self.outcome is not None and self.outcome.code == Code.SUCCESS

    def _result(self, outcome: Outcome) -> Any:
        return ChunkResult(*outcome)


class MoveHandle(GoalHandle):
    """The handle of a move or a sequence."""

    def __init__(self, step_until: StepUntil, goal: MoveGoal, executor: MoveExecutor, arbiter: Arbiter) -> None:
        super().__init__(step_until)
        self._goal = goal
        self._executor = executor
        self._arbiter = arbiter

    @property
    def outcome(self) -> Outcome | None:
        return self._goal.outcome

    @property
    def trajectory(self) -> Trajectory | None:
        """Its plan, once it has one."""
        return self._goal.trajectory

    @property
    def is_running(self) -> bool:
        """Whether it is the goal that moves the arm."""
        return self._goal is self._executor.running

    @property
    def is_paused(self) -> bool:
        return self._goal.phase is GoalPhase.PAUSED

    @property
    def progress(self) -> float:
        if self.trajectory is None or self._has_succeeded():
            return super().progress
        return self._goal.progress()

    @property
    def time_remaining(self) -> float:
        rate = min(self._arbiter.speed_scale, self._executor.max_playback_rate)
        if self.trajectory is None or not self.is_running or rate == 0.0:
            return super().time_remaining
        return (self.trajectory.duration - self._goal.elapsed) / rate + self._goal.waits_ahead()

    @property
    def step(self) -> int:
        return self._goal.step()

    @property
    def step_durations(self) -> list[float]:
        """The seconds for which each step has run, without pauses. For a dry run, those that it would take."""
        return self._goal.step_durations.copy()

    @property
    def contacts(self) -> dict[int, np.ndarray]:
        """As in its result, so far."""
        return {step: pose.copy() for step, pose in self._goal.contacts.items()}

    def cancel(self) -> None:
        self._executor.cancel(self._goal, CANCELED)

    def _result(self, outcome: Outcome) -> MoveResult:
        return MoveResult(*outcome, sum(self.step_durations), self.step_durations, self.contacts)


class ResumedHandle(MoveHandle):
    """The handle that `resume` gives. If the arm cannot get back to the path, this fails, and the goal stays paused."""

    def __init__(self, step_until: StepUntil, executor: MoveExecutor, arbiter: Arbiter) -> None:
        """Resumes the goal. Raises MoveError."""
        goal, self._way_back = executor.resume_goal()
        super().__init__(step_until, goal, executor, arbiter)

    @property
    def outcome(self) -> Outcome | None:
        """None until the way back has ended too, which may still be braking when the goal has."""
        if self._way_back is None:
            return self._goal.outcome
        ending = self._way_back.outcome
        if ending is None:
            return None
        if ending.code == Code.SUCCESS:
            return self._goal.outcome
        return Outcome(ending.code, f"the arm did not get back to the path: {ending.message}")

    @property
    def is_under_way(self) -> bool:
        """Whether the way back to the path has been found, or none was needed."""
        return self._way_back is None or self._way_back.phase not in (GoalPhase.WAITING, GoalPhase.PLANNING)

    def cancel(self) -> None:
        if not self.done():
            super().cancel()


class GripHandle(GoalHandle):
    """The handle of a grip."""

    def __init__(self, step_until: StepUntil, goal: GripGoal, gripper: GripperArbiter) -> None:
        super().__init__(step_until)
        self._goal = goal
        self._gripper = gripper

    @property
    def outcome(self) -> Outcome | None:
        return self._goal.outcome

    def cancel(self) -> None:
        """The fingers stop where they are, and `wait` then raises."""
        self._gripper.cancel(self._goal)

    def _result(self, outcome: Outcome) -> GripResult:
        return GripResult(*outcome, *self._goal.gripped)


class ChunkHandle(GoalHandle):
    """The handle of timed poses or joints."""

    def __init__(self, step_until: StepUntil, chunk: Chunk, chunks: Chunks) -> None:
        super().__init__(step_until)
        self._chunk = chunk
        self._chunks = chunks

    @property
    def outcome(self) -> Outcome | None:
        self._chunks.end_dropped()
        return self._chunk.outcome

    @property
    def result(self) -> ChunkResult | None:
        """Its `error_code` and `message`, once it has ended, well or badly."""
        return None if self.outcome is None else ChunkResult(*self.outcome)

    @property
    def progress(self) -> float:
        return 1.0 if self._has_succeeded() else self._chunk.progress()

    @property
    def time_remaining(self) -> float:
        return super().time_remaining if self.done() else self._chunks.time_remaining(self._chunk)

    def cancel(self) -> None:
        """The arm brakes, and `wait` then raises. Does nothing to a chunk that has ended."""
        self._chunks.cancel(self._chunk)


class RefusedHandle(GoalHandle):
    """The handle of a goal that was never started. As with `connect()`, it is `wait` that raises."""

    def __init__(self, step_until: StepUntil, outcome: Outcome) -> None:
        super().__init__(step_until)
        self._outcome = outcome

    @property
    def outcome(self) -> Outcome:
        return self._outcome

    def cancel(self) -> None:
        """It has ended already."""

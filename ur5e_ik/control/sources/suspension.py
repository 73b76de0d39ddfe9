"""The one goal that can be resumed: a paused one, or one that failed or was stopped on its way."""

from typing import NamedTuple

import numpy as np

from ur5e_ik.control.sources.move_goal import GoalPhase, MoveGoal
from ur5e_ik.control.sources.trajectory_player import nearest_time
from ur5e_ik.errors import Code, MoveError
from ur5e_ik.motion.actions import SetTool
from ur5e_ik.motion.trajectory import Trajectory
from ur5e_ik.scene.tools import tool_point
from ur5e_ik.settings import Settings
from ur5e_ik.status import Outcome

_GIVEN_UP = (Code.SUCCESS, Code.CANCELED, Code.PREEMPTED)  # a goal that ends so is not kept
_DISPLACED = Outcome(Code.PREEMPTED, "a newer goal took over")
_NOT_KEPT = Outcome(Code.PREEMPTED, "it was paused while an earlier goal waits to be resumed")
_NEAR_THE_PATH = 0.05  # rad; a robot that was further from it at a fault does not tell where the goal had got to
_ON_THE_PATH = 0.005  # rad


class _Tool(NamedTuple):
    name: str
    point: tuple[float, ...]

    @classmethod
    def in_use(cls, settings: Settings) -> "_Tool":
        return cls(settings.tool, tool_point(settings))


class Suspension:
    """Keeps that `goal`, which holds the arm no more. So the arm can be jogged meanwhile, by setpoints or lone moves.

    A lone move never takes the place of a paused goal, or of a job: a sequence or a path.
    """

    def __init__(self) -> None:
        self.goal: MoveGoal | None = None
        self._tool: _Tool | None = None  # that it was using; None if it was changing tools

    def offer(self, goal: MoveGoal, settings: Settings) -> None:
        """A goal has stopped running, because it is paused or has ended."""
        if goal.leads_back_to is not None or (goal.outcome is not None and goal.outcome.code in _GIVEN_UP):
            return
        kept = self.goal
        if kept is not None and not goal.is_job() and (kept.is_job() or kept.phase is GoalPhase.PAUSED):
            if goal.outcome is None:
                goal.end(_NOT_KEPT)
            return
        self.drop(_DISPLACED)
        self.goal = goal
        self._tool = None if isinstance(goal.moves[goal.step()], SetTool) else _Tool.in_use(settings)

    def make_way_for(self, goal: MoveGoal) -> None:
        """A new goal begins to run."""
        if goal.is_job():
            self.drop(_DISPLACED)

    def interrupt(self, outcome: Outcome) -> None:
        """End a paused goal, and keep it."""
        if self.goal is not None and self.goal.outcome is None:
            self.goal.end(outcome)

    def drop(self, outcome: Outcome) -> None:
        """End a paused goal, and keep none."""
        self.interrupt(outcome)
        self.goal = None

    def prepare(self, settings: Settings, q: np.ndarray) -> MoveGoal:
        """The goal to go on with: paused, and with `elapsed` at the place to go on from. The arm is now at `q`.

        Raises MoveError if there is none, or it cannot go on.
        """
        if self.goal is None:
            raise MoveError(Code.INVALID_GOAL, "there is nothing to resume: no goal is paused, or was interrupted")
        if self._tool not in (None, _Tool.in_use(settings)):
            assert self._tool is not None
            tool = f"the tool '{self._tool.name}'" if self._tool.name else "the tool of tcp_offset"
            raise MoveError(Code.INVALID_GOAL, f"it was planned for {tool}; put that back in use as it was, to resume")
        if self.goal.outcome is not None:
            halted_at = self.goal.halted_at
            self.goal = self.goal.continuation()
            if halted_at is not None and not _rewind(self.goal, q, _ON_THE_PATH):
                _rewind(self.goal, halted_at, _NEAR_THE_PATH)
        return self.goal

    def description(self) -> str | None:
        """For the status. A lone move that has failed is not worth telling of."""
        goal = self.goal
        if goal is None or not (goal.is_job() or goal.outcome is None):
            return None
        state = "is paused" if goal.outcome is None else "was interrupted"
        return f"a goal {state} {goal.place()}, and resume goes on with it"


def _rewind(goal: MoveGoal, q: np.ndarray, tolerance: float) -> bool:
    """Put a goal back to where its path passes the joints `q`, if it does. Commands run ahead of a robot that stops."""
    stage = goal.stage()
    trajectory = Trajectory(stage.points)
    time = nearest_time(trajectory, q, goal.elapsed - stage.begin)
    if np.abs(trajectory.position(time) - q).max() > tolerance:
        return False
    goal.elapsed = stage.begin + time
    return True

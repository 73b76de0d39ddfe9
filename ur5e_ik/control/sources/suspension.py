"""The one goal that can be resumed: a paused one, or one that failed or was stopped on its way."""

import numpy as np

from ur5e_ik.control.outcomes import PREEMPTED
from ur5e_ik.control.sources.carries import way_back_to_carry
from ur5e_ik.control.sources.move_goal import GoalPhase, MoveGoal
from ur5e_ik.control.sources.trajectory_player import ON_THE_PATH, nearest_time
from ur5e_ik.errors import Code, MoveError
from ur5e_ik.motion.actions import SetTool
from ur5e_ik.motion.moves import MoveCarry
from ur5e_ik.motion.trajectory import Trajectory
from ur5e_ik.planning.way_back import WayBack
from ur5e_ik.safety.governor import Governor
from ur5e_ik.scene.tools import Tool
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings
from ur5e_ik.status import Outcome

_GIVEN_UP = (Code.SUCCESS, Code.CANCELED, Code.PREEMPTED)  # a goal that ends so is not kept
_NOT_KEPT = Outcome(Code.PREEMPTED, "it was paused while an earlier goal waits to be resumed")
_NEAR_THE_PATH = 0.05  # rad; a robot that was further from it at a fault does not tell where the goal had got to
_HALT_SAMPLES = 100


class Suspension:
    """Keeps that `goal`, which holds the arm no more. So the arm can be jogged meanwhile, by setpoints or lone moves.

    A lone move never takes the place of a paused goal, or of a sequence or a path.
    """

    def __init__(self) -> None:
        self.goal: MoveGoal | None = None
        self._tool: Tool | None = None  # that it was using; None if it was changing tools

    def offer(self, goal: MoveGoal, settings: Settings) -> None:
        """A goal has stopped running, because it is paused or has ended."""
        if goal.leads_back_to is not None or (goal.outcome is not None and goal.outcome.code in _GIVEN_UP):
            return
        kept = self.goal
        if (
            kept is not None
            and not goal.is_sequence_or_path()
            and (kept.is_sequence_or_path() or kept.phase is GoalPhase.PAUSED)
        ):
            if goal.outcome is None:
                goal.end(_NOT_KEPT)
            return
        self.drop(PREEMPTED)
        self.goal = goal
        self._tool = None if isinstance(goal.moves[goal.step()], SetTool) else Tool.in_use(settings)

    def make_way_for(self, goal: MoveGoal) -> None:
        """A new goal begins to run. A lone move that was stopped is not kept beyond that, unless to be resumed."""
        if goal.is_sequence_or_path() or (self._is_stopped_move() and goal.leads_back_to is None):
            self.drop(PREEMPTED)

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
        if self._tool not in (None, Tool.in_use(settings)):
            assert self._tool is not None
            tool = f"the tool '{self._tool.name}'" if self._tool.name else "the tool of tcp_offset"
            raise MoveError(Code.INVALID_GOAL, f"it was planned for {tool}; put that back in use as it was, to resume")
        if self.goal.outcome is not None:
            halted_at = self.goal.halted_at
            self.goal = self.goal.continuation()
            if halted_at is not None:
                self.goal.elapsed = _time_of_halt(self.goal, halted_at, q)
        return self.goal

    def description(self) -> str | None:
        """For the status. A lone move that was stopped is not worth telling of."""
        goal = self.goal
        if goal is None or self._is_stopped_move():
            return None
        state = "is paused" if goal.outcome is None else "was interrupted"
        return f"a goal {state} {goal.place()}, and resume goes on with it"

    def _is_stopped_move(self) -> bool:
        goal = self.goal
        return (
            goal is not None
            and not goal.is_sequence_or_path()
            and goal.outcome is not None
            and goal.outcome.code == Code.STOPPED
        )


def way_back_to(goal: MoveGoal, cell: Workcell, governor: Governor) -> WayBack:
    """The move that takes the arm to where a prepared goal goes on from. Raises MoveError."""
    assert goal.trajectory is not None
    if isinstance(goal.moves[goal.step()], MoveCarry):
        return way_back_to_carry(cell, goal, governor)
    return WayBack(goal.trajectory.position(goal.elapsed), keeps_grip=False)


def _time_of_halt(goal: MoveGoal, at_fault: np.ndarray, now: np.ndarray) -> float:
    """How far a robot got along a goal, in s, from its joints at the fault and now. Commands run ahead of it.

    It stopped between those two times. If it has been jogged since, the earlier counts, so that nothing is left out.
    """
    stage = goal.stage()
    trajectory = Trajectory(stage.points)
    commanded = max(goal.elapsed - stage.begin, 0.0)
    earliest = nearest_time(trajectory, at_fault, commanded, latest=commanded)
    if np.abs(trajectory.position(earliest) - at_fault).max() > _NEAR_THE_PATH:
        return goal.elapsed
    times = np.linspace(earliest, commanded, _HALT_SAMPLES)
    distances = [np.abs(trajectory.position(time) - now).max() for time in times.tolist()]
    return stage.begin + (float(times[np.argmin(distances)]) if min(distances) < ON_THE_PATH else earliest)

"""Goals that are planned and checked, and never run."""

from collections.abc import Sequence

import numpy as np

from ur5e_ik.control.sources.move_goal import MoveGoal
from ur5e_ik.errors import Code, MoveError
from ur5e_ik.motion.moves import Move, State
from ur5e_ik.planning.cycle_time import Circumstances, step_durations
from ur5e_ik.planning.plan_runner import PlanRequest, PlanRunner
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings
from ur5e_ik.status import Outcome

MAX_DRY_RUNS = 16


class DryRuns:
    """The dry runs that the planner has not answered yet. They need no robot, and hold up no real move."""

    def __init__(self, plan_runner: PlanRunner) -> None:
        self._plan_runner = plan_runner
        self._goals: dict[MoveGoal, Circumstances] = {}

    def start(
        self, cell: Workcell, moves: Sequence[Move], q: np.ndarray, rest: np.ndarray, circumstances: Circumstances
    ) -> MoveGoal:
        """Have the moves planned from a standstill at `q`, with `rest` for the spare joints."""
        if len(self._goals) == MAX_DRY_RUNS:
            self.end(
                next(iter(self._goals)),
                Outcome(Code.PREEMPTED, f"{MAX_DRY_RUNS} newer goals came before it was planned"),
            )
        goal = MoveGoal(moves, True, q)
        goal.plan(self._plan_runner.submit_dry_run(cell, PlanRequest(State(q), moves, rest=rest)), cell)
        self._goals[goal] = circumstances
        return goal

    def poll(self, settings: Settings) -> None:
        """End those that have their answer."""
        for goal, circumstances in list(self._goals.items()):
            if not goal.is_planned():
                continue
            try:
                goal.step_durations = step_durations(settings, goal.moves, goal.collect(), circumstances)
                outcome = goal.success(f"the move can be made, in {sum(goal.step_durations):.2f} s")
            except MoveError as error:
                outcome = Outcome(error.code, error.message)
            self.end(goal, outcome)

    def end(self, goal: MoveGoal, outcome: Outcome) -> None:
        del self._goals[goal]
        goal.end(outcome)

    def end_all(self, outcome: Outcome) -> None:
        for goal in list(self._goals):
            self.end(goal, outcome)

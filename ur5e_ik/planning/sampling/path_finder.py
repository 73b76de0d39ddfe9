"""Finds a clear, short and smooth curve between states of a chart. A state is its coordinates, then its joints."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ur5e_ik.collision.continuous_check import ContinuousCheck
from ur5e_ik.errors import Code, MoveError
from ur5e_ik.motion.moves import MAX_SEED, PLANNING_TIME
from ur5e_ik.numerics.poses import non_negative
from ur5e_ik.planning.sampling.budget import Budget, TimeBudget, WorkBudget
from ur5e_ik.planning.sampling.corner_rounding import CornerRounder
from ur5e_ik.planning.sampling.local_planner import CompiledChart, LocalPlanner
from ur5e_ik.planning.sampling.rrt_connect import RrtConnect
from ur5e_ik.planning.sampling.shortcut import Shortcutter
from ur5e_ik.scene.keep_outs import KeepOuts

# Beyond the margins. The difference is the room in which corners are rounded.
SEARCH_STANDOFF, CURVE_STANDOFF = 3e-3, 4e-4
_FIRST_DRAWS = 10_000
_FAILED_ATTEMPT_COST = 100  # samples; for shortening and rounding a path that is then refused
_SHORTCUTS, _CURVED_SHORTCUTS = 60, 200


class Curve(NamedTuple):
    """Rows along a curve with continuous curvature."""

    coordinates: np.ndarray
    joints: np.ndarray


class PathFinder:
    """The same seed gives the same curves: the clock only ever ends a search without one."""

    def __init__(
        self, keep_outs: KeepOuts, compiled_chart: CompiledChart, seed: int, lead: np.ndarray | None = None
    ) -> None:
        """Curves begin at the state `lead`, if there is one, and go straight from there to their start."""
        self._lead = lead
        self._keep_outs, self._continuous_check = keep_outs, ContinuousCheck(keep_outs.collision_model)
        self.local_planner = LocalPlanner(
            compiled_chart, self._continuous_check, int(non_negative(seed, "seed", MAX_SEED))
        )
        self._search = RrtConnect(self.local_planner)

    def attempt(self, start: np.ndarray, goals: list[np.ndarray], draws: int, budget: Budget) -> Curve | None:
        """To whichever goal serves; they come in order of preference."""
        self._continuous_check.require(
            SEARCH_STANDOFF, [state[self.local_planner.compiled_chart.dimension :] for state in (start, *goals)]
        )
        is_direct = draws == _FIRST_DRAWS and self.local_planner.is_open(start, goals[0])
        states = np.array([start, goals[0]]) if is_direct else self._shortest(start, goals, draws, budget)
        if states is None:
            return None
        return self.round(states if self._lead is None else np.vstack([self._lead, states]))

    def round(self, states: np.ndarray) -> Curve | None:
        self._continuous_check.require(CURVE_STANDOFF, states[[0, -1], self.local_planner.compiled_chart.dimension :])
        rows = CornerRounder(self.local_planner, states).run()
        return None if rows is None or self._keep_outs.first_violation(rows[1]) else Curve(*rows)

    def _shortest(self, start: np.ndarray, goals: list[np.ndarray], draws: int, budget: Budget) -> np.ndarray | None:
        """A search, or the straight way to a goal that is further off, whichever is shorter."""
        if (found := self._search.run(start, goals, draws, budget)) is None:
            return None
        lines = [
            Shortcutter(self.local_planner, [start, goal], 0)
            for goal in goals[1:]
            if self.local_planner.is_open(start, goal)
        ]
        cuts = _SHORTCUTS if type(self.local_planner.compiled_chart) is CompiledChart else _CURVED_SHORTCUTS
        return min([Shortcutter(self.local_planner, found, cuts), *lines], key=lambda rival: rival.length).path


def find_curve(
    problems: Sequence[tuple[PathFinder, np.ndarray, list[np.ndarray]]], seconds: float, *, repeatable: bool = False
) -> Curve:
    """From whichever finder, start and goals first gives one, taking turns. Raises MoveError when the time is up."""
    seconds = non_negative(seconds, "planning_time") or PLANNING_TIME
    budget = WorkBudget(seconds) if repeatable else TimeBudget(seconds)
    draws = _FIRST_DRAWS
    while draws == _FIRST_DRAWS or not budget.is_spent():
        for finder, start, goals in problems:
            if curve := finder.attempt(start, goals, draws, budget):
                return curve
            budget.spend(_FAILED_ATTEMPT_COST)
        draws = min(2 * draws, 100 * _FIRST_DRAWS)
    raise MoveError(Code.NO_PATH, f"no way was found within {seconds:g} s; if there is one, raise planning_time")


def check_ends(keep_outs: KeepOuts, start: np.ndarray, goal: np.ndarray) -> None:
    if broken := keep_outs.violation(goal, "would be"):
        raise MoveError(broken[0], f"at the goal, {broken[1]}")
    if broken := keep_outs.violation(start):
        raise MoveError(broken[0], f"{broken[1]}; back out with a plain move or a setpoint first")

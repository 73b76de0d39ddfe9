"""Finds a clear, short and smooth curve between states of a chart: by RRT-Connect, shortcuts and corner rounding."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ur5e_ik.collision.lanes.lane_check import LaneCheck
from ur5e_ik.errors import Code, MoveError
from ur5e_ik.motion.moves import MAX_SEED, PLANNING_TIME
from ur5e_ik.numerics.checks import non_negative
from ur5e_ik.planning.sampling.budget import Budget, TimeBudget, WorkBudget, rounds
from ur5e_ik.planning.sampling.corner_rounding import CornerRounder
from ur5e_ik.planning.sampling.local_planner import CompiledChart, LocalPlanner
from ur5e_ik.planning.sampling.rrt_connect import RrtConnect
from ur5e_ik.planning.sampling.shortcut import Shortcutter
from ur5e_ik.scene.keep_outs import KeepOuts

# Clearance beyond the margins. The difference is the room in which corners are rounded.
SEARCH_PADDING = 3e-3  # m
CURVE_PADDING = 4e-4  # m

_FAILED_ATTEMPT_COST = 500  # samples; for shortening and rounding a path that is then refused

# Attempts at a shortcut.
JOINT_SPACE_SHORTCUTS = 60
_CHART_SHORTCUTS = 200


class Curve(NamedTuple):
    """Closely spaced points along a curve with continuous curvature. Both arrays have a row for each point."""

    coordinates: np.ndarray  # in the chart
    joints: np.ndarray  # rad


class PathFinder:
    """Finds curves on one chart. The same seed gives the same curves.

    With a `lead`, which is a state, curves begin there and go straight to their start.
    """

    def __init__(self, keep_outs: KeepOuts, chart: CompiledChart, seed: int, lead: np.ndarray | None = None) -> None:
        self._keep_outs = keep_outs
        self._chart = chart
        self._lead = lead
        self._lane_check = LaneCheck(keep_outs.lane_model())
        self.local_planner = LocalPlanner(chart, self._lane_check, int(non_negative(seed, "seed", MAX_SEED)))
        self._rrt_connect = RrtConnect(self.local_planner)

    def attempt(
        self, start: np.ndarray, goals: list[np.ndarray], max_samples: int, budget: Budget, *, try_line: bool
    ) -> Curve | None:
        """One search, from a state to any of several. With `try_line`, the line to the first goal is taken if clear."""
        states = self.find_corners(start, goals, max_samples, budget, try_line=try_line)
        if states is None:
            return None
        if self._lead is not None:
            states = np.vstack([self._lead, states])
        return self._round_corners(states)

    def find_corners(
        self, start: np.ndarray, goals: list[np.ndarray], max_samples: int, budget: Budget, *, try_line: bool
    ) -> np.ndarray | None:
        """As `attempt`, before the corners are rounded: rows of states, with a clear line from each to the next."""
        self._require_padding(SEARCH_PADDING, [start, *goals])
        if try_line and self.local_planner.is_motion_clear(start, goals[0]):
            return np.array([start, goals[0]])
        found = self._rrt_connect.run(start, goals, max_samples, budget)
        return None if found is None else self._shorten(found, goals[1:])

    def smooth(self, start: np.ndarray, corners: np.ndarray, goal: np.ndarray) -> Curve | None:
        """The curve between two states along these rows of coordinates, if the lines through them are clear."""
        self._require_padding(CURVE_PADDING, [start, goal])
        states = self._free_states(start, corners, goal)
        is_clear = len(states) == len(corners) + 2 and all(map(self.local_planner.is_motion_clear, states, states[1:]))
        return self._round_corners(np.array(states)) if is_clear else None

    def repair(
        self, start: np.ndarray, corners: np.ndarray, goal: np.ndarray, max_samples: int, budget: Budget
    ) -> Curve | None:
        """As `smooth`, but corners that are not free are left out, and a search bridges each line that is blocked."""
        self._require_padding(SEARCH_PADDING, [start, goal])
        path = [start]
        for state in self._free_states(start, corners, goal)[1:]:
            if self.local_planner.is_motion_clear(path[-1], state):
                path.append(state)
            elif (bridge := self._rrt_connect.run(path[-1], [state], max_samples, budget)) is not None:
                path.extend(bridge[1:])
            else:
                return None
        return self._round_corners(self._shorten(np.array(path), []))

    def _free_states(self, start: np.ndarray, corners: np.ndarray, goal: np.ndarray) -> list[np.ndarray]:
        """The start, the states at those corners that have the required clearance, and the goal."""
        states = [start]
        for corner in corners:
            state = self.local_planner.state_at(corner, states[-1][self._chart.dimension :])
            if state is not None and self.local_planner.is_motion_clear(state, state):
                states.append(state)
        return [*states, goal]

    def _require_padding(self, padding: float, ends: list[np.ndarray]) -> bool:
        """Have motions keep this clearance in m, or less from what is nearer than that at one of the states `ends`.

        Returns whether nothing is.
        """
        return self._lane_check.require(padding, [state[self._chart.dimension :] for state in ends])

    def _shorten(self, found: np.ndarray, other_goals: list[np.ndarray]) -> np.ndarray:
        """The path that was found, after shortcuts; or a clear line to one of the other goals, if that is shorter."""
        start = found[0]
        lines = [
            Shortcutter(self.local_planner, [start, goal], 0)
            for goal in other_goals
            if self.local_planner.is_motion_clear(start, goal)
        ]
        attempts = JOINT_SPACE_SHORTCUTS if type(self._chart) is CompiledChart else _CHART_SHORTCUTS
        shortened = Shortcutter(self.local_planner, found, attempts)
        return min([shortened, *lines], key=lambda candidate: candidate.length).path

    def _round_corners(self, states: np.ndarray) -> Curve | None:
        """The smooth curve along a path, if there is one that passes the check that every move gets."""
        has_room = self._require_padding(CURVE_PADDING, [states[0], states[-1]])
        rows = CornerRounder(self.local_planner, states).run()
        if rows is None:
            return None
        curve = Curve(*rows)
        is_clear = has_room or not self._keep_outs.first_violation(curve.joints)  # with room, it has been proven
        return curve if is_clear else None


class Query(NamedTuple):
    """One way to pose a planning problem: on this finder's chart, from a state to any of several."""

    finder: PathFinder
    start: np.ndarray
    goals: list[np.ndarray]  # in order of preference


def find_curve(queries: Sequence[Query], seconds: float, *, repeatable: bool = False) -> Curve:
    """The first curve that any of the queries gives, as they take turns. Raises MoveError when the time is up.

    `seconds` of 0 are the default. If `repeatable`, they are counted in samples, and no clock is read.
    """
    seconds = non_negative(seconds, "planning_time") or PLANNING_TIME
    budget = WorkBudget(seconds) if repeatable else TimeBudget(seconds)
    for number, max_samples in enumerate(rounds(budget)):
        for query in queries:
            curve = query.finder.attempt(query.start, query.goals, max_samples, budget, try_line=number == 0)
            if curve is not None:
                return curve
            budget.spend(_FAILED_ATTEMPT_COST)
    raise no_path_error(seconds)


def no_path_error(seconds: float) -> MoveError:
    """The refusal after a search of so many seconds."""
    return MoveError(Code.NO_PATH, f"no way was found within {seconds:g} s; if there is one, raise planning_time")


def check_ends(keep_outs: KeepOuts, start: np.ndarray, goal: np.ndarray) -> None:
    """Refuse a search from or to joints that break a limit or a keep-out."""
    at_goal = keep_outs.violation(goal, "would be")
    if at_goal:
        code, description = at_goal
        raise MoveError(code, f"at the goal, {description}")
    at_start = keep_outs.violation(start)
    if at_start:
        code, description = at_start
        raise MoveError(code, f"at the start, {description}; back out with a plain move or a setpoint first")


def joint_space_state(q: np.ndarray) -> np.ndarray:
    """The state at these joints, on a chart whose coordinates are the joints."""
    return np.concatenate([q, q])

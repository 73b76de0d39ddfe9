"""Finds a clear, short and smooth curve between states of a chart. A state is its coordinates, then its joints."""

import time
from typing import NamedTuple

import numpy as np

from ur5e_ik.errors import Code, MoveError
from ur5e_ik.kernels.rounding import Rounder
from ur5e_ik.kernels.search import Search
from ur5e_ik.kernels.shortcuts import Shortener
from ur5e_ik.kernels.sweep import Sweep
from ur5e_ik.kernels.walk import Mapping, Walk
from ur5e_ik.safety.keep_outs import KeepOuts

# Beyond the margins. The difference is the room in which corners are rounded.
SEARCH_STANDOFF, CURVE_STANDOFF = 3e-3, 4e-4
_FIRST_DRAWS = 20_000
_SHORTCUTS = 60


class Curve(NamedTuple):
    """Rows along a curve with continuous curvature."""

    coordinates: np.ndarray
    joints: np.ndarray


class Pathfinder:
    """The same seed gives the same curves: the clock only ever ends a search without one."""

    def __init__(self, keep_outs: KeepOuts, mapping: Mapping, seed: int) -> None:
        self._keep_outs, self._sweep = keep_outs, Sweep(keep_outs.clearance)
        self.walk = Walk(mapping, self._sweep, int(seed))
        self._search = Search(self.walk)

    def find(self, start: np.ndarray, goals: list[np.ndarray], seconds: float) -> Curve:
        """To whichever goal serves; they come in order of preference. Raises MoveError when the time is up."""
        deadline, draws = time.monotonic() + seconds, _FIRST_DRAWS
        ends = [state[self.walk.mapping.dimension :] for state in (start, *goals)]
        is_first = True
        while is_first or time.monotonic() < deadline:
            self._sweep.require(SEARCH_STANDOFF, ends)
            is_direct = is_first and self.walk.is_open(start, goals[0])
            states = np.array([start, goals[0]]) if is_direct else self._shortest(start, goals, draws, deadline)
            if states is not None and (curve := self.round(states)):
                return curve
            draws, is_first = 2 * draws, False
        raise MoveError(Code.NO_PATH, f"no way was found within {seconds:g} s; if there is one, raise planning_time")

    def round(self, states: np.ndarray) -> Curve | None:
        self._sweep.require(CURVE_STANDOFF, states[[0, -1], self.walk.mapping.dimension :])
        rows = Rounder(self.walk, states).run()
        return None if rows is None or self._keep_outs.first_breach(rows[1]) else Curve(*rows)

    def _shortest(self, start: np.ndarray, goals: list[np.ndarray], draws: int, deadline: float) -> np.ndarray | None:
        """A search, or the straight way to a goal that is further off, whichever is shorter."""
        if (found := self._search.run(start, goals, draws, deadline)) is None:
            return None
        lines = [Shortener(self.walk, [start, goal], 0) for goal in goals[1:] if self.walk.is_open(start, goal)]
        return min([Shortener(self.walk, found, _SHORTCUTS), *lines], key=lambda rival: rival.length).path

"""Bidirectional RRT, with the smaller tree growing and each node's pull shrinking as it fails (dynamic domains)."""

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, M_PI, exp, rint, sqrt
from cython.cimports.ur5e_ik.ik.ur_closed_form import wrap
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, as_rows, data, vector_from
from cython.cimports.ur5e_ik.numerics.linalg import copy, lerp, separation
from cython.cimports.ur5e_ik.planning.sampling.local_planner import LocalPlanner

from ur5e_ik.planning.sampling.budget import Budget

CAPACITY = cython.declare(cython.int, 6000)
MAX_EDGE = cython.declare(cython.double, 1.0)
MIN_EDGE = cython.declare(cython.double, 0.03)


class RrtTree(Workspace):
    """One side's tree, which may have several roots."""

    def __init__(self, local_planner: LocalPlanner) -> None:
        self.width, self.dimension, self.periodic = (
            local_planner.width,
            local_planner.dimension,
            local_planner.compiled_chart.periodic,
        )
        self.states, self.reach = self.reserve(CAPACITY * self.width), self.reserve(CAPACITY)
        self.parent = self.keep_integers(np.zeros(CAPACITY, np.intc))

    def reset(self, roots: Any) -> None:
        rows = as_rows(roots, self.width, "the states")
        self.count = 0
        for root in range(min(len(rows), CAPACITY // 4)):
            self.add(data(rows) + self.width * root, -1)

    def add(self, state: cython.p_double, parent: cython.int) -> cython.int:
        copy(state, self.states + self.width * self.count, self.width)
        self.parent[self.count], self.reach[self.count] = parent, INFINITY
        self.count += 1
        return self.count - 1

    def nearest(self, state: cython.p_double, by_joints: cython.bint) -> cython.int:
        """Leaves its distance in `gap`."""
        best: cython.int = 0
        first: cython.int = self.dimension if by_joints else 0
        last: cython.int = self.width if by_joints else self.dimension
        wraps: cython.bint = False
        for i in range(first, self.dimension):
            wraps = wraps or self.periodic[i]
        least = INFINITY
        for node in range(self.count):
            other, total = self.states + self.width * node, 0.0
            for i in range(first, last):
                apart = wrap(other[i] - state[i]) if wraps and self.periodic[i] else other[i] - state[i]
                total += apart * apart
            if total < least:
                best, least = node, total
        self.gap = sqrt(least)
        return best

    def path_to_root(self, node: cython.int) -> list:
        states = []
        while node >= 0:
            states.append(vector_from(self.states + self.width * node, self.width))
            node = self.parent[node]
        return states


class RrtConnect(Workspace):
    """`draws` counts the work of the last run, which unlike its time is the same on every machine."""

    def __init__(self, local_planner: LocalPlanner) -> None:
        self.local_planner, self.forward, self.backward = local_planner, RrtTree(local_planner), RrtTree(local_planner)
        self.target, self.stopped = self.reserve(local_planner.width), self.reserve(local_planner.width)
        self.centre = self.reserve(local_planner.dimension)

    def run(self, start: Any, goals: Any, most_draws: cython.long, budget: Budget) -> Any:
        """Rows of states from `start` to one of `goals`, or None when the draws, the budget or the trees run out."""
        self.forward.reset([start])
        self.backward.reset(goals)
        lerp(self.forward.states, self.backward.states, 0.5, self.centre, self.local_planner.dimension)
        for draw in range(most_draws):
            self.draws = draw
            if max(self.forward.count, self.backward.count) == CAPACITY or (draw % 64 == 0 and budget.is_spent()):
                break
            if draw % 64 == 63:
                budget.spend(64)
            is_forward: cython.bint = (self.forward.count <= self.backward.count) != (draw % 8 == 7)
            growing: RrtTree = self.forward if is_forward else self.backward
            other: RrtTree = self.backward if is_forward else self.forward
            self._draw(growing)
            new = self._extend(growing)
            met = self._connect(other, growing.states + growing.width * new) if new >= 0 else -1
            if met >= 0:
                there = self.forward.path_to_root(new if is_forward else met)
                states = np.array(there[::-1] + self.backward.path_to_root(met if is_forward else new))
                for row in range(1, len(states)):
                    self._wind(data(states) + growing.width * row, data(states) + growing.width * (row - 1))
                return states
        return None

    def _draw(self, growth: RrtTree) -> cython.void:
        """Anywhere, in a box that widens with the work; or about a node, which finds the way out of a tight spot."""
        local_planner, compiled_chart = self.local_planner, self.local_planner.compiled_chart
        middle, spread = self.centre, 4.0 + 2e-4 * self.draws
        is_local: cython.bint = self.draws > 20 and local_planner.random() < 0.6
        if is_local:
            age = local_planner.random()
            middle = growth.states + growth.width * cython.cast(
                cython.int, (1.0 - age * age) * (growth.count - 1) + 0.5
            )
            spread = exp(0.5 - 3.0 * local_planner.random())
        for i in range(local_planner.dimension):
            low, high = middle[i] - spread, middle[i] + spread
            if not compiled_chart.periodic[i]:
                low, high = max(low, compiled_chart.lower[i]), min(high, compiled_chart.upper[i])
            self.target[i] = low + (high - low) * local_planner.random()
        compiled_chart.improve(self.target)

    def _extend(self, growth: RrtTree) -> cython.int:
        """Toward `target`. Returns the new node, or -1."""
        local_planner, d = self.local_planner, self.local_planner.dimension
        node = growth.nearest(self.target, False)
        if growth.gap > growth.reach[node]:
            return -1
        start, share = growth.states + growth.width * node, 0.0
        self._wind(self.target, start)
        lerp(start, self.target, min(MAX_EDGE / growth.gap, 1.0), self.target, d)
        if local_planner.place(self.target, start + d, self.target + d) and local_planner.continuous_check.is_free(
            self.target + d
        ):
            share = local_planner.go(start, self.target)
        if share == 1.0:
            return growth.add(self.target, node)
        growth.reach[node] = max(min(0.98 * growth.reach[node], 4.0), 1.0)
        return self._add_part(growth, node, share)

    def _connect(self, growth: RrtTree, state: cython.p_double) -> cython.int:
        """Returns the node that has a clear way to `state`, or -1."""
        local_planner, d = self.local_planner, self.local_planner.dimension
        node = growth.nearest(state, True)
        copy(state, self.target, d)
        self._wind(self.target, growth.states + growth.width * node)
        share = local_planner.go(growth.states + growth.width * node, self.target)
        if share == 1.0 and separation(self.target + d, state + d, local_planner.size) < 1e-3:
            return node
        self._add_part(growth, node, share)
        return -1

    def _add_part(self, growth: RrtTree, node: cython.int, share: cython.double) -> cython.int:
        """Keep most of what was clear of the way to `target`, so as not to stand against the obstacle."""
        local_planner, start = self.local_planner, growth.states + growth.width * node
        if share * separation(start, self.target, local_planner.dimension) < MIN_EDGE:
            return -1
        lerp(start, self.target, 0.8 * share, self.stopped, local_planner.dimension)
        if local_planner.compiled_chart.is_flat:
            copy(self.stopped, self.stopped + local_planner.dimension, local_planner.size)
        is_good: cython.bint = (
            local_planner.continuous_check.is_free(self.stopped)
            if local_planner.compiled_chart.is_flat
            else local_planner.go(start, self.stopped) == 1.0
        )
        return growth.add(self.stopped, node) if is_good else -1

    def _wind(self, y: cython.p_double, near: cython.p_double) -> cython.void:
        for i in range(self.local_planner.dimension):
            if self.local_planner.compiled_chart.periodic[i]:
                y[i] += 2.0 * M_PI * rint((near[i] - y[i]) / (2.0 * M_PI))

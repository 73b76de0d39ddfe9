"""The shortest path through a graph of convex sets, by the convex relaxation and rounding.

A path is straight within each region, and passes from one to the next at a point of their overlap. Which regions it
takes is a choice of 0 or 1 for the flow y_e along each edge e = (u, v). The relaxation lets a flow be in between. With
a_e and p_e the points at which the path enters and leaves u, each times y_e:

    minimise    the sum of |p_e - a_e|
    subject to  a_e in y_e X_u, and p_e in y_e X_u and in y_e X_v
                as much flows into a region as out of it, and at most 1
                the p_e that come into a region add up to the a_e that go out

Its cost is a lower bound for every curve through the regions. Random walks along its flows then give a few sequences of
regions, and for each of those the best points are a small convex program.

T. Marcucci, J. Umenberger, P. Parrilo and R. Tedrake, "Shortest Paths in Graphs of Convex Sets", SIAM Journal on
Optimization 34, 2024.
"""

import heapq
import itertools
import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ur5e_ik.numerics.poses import polyline_length
from ur5e_ik.planning.convex.conic import Cone, ConicProgram, Term
from ur5e_ik.planning.convex.region_graph import RegionGraph

_RELAXATION_TOLERANCE = 1e-4
_PATH_TOLERANCE = 1e-7
_WALKS = 50
_MAX_CANDIDATES = 5
_MIN_FLOW = 1e-3
_GOOD_ENOUGH = 1e-3  # a gap to the lower bound at which no other candidate is tried

# The vertices are the regions' numbers, this one for the start, and those below it for the goals.
_START = -1
Edge = tuple[int, int]


class Way(NamedTuple):
    """A path that is straight within each of its `regions`."""

    regions: list[int]
    corners: np.ndarray  # rows: the start, a point in each overlap, and the goal
    goal: int  # the index of the one that it reaches
    length: float


def shortest_way(graph: RegionGraph, start: np.ndarray, goals: list[np.ndarray]) -> tuple[Way, float] | None:
    """The best way that is found to any of the goals, and a lower bound on every way's length; or None."""
    return _Query(graph, start, goals).solve()


class _Query:
    def __init__(self, graph: RegionGraph, start: np.ndarray, goals: list[np.ndarray]) -> None:
        self._graph = graph
        self._start = start
        self._goals = {_START - 1 - index: goal for index, goal in enumerate(goals)}
        self._first_regions = graph.holding(start)
        self._last_regions = {vertex: graph.holding(goal) for vertex, goal in self._goals.items()}
        self._ways: dict[tuple[int, ...], Way] = {}

    def solve(self) -> tuple[Way, float] | None:
        guess = self._first_guess()
        if guess is None:
            return None
        best = self._way_along(guess)
        lower_bound = min(math.dist(self._start, goal) for goal in self._goals.values())
        if best.length <= (1.0 + _GOOD_ENOUGH) * lower_bound:
            return best, min(lower_bound, best.length)

        flows, relaxed_cost = self._relax(self._useful_edges(best.length))
        lower_bound = max(lower_bound, relaxed_cost)
        for vertices in _random_walks(flows):
            if best.length <= (1.0 + _GOOD_ENOUGH) * lower_bound:
                break
            best = min(best, self._way_along(vertices), key=lambda way: way.length)
        return best, min(lower_bound, best.length)

    def _steps_from(self, region: int) -> dict[int, np.ndarray]:
        """The vertices that may follow a region, each with a point at which a path could pass over."""
        goals = {vertex: self._goals[vertex] for vertex, last in self._last_regions.items() if region in last}
        return self._graph.overlaps[region] | goals

    def _first_guess(self) -> tuple[int, ...] | None:
        """The regions and the goal of the shortest path through the middles of overlaps, by Dijkstra's method."""
        queue: list[tuple[float, tuple[int, ...]]] = [(0.0, (region,)) for region in self._first_regions]
        done: set[tuple[int, ...]] = set()
        while queue:
            length, vertices = heapq.heappop(queue)
            if vertices[-1] in self._goals:
                return vertices
            if vertices[-2:] in done:
                continue
            done.add(vertices[-2:])
            point = self._start if len(vertices) == 1 else self._graph.overlaps[vertices[-2]][vertices[-1]]
            for vertex, following in self._steps_from(vertices[-1]).items():
                if vertex not in vertices and vertex not in self._first_regions:
                    heapq.heappush(queue, (length + math.dist(point, following), (*vertices, vertex)))
        return None

    def _way_along(self, vertices: tuple[int, ...]) -> Way:
        """The shortest through these regions in turn, to the goal that is the last vertex."""
        if vertices in self._ways:
            return self._ways[vertices]
        *regions, goal = vertices
        middles = [self._graph.overlaps[u][v] for u, v in itertools.pairwise(regions)]
        corners = np.array([self._start, *middles, self._goals[goal]])
        if middles:
            corners[1:-1] = self._best_corners(regions, corners)
        self._ways[vertices] = Way(regions, corners, _START - 1 - goal, polyline_length(corners))
        return self._ways[vertices]

    def _best_corners(self, regions: list[int], corners: np.ndarray) -> np.ndarray:
        """The inner `corners`, each moved within its overlap so that the path is shortest."""
        dimension = len(self._start)
        program = ConicProgram()
        shifts = [program.variables(dimension) for _ in corners[1:-1]]
        for shift, corner, pair in zip(shifts, corners[1:-1], itertools.pairwise(regions), strict=True):
            for region in (self._graph.regions[index] for index in pair):
                program.require(Cone.NON_NEGATIVE, [(-region.A, shift)], region.b - region.A @ corner)
        head, tail = np.hsplit(np.eye(dimension + 1), [1])
        for index, leg in enumerate(np.diff(corners, axis=0)):
            terms = [(head, program.variables(1, cost=1.0))]
            terms += [(tail, shifts[index])] if index < len(shifts) else []
            terms += [(-tail, shifts[index - 1])] if index > 0 else []
            program.require(Cone.SECOND_ORDER, terms, np.r_[0.0, leg])
        solution = program.solve(_PATH_TOLERANCE)
        return corners[1:-1] if solution is None else corners[1:-1] + solution.values[np.array(shifts)]

    def _useful_edges(self, max_length: float) -> list[Edge]:
        """Those that a shortest path may take, if it is no longer than this.

        It never goes back to a region that holds the start, since the line from the start would be shorter; likewise
        it leaves no region that holds the only goal. And it keeps to regions that are near enough to both ends.
        """
        regions = self._graph.regions
        reachable = sorted(self._graph.connected_to(self._first_regions))
        goals = np.array(list(self._goals.values()))
        beyond = {index: self._detour_bound(regions[index].A, regions[index].b, goals) for index in reachable}
        final = set.intersection(*map(set, self._last_regions.values()))
        edges = [(_START, region) for region in self._first_regions]
        for u in reachable:
            for v in self._steps_from(u):
                if v in self._goals or (
                    v not in self._first_regions and u not in final and max(beyond[u], beyond[v]) <= max_length
                ):
                    edges.append((u, v))
        return _on_a_way_through(edges)

    def _detour_bound(self, A: np.ndarray, b: np.ndarray, goals: np.ndarray) -> float:
        """A lower bound on a path from the start to a goal that enters a polytope.

        If both ends are outside one face, the path is at least as long as the line to the goal's mirror image in it.
        """
        start_heights = np.maximum(A @ self._start - b, 0.0)
        goal_heights = np.maximum(goals @ A.T - b, 0.0)
        squared_distances = ((goals - self._start) ** 2).sum(axis=1)
        return math.sqrt((squared_distances + 4.0 * (start_heights * goal_heights).max(axis=1)).min())

    def _relax(self, edges: list[Edge]) -> tuple[dict[Edge, float], float]:
        """The relaxation's flow on each edge, and its cost. Points count from the start, which keeps them small."""
        dimension = len(self._start)
        program = ConicProgram()
        identity = np.eye(dimension + 1)
        head, tail = np.hsplit(identity, [1])
        # For each region, the matrix that gives y b - A x from y and then x.
        faces = [np.column_stack([region.b - region.A @ self._start, -region.A]) for region in self._graph.regions]

        flows = {edge: program.variables(1) for edge in edges}
        balances: dict[int, list[Term]] = defaultdict(list)  # of the flow and the points: in less out
        inflows: dict[int, list[Term]] = defaultdict(list)
        for (u, v), flow in flows.items():
            program.require(Cone.NON_NEGATIVE, [(np.eye(1), flow)])
            inflows[v].append((-np.eye(1), flow))
            if u == _START:
                balances[v].append((head, flow))
                continue
            entry = np.r_[flow, program.variables(dimension)]
            balances[u].append((-identity, entry))
            program.require(Cone.NON_NEGATIVE, [(faces[u], entry)])
            leg = [(head, program.variables(1, cost=1.0)), (-tail, entry[1:])]
            if v in self._goals:
                leg.append((np.r_[0.0, self._goals[v] - self._start][:, None], flow))
            else:
                leaving = np.r_[flow, program.variables(dimension)]
                balances[v].append((identity, leaving))
                program.require(Cone.NON_NEGATIVE, [(np.vstack([faces[u], faces[v]]), leaving)])
                leg.append((tail, leaving[1:]))
            program.require(Cone.SECOND_ORDER, leg)

        program.require(Cone.ZERO, [(np.eye(1), flow) for (u, _), flow in flows.items() if u == _START], -1.0)
        for region, terms in balances.items():
            program.require(Cone.ZERO, terms)
            program.require(Cone.NON_NEGATIVE, inflows[region], 1.0)
        solution = program.solve(_RELAXATION_TOLERANCE)
        if solution is None:
            return {}, 0.0
        return {edge: float(solution.values[flow[0]]) for edge, flow in flows.items()}, solution.lower_bound


def _on_a_way_through(edges: list[Edge]) -> list[Edge]:
    """Without those into a region that has no other way out, or out of one that has no other way in."""
    while True:
        before: dict[int, set[int]] = defaultdict(set)
        after: dict[int, set[int]] = defaultdict(set)
        for u, v in edges:
            after[u].add(v)
            before[v].add(u)
        kept = [(u, v) for u, v in edges if (u == _START or before[u] - {v}) and (v < _START or after[v] - {u})]
        if len(kept) == len(edges):
            return kept
        edges = kept


def _random_walks(flows: dict[Edge, float]) -> list[tuple[int, ...]]:
    """A few distinct sequences of regions with their goal, the likeliest first. Each edge is as likely as its flow."""
    following: dict[int, dict[int, float]] = defaultdict(dict)
    for (u, v), flow in flows.items():
        if flow > _MIN_FLOW:
            following[u][v] = flow
    rng = np.random.default_rng(0)
    counts: dict[tuple[int, ...], int] = defaultdict(int)
    for _ in range(_WALKS):
        walk = [_START]
        while choices := {v: flow for v, flow in following[walk[-1]].items() if v not in walk}:
            # The first of several exponential clocks to ring is as likely as its rate.
            walk.append(min(choices, key=lambda v: rng.exponential() / choices[v]))
        if walk[-1] < _START:
            counts[tuple(walk[1:])] += 1
    return sorted(counts, key=counts.__getitem__, reverse=True)[:_MAX_CANDIDATES]

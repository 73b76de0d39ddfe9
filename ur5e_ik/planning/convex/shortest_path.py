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

Where many regions overlap, the relaxation takes seconds, and its flows cancel each other, so that its cost is little
more than the straight line's and its walks lead astray. So it is left out if it has too many edges, and wherever a gap
remains, more sequences come from waypoints.py.

T. Marcucci, J. Umenberger, P. Parrilo and R. Tedrake, "Shortest Paths in Graphs of Convex Sets", SIAM Journal on
Optimization 34, 2024.
"""

import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ur5e_ik.numerics.poses import polyline_length
from ur5e_ik.planning.convex.conic import Cone, ConicProgram, Term
from ur5e_ik.planning.convex.region_graph import RegionGraph
from ur5e_ik.planning.convex.waypoints import points_around, regions_by_waypoints

_RELAXATION_TOLERANCE = 1e-4
_PATH_TOLERANCE = 1e-7
_WALKS = 50
_MAX_CANDIDATES = 5
_MIN_FLOW = 1e-3
_GOOD_ENOUGH = 1e-3  # a gap to the lower bound at which no other candidate is tried
_MAX_EDGES = 200  # of a relaxation, which takes about a millisecond for each

# How far random waypoints stray, as fractions of the best length so far: from the straight line, and from the best way.
_SPREADS_FROM_LINE = (0.3, 0.5, 0.7)
_SPREADS_FROM_BEST = (0.4, 0.2, 0.1, 0.1, 0.05)

# The vertices are the regions' numbers, this one for the start, and those below it for the goals.
_START = -1
Edge = tuple[int, int]
Vertices = tuple[int, ...]  # of a way: its regions, and then its goal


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
        self._goal_rows = np.array(goals)
        self._ways: dict[Vertices, Way] = {}  # all that have been tried
        self._lower_bound = self._distance_to_goal(start)

    def solve(self) -> tuple[Way, float] | None:
        guess = self._first_guess()
        if guess is None:
            return None
        self._try(guess)
        for vertices in self._candidates():
            if vertices is not None:
                self._try(vertices)
            if self._is_good_enough():
                break
        return self._best, min(self._lower_bound, self._best.length)

    @property
    def _best(self) -> Way:
        return min(self._ways.values(), key=lambda way: way.length)

    def _is_good_enough(self) -> bool:
        return self._best.length <= (1.0 + _GOOD_ENOUGH) * self._lower_bound

    def _candidates(self) -> Iterator[Vertices | None]:
        """Sequences to try. Each may depend on the best way so far, and a relaxation raises the lower bound."""
        if self._is_good_enough():
            return
        edges = self._useful_edges(self._best.length)
        is_small = len(edges) <= _MAX_EDGES
        if is_small:
            yield from self._by_relaxation(edges)
        if self._is_good_enough():
            return
        yield from self._by_waypoints()
        if not is_small:
            edges = self._useful_edges(self._best.length)  # a shorter way rules out more of them
            if len(edges) <= _MAX_EDGES:
                yield from self._by_relaxation(edges)

    def _by_relaxation(self, edges: list[Edge]) -> list[Vertices]:
        flows, relaxed_cost = self._relax(edges)
        self._lower_bound = max(self._lower_bound, relaxed_cost)
        return [] if self._is_good_enough() else _random_walks(flows)

    def _by_waypoints(self) -> Iterator[Vertices | None]:
        rng = np.random.default_rng(0)
        goals = self._goal_rows
        nearest_first = goals[np.argsort(np.linalg.norm(goals - self._start, axis=1))]

        def sequence_around(corners: np.ndarray, spread: float) -> Vertices | None:
            waypoints = points_around(corners, spread * self._best.length, rng)
            found = regions_by_waypoints(self._graph, self._start, goals, waypoints)
            return None if found is None else (*found[0], _START - 1 - found[1])

        for spread, goal in zip(_SPREADS_FROM_LINE, itertools.cycle(nearest_first)):
            yield sequence_around(np.array([self._start, goal]), spread)
        for spread in _SPREADS_FROM_BEST:
            yield sequence_around(self._best.corners, spread)

    def _distance_to_goal(self, point: np.ndarray) -> float:
        return float(np.linalg.norm(self._goal_rows - point, axis=1).min())

    def _steps_from(self, region: int) -> dict[int, np.ndarray]:
        """The vertices that may follow a region, each with a point at which a path could pass over."""
        goals = {vertex: self._goals[vertex] for vertex, last in self._last_regions.items() if region in last}
        return self._graph.overlaps[region] | goals

    def _first_guess(self) -> Vertices | None:
        """The regions and the goal of a short path through the middles of overlaps, by A*.

        Each region is left only from where it is first entered, so the work grows with the number of overlaps.
        """
        queue: list[tuple[float, float, Vertices]] = [(0.0, 0.0, (region,)) for region in self._first_regions]
        done: set[int] = set()
        while queue:
            _, length, vertices = heapq.heappop(queue)
            if vertices[-1] in self._goals:
                return vertices
            if vertices[-1] in done:
                continue
            done.add(vertices[-1])
            point = self._start if len(vertices) == 1 else self._graph.overlaps[vertices[-2]][vertices[-1]]
            for vertex, following in self._steps_from(vertices[-1]).items():
                if vertex not in done and vertex not in self._first_regions:
                    so_far = length + math.dist(point, following)
                    heapq.heappush(queue, (so_far + self._distance_to_goal(following), so_far, (*vertices, vertex)))
        return None

    def _try(self, vertices: Vertices) -> None:
        """Add to `_ways` the shortest through these regions in turn."""
        if vertices in self._ways:
            return
        *regions, goal = vertices
        middles = [self._graph.overlaps[u][v] for u, v in itertools.pairwise(regions)]
        corners = np.array([self._start, *middles, self._goals[goal]])
        if middles:
            corners[1:-1] = self._best_corners(regions, corners)
        self._ways[vertices] = Way(regions, corners, _START - 1 - goal, polyline_length(corners))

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
        beyond = {index: self._detour_bound(regions[index].A, regions[index].b) for index in reachable}
        final = set.intersection(*map(set, self._last_regions.values()))
        edges = [(_START, region) for region in self._first_regions]
        for u in reachable:
            for v in self._steps_from(u):
                if v in self._goals or (
                    v not in self._first_regions and u not in final and max(beyond[u], beyond[v]) <= max_length
                ):
                    edges.append((u, v))
        return _on_a_way_through(edges)

    def _detour_bound(self, A: np.ndarray, b: np.ndarray) -> float:
        """A lower bound on a path from the start to a goal that enters a polytope.

        If both ends are outside one face, the path is at least as long as the line to the goal's mirror image in it.
        """
        start_heights = np.maximum(A @ self._start - b, 0.0)
        goal_heights = np.maximum(self._goal_rows @ A.T - b, 0.0)
        squared_distances = ((self._goal_rows - self._start) ** 2).sum(axis=1)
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


def _random_walks(flows: dict[Edge, float]) -> list[Vertices]:
    """A few distinct sequences of regions with their goal, the likeliest first. Each edge is as likely as its flow."""
    following: dict[int, dict[int, float]] = defaultdict(dict)
    for (u, v), flow in flows.items():
        if flow > _MIN_FLOW:
            following[u][v] = flow
    rng = np.random.default_rng(0)
    counts: dict[Vertices, int] = defaultdict(int)
    for _ in range(_WALKS):
        walk = [_START]
        while choices := {v: flow for v, flow in following[walk[-1]].items() if v not in walk}:
            # The first of several exponential clocks to ring is as likely as its rate.
            walk.append(min(choices, key=lambda v: rng.exponential() / choices[v]))
        if walk[-1] < _START:
            counts[tuple(walk[1:])] += 1
    return sorted(counts, key=counts.__getitem__, reverse=True)[:_MAX_CANDIDATES]

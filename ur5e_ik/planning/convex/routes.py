"""Makes the shortest way through regions into a smooth curve that is proven clear."""

import itertools
from typing import NamedTuple

import numpy as np

from ur5e_ik.planning.convex.free_space import FreeSpace
from ur5e_ik.planning.convex.nudging import nudged
from ur5e_ik.planning.convex.region_graph import RegionGraph
from ur5e_ik.planning.convex.shortest_path import shortest_way
from ur5e_ik.planning.sampling.budget import Budget, rounds
from ur5e_ik.planning.sampling.path_finder import Curve

# A corner that is this near to the line between its neighbours is none, in the coordinates' units.
_STRAIGHT = 1e-4


class Route(NamedTuple):
    """A path from a roadmap. Lengths are in the coordinates: rad, in joint space.

    Attributes:
        coordinates: Closely spaced rows along a curve with continuous curvature, which is clear at every instant.
        joints: A row for each of those.
        regions: The numbers of the regions that it goes by.
        cost: The length of the way through those, before its corners were rounded or it was repaired.
        lower_bound: No way through the roadmap's regions is shorter, to within the solver's 0.01 %.
        is_repaired: Whether that way met something that its regions had left in, and had to be moved.
    """

    coordinates: np.ndarray
    joints: np.ndarray
    regions: list[int]
    cost: float
    lower_bound: float
    is_repaired: bool

    @property
    def gap(self) -> float:
        """The cost is at most this fraction above the best."""
        return self.cost / self.lower_bound - 1.0 if self.lower_bound > 0.0 else 0.0

    @property
    def curve(self) -> Curve:
        """As `find_path` gives it, and `optimise_path` takes it."""
        return Curve(self.coordinates, self.joints)


def find_route(
    graph: RegionGraph, space: FreeSpace, start: np.ndarray, goals: list[np.ndarray], budget: Budget
) -> Route | None:
    """From a free state to any of several. None if the regions do not join them, or a repair uses up the `budget`."""
    dimension = space.dimension
    goal_points = np.array(goals)[:, :dimension]
    # A continuous joint may be whole turns away from the regions. The way is found among them, and shifted back.
    for turns in graph.turns_into_regions(start[:dimension], space.is_continuous):
        held = np.flatnonzero(graph.membership(goal_points + turns).any(axis=1))
        found = shortest_way(graph, start[:dimension] + turns, list(goal_points[held] + turns)) if len(held) else None
        if found is not None:
            break
    else:
        return None
    way, lower_bound = found
    path = _turning_points(way.corners) - turns
    goal = goals[held[way.goal]]
    finder = space.path_finder(0)
    curve = finder.smooth(start, path[1:-1], goal)
    is_repaired = curve is None
    if curve is None:
        path = nudged(space, path)
        curve = finder.smooth(start, path[1:-1], goal)
    for max_samples in rounds(budget):
        if curve is not None:
            break
        curve = finder.repair(start, path[1:-1], goal, max_samples, budget)
        budget.spend(max_samples)
    return None if curve is None else Route(*curve, way.regions, way.length, lower_bound, is_repaired)


def _turning_points(points: np.ndarray) -> np.ndarray:
    """The ends of a path, and the rows between at which it turns."""
    kept = [points[0]]
    for point, following in itertools.pairwise(points[1:]):
        chord = following - kept[-1]
        fraction = np.clip((point - kept[-1]) @ chord / max(chord @ chord, _STRAIGHT**2), 0.0, 1.0)
        if np.linalg.norm(kept[-1] + fraction * chord - point) > _STRAIGHT:
            kept.append(point)
    return np.array([*kept, points[-1]])

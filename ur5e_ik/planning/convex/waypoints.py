"""Proposes a sequence of regions from random waypoints, for where the convex relaxation is loose or too large.

Two points that lie in one region are joined by a line within it. So the shortest path among some points, by Dijkstra's
method, names a sequence of regions, and the best way through those is at least as short.
"""

import itertools

import numpy as np

from ur5e_ik.planning.convex.region_graph import RegionGraph

_POINTS_ON_LEG = 8
_RANDOM_POINTS = 200
_MIN_LENGTH = 1e-12  # to SciPy, a length of zero means no edge


def points_around(corners: np.ndarray, spread: float, rng: np.random.Generator) -> np.ndarray:
    """Rows along a path, and random ones that are up to about `spread` away from it."""
    on_path = np.vstack([np.linspace(*leg, _POINTS_ON_LEG, endpoint=False) for leg in itertools.pairwise(corners)])
    dimension = corners.shape[1]
    offsets = rng.normal(size=(_RANDOM_POINTS, dimension)) * rng.uniform(0.0, spread, (_RANDOM_POINTS, 1))
    return np.vstack([on_path, rng.choice(on_path, _RANDOM_POINTS) + offsets / np.sqrt(dimension)])


def regions_by_waypoints(
    graph: RegionGraph, start: np.ndarray, goals: np.ndarray, waypoints: np.ndarray
) -> tuple[list[int], int] | None:
    """The regions of the shortest path by any of these rows, and the index of its goal. None if there is none."""
    from scipy.sparse import csr_matrix  # slow to import, and the controller never needs it
    from scipy.sparse.csgraph import dijkstra
    from scipy.spatial.distance import cdist

    points = np.vstack([goals, waypoints, start])
    source = len(points) - 1
    is_inside = graph.membership(points)
    shared_regions = is_inside.astype(np.float32) @ is_inside.T.astype(np.float32)
    edges = csr_matrix((cdist(points, points) + _MIN_LENGTH) * (shared_regions > 0.0))
    lengths, previous = dijkstra(edges, indices=source, return_predecessors=True)
    goal = int(lengths[: len(goals)].argmin())
    if np.isinf(lengths[goal]):
        return None

    regions: list[int] = []  # from the goal back to the start
    point = goal
    while point != source:
        region = int((is_inside[point] & is_inside[previous[point]]).argmax())
        if region in regions:  # it is convex, so whatever came between is a detour
            del regions[regions.index(region) :]
        regions.append(region)
        point = previous[point]
    if any(one not in graph.overlaps[other] for one, other in itertools.pairwise(regions)):
        return None  # two of them only touch
    return regions[::-1], goal

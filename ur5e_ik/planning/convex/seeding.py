"""Chooses where to grow a roadmap's regions: along short paths between given points, and all over the free space."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from ur5e_ik.errors import Code, MoveError
from ur5e_ik.ik.angle_wrap import long_ways, shortest_ways
from ur5e_ik.motion.moves import MAX_SEED
from ur5e_ik.numerics.checks import format_vector
from ur5e_ik.numerics.poses import polyline_length
from ur5e_ik.planning.convex.free_space import FreeSpace
from ur5e_ik.planning.convex.growing import ITERATIONS, Guarantee, grown
from ur5e_ik.planning.convex.region_graph import RegionGraph
from ur5e_ik.planning.sampling.budget import WorkBudget, rounds
from ur5e_ik.planning.sampling.path_finder import joint_space_state

_SEARCHES = 8  # between two points, of which the shortest path is taken
_SEARCH_SECONDS = 1.0  # for each, as `WorkBudget` counts them
_COVERAGE_SAMPLES = 2000  # free ones
_MAX_DRAWS = 50  # of so many samples, to find those
_CANDIDATES = 24  # for each seed
_LOOKED_AT = 40  # uncovered samples, from each candidate

# Is given the fraction of the work that is done, and words for what is going on.
Progress = Callable[[float, str], None]


class Seeder:
    """Adds regions to a `graph`, within the two rows of `bounds`. No clock is read, so the result can be repeated."""

    def __init__(
        self, space: FreeSpace, bounds: np.ndarray, guarantee: Guarantee, rng: np.random.Generator, progress: Progress
    ) -> None:
        self.graph = RegionGraph()
        self._space = space
        self._bounds = bounds
        self._guarantee = guarantee
        self._rng = rng
        self._progress = progress

    def join(self, pairs: Sequence[tuple[np.ndarray, np.ndarray]], max_regions: int) -> None:
        """Cover a short path between the two free states of each pair. Raises MoveError if that cannot be done."""
        dimension = self._space.dimension
        for number, (start, goal) in enumerate(pairs):
            self._progress(number / len(pairs), f"joining points, with {len(self.graph.regions)} regions")
            paths = (self._short_path(start, end) for end in self._ways_round(start, goal))
            corners = next((path for path in paths if path is not None), None)
            if corners is None:
                ends = " to ".join(format_vector(state[:dimension]) for state in (start, goal))
                raise MoveError(Code.NO_PATH, f"no way was found from {ends}")
            for first, last in itertools.pairwise(corners[:, :dimension]):
                if self.graph.covers(first, last):
                    continue
                if len(self.graph.regions) >= max_regions:
                    raise MoveError(Code.NO_PATH, f"{max_regions} regions are too few to join the points; allow more")
                self._grow(first, last)

    def cover(self, coverage: float, max_regions: int) -> float:
        """Add regions until they hold this fraction of the free space, or there are so many. Returns the fraction.

        Each seed is the uncovered point that sees most others. Its region also holds the line to a covered point, so
        that it overlaps the regions before it.
        """
        samples = self._free_samples()
        is_covered = np.zeros(len(samples), bool)
        counted = 0
        while len(samples):
            for region in self.graph.regions[counted:]:
                is_covered |= region.contains(samples)
            counted = len(self.graph.regions)
            fraction = float(is_covered.mean())
            if fraction >= coverage or counted >= max_regions:
                return fraction
            done = max(fraction / coverage, counted / max_regions)
            self._progress(done, f"covering {100 * fraction:.0f} % of the free space, with {counted} regions")
            self._grow(*self._next_core(samples[~is_covered], samples[is_covered]))
        return 0.0

    def _grow(self, start: np.ndarray, end: np.ndarray) -> None:
        bounds = np.array(
            [np.minimum.reduce([self._bounds[0], start, end]), np.maximum.reduce([self._bounds[1], start, end])]
        )
        self.graph.add(grown(self._space, start, end, bounds, self._guarantee, ITERATIONS, self._rng))

    def _ways_round(self, start: np.ndarray, goal: np.ndarray) -> list[np.ndarray]:
        """The goal's state with continuous joints turned the short way round, and then with each the long way."""
        is_continuous = self._space.is_continuous
        if not is_continuous.any():
            return [goal]
        first = start[: self._space.dimension]
        nearest = shortest_ways(goal[: self._space.dimension], first, is_continuous)[0]
        return [joint_space_state(q) for q in (nearest, *long_ways(nearest, first, is_continuous))]

    def _short_path(self, start: np.ndarray, goal: np.ndarray) -> np.ndarray | None:
        """Rows of states with clear lines between them."""
        paths = []
        for seed in self._rng.integers(MAX_SEED, size=_SEARCHES).tolist():
            finder = self._space.path_finder(seed)
            budget = WorkBudget(_SEARCH_SECONDS)
            attempts = (finder.find_corners(start, [goal], count, budget, try_line=True) for count in rounds(budget))
            path = next((path for path in attempts if path is not None), None)
            if path is not None:
                paths.append(path)
        return min(paths, key=lambda path: polyline_length(path[:, : self._space.dimension]), default=None)

    def _free_samples(self) -> np.ndarray:
        """Uniform in the free space within the bounds. There are fewer if that is a tiny part of them."""
        found = np.empty((0, self._space.dimension))
        for _ in range(_MAX_DRAWS):
            samples = self._rng.uniform(self._bounds[0], self._bounds[1], (_COVERAGE_SAMPLES, self._space.dimension))
            found = np.vstack([found, samples[self._space.are_free(samples)]])
            if len(found) >= _COVERAGE_SAMPLES:
                break
        return found

    def _next_core(self, uncovered: np.ndarray, covered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ends of a clear line to grow a region about. It ends in the graph if it can, and else is one point."""
        is_clear = self._space.is_line_clear
        candidates = self._rng.permutation(uncovered)[:_CANDIDATES]
        others = self._rng.permutation(uncovered)[:_LOOKED_AT]
        seed = max(candidates, key=lambda point: sum(is_clear(point, other) for other in others))
        nearest_first = covered[np.argsort(np.linalg.norm(covered - seed, axis=1))[:_LOOKED_AT]]
        return seed, next((point for point in nearest_first if is_clear(seed, point)), seed)

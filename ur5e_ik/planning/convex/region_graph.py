"""`RegionGraph`: which regions overlap."""

from collections.abc import Iterable

import numpy as np

from ur5e_ik.ik.angle_wrap import turns_toward
from ur5e_ik.planning.convex.conic import Cone, ConicProgram
from ur5e_ik.planning.convex.region import Region, span_inside

_MIN_RADIUS = 1e-5  # of a ball in both regions; a thinner overlap is none
_MAX_RADIUS = 1e3  # keeps the program bounded
_TOLERANCE = 1e-7


class RegionGraph:
    """Regions by their numbers. `overlaps[i][j]` is a point that is well inside both, if there is one."""

    def __init__(self) -> None:
        self.regions: list[Region] = []
        self.overlaps: list[dict[int, np.ndarray]] = []

    def add(self, region: Region, overlaps: dict[int, np.ndarray] | None = None) -> None:
        """Add a region. Its `overlaps` with the earlier ones are worked out, unless they are given."""
        if overlaps is None:
            centres = [_centre_of_overlap(region, other) for other in self.regions]
            overlaps = {index: centre for index, centre in enumerate(centres) if centre is not None}
        for index, centre in overlaps.items():
            self.overlaps[index][len(self.regions)] = centre
        self.regions.append(region)
        self.overlaps.append(dict(overlaps))

    def holding(self, point: np.ndarray) -> list[int]:
        """The regions that contain a point."""
        return [index for index, region in enumerate(self.regions) if region.contains(point)]

    def membership(self, points: np.ndarray) -> np.ndarray:
        """For each row of `points` and each region, whether the point is inside."""
        return np.column_stack([region.contains(points) for region in self.regions])

    def turns_into_regions(self, point: np.ndarray, is_continuous: np.ndarray) -> list[np.ndarray]:
        """Each shift by whole turns of the continuous joints that puts a point into some region, the smallest first."""
        toward_seeds = {tuple(turns_toward(point, region.seed_point, is_continuous)) for region in self.regions}
        shifts = sorted({(0.0,) * len(point), *toward_seeds}, key=lambda shift: (np.linalg.norm(shift), shift))
        return [shift for shift in np.array(shifts) if self.holding(point + shift)]

    def joins(self, start: np.ndarray, goal: np.ndarray) -> bool:
        """Whether overlapping regions lead from one point to the other."""
        return not self.connected_to(self.holding(start)).isdisjoint(self.holding(goal))

    def connected_to(self, first: Iterable[int]) -> set[int]:
        """These regions, and all that can be reached from them."""
        reached = set(first)
        frontier = reached
        while frontier:
            frontier = {other for index in frontier for other in self.overlaps[index]} - reached
            reached = reached | frontier
        return reached

    def covers(self, start: np.ndarray, end: np.ndarray) -> bool:
        """Whether every point of a line is in some region."""
        covered = 0.0
        for enters, leaves in sorted(span_inside(region, start, end) for region in self.regions):
            if enters < covered or enters == 0.0:
                covered = max(covered, leaves)
        return covered == 1.0


def _centre_of_overlap(one: Region, other: Region) -> np.ndarray | None:
    """The centre of the largest ball in both, which is Chebyshev's."""
    A = np.vstack([one.A, other.A])
    program = ConicProgram()
    centre = program.variables(A.shape[1])
    radius = program.variables(1, cost=-1.0)
    program.require(Cone.NON_NEGATIVE, [(-A, centre), (-np.ones((len(A), 1)), radius)], np.r_[one.b, other.b])
    program.require(Cone.NON_NEGATIVE, [(-np.eye(1), radius)], _MAX_RADIUS)
    solution = program.solve(_TOLERANCE)
    return None if solution is None or solution.values[radius[0]] < _MIN_RADIUS else solution.values[centre]

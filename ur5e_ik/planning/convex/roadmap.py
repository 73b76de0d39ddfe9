"""`Roadmap`: a graph of convex regions, built once, that gives the same short path every time."""

import itertools
import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import Code, InputError, MoveError
from ur5e_ik.formats.files import PathLike
from ur5e_ik.motion.moves import MAX_SEED, PLANNING_TIME
from ur5e_ik.numerics.checks import finite_rows, finite_vector, non_negative
from ur5e_ik.planning.arguments import checked_count
from ur5e_ik.planning.charts.chart import Chart
from ur5e_ik.planning.convex.conic import solver_library
from ur5e_ik.planning.convex.fingerprint import check_joint_names, fingerprint
from ur5e_ik.planning.convex.free_space import FreeSpace
from ur5e_ik.planning.convex.growing import Guarantee, checked_bounds
from ur5e_ik.planning.convex.region import Region
from ur5e_ik.planning.convex.region_graph import RegionGraph
from ur5e_ik.planning.convex.roadmap_file import MAX_REGIONS, SavedRoadmap, read_roadmap, write_roadmap
from ur5e_ik.planning.convex.routes import Route, find_route
from ur5e_ik.planning.convex.seeding import Progress, Seeder
from ur5e_ik.planning.sampling.budget import WorkBudget
from ur5e_ik.planning.sampling.path_finder import joint_space_state
from ur5e_ik.scene.scene import Scene, workcell_of

DEFAULT_MAX_REGIONS = 60
_MAX_POINTS_ALL_JOINED = 8
_SAME_JOINTS = 1e-5  # rad


class Roadmap:
    """Regions in a scene's joint space, or in the coordinates of a `chart`. It needs the `roadmap` extra.

    Like its scene, it serves one thread at a time.

    Attributes:
        coverage: After `build`, the fraction of the free space within its bounds that the regions hold. Else None.
    """

    def __init__(self, scene: Scene, regions: Iterable[Region], chart: Chart | None = None) -> None:
        solver_library()
        self.scene = scene
        self.chart = chart
        self.coverage: float | None = None
        self._graph = RegionGraph()
        dimension = FreeSpace(workcell_of(scene), chart).dimension
        if not isinstance(regions, Iterable):
            raise InputError(f"regions must be a list of Regions, not {regions!r:.80}")
        listed = list(itertools.islice(regions, MAX_REGIONS + 1))
        if len(listed) > MAX_REGIONS:
            raise InputError(f"a roadmap has at most {MAX_REGIONS} regions")
        for region in listed:
            if not isinstance(region, Region) or len(region.seed_point) != dimension:
                raise InputError(f"each region must be a Region in {dimension} coordinates, not {region!r:.80}")
            self._graph.add(region)

    @classmethod
    def build(
        cls,
        scene: Scene,
        points: ArrayLike,
        chart: Chart | None = None,
        *,
        pairs: Iterable[tuple[int, int]] | None = None,
        coverage: float = 0.0,
        max_regions: int = DEFAULT_MAX_REGIONS,
        max_colliding: float = 0.01,
        confidence: float = 0.95,
        bounds: ArrayLike | None = None,
        near: ArrayLike | None = None,
        seed: int = 0,
        progress: Progress | None = None,
    ) -> "Roadmap":
        """Choose seeds, and grow their regions. Raises MoveError if a point is not free, or a pair cannot be joined.

        Args:
            scene: The robot and its obstacles.
            points: One or more rows of free joints, or of the chart's coordinates, which the regions must hold.
            chart: The regions are in its coordinates.
            pairs: The indices of the points between which a short path is covered. By default they are all pairs of
                up to eight points, and of more, each with the next.
            coverage: Then add regions until they hold this fraction of the free space.
            max_regions: Or until there are so many.
            max_colliding: As for `grow_region`, and so are `confidence`, `near` and `seed`.
            bounds: A row of lower and a row of upper bounds. By default they reach half a turn beyond the points, if
                the limits do.
            progress: Is called now and then with the fraction of a stage that is done, and words for that stage.
        """
        roadmap = cls(scene, [], chart)
        space = FreeSpace(workcell_of(scene), chart, near)
        rows = np.atleast_2d(finite_rows(points, space.dimension, "the points"))
        if not len(rows):
            raise InputError("give at least one point, at which the roadmap begins")
        max_regions = checked_count(max_regions, "max_regions", MAX_REGIONS)
        if progress is not None and not callable(progress):
            raise InputError(f"progress must be a function of a fraction and some words, not {progress!r:.60}")
        wanted = non_negative(coverage, "coverage", 1.0)
        states = [space.free_state(y, f"point {index}") for index, y in enumerate(rows)]
        joined = [(states[first], states[second]) for first, second in _checked_pairs(pairs, len(rows))]

        around = [rows.min(axis=0) - math.pi, rows.max(axis=0) + math.pi]
        rng = np.random.default_rng(int(non_negative(seed, "seed", MAX_SEED)))
        seeder = Seeder(
            space,
            checked_bounds(space, around if bounds is None else bounds, rows),
            Guarantee(max_colliding, confidence).checked(),
            rng,
            progress or (lambda fraction, words: None),
        )
        seeder.join([*joined, *zip(states, states, strict=True)], max_regions)
        roadmap.coverage = seeder.cover(wanted, max_regions)
        roadmap._graph = seeder.graph
        return roadmap

    @classmethod
    def load(cls, path: PathLike, scene: Scene, chart: Chart | None = None, *, any_scene: bool = False) -> "Roadmap":
        """Read what `save` wrote. Raises InputError if it was made for another robot, chart or scene.

        With `any_scene`, other obstacles and shapes are accepted. Routes stay clear, but more of them need a repair.
        """
        roadmap = cls(scene, [], chart)
        saved = read_roadmap(path)
        roadmap._graph = saved.graph
        check_joint_names(path, saved.joint_names, workcell_of(scene))
        if not roadmap._is_on_chart(saved.seed_joints):
            raise InputError(f"{path}: is for {'joint space' if saved.seed_joints is None else 'another chart'}")
        if not any_scene and saved.fingerprint != fingerprint(workcell_of(scene)):
            raise InputError(f"{path}: was built for another scene; build it again, or load it with any_scene=True")
        return roadmap

    @property
    def regions(self) -> list[Region]:
        return list(self._graph.regions)

    def save(self, path: PathLike) -> None:
        """Write the regions, their overlaps and a fingerprint of the scene into a JSON file. Raises InputError."""
        if not self._graph.regions:
            raise InputError("a roadmap without regions cannot be saved")
        names = self.scene.robot.joint_names
        write_roadmap(path, SavedRoadmap(self._graph, names, fingerprint(workcell_of(self.scene)), self._seed_joints()))

    def joins(self, start: ArrayLike, goal: ArrayLike) -> bool:
        """Whether overlapping regions lead from one point to the other."""
        space = FreeSpace(workcell_of(self.scene), self.chart)
        first = finite_vector(start, space.dimension, "the start")
        last = finite_vector(goal, space.dimension, "the goal")
        return self._goal_in_reach(space, first, last) is not None

    def plan(
        self, start: ArrayLike, goal: ArrayLike, *, near: ArrayLike | None = None, planning_time: float = PLANNING_TIME
    ) -> Route:
        """The shortest way that is found through the regions, smooth and proven clear: its `joints`, `gap` and more.

        The ends are joints, or the chart's coordinates. `near` is as for `find_path`. A repair may search for
        `planning_time`, which is counted in samples, so the same query always gives the same route. Raises MoveError.
        """
        space = FreeSpace(workcell_of(self.scene), self.chart, near)
        start_state = space.free_state(start, "the start")
        goal_state = space.free_state(goal, "the goal")
        first = start_state[: space.dimension]
        last = goal_state[: space.dimension]
        for name, point in (("the start", first), ("the goal", last)):
            if not self._graph.turns_into_regions(point, space.is_continuous):
                raise MoveError(Code.NO_PATH, f"{name} is in none of the roadmap's regions")
        reached = self._goal_in_reach(space, first, last)
        if reached is None:
            raise MoveError(Code.NO_PATH, "no overlapping regions of the roadmap lead from the start to the goal")
        if self.chart is None:
            goal_state = joint_space_state(reached)
        budget = WorkBudget(non_negative(planning_time, "planning_time") or PLANNING_TIME)
        route = find_route(self._graph, space, start_state, [goal_state], budget)
        if route is None:
            raise MoveError(Code.NO_PATH, "the way through the regions is blocked, and no repair was found in time")
        return route

    def _goal_in_reach(self, space: FreeSpace, start: np.ndarray, goal: np.ndarray) -> np.ndarray | None:
        """The nearest copy of the goal, by whole turns of continuous joints, that the regions lead to; or None."""
        graph = self._graph
        reached = [
            goal + (goal_turns - start_turns)
            for start_turns in graph.turns_into_regions(start, space.is_continuous)
            for goal_turns in graph.turns_into_regions(goal, space.is_continuous)
            if graph.joins(start + start_turns, goal + goal_turns)
        ]
        return min(reached, key=lambda point: math.dist(point, start), default=None)

    def _seed_joints(self) -> list[list[float]] | None:
        if self.chart is None:
            return None
        return [self.chart.joints(region.seed_point).tolist() for region in self._graph.regions]

    def _is_on_chart(self, seed_joints: list[list[float]] | None) -> bool:
        """Whether the chart gives these joints at the regions' seeds, but for whole turns."""
        if self.chart is None or seed_joints is None:
            return self.chart is None and seed_joints is None
        if len(self.chart.lower) != len(self._graph.regions[0].seed_point):
            return False
        differences = np.array(self._seed_joints()) - seed_joints
        return bool((abs(np.sin(differences / 2.0)) < _SAME_JOINTS).all())


def _checked_pairs(pairs: Iterable[tuple[int, int]] | None, count: int) -> list[tuple[int, int]]:
    if pairs is None:
        indices = range(count)
        return list(
            itertools.combinations(indices, 2) if count <= _MAX_POINTS_ALL_JOINED else itertools.pairwise(indices)
        )
    rows = np.atleast_2d(finite_rows(list(pairs) if isinstance(pairs, Iterable) else pairs, 2, "pairs"))
    if not np.isin(rows, np.arange(count)).all():
        raise InputError(f"pairs must be indices of the points, from 0 to {count - 1}")
    return [(first, second) for first, second in rows.astype(int).tolist()]

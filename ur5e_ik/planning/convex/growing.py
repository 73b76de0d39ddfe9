"""`grow_region`: a large convex region that is nearly all free, after IRIS-NP2.

The polytope begins as the coordinates' bounds. Samples of it that are not free lead to counter-examples, each of which
is cut off by a face, until a statistical test is passed: of N fresh uniform samples, so few are not free that a region
with the fraction `max_colliding` would give as few with a probability under delta_k. The k-th test has
delta_k = (1 - confidence) / (k (k + 1)), and these add up to 1 - confidence.

P. Werner, T. Cohn, R. H. Jiang, T. Seyde, M. Simchowitz, R. Tedrake and D. Rus, "Faster Algorithms for Growing
Collision-Free Convex Polytopes in Robot Configuration Space", 2024.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import Code, InputError, MoveError
from ur5e_ik.motion.moves import MAX_SEED
from ur5e_ik.numerics.checks import finite_rows, non_negative, shape_of
from ur5e_ik.planning.arguments import checked_count
from ur5e_ik.planning.charts.chart import Chart
from ur5e_ik.planning.convex.counter_examples import Core, cutting_faces
from ur5e_ik.planning.convex.free_space import FreeSpace
from ur5e_ik.planning.convex.hit_and_run import mixed, spread_of
from ur5e_ik.planning.convex.region import MAX_FACES, Region
from ur5e_ik.scene.scene import Scene, workcell_of

MIN_COLLIDING = 1e-4
MAX_CONFIDENCE = 1.0 - 1e-6
ITERATIONS = 3
MAX_ITERATIONS = 10

_SEARCH_SAMPLES = 8  # for each that `max_colliding` would leave blocked
_MIN_SEARCH_SAMPLES = 400
_TEST_SAMPLES = 7  # likewise, and for each factor e of 1 / delta_k
_PROMISING = 0.6  # of `max_colliding`; with more blocked in a search, a test would fail
_ROUGH_COLLIDING = 0.08  # at which an iteration ends that only finds the ellipsoid for the next
_SEARCH_SWEEPS = 1
_TEST_SWEEPS = 4
_MIN_SURVIVORS = 10  # samples for each dimension; with fewer, their covariance says little
_RESTART_ROUNDS = 3  # of mixing, after so few have survived
_MIN_WIDTH = 1e-9  # of the bounds


class Guarantee(NamedTuple):
    """With the probability `confidence`, less than the fraction `max_colliding` of a region is not free."""

    max_colliding: float = 0.01
    confidence: float = 0.95

    def checked(self) -> "Guarantee":
        """Raises InputError."""
        if not MIN_COLLIDING <= non_negative(self.max_colliding, "max_colliding") < 1.0:
            raise InputError(f"max_colliding is a fraction from {MIN_COLLIDING:g} to under 1, not {self.max_colliding}")
        if not 0.0 < non_negative(self.confidence, "confidence") <= MAX_CONFIDENCE:
            raise InputError(f"confidence must be above 0 and at most {MAX_CONFIDENCE:g}, not {self.confidence}")
        return Guarantee(float(self.max_colliding), float(self.confidence))

    def test(self, number: int) -> tuple[int, int]:
        """For the test of this number, from 1: how many samples to draw, and the most that may be blocked."""
        from scipy.special import bdtr  # slow to import, and the controller never needs it

        delta = (1.0 - self.confidence) / (number * (number + 1))
        count = max(math.ceil(-_TEST_SAMPLES * math.log(delta) / self.max_colliding), _MIN_SEARCH_SAMPLES)
        chances = bdtr(np.arange(math.ceil(count * self.max_colliding)), count, self.max_colliding)
        return count, int(np.count_nonzero(chances <= delta)) - 1


def grow_region(
    scene: Scene,
    q: ArrayLike,
    chart: Chart | None = None,
    *,
    max_colliding: float = 0.01,
    confidence: float = 0.95,
    iterations: int = ITERATIONS,
    bounds: ArrayLike | None = None,
    near: ArrayLike | None = None,
    seed: int = 0,
) -> Region:
    """A convex region around `q`. With the probability `confidence`, under `max_colliding` of its volume is not free.

    Args:
        scene: The robot and its obstacles.
        q: Free joints, or with a `chart` its coordinates. Two rows are the ends of a clear line, which stays inside.
        chart: The region is in its coordinates. Points that it cannot reach count as collisions.
        max_colliding: A fraction.
        confidence: A probability.
        iterations: Each after the first grows it anew in the shape of the last, which makes it larger.
        bounds: A row of lower and a row of upper bounds, within those of the joints or the chart.
        near: On a chart, joints get the whole turns that bring them nearest to these.
        seed: The same one gives the same region.

    Raises:
        MoveError: `q` is not free, or the free space around it is too thin.
    """
    space = FreeSpace(workcell_of(scene), chart, near)
    guarantee = Guarantee(max_colliding, confidence).checked()
    ends = np.atleast_2d(finite_rows(q, space.dimension, "q"))
    if len(ends) not in (1, 2):
        raise InputError(f"q must be one point, or the two ends of a line, not {len(ends)} rows")
    for end in ends:
        space.free_state(end, "q")
    if len(ends) == 2 and not space.is_line_clear(*ends):
        raise MoveError(Code.KEEP_OUT, "the line between the two rows of q is not clear")
    iterations = checked_count(iterations, "iterations", MAX_ITERATIONS)
    rng = np.random.default_rng(int(non_negative(seed, "seed", MAX_SEED)))
    return grown(space, ends[0], ends[-1], checked_bounds(space, bounds, ends), guarantee, iterations, rng)


def checked_bounds(space: FreeSpace, given: ArrayLike | None, inside: np.ndarray) -> np.ndarray:
    """Lower and upper bounds as two rows, from a user's if there are any. The rows `inside` must be within them."""
    lower, upper = space.bounds_around(inside[0])
    if given is None:
        last_lower, last_upper = space.bounds_around(inside[-1])
        bounds = np.array([np.minimum(lower, last_lower), np.maximum(upper, last_upper)])
    else:
        if shape_of(given) != (2, space.dimension):
            raise InputError(f"bounds must be two rows of {space.dimension} numbers: the lower, and then the upper")
        rows = finite_rows(given, space.dimension, "bounds")
        is_periodic = (lower != space.lower) | (upper != space.upper)
        bounds = np.where(is_periodic, rows, rows.clip(lower, upper))
    if not (bounds[1] - bounds[0] > _MIN_WIDTH).all():
        raise InputError("each coordinate needs some room between its lower and its upper bound")
    if (inside < bounds[0] - _MIN_WIDTH).any() or (inside > bounds[1] + _MIN_WIDTH).any():
        raise InputError("a point that the regions must hold is outside the bounds")
    return bounds


def grown(
    space: FreeSpace,
    start: np.ndarray,
    end: np.ndarray,
    bounds: np.ndarray,
    guarantee: Guarantee,
    iterations: int,
    rng: np.random.Generator,
) -> Region:
    """The region about a clear line, which may be one point."""
    core = Core.of(start, end, np.eye(space.dimension))
    for _ in range(iterations - 1):
        rough = _Growth(space, core, bounds, rng)
        rough.cut_until(_ROUGH_COLLIDING, _MIN_SEARCH_SAMPLES)
        # A point's core becomes the line to the region's middle, so that the region can grow away from a wall.
        middle = rough.samples.mean(axis=0)
        is_moved = (start == end).all() and space.is_line_clear(start, middle)
        core = Core.of(start, middle if is_moved else core.end, spread_of(rough.samples))

    growth = _Growth(space, core, bounds, rng)
    search_count = max(math.ceil(_SEARCH_SAMPLES / guarantee.max_colliding), _MIN_SEARCH_SAMPLES)
    tests = 0
    while True:
        growth.cut_until(_PROMISING * guarantee.max_colliding, search_count)
        tests += 1
        count, most_blocked = guarantee.test(tests)
        if growth.sample(count, _TEST_SWEEPS) <= most_blocked:
            return Region(growth.A, growth.b, (start + end) / 2.0, *guarantee)
        growth.cut()


class _Growth:
    """A polytope `A @ y <= b` that shrinks toward its core, with uniform `samples` of it."""

    def __init__(self, space: FreeSpace, core: Core, bounds: np.ndarray, rng: np.random.Generator) -> None:
        identity = np.eye(space.dimension)
        self.A = np.vstack([-identity, identity])
        self.b = np.r_[-bounds[0], bounds[1]]
        self.samples = rng.uniform(bounds[0], bounds[1], (_MIN_SEARCH_SAMPLES, space.dimension))
        self._are_free = np.empty(0, bool)  # for each sample, after `sample`
        self._space = space
        self._core = core
        self._rng = rng

    def cut_until(self, fraction: float, max_count: int) -> None:
        """Cut until no more than this fraction of `max_count` samples is blocked. Fewer serve while many are."""
        count = _MIN_SEARCH_SAMPLES
        while True:
            blocked = self.sample(count, _SEARCH_SWEEPS)
            if blocked <= fraction * count and count == max_count:
                return
            if blocked:
                self.cut()
            if blocked < 2 * _SEARCH_SAMPLES:
                count = min(2 * count, max_count)

    def sample(self, count: int, sweeps: int) -> int:
        """Draw new `samples`, and return how many are not free."""
        starts = np.resize(self.samples, (count, self._space.dimension))
        self.samples = mixed(starts, self.A, self.b, sweeps, self._rng)
        self._are_free = self._space.are_free(self.samples)
        return count - int(np.count_nonzero(self._are_free))

    def cut(self) -> None:
        """Add faces for those of the samples just drawn that are not free."""
        blocked = self.samples[~self._are_free]
        normals, levels = cutting_faces(self._space, self._core, self.A, self.b, blocked, self.samples[self._are_free])
        self.A = np.vstack([self.A, normals])
        self.b = np.r_[self.b, levels]
        if len(self.b) > MAX_FACES:
            raise MoveError(
                Code.NO_PATH,
                f"the free space here is too thin or too curved for a region of {MAX_FACES} faces; "
                "choose a point with more room, or raise max_colliding",
            )
        is_inside = (self.samples @ normals.T < levels).all(axis=1)
        if np.count_nonzero(is_inside) >= _MIN_SURVIVORS * self._space.dimension:
            self.samples = self.samples[is_inside]
        else:
            self._restart_chains()

    def _restart_chains(self) -> None:
        """Draw each sample in along its ray from the core, to a random place inside, and let them spread from there."""
        anchors = self._core.nearest(self.samples[:_MIN_SEARCH_SAMPLES])
        rays = self.samples[: len(anchors)] - anchors
        overshoots = ((rays @ self.A.T) / np.maximum(self.b - anchors @ self.A.T, _MIN_WIDTH)).max(axis=1)
        fractions = self._rng.random(len(rays)) ** (1.0 / self._space.dimension) / np.maximum(overshoots, 1.0)
        self.samples = anchors + fractions[:, None] * rays
        for _ in range(_RESTART_ROUNDS):
            self.samples = mixed(self.samples, self.A, self.b, _SEARCH_SWEEPS, self._rng)

"""Finds the points of a polytope that are not free and nearest to its core, and the faces that cut them off.

The core is a point or a line that must stay inside. Distances are measured in the metric of an ellipsoid y = L u, with
|u| = 1. For each sample that is not free, the program

    minimise    the distance from the core to y
    subject to  y is not free, and is in the polytope

is solved by the steps of Hasofer and Lind: the violated constraint's gradient says in which direction from the core the
nearest such point would lie if that constraint were linear. The vector checker then searches along that ray, so every
iterate is a true counter-example, however wrong the gradient is.

Two faces could cut a counter-example off: the obstacle's tangent plane, and the plane that faces the core. They are the
same at an optimum that no earlier face holds back. Elsewhere, the one that keeps more free samples is taken, which
gives several times the volume.
"""

from typing import NamedTuple

import numpy as np

from ur5e_ik.planning.convex.free_space import FreeSpace

STEP_BACK = 0.01  # of a face from its counter-example, in the coordinates' units
_MAX_STEP_BACK = 0.5  # of the way from there to the core
_MIN_HEIGHT = 0.1  # of a tangent plane above the core, beside that of the other face
_MAX_FACES_AT_ONCE = 32
_DESCENT_STEPS = 2
_BLENDS = np.array([1.0, 0.5, 0.2])  # of the gradient's direction with the present one
_MIN_GAIN = 0.005  # of the distance; a point that gains less in a step has converged
_RAY_POINTS = 8  # that are checked on a ray at once
_RAY_ROUNDS = 3  # each of which looks between two points of the one before
_TINY = 1e-300  # keeps a division finite


class Core(NamedTuple):
    """The line from `start` to `end`, which may be one point, and the matrix L of the metric with its inverse."""

    start: np.ndarray
    end: np.ndarray
    spread: np.ndarray
    whitening: np.ndarray

    @classmethod
    def of(cls, start: np.ndarray, end: np.ndarray, spread: np.ndarray) -> "Core":
        return cls(start, end, spread, np.linalg.inv(spread))

    def nearest(self, points: np.ndarray) -> np.ndarray:
        """Its point that is nearest to each row."""
        along = self.whitening @ (self.end - self.start)
        fractions = (points - self.start) @ self.whitening.T @ along / (along @ along + _TINY)
        return self.start + fractions.clip(0.0, 1.0)[:, None] * (self.end - self.start)

    def heights(self, normals: np.ndarray, points: np.ndarray) -> np.ndarray:
        """How far it is behind each plane, which has a unit normal and goes through a point."""
        return np.sum(normals * points, axis=1) - np.maximum(normals @ self.start, normals @ self.end)

    def distances(self, points: np.ndarray) -> np.ndarray:
        return np.linalg.norm((points - self.nearest(points)) @ self.whitening.T, axis=1)


def cutting_faces(
    space: FreeSpace, core: Core, A: np.ndarray, b: np.ndarray, blocked: np.ndarray, free: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """New rows for A and b, from the samples of that polytope that are blocked and free. The core stays inside."""
    samples = blocked[np.argsort(core.distances(blocked))[:_MAX_FACES_AT_ONCE]]
    points = _first_blocked(space, core.nearest(samples), samples, samples)
    is_moving = np.ones(len(points), bool)
    for _ in range(_DESCENT_STEPS):
        before = core.distances(points)
        points[is_moving] = _descended(space, core, A, b, points[is_moving])
        is_moving &= core.distances(points) < (1.0 - _MIN_GAIN) * before
        if not is_moving.any():
            break

    points = points[np.argsort(core.distances(points))]
    normals = _best_normals(space, core, points, free)
    step_backs = np.minimum(STEP_BACK, _MAX_STEP_BACK * core.heights(normals, points))
    levels = np.sum(normals * points, axis=1) - step_backs
    is_cut_off = points @ normals.T > levels
    chosen: list[int] = []
    for index in range(len(points)):
        if not is_cut_off[index, chosen].any():
            chosen.append(index)
    return normals[chosen], levels[chosen]


def _best_normals(space: FreeSpace, core: Core, points: np.ndarray, free: np.ndarray) -> np.ndarray:
    """For each counter-example, the outward unit normal of a face through it."""

    def kept_by(normals: np.ndarray) -> np.ndarray:
        return np.count_nonzero(free @ normals.T < np.sum(normals * points, axis=1), axis=0)

    facing = _unit((points - core.nearest(points)) @ core.whitening.T @ core.whitening)
    tangent = _unit(-space.ways_out(points))
    keeps_core = core.heights(tangent, points) > _MIN_HEIGHT * core.heights(facing, points)
    return np.where((keeps_core & (kept_by(tangent) >= kept_by(facing)))[:, None], tangent, facing)


def _descended(space: FreeSpace, core: Core, A: np.ndarray, b: np.ndarray, points: np.ndarray) -> np.ndarray:
    """For each counter-example, one that is nearer to the core; or itself."""
    anchors = core.nearest(points)
    offsets = (points - anchors) @ core.whitening.T
    inward = _unit(-space.ways_out(points) @ core.spread)
    blends = _BLENDS[:, None, None]
    directions = _unit(blends * inward + (1.0 - blends) * _unit(offsets))
    rays = (directions * np.linalg.norm(offsets, axis=1)[:, None]) @ core.spread.T
    rays /= np.maximum(((rays @ A.T) / np.maximum(b - anchors @ A.T, _TINY)).max(axis=2), 1.0)[:, :, None]

    dimension = points.shape[1]
    starts = np.tile(anchors, (len(_BLENDS), 1))
    found = _first_blocked(space, starts, starts + rays.reshape(-1, dimension), np.tile(points, (len(_BLENDS), 1)))
    best = core.distances(found).reshape(len(_BLENDS), -1).argmin(axis=0)
    return found.reshape(len(_BLENDS), -1, dimension)[best, np.arange(len(points))]


def _first_blocked(space: FreeSpace, starts: np.ndarray, ends: np.ndarray, defaults: np.ndarray) -> np.ndarray:
    """On each line from a free start to an end, the first point that is found not to be free; or else its default."""
    found = defaults.copy()
    lines = np.arange(len(starts))
    counts = np.arange(1, _RAY_POINTS + 1)[:, None]
    for _ in range(_RAY_ROUNDS):
        steps = (ends - starts) / _RAY_POINTS
        grid = starts[:, None] + counts * steps[:, None]
        is_blocked = ~space.are_free(grid.reshape(-1, starts.shape[1])).reshape(len(lines), _RAY_POINTS)
        has_hit = is_blocked.any(axis=1)
        lines = lines[has_hit]
        if not len(lines):
            break
        ends = grid[has_hit, is_blocked[has_hit].argmax(axis=1)]
        starts = ends - steps[has_hit]
        found[lines] = ends
    return found


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + _TINY)

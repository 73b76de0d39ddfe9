"""Moves a path out of the collisions that it grazes, and otherwise keeps it as it is.

A shortest way hugs the corners of its regions, which is where they leave collisions in. Its worst point is pushed out
across the path, along the gradient of its distance, and becomes a corner. That is repeated until none is too near.
"""

import itertools
import math

import numpy as np

from ur5e_ik.planning.convex.free_space import FreeSpace

_SPACING = 0.015  # of the points that are looked at, in the coordinates' units
_MAX_NUDGES = 20
_ENOUGH_CLEARANCE = 0.001  # m
_AIMED_CLEARANCE = 0.003  # m
_END_SHARE = 0.7  # of an end's own clearance, if that is less than enough
_MAX_STEP = 0.1  # in the coordinates' units
_STEP_INTO_CHART = 0.02  # likewise, for a point that has no joints and so no distance
_MIN_SLOPE = 1e-9


def nudged(space: FreeSpace, path: np.ndarray) -> np.ndarray:
    """Rows of coordinates with the same ends, whose lines are more likely to be clear. Nothing is proven of them."""
    corners = list(path)
    enough = min(_ENOUGH_CLEARANCE, _END_SHARE * space.clearances(path[[0, -1]]).min())
    worst = [_worst_on(space, *line) for line in itertools.pairwise(corners)]
    for _ in range(_MAX_NUDGES):
        index = min(range(len(worst)), key=lambda line: worst[line][0])
        clearance, point = worst[index]
        step = None if clearance >= enough else _step_out(space, point, clearance, corners[index + 1] - corners[index])
        if step is None:
            break
        # A point beside an inner corner takes its place.
        before = index - (index > 0 and math.dist(point, corners[index]) <= _SPACING)
        after = index + 1 + (index + 2 < len(corners) and math.dist(point, corners[index + 1]) <= _SPACING)
        moved = np.clip(point + step, np.minimum(space.lower, point), np.maximum(space.upper, point))
        worst[before:after] = [_worst_on(space, corners[before], moved), _worst_on(space, moved, corners[after])]
        corners[before + 1 : after] = [moved]
    return np.array(corners)


def _worst_on(space: FreeSpace, start: np.ndarray, end: np.ndarray) -> tuple[float, np.ndarray]:
    """The least clearance along a line, and where: the middle one, if several points have it."""
    points = np.linspace(start, end, math.ceil(math.dist(start, end) / _SPACING) + 2)
    clearances = space.clearances(points)
    least = np.flatnonzero(clearances == clearances.min())
    return float(clearances.min()), points[least[len(least) // 2]]


def _step_out(space: FreeSpace, point: np.ndarray, clearance: float, along: np.ndarray) -> np.ndarray | None:
    """Newton's step toward the aimed clearance, at right angles to `along`. None if no gradient leads that way."""
    gradient = space.ways_out(point[None])[0]
    gradient -= along * (gradient @ along) / max(along @ along, _MIN_SLOPE)
    slope = float(np.linalg.norm(gradient))
    if not slope > _MIN_SLOPE:
        return None
    length = min((_AIMED_CLEARANCE - clearance) / slope, _MAX_STEP) if math.isfinite(clearance) else _STEP_INTO_CHART
    return length * gradient / slope

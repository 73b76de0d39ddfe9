"""Whether two meshes that are two revolute joints apart can ever touch.

Seen from the link between them, each turns about its own joint, whatever the other does. So they can touch only if the
two volumes that they sweep meet. Those are marked on a grid, and cells that are neighbours count as meeting.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ur5e_ik.collision.fitting.surface import area_of, surface_points

_CELL = 0.002  # m, unless that would make too many cells or points
_MAX_CELLS = 2_000_000
_MAX_POINTS = 100_000


class Sweep(NamedTuple):
    """N x 3 x 3 triangles, in m, that turn from `low` to `high` rad about the z axis of a frame at a 4x4 `pose`."""

    triangles: np.ndarray
    pose: np.ndarray
    low: float
    high: float


def can_touch(one: Sweep, other: Sweep) -> bool:
    """False if they stay some millimetres apart at all angles. Both poses are in one frame."""
    bounds = np.array([_bounds_of(one), _bounds_of(other)])
    low = bounds[:, 0].max(axis=0) - 2.0 * _CELL
    size = bounds[:, 1].min(axis=0) + 2.0 * _CELL - low
    if (size <= 0.0).any():
        return False
    area = max(area_of(one.triangles), area_of(other.triangles))
    cell = max(_CELL, np.cbrt(size.prod() / _MAX_CELLS), math.sqrt(area / _MAX_POINTS))
    shape = np.ceil(size / cell).astype(int)
    near_one = ndimage.maximum_filter(_swept_cells(one, low, cell, shape), size=3)
    return bool((near_one & _swept_cells(other, low, cell, shape)).any())


def _bounds_of(sweep: Sweep) -> np.ndarray:
    """The least and the greatest corner of a box about the cylinder that a whole turn fills."""
    corners = sweep.triangles.reshape(-1, 3)
    axis = sweep.pose[:3, 2]
    ends = sweep.pose[:3, 3] + np.outer([corners[:, 2].min(), corners[:, 2].max()], axis)
    across = np.hypot(corners[:, 0], corners[:, 1]).max() * np.sqrt((1.0 - axis**2).clip(min=0.0))
    return np.array([ends.min(axis=0) - across, ends.max(axis=0) + across])


def _swept_cells(sweep: Sweep, corner: np.ndarray, cell: float, shape: np.ndarray) -> np.ndarray:
    """For each cell of a grid, whether the surface passes through it.

    The surface is marked on a second grid, of radius, height and angle, where to sweep is to widen along the last.
    """
    rotation = sweep.pose[:3, :3].astype(np.float32)
    start = ((corner + 0.5 * cell - sweep.pose[:3, 3]) @ rotation).astype(np.float32)
    i, j, k = (np.float32(cell) * index.astype(np.float32) for index in np.indices(tuple(shape), sparse=True))
    x, y, z = (start[axis] + i * rotation[0, axis] + j * rotation[1, axis] + k * rotation[2, axis] for axis in range(3))
    radii = np.hypot(x, y)
    bottom = z.min()
    angle_count = math.ceil(math.tau * radii.max() / cell) + 1

    def cells_of(radii: np.ndarray, heights: np.ndarray, angles: np.ndarray) -> tuple[np.ndarray, ...]:
        turns = np.floor(angles * (angle_count / math.tau)).astype(np.int32) % angle_count
        return (radii / cell).astype(np.int32), np.floor((heights - bottom) / cell).astype(np.int32), turns

    wanted = cells_of(radii, z, np.arctan2(y, x))
    is_swept = np.zeros((wanted[0].max() + 1, wanted[1].max() + 1, angle_count), bool)
    points = surface_points(sweep.triangles, cell)
    span = min(sweep.high - sweep.low, math.tau)
    middle = 0.5 * (sweep.low + sweep.high) if span < math.tau else 0.0
    marked = cells_of(np.hypot(*points[:, :2].T), points[:, 2], np.arctan2(points[:, 1], points[:, 0]) + middle)
    is_on_grid = (marked[0] < is_swept.shape[0]) & (marked[1] >= 0) & (marked[1] < is_swept.shape[1])
    is_swept[tuple(index[is_on_grid] for index in marked)] = True
    if span == math.tau:
        return np.asarray(is_swept.any(axis=2))[wanted[:2]]
    width = 2 * math.ceil(0.5 * span * angle_count / math.tau) + 1
    return ndimage.maximum_filter1d(is_swept, width, mode="wrap")[wanted]

"""`HeightMap`: the ground under the hopper."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import InputError
from ur5e_ik.numerics.checks import MAX_VALUE, finite_vector, non_negative

MAX_HEIGHTS = 4096 * 4096
_MIN_SPACING = 1e-3  # m
_PATCH_REACH = 0.4  # m, to each side of the point that it is made for


class Patch(NamedTuple):
    """A rectangle of ground that is one smooth surface.

    With u and v the x and y from `origin`, its height is c[0] + c[1] u + c[2] v + c[3] u v.
    """

    origin: np.ndarray
    c: np.ndarray
    lower: np.ndarray  # its least x and y
    upper: np.ndarray


class HeightMap:
    """Ground whose height at x = origin[0] + i spacing, y = origin[1] + j spacing is heights[i, j]. All is in m.

    It is bilinear between those points, and beyond its edges it goes on as it is there. A gap is a place that is deep.
    """

    def __init__(self, heights: ArrayLike, spacing: float, origin: ArrayLike = (0.0, 0.0)) -> None:
        try:
            self.heights = np.array(heights, float)
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"the heights must be rows of numbers: {error}") from None
        if self.heights.ndim != 2 or not 1 <= self.heights.size <= MAX_HEIGHTS:
            raise InputError(
                f"the heights must be rows of up to {MAX_HEIGHTS} numbers in all, not {self.heights.shape}"
            )
        if not np.abs(self.heights).max() <= MAX_VALUE:
            raise InputError("the heights must be finite; a gap is a place that is deep, such as -1")
        self.heights.flags.writeable = False
        self.spacing = non_negative(spacing, "the spacing")
        if self.spacing < _MIN_SPACING:
            raise InputError(f"the spacing is {self.spacing:g} m; it must be {_MIN_SPACING:g} or more")
        self.origin = finite_vector(origin, 2, "the origin")

    def height_at(self, points: ArrayLike) -> Any:
        """The height under a point, or under each of an array of them. Only their x and y count."""
        return _bilinear(*self._surfaces_under(points))

    def slope_at(self, points: ArrayLike) -> np.ndarray:
        """The rise along x and along y, in m per m, under a point or under each of an array of them."""
        c, u, v = self._surfaces_under(points)
        return np.stack([c[1] + c[3] * v, c[2] + c[3] * u], axis=-1) / self.spacing

    def _surfaces_under(self, points: ArrayLike) -> tuple[np.ndarray, Any, Any]:
        """For each point, the coefficients of its cell, and how far across that it is along x and along y."""
        try:
            xy = np.asarray(points, float)[..., :2]
        except (TypeError, ValueError, OverflowError, IndexError):
            xy = np.empty(0)
        if xy.shape[-1] != 2 or not np.isfinite(xy).all():
            raise InputError(f"a point on the ground needs a finite x and y, not {points!r:.60}")
        places = ((xy - self.origin) / self.spacing).clip(-1, self.heights.shape)  # nothing changes further out
        cells = np.floor(places).astype(int)
        u, v = np.moveaxis(places - cells, -1, 0)
        return self._polynomials(cells), u, v

    def _polynomials(self, cells: np.ndarray) -> np.ndarray:
        """The four coefficients of each cell's surface, over fractions of the cell."""
        i, j = np.moveaxis(cells, -1, 0)
        corner = self._nodes(i, j)
        along_x = self._nodes(i + 1, j) - corner
        along_y = self._nodes(i, j + 1) - corner
        return np.array([corner, along_x, along_y, self._nodes(i + 1, j + 1) - corner - along_x - along_y])

    def _nodes(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        rows, columns = self.heights.shape
        return self.heights[np.clip(i, 0, rows - 1), np.clip(j, 0, columns - 1)]


# What only the solver needs. These are no methods, since those of a `HeightMap` are public.


def grid_crossings(terrain: HeightMap, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where lines between N x 3 points cross the grid: the index of each crossing's line, and its point."""
    indices = []
    points = []
    for axis, size in enumerate(terrain.heights.shape):
        first, last = ((rows[:, axis] - terrain.origin[axis]) / terrain.spacing for rows in (starts, ends))
        low, high = np.sort(np.floor([first, last]).clip(-1, size - 1).astype(int), axis=0)
        counts = high - low
        lines = np.repeat(np.arange(len(starts)), counts)
        nodes = high[lines] - (np.arange(len(lines)) - (np.cumsum(counts) - counts)[lines])
        fractions = (nodes - first[lines]) / (last - first)[lines]
        indices.append(lines)
        points.append(starts[lines] + fractions[:, None] * (ends - starts)[lines])
    return np.concatenate(indices), np.vstack(points)


def patch_at(terrain: HeightMap, point: np.ndarray, tolerance: float) -> Patch:
    """The cell that a point is in, and as many around it as have the same surface, within `tolerance` m."""
    cell = np.floor((point[:2] - terrain.origin) / terrain.spacing).astype(int)
    c = terrain._polynomials(cell)
    reach = int(_PATCH_REACH / terrain.spacing) + 1
    offsets = np.arange(-reach, reach + 2)
    u = offsets[:, None]
    v = offsets[None, :]
    is_same = abs(terrain._nodes(cell[0] + u, cell[1] + v) - _bilinear(c, u, v)) < tolerance

    # The rectangle of nodes grows on each side in turn. These are its first and last indices into `is_same`.
    low = np.array([reach, reach])
    high = low + 1
    if is_same.all():
        low[:] = 0
        high[:] = len(offsets) - 1
    has_grown = True
    while has_grown:
        has_grown = False
        for axis, lines in enumerate((is_same, is_same.T)):
            across = slice(low[1 - axis], high[1 - axis] + 1)
            if low[axis] > 0 and lines[low[axis] - 1, across].all():
                low[axis] -= 1
                has_grown = True
            if high[axis] < len(offsets) - 1 and lines[high[axis] + 1, across].all():
                high[axis] += 1
                has_grown = True
    origin = terrain.origin + terrain.spacing * cell
    in_metres = c / terrain.spacing ** np.array([0, 1, 1, 2])
    return Patch(origin, in_metres, origin + terrain.spacing * offsets[low], origin + terrain.spacing * offsets[high])


def agrees_with(terrain: HeightMap, patch: Patch, point: np.ndarray, tolerance: float) -> bool:
    """Whether the whole cell that a point is in has the patch's surface, within `tolerance` m."""
    cell = np.floor((point[:2] - terrain.origin) / terrain.spacing).astype(int)
    corners = cell + np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    u, v = (terrain.origin + terrain.spacing * corners - patch.origin).T
    return bool(abs(terrain._nodes(*corners.T) - _bilinear(patch.c, u, v)).max() < tolerance)


def _bilinear(c: np.ndarray, u: Any, v: Any) -> Any:
    return c[0] + c[1] * u + c[2] * v + c[3] * u * v


FLAT = HeightMap([[0.0]], spacing=1.0)

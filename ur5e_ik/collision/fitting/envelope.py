"""`Envelope`: the space within some distance of a mesh, which a shape that is fitted to it may fill."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ur5e_ik.collision.fitting.surface import area_of, edge_lengths, surface_points

_CELLS_PER_TOLERANCE = 2.5
_POINTS_PER_TOLERANCE = 3.0
# A large mesh is sampled more coarsely, so as to stay near these.
_MAX_CELLS = 400_000
_MAX_SURFACE_POINTS = 40_000
_MAX_POINTS_ON_EDGES = 1_000_000
_MAX_CELLS_ACROSS = 500
_CELL_ERROR = 0.9  # of a cell: how much nearer than its cell a point may be
_MIN_CREASE_DISTANCE = 0.75  # of the tolerance
_SHARE_OF_A_GAP = 0.36  # how much of the way to a neighbour the envelope may take
_MIN_FRACTION = 0.35  # of the tolerance, however near a neighbour is
_CORE_STRIDE = 3  # cells between two points of the core


class Envelope:
    """A mesh grown by `tolerance`, with its cavities filled. The mesh need not be closed, nor its faces oriented.

    A cavity counts as filled if a ball with the radius `tolerance` cannot enter it. All lengths are in one unit.

    Attributes:
        required: N x 3 points that a shape must contain: the mesh's surface, and a coarse lattice of its inside.
        boundary: M x 3 points on the envelope's surface. A shape that contains none of them is within the tolerance.
        centres: K x 3 points of a lattice that fills the envelope.
    """

    def __init__(self, triangles: np.ndarray, tolerance: float, neighbours: np.ndarray | None = None) -> None:
        """`neighbours` are N x 3 points of what passes close by. The envelope leaves them over half of the gap."""
        self.tolerance = tolerance
        spacing = max(
            tolerance / _POINTS_PER_TOLERANCE,
            np.sqrt(area_of(triangles) / _MAX_SURFACE_POINTS),
            edge_lengths(triangles).max(axis=1).sum() / _MAX_POINTS_ON_EDGES,
        )
        surface = surface_points(triangles, spacing)
        extent = np.ptp(surface, axis=0) + 2.0 * tolerance
        self._cell = max(
            tolerance / _CELLS_PER_TOLERANCE, np.cbrt(extent.prod() / _MAX_CELLS), extent.max() / _MAX_CELLS_ACROSS
        )
        # Short of the tolerance, so that a gap which is just wide enough to count has cells in it. But not so short
        # that the outside leaks in between two points of the surface.
        reach = max(tolerance - _CELL_ERROR * self._cell, self._cell, spacing)
        padding = max(reach, tolerance) + 2.0 * self._cell
        self._corner = surface.min(axis=0) - padding
        is_empty = np.ones(self._cells_of(surface.max(axis=0) + padding) + 1, bool)
        is_empty[tuple(self._cells_of(surface).T)] = False

        regions, _ = ndimage.label(self._cell * ndimage.distance_transform_edt(is_empty) > reach)
        is_inside = regions != regions[0, 0, 0]
        self._depths = self._cell * ndimage.distance_transform_edt(is_inside) - (reach - tolerance) - 0.5 * self._cell
        self.centres = self._points_of(is_inside)

        is_core = np.zeros_like(is_inside)
        is_core[::_CORE_STRIDE, ::_CORE_STRIDE, ::_CORE_STRIDE] = True
        is_core &= self._depths > tolerance + reach + self._cell
        self.required = np.concatenate([surface, self._points_of(is_core)])

        around = self._points_of(ndimage.binary_dilation(is_inside) & ~is_inside)
        tree = KDTree(surface)
        distances, nearest = tree.query(around)
        boundary = surface[nearest] + (around - surface[nearest]) * (tolerance / distances)[:, None]
        # In a crease, a point that has moved away from one face has come nearer to the other.
        is_kept = tree.query(boundary)[0] > _MIN_CREASE_DISTANCE * tolerance
        if neighbours is not None:
            gaps, _ = KDTree(neighbours).query(surface[nearest], distance_upper_bound=tolerance / _SHARE_OF_A_GAP)
            fractions = np.clip(_SHARE_OF_A_GAP * gaps / tolerance, _MIN_FRACTION, 1.0)
            boundary = surface[nearest] + (boundary - surface[nearest]) * fractions[:, None]
        self.boundary = boundary[is_kept]

    def depth_at(self, points: np.ndarray) -> np.ndarray:
        """Roughly, the radius of the largest ball within the envelope about each point (... x 3)."""
        cells = self._cells_of(points).clip(0, np.subtract(self._depths.shape, 1))
        return self._depths[tuple(np.moveaxis(cells, -1, 0))]

    def _cells_of(self, points: np.ndarray) -> np.ndarray:
        return np.rint((points - self._corner) / self._cell).astype(int)

    def _points_of(self, is_chosen: np.ndarray) -> np.ndarray:
        return self._corner + self._cell * np.argwhere(is_chosen)

"""Boxes about a mesh: one, and then more, by splitting whichever stands most proud. Rows are those of `LinkShape`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ur5e_ik.collision.fitting.envelope import Envelope
from ur5e_ik.collision.fitting.surface import edge_lengths, halved
from ur5e_ik.collision.link_shape import box_about, pose_of_box

_POINTS_ALONG_A_SIDE = 40  # at most, where a box's faces are measured
_CUTS = 16  # places along each axis at which a split is tried
_POINTS_FOR_A_CUT = 4000
_MAX_PIECES = 200_000  # triangles, past which none is split to follow a cut more closely
# In tolerances:
_MAX_OUTER_DEPTH = 1.5  # a point that is deeper in the envelope is inside the mesh, and so does not stand proud
_MAX_OVERHANG = 0.1  # a triangle that reaches further than this to both sides of a cut is split


class BoxFit(NamedTuple):
    """K x 9 boxes that contain every triangle, and how far they stand out from the mesh."""

    boxes: np.ndarray
    proud: float


class _Part(NamedTuple):
    triangles: np.ndarray
    box: np.ndarray
    proud: float


def box_fits(triangles: np.ndarray, envelope: Envelope) -> Iterator[BoxFit]:
    """The fit with one box, with two, and so on, for as long as there is a part to split."""
    axes = _best_axes(envelope.required, envelope.tolerance)
    tree = KDTree(envelope.required)

    def part_of(own: np.ndarray) -> _Part:
        box = box_about(own.reshape(-1, 3), axes)
        points = _on_faces(box, envelope.tolerance)
        outside = points[envelope.depth_at(points) < _MAX_OUTER_DEPTH * envelope.tolerance]
        return _Part(own, box, float(np.max(tree.query(outside)[0], initial=0.0)))

    parts = [part_of(triangles)]
    while True:
        parts.sort(key=lambda part: part.proud)
        yield BoxFit(np.array([part.box for part in parts]), parts[-1].proud)
        halves = _split(parts.pop().triangles, axes, envelope)
        if not all(map(len, halves)):
            return
        parts += map(part_of, halves)


def _best_axes(points: np.ndarray, tolerance: float) -> np.ndarray:
    """The mesh's own axes, or its principal ones, whichever give the smaller box."""
    _, principal = np.linalg.eigh(np.cov(points.T) if len(points) > 1 else np.eye(3))
    principal[:, 2] *= np.linalg.det(principal)
    return min(np.eye(3), principal, key=lambda axes: np.prod(np.ptp(points @ axes, axis=0) + tolerance))


def _on_faces(box: np.ndarray, tolerance: float) -> np.ndarray:
    """N x 3 points of a grid on a box's faces."""
    counts = np.clip(np.ceil(2.0 * box[3:6] / tolerance).astype(int) + 1, 2, _POINTS_ALONG_A_SIDE)
    grid = np.stack(np.meshgrid(*(np.linspace(-0.5, 0.5, count) for count in counts)), axis=-1).reshape(-1, 3)
    pose = pose_of_box(box)
    return (grid[abs(grid).max(axis=1) == 0.5] * box[3:6]) @ pose[:3, :3].T + pose[:3, 3]


def _split(triangles: np.ndarray, axes: np.ndarray, envelope: Envelope) -> tuple[np.ndarray, np.ndarray]:
    """The triangles on either side of the plane that leaves the least volume in the two boxes."""
    tolerance = envelope.tolerance
    corners = triangles.reshape(-1, 3) @ axes
    points = envelope.required[:: max(len(envelope.required) // _POINTS_FOR_A_CUT, 1)] @ axes
    points = points[((points >= corners.min(axis=0)) & (points <= corners.max(axis=0))).all(axis=1)]

    def volume(side: np.ndarray) -> float:
        return float(np.prod(np.ptp(side, axis=0) + tolerance)) if len(side) else 0.0

    def volume_after(axis: int, place: float) -> float:
        is_below = points[:, axis] < place
        return volume(points[is_below]) + volume(points[~is_below])

    def best_between(axis: int, low: float, high: float) -> float:
        return min(np.linspace(low, high, _CUTS + 1)[1:-1], key=lambda place: volume_after(axis, place))

    cuts = []
    for axis, (low, high) in enumerate(zip(corners.min(axis=0), corners.max(axis=0), strict=True)):
        rough = best_between(axis, low, high)
        step = (high - low) / _CUTS
        cuts.append((axis, best_between(axis, rough - step, rough + step)))
    axis, place = min(cuts, key=lambda cut: volume_after(*cut))

    while len(triangles) < _MAX_PIECES:
        heights = triangles @ axes[:, axis] - place
        is_across = np.minimum(heights.max(axis=1), -heights.min(axis=1)) > _MAX_OVERHANG * tolerance
        if not is_across.any():
            break
        across = triangles[is_across]
        triangles = np.concatenate([triangles[~is_across], halved(across, edge_lengths(across))])
    heights = triangles @ axes[:, axis] - place
    is_below = heights.max(axis=1) < -heights.min(axis=1)
    return triangles[is_below], triangles[~is_below]

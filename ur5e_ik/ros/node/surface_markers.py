"""Markers of meshes and clouds. They are large, so they are thinned out, sent as bytes, and paced."""

import math
import struct
import time
from collections.abc import Iterable, Sequence

import numpy as np
from geometry_msgs.msg import Point
from rclpy.serialization import serialize_message
from visualization_msgs.msg import Marker, MarkerArray

from ur5e_ik.collision.shapes import CollisionBody
from ur5e_ik.collision.solids import surfaces_of
from ur5e_ik.ros.convert import fill_pose
from ur5e_ik.ros.node.repeated_markers import RepeatedMarkers
from ur5e_ik.ros.node.shape_markers import KEEP_OUT_COLOUR, Erasures, new_marker

MAX_DRAWN_TRIANGLES = 8000  # of all meshes together
MAX_DRAWN_POINTS = 4000  # of all clouds together
_MIN_DRAWN = 50  # triangles or points of one obstacle, however many there are
_BYTES_PER_SECOND = 500_000  # that one publisher sends at most, over time
_POINT_SIZE = (0.01, 0.01, 0.0)  # m
_UNSCALED = (1.0, 1.0, 1.0)
_FINEST_GRID = 256  # cells along a mesh's longest side
_COARSENING = 0.75  # of the cells, from one try to the next

# Each marker is serialised with this one point, whose bytes are then replaced by those of all its points.
_PLACEHOLDER = (1.2345678901e300, -2.3456789012e300, 3.4567890123e300)
_PLACEHOLDER_BYTES = struct.pack("<I3d", 1, *_PLACEHOLDER)  # in CDR: the count, and the coordinates


class SurfaceMarkers:
    """Publishes the markers of some obstacles that are surfaces, all in each message, and only when they change."""

    def __init__(self, publisher: RepeatedMarkers, namespace: str) -> None:
        """A marker's own namespace is the obstacle's name under `namespace`."""
        self._publisher = publisher
        self._namespace = namespace
        self._bodies: Sequence[CollisionBody] = []
        self._published: Sequence[CollisionBody] = []
        self._erasures = Erasures()
        # What is drawn for an array of elements, by its id and the most to draw. Holding it keeps the id its own.
        self._thinned: dict[tuple[int, int], tuple[np.ndarray, np.ndarray]] = {}
        self._next_time = 0.0  # s, on the monotonic clock

    def show(self, bodies: Sequence[CollisionBody]) -> None:
        """These are to be drawn, in place of the last."""
        self._bodies = bodies

    def is_due(self) -> bool:
        """Whether there is a change to publish, and the last message has had its time."""
        return self._bodies != self._published and time.monotonic() >= self._next_time

    def publish(self) -> None:
        """It takes long, so call it beside the tick."""
        self._published = self._bodies
        markers, points = self._markers()
        data = serialised([*self._erasures.before(markers), *markers], points)
        self._publisher.publish(data)
        self._next_time = time.monotonic() + len(data) / _BYTES_PER_SECOND

    def _markers(self) -> tuple[list[Marker], list[np.ndarray]]:
        """Markers without their points, and those."""
        surfaces = [(body.name, surface) for body in self._published for surface in surfaces_of(body)]
        shares = 2 ** math.ceil(math.log2(max(len(surfaces), 1)))  # so that one more seldom thins the others anew
        earlier = self._thinned
        self._thinned = {}
        counts: dict[str, int] = {}
        markers = []
        points = []
        for name, (elements, pose) in surfaces:
            is_cloud = elements.shape[1] == 1
            most = max((MAX_DRAWN_POINTS if is_cloud else MAX_DRAWN_TRIANGLES) // shares, _MIN_DRAWN)
            key = (id(elements), most)
            self._thinned[key] = self._thinned.get(key) or earlier.get(key) or (elements, thinned(elements, most))
            points.append(self._thinned[key][1])

            counts[name] = counts.get(name, 0) + 1
            kind, size = (Marker.POINTS, _POINT_SIZE) if is_cloud else (Marker.TRIANGLE_LIST, _UNSCALED)
            marker = new_marker(f"{self._namespace}/{name}", kind, size, KEEP_OUT_COLOUR, counts[name])
            fill_pose(marker.pose, pose)
            x, y, z = _PLACEHOLDER
            marker.points = [Point(x=x, y=y, z=z)]
            markers.append(marker)
        return markers, points


def serialised(markers: list[Marker], points: Iterable[np.ndarray]) -> bytes:
    """A MarkerArray in which each placeholder has become the next of `points`.

    rclpy would make an object of each point, and hold the GIL while it converted them all.
    """
    first, *pieces = serialize_message(MarkerArray(markers=markers)).split(_PLACEHOLDER_BYTES)
    parts = [first]
    for coordinates, piece in zip(points, pieces, strict=True):
        parts += [struct.pack("<I", coordinates.size // 3), coordinates.astype("<f8").tobytes(), piece]
    return b"".join(parts)


def thinned(elements: np.ndarray, most: int) -> np.ndarray:
    """At most so many points (N x 1 x 3) or triangles (N x 3 x 3) that look like these.

    Corners that share a cell of a grid are merged, as in J. Rossignac and P. Borrel's vertex clustering.
    """
    if len(elements) <= most:
        return elements
    if elements.shape[1] == 3:
        low = elements.min(axis=(0, 1))
        extent = max(float((elements.max(axis=(0, 1)) - low).max()), np.finfo(float).eps)
        cells = float(_FINEST_GRID)
        while len(elements) > most:
            merged = _clustered(elements, low, extent / cells)
            if not len(merged):
                break
            elements = merged
            cells *= _COARSENING
    return elements[:: math.ceil(len(elements) / most)]


def _clustered(triangles: np.ndarray, low: np.ndarray, cell_size: float) -> np.ndarray:
    """The distinct triangles that are left when each corner moves to the mean of those in its cell."""
    corners = triangles.reshape(-1, 3)
    cells = np.ravel_multi_index(((corners - low) / cell_size).astype(int).T, (_FINEST_GRID + 1,) * 3)
    _, vertex_of = np.unique(cells, return_inverse=True)
    sums = np.column_stack([np.bincount(vertex_of, coordinate) for coordinate in corners.T])
    vertices = sums / np.bincount(vertex_of)[:, None]

    faces = vertex_of.reshape(-1, 3)
    first, second, third = np.sort(faces, axis=1).T
    has_area = (first < second) & (second < third)
    keys = (first * len(vertices) + second) * len(vertices) + third
    _, distinct = np.unique(keys[has_area], return_index=True)
    return vertices[faces[has_area][distinct]]

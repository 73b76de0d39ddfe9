"""The shapes of a planning scene's objects: what each is as an obstacle, and what encloses it once it is held.

Each is about its own origin, with any axis along z, and all lengths are in m.
"""

import itertools
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ur5e_ik.collision.link_parts import MIN_RADIUS
from ur5e_ik.collision.link_shape import box_about, pose_of_box
from ur5e_ik.collision.primitives.cylinder import frustum_triangles
from ur5e_ik.collision.primitives.obb_tree import ObbTree
from ur5e_ik.errors import InputError
from ur5e_ik.formats.meshes import MAX_TRIANGLES
from ur5e_ik.numerics.checks import MAX_VALUE, finite_vector, non_negative
from ur5e_ik.numerics.poses import from_xyz_rpy, to_xyz_rpy, with_z_along
from ur5e_ik.scene import obstacles
from ur5e_ik.scene.attachments import Rows
from ur5e_ik.scene.mesh_trees import tree_of_triangles

MAX_POLYGON_POINTS = 200
_MIN_NORMAL = 1e-9  # the length of a plane's (a, b, c)
_MAX_BOXES_ABOUT_A_CYLINDER = 4
_CYLINDER_TOLERANCE = 0.003  # m; no more boxes are used once their edges stand so little proud


class Ball(NamedTuple):
    """All that the arm can reach, in `world`."""

    centre: np.ndarray
    radius: float


class Enclosure(NamedTuple):
    """Rows of capsules and of boxes, as `capsule_body` takes them."""

    capsules: Rows = ()
    boxes: Rows = ()


class Shape(ABC):
    """One shape of an object. Its constructor raises InputError for numbers that are unfit."""

    @abstractmethod
    def obstacle(self, pose: np.ndarray, reach: Ball, **naming: Any) -> obstacles.Obstacle:
        """Itself at a 4x4 pose in `world`. `naming` are the obstacle's name, group and label."""

    @abstractmethod
    def enclosure(self, pose: np.ndarray) -> Enclosure:
        """What holds all of it, when it is at a 4x4 pose in a link."""


class Box(Shape):
    """A box of this full size along x, y and z."""

    def __init__(self, x: float, y: float, z: float) -> None:
        self.size = tuple(non_negative(side, "a side of a box") for side in (x, y, z))

    def obstacle(self, pose: np.ndarray, reach: Ball, **naming: Any) -> obstacles.Obstacle:
        return obstacles.Box(values=obstacles.box_values(pose, self.size), **naming)

    def enclosure(self, pose: np.ndarray) -> Enclosure:
        return Enclosure(boxes=(obstacles.box_values(pose, self.size),))


class Sphere(Shape):
    """A ball."""

    def __init__(self, radius: float) -> None:
        self.radius = non_negative(radius, "the radius of a sphere")

    def obstacle(self, pose: np.ndarray, reach: Ball, **naming: Any) -> obstacles.Obstacle:
        return obstacles.Sphere(values=(*pose[:3, 3].tolist(), self.radius), **naming)

    def enclosure(self, pose: np.ndarray) -> Enclosure:
        centre = pose[:3, 3].tolist()
        return Enclosure(capsules=((*centre, *centre, max(self.radius, MIN_RADIUS)),))


class Cylinder(Shape):
    """A cylinder with flat ends."""

    def __init__(self, height: float, radius: float) -> None:
        self.height = non_negative(height, "the height of a cylinder or a cone")
        self.radius = non_negative(radius, "the radius of a cylinder or a cone")

    def obstacle(self, pose: np.ndarray, reach: Ball, **naming: Any) -> obstacles.Obstacle:
        return obstacles.Cylinder(values=(*to_xyz_rpy(pose), self.radius, self.height), **naming)

    def enclosure(self, pose: np.ndarray) -> Enclosure:
        """Boxes across its diameter, each turned from the last. A capsule's round ends could not be set down."""
        for count in range(1, _MAX_BOXES_ABOUT_A_CYLINDER + 1):
            half_width = self.radius * math.sin(0.5 * math.pi / count)
            if math.hypot(self.radius, half_width) - self.radius <= _CYLINDER_TOLERANCE:
                break
        size = (2.0 * self.radius, 2.0 * half_width, self.height)
        turns = [from_xyz_rpy(0.0, 0.0, 0.0, yaw=math.pi * index / count) for index in range(count)]
        return Enclosure(boxes=tuple(obstacles.box_values(pose @ turn, size) for turn in turns))


class Cone(Cylinder):
    """A cone with its tip up. Held, it counts as the cylinder about it."""

    def obstacle(self, pose: np.ndarray, reach: Ball, **naming: Any) -> obstacles.Obstacle:
        tree = tree_of_triangles(frustum_triangles(self.radius, 0.0, self.height))
        return obstacles.Mesh(values=to_xyz_rpy(pose), tree=tree, **naming)


class Mesh(Shape):
    """A surface of N x 3 `vertices`, and M x 3 `faces` that are indices into them."""

    def __init__(self, vertices: np.ndarray, faces: np.ndarray) -> None:
        check_mesh_size(len(vertices), len(faces))
        if not (np.abs(vertices) <= MAX_VALUE).all():
            raise InputError(f"the vertices of a mesh must be finite and within {MAX_VALUE:g}")
        if faces.max() >= len(vertices):
            raise InputError(f"a triangle has the vertex {faces.max()}, and the mesh has only {len(vertices)}")
        self.vertices = vertices
        self.faces = faces
        self._tree: ObbTree = tree_of_triangles(vertices[faces])

    def obstacle(self, pose: np.ndarray, reach: Ball, **naming: Any) -> obstacles.Obstacle:
        return obstacles.Mesh(values=to_xyz_rpy(pose), tree=self._tree, **naming)

    def enclosure(self, pose: np.ndarray) -> Enclosure:
        box = self._least_box
        return Enclosure(boxes=(obstacles.box_values(pose @ pose_of_box(box), box[3:6]),))

    @cached_property
    def _least_box(self) -> np.ndarray:
        """The row of the smaller box about it: along its own axes, or along its principal ones."""
        points = self.vertices[np.unique(self.faces)]
        offsets = points - points.mean(axis=0)
        _, principal_axes = np.linalg.eigh(offsets.T @ offsets)
        principal_axes[:, 2] = np.cross(principal_axes[:, 0], principal_axes[:, 1])  # right-handed
        axes = min(np.eye(3), principal_axes, key=lambda axes: np.prod(np.ptp(points @ axes, axis=0) + MIN_RADIUS))
        return box_about(points, axes)


class Prism(Mesh):
    """A `polygon` of N x 2 points, which may be concave, drawn out by half of the height each way."""

    def __init__(self, height: float, polygon: np.ndarray) -> None:
        if not 3 <= len(polygon) <= MAX_POLYGON_POINTS:
            raise InputError(f"a prism's polygon has {len(polygon)} points; it must have 3 to {MAX_POLYGON_POINTS}")
        self.height = non_negative(height, "the height of a prism")
        self.polygon = finite_vector(polygon.ravel(), polygon.size, "a prism's polygon").reshape(-1, 2)
        top = 0.5 * self.height
        edges = list(zip(self.polygon.tolist(), np.roll(self.polygon, -1, axis=0).tolist(), strict=True))
        sides = [[(*start, -top), (*end, -top), (*end, top), (*start, top)] for start, end in edges]
        ends = [[(*corner, z) for corner in piece] for piece in _trapezoids(edges) for z in (-top, top)]
        vertices = np.reshape(sides + ends, (-1, 3))
        quadrilaterals = np.arange(len(vertices)).reshape(-1, 4)
        super().__init__(vertices, quadrilaterals[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


@dataclass(frozen=True)
class Plane(Shape):
    """Where ax + by + cz + d = 0. It has no safe side, so it is a sheet that the arm cannot cross either way."""

    coefficients: tuple[float, ...]

    def __post_init__(self) -> None:
        if np.linalg.norm(finite_vector(self.coefficients, 4, "a plane's coef")[:3]) < _MIN_NORMAL:
            raise InputError("a plane's a, b and c are all zero")

    def obstacle(self, pose: np.ndarray, reach: Ball, **naming: Any) -> obstacles.Obstacle:
        *own_normal, offset = np.divide(self.coefficients, np.linalg.norm(self.coefficients[:3]))
        normal = pose[:3, :3] @ own_normal
        sheet = with_z_along(normal)
        sheet[:3, 3] = reach.centre - (normal @ (reach.centre - pose[:3, 3]) + offset) * normal
        return obstacles.Box(
            values=obstacles.box_values(sheet, (2.0 * reach.radius, 2.0 * reach.radius, 0.0)), **naming
        )

    def enclosure(self, pose: np.ndarray) -> Enclosure:
        raise InputError("a plane has no bounds, so it cannot be attached to a link that moves")


def check_mesh_size(vertex_count: int, triangle_count: int) -> None:
    """Raises InputError for a mesh that is empty or too large."""
    if not 0 < triangle_count <= MAX_TRIANGLES or vertex_count > 3 * MAX_TRIANGLES:
        raise InputError(
            f"a mesh has {triangle_count} triangles and {vertex_count} vertices; "
            f"it must have 1 to {MAX_TRIANGLES} triangles, and at most {3 * MAX_TRIANGLES} vertices"
        )


def _trapezoids(edges: list[tuple[list[float], list[float]]]) -> list[list[tuple[float, float]]]:
    """The four corners of each of the pieces into which lines of constant y through its points cut a polygon."""
    pieces = []
    for low, high in itertools.pairwise(sorted({y for (_, y), _ in edges})):
        crossings = []  # x at `low` and at `high`
        for (x0, y0), (x1, y1) in edges:
            if min(y0, y1) <= low and high <= max(y0, y1):
                crossings.append([x0 + (x1 - x0) * (y - y0) / (y1 - y0) for y in (low, high)])
        crossings.sort(key=sum)
        for left, right in zip(crossings[::2], crossings[1::2], strict=True):
            pieces.append([(left[0], low), (right[0], low), (right[1], high), (left[1], high)])
    return pieces

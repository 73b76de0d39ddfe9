"""The kinds of obstacle. A new kind is a class here, and if parameters describe it, an entry in `OBSTACLE_KINDS`.

Each makes a `Primitive` of its numbers. A new sort of shape is one more file in `collision/primitives/`.
"""

import dataclasses
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.collision.link_shape import box_row
from ur5e_ik.collision.primitives.box import BoxPrimitive
from ur5e_ik.collision.primitives.capsule import CapsulePrimitive
from ur5e_ik.collision.primitives.cylinder import CylinderPrimitive
from ur5e_ik.collision.primitives.half_space import HalfSpace
from ur5e_ik.collision.primitives.mesh import MeshPrimitive
from ur5e_ik.collision.primitives.obb_tree import ObbTree
from ur5e_ik.collision.primitives.primitive import Primitive
from ur5e_ik.collision.shapes import CollisionBody, obstacle_body
from ur5e_ik.numerics.poses import axes_from_rpy, from_xyz_rpy

CLOUD_NAME = "cloud"  # what parameters call the obstacle that `set_cloud` and `obstacle_cloud` make
# m by which a workpiece is smaller on each side, so that it can touch things. Taught points are never exact.
TOUCHING_DEPTH = 0.0005


@dataclass(frozen=True)
class Obstacle(ABC):
    """Something fixed in `world` that the arm must keep clear of. `values` are its numbers, in m and rad."""

    kind: ClassVar[str]  # the word for it in messages
    parameter: ClassVar[str]  # the family of parameters that describes such obstacles, if there is one

    name: str
    values: tuple[float, ...]
    label: str = field(default="", kw_only=True)  # what messages call it, if not by its kind and name
    group: str = field(default="", kw_only=True)  # what parameters call it, if it is one shape of a link or an object

    @cached_property
    def body(self) -> CollisionBody:
        """Its shape, as the collision checks take it."""
        label = self.label or f"the keep-out {self.kind} '{self.name}'"
        return obstacle_body(self.group or self.name, label, self._make_primitive())

    @cached_property
    def touched_body(self) -> CollisionBody:
        """Its shape as a workpiece, for what may touch it."""
        return dataclasses.replace(self, values=self._shrunk(TOUCHING_DEPTH)).body

    def _shrunk(self, depth: float) -> tuple[float, ...]:
        """Its numbers with so many m taken off each side, if it is of a kind that can be picked up."""
        return self.values

    def __getstate__(self) -> dict[str, Any]:
        # Without the bodies, which are many times larger.
        return {name: value for name, value in vars(self).items() if name not in ("body", "touched_body")}

    @abstractmethod
    def _make_primitive(self) -> Primitive:
        """The shape that `values` describe."""


class Plane(Obstacle):
    """A half-space: a, b, c and d, safe where ax + by + cz + d <= 0."""

    kind = "plane"
    parameter = "keep_out_planes"

    def _make_primitive(self) -> Primitive:
        return HalfSpace.from_plane(np.array(self.values, float))


class Box(Obstacle):
    """A box: its centre, its size, and optionally roll, pitch and yaw."""

    kind = "box"
    parameter = "keep_out_boxes"

    def _make_primitive(self) -> Primitive:
        half_size = [side / 2 for side in self.values[3:6]]
        return BoxPrimitive(self.values[:3], axes_from_rpy(*self.values[6:]), half_size)

    def _shrunk(self, depth: float) -> tuple[float, ...]:
        size = [max(side - 2.0 * depth, 0.0) for side in self.values[3:6]]
        return (*self.values[:3], *size, *self.values[6:])


class Sphere(Obstacle):
    """A sphere: its centre and its radius."""

    kind = "sphere"
    parameter = "keep_out_spheres"

    def _make_primitive(self) -> Primitive:
        *centre, radius = self.values
        return CapsulePrimitive(centre, centre, radius)

    def _shrunk(self, depth: float) -> tuple[float, ...]:
        return (*self.values[:-1], max(self.values[-1] - depth, 0.0))


class Capsule(Obstacle):
    """A capsule: its two ends and its radius."""

    kind = "capsule"
    parameter = "keep_out_capsules"

    def _make_primitive(self) -> Primitive:
        return CapsulePrimitive(self.values[:3], self.values[3:6], self.values[6])

    def _shrunk(self, depth: float) -> tuple[float, ...]:
        return (*self.values[:-1], max(self.values[-1] - depth, 0.0))


class Cylinder(Obstacle):
    """A cylinder along its own z axis: its centre, roll, pitch and yaw, its radius and its length."""

    kind = "cylinder"

    def _make_primitive(self) -> Primitive:
        *pose, radius, length = self.values
        return CylinderPrimitive(from_xyz_rpy(*pose), radius, length)


@dataclass(frozen=True)
class Mesh(Obstacle):
    """A surface of triangles, which may be concave or open: x, y, z, roll, pitch and yaw of the `tree`'s frame.

    A tree takes long to build, and any number of meshes may share one. So moving a mesh costs no more than a box.
    """

    kind = "mesh"
    parameter = "keep_out_meshes"

    tree: ObbTree

    def _make_primitive(self) -> Primitive:
        return MeshPrimitive(self.tree, from_xyz_rpy(*self.values))


@dataclass(frozen=True)
class Cloud(Obstacle):
    """A ball about each point of a `tree` in `world`. Its one number is their radius."""

    kind = "cloud"

    tree: ObbTree

    def _make_primitive(self) -> Primitive:
        return MeshPrimitive(self.tree, np.eye(4), *self.values)


def box_values(pose: np.ndarray, size: ArrayLike) -> tuple[float, ...]:
    """The numbers of a `Box` with three side lengths, about a 4x4 pose."""
    return tuple(box_row(pose, size).tolist())


# Those that one list of numbers describes. `mesh_parameters.py` makes the meshes.
OBSTACLE_KINDS: tuple[type[Obstacle], ...] = (Plane, Box, Sphere, Capsule)

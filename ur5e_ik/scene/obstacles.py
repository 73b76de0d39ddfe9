"""The kinds of obstacle. A new kind is a class here, and an entry in `OBSTACLE_KINDS`.

Each makes a `Primitive` of its numbers. A new sort of shape is one more file in `collision/primitives/`.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ur5e_ik.collision.primitives.box import BoxPrimitive
from ur5e_ik.collision.primitives.capsule import CapsulePrimitive
from ur5e_ik.collision.primitives.half_space import HalfSpace
from ur5e_ik.collision.primitives.primitive import Primitive
from ur5e_ik.collision.shapes import CollisionBody, obstacle_body
from ur5e_ik.numerics.poses import from_xyz_rpy


@dataclass(frozen=True)
class Obstacle(ABC):
    """Something fixed in `world` that the arm must keep clear of. `values` are its numbers, in m and rad."""

    kind: ClassVar[str]  # the word for it in messages
    parameter: ClassVar[str]  # the family of parameters that describes such obstacles

    name: str
    values: tuple[float, ...]

    @cached_property
    def body(self) -> CollisionBody:
        """Its shape, as the collision checks take it."""
        return obstacle_body(self.name, f"the keep-out {self.kind} '{self.name}'", self._make_primitive())

    def __reduce__(self) -> tuple[Any, ...]:
        # Without the body, which is many times larger.
        return type(self), (self.name, self.values)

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
        centre = self.values[:3]
        size = self.values[3:6]
        rotation = from_xyz_rpy(*centre, *self.values[6:])[:3, :3]
        return BoxPrimitive(centre, rotation.T.tolist(), [side / 2 for side in size])


class Sphere(Obstacle):
    """A sphere: its centre and its radius."""

    kind = "sphere"
    parameter = "keep_out_spheres"

    def _make_primitive(self) -> Primitive:
        *centre, radius = self.values
        return CapsulePrimitive(centre, centre, radius)


class Capsule(Obstacle):
    """A capsule: its two ends and its radius."""

    kind = "capsule"
    parameter = "keep_out_capsules"

    def _make_primitive(self) -> Primitive:
        return CapsulePrimitive(self.values[:3], self.values[3:6], self.values[6])


OBSTACLE_KINDS: tuple[type[Obstacle], ...] = (Plane, Box, Sphere, Capsule)

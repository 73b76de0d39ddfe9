"""The kinds of obstacle. A new kind is a class here, and an entry in `OBSTACLE_KINDS`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from ur5e_ik.collision.shapes import IN_BASE, CollisionBody, box_body, capsule_body, plane_body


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
        return self._make_body(f"the keep-out {self.kind} '{self.name}'")

    def __reduce__(self) -> tuple[Any, ...]:
        # Without the body, which is many times larger.
        return type(self), (self.name, self.values)

    @abstractmethod
    def _make_body(self, label: str) -> CollisionBody:
        """`label` is what messages call it."""


class Plane(Obstacle):
    """A half-space: a, b, c and d, safe where ax + by + cz + d <= 0."""

    kind = "plane"
    parameter = "keep_out_planes"

    def _make_body(self, label: str) -> CollisionBody:
        return plane_body(self.name, label, self.values)


class Box(Obstacle):
    """A box: its centre, its size, and optionally roll, pitch and yaw."""

    kind = "box"
    parameter = "keep_out_boxes"

    def _make_body(self, label: str) -> CollisionBody:
        return box_body(self.name, label, self.values)


class Sphere(Obstacle):
    """A sphere: its centre and its radius."""

    kind = "sphere"
    parameter = "keep_out_spheres"

    def _make_body(self, label: str) -> CollisionBody:
        *centre, radius = self.values
        return capsule_body(self.name, label, IN_BASE, (*centre, *centre, radius))


class Capsule(Obstacle):
    """A capsule: its two ends and its radius."""

    kind = "capsule"
    parameter = "keep_out_capsules"

    def _make_body(self, label: str) -> CollisionBody:
        return capsule_body(self.name, label, IN_BASE, self.values)


OBSTACLE_KINDS: tuple[type[Obstacle], ...] = (Plane, Box, Sphere, Capsule)

"""A collision body as the plain solids and surfaces that RViz, the pendant and the simulator know."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.collision.primitives.box import BoxPrimitive
from ur5e_ik.collision.primitives.capsule import CapsulePrimitive
from ur5e_ik.collision.primitives.cylinder import CylinderPrimitive
from ur5e_ik.collision.primitives.half_space import HalfSpace
from ur5e_ik.collision.primitives.mesh import MeshPrimitive
from ur5e_ik.collision.shapes import CollisionBody
from ur5e_ik.numerics.poses import from_xyz_rpy, with_z_along

_MIN_CAPSULE_LENGTH = 1e-6  # m; a shorter one is a sphere
_PLANE_SIDE = 2.4  # m; of the square that stands for a plane


class Solid(NamedTuple):
    """A "box", a "sphere" or a "cylinder" along z, with its full size on each axis in m, and its 4x4 pose."""

    shape: str
    size: tuple
    pose: np.ndarray


class Surface(NamedTuple):
    """N x 3 x 3 corners of triangles, or N x 1 x 3 points, in m in the frame that has the 4x4 `pose`."""

    elements: np.ndarray
    pose: np.ndarray


def solids_of(body: CollisionBody, near: ArrayLike = (0.0, 0.0, 0.0)) -> Iterator[Solid]:
    """All of a body but its meshes and clouds, in its frame. A plane becomes a square about the point `near`."""
    for primitive in body.drawn or body.primitives:
        if isinstance(primitive, CapsulePrimitive):
            yield from _capsule_solids(primitive)
        elif isinstance(primitive, BoxPrimitive):
            yield _box_solid(primitive)
        elif isinstance(primitive, CylinderPrimitive):
            pose, radius, length = primitive.arguments()
            yield Solid("cylinder", (2.0 * radius, 2.0 * radius, length), pose)
        elif isinstance(primitive, HalfSpace):
            yield _square_on(primitive, np.asarray(near))
        elif not isinstance(primitive, MeshPrimitive):
            raise NotImplementedError(f"there is no solid for a {type(primitive).__name__}")


def surfaces_of(body: CollisionBody) -> Iterator[Surface]:
    """A body's meshes and clouds, in its frame."""
    for primitive in body.primitives:
        if isinstance(primitive, MeshPrimitive):
            tree, pose, _ = primitive.arguments()
            yield Surface(tree.elements, pose.copy())


def _capsule_solids(capsule: CapsulePrimitive) -> Iterator[Solid]:
    start, end, radius = capsule.arguments()
    axis = np.subtract(end, start)
    length = np.linalg.norm(axis)
    width = 2.0 * radius
    yield Solid("sphere", (width, width, width), from_xyz_rpy(*start))
    if length > _MIN_CAPSULE_LENGTH:
        middle = 0.5 * np.add(start, end)
        yield Solid("sphere", (width, width, width), from_xyz_rpy(*end))
        yield Solid("cylinder", (width, width, length), from_xyz_rpy(*middle) @ with_z_along(axis / length))


def _box_solid(box: BoxPrimitive) -> Solid:
    centre, axes, half_size, _ = box.arguments()
    pose = np.eye(4)
    pose[:3, :3] = np.transpose(axes)
    pose[:3, 3] = centre
    return Solid("box", tuple(2.0 * np.array(half_size)), pose)


def _square_on(plane: HalfSpace, near: np.ndarray) -> Solid:
    normal = np.array(plane.normal)
    pose = with_z_along(normal)
    pose[:3, 3] = near - (normal @ near + plane.offset) * normal
    return Solid("box", (_PLANE_SIDE, _PLANE_SIDE, 0.0), pose)

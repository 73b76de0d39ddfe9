"""Collision bodies: the named, rigid shapes of links, held objects and obstacles."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.collision.primitives.capsule import CapsulePrimitive
from ur5e_ik.collision.primitives.half_space import HalfSpace
from ur5e_ik.collision.primitives.primitive import BoundingBox, Primitive, Solid
from ur5e_ik.errors import ModelError
from ur5e_ik.model.multibody import Attachment

MAX_CAPSULES = 31  # in one collision body; the work for a pair of bodies grows with the product of their counts
CAPSULE_ROW_SIZE = 7  # in arrays and parameters, a capsule is x, y and z of each end, and its radius
_ANYWHERE = BoundingBox([0.0, 0.0, 0.0], [math.inf, math.inf, math.inf])


class BoundingSphere(NamedTuple):
    """A sphere about a collision body, in that body's frame, in m."""

    x: float
    y: float
    z: float
    radius: float


_UNBOUNDED = BoundingSphere(0.0, 0.0, 0.0, math.inf)


@dataclass(frozen=True, eq=False)
class CollisionBody:
    """One or more primitives that move as one. The arm's are made of capsules, and an obstacle's of any kind."""

    name: str  # what parameters call it
    label: str  # what messages call it
    body: int  # the kinematic body to which it is fixed, and in whose frame it is given; 0 is the base
    primitives: tuple[Primitive, ...]
    enclosing: Primitive  # contains all of them; if there is only one, it is that one
    bounding_box: BoundingBox  # in the base, at every configuration: so it is infinite if the body moves
    sphere: BoundingSphere = _UNBOUNDED  # only the arm's bodies need one

    @property
    def is_half_space(self) -> bool:
        return isinstance(self.enclosing, HalfSpace)


def obstacle_body(name: str, label: str, primitive: Primitive) -> CollisionBody:
    """A body of one primitive that is fixed in the base."""
    return CollisionBody(name, label, 0, (primitive,), primitive, primitive.bounding_box())


def capsule_body(name: str, label: str, frame: Attachment, capsules: ArrayLike) -> CollisionBody:
    """A body of the arm. `capsules` are rows of two ends and a radius, in m, in `frame`."""
    rows = np.reshape(capsules, (-1, CAPSULE_ROW_SIZE))
    if len(rows) > MAX_CAPSULES:
        raise ModelError(f"{label} has {len(rows)} capsules, and at most {MAX_CAPSULES} are accepted")

    # What encloses the spheres at a capsule's two ends, and is convex, encloses the capsule.
    ends = rows[:, :6].reshape(-1, 3) @ frame.offset[:3, :3].T + frame.offset[:3, 3]
    radii = rows[:, 6].repeat(2)
    points = ends.tolist()
    primitives = tuple(CapsulePrimitive(points[k], points[k + 1], radii[k]) for k in range(0, len(points), 2))
    if len(primitives) == 1:
        start, end = ends
        enclosing = primitives[0]
    else:
        start, end, radius = _enclosing_capsule(ends, radii)
        enclosing = CapsulePrimitive(start, end, radius)

    centre = 0.5 * (start + end)
    x, y, z = centre.tolist()
    sphere = BoundingSphere(x, y, z, float((np.linalg.norm(ends - centre, axis=1) + radii).max()))
    bounding_box = _ANYWHERE
    if frame.body == 0:
        bounding_box = BoundingBox([x, y, z], (abs(ends - centre) + radii[:, None]).max(axis=0).tolist())
    return CollisionBody(name, label, frame.body, primitives, enclosing, bounding_box, sphere)


def point_body(name: str, frame: Attachment) -> CollisionBody:
    """A body of the arm that is only the origin of `frame`."""
    return capsule_body(name, name, frame, np.zeros(CAPSULE_ROW_SIZE))


def solids_of(body: CollisionBody, near: ArrayLike = (0.0, 0.0, 0.0)) -> Iterator[Solid]:
    """What to draw for a body, in its frame. A plane becomes a square about the point `near`."""
    for primitive in body.primitives:
        yield from primitive.solids(np.asarray(near))


def _enclosing_capsule(centres: np.ndarray, radii: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The start, end and radius of a capsule about some spheres, along the principal axis of their centres (N x 3)."""
    middle = centres.mean(axis=0)
    _, _, principal_axes = np.linalg.svd(centres - middle)
    axis = principal_axes[0]
    along = (centres - middle) @ axis
    off_axis = np.linalg.norm(centres - middle - np.outer(along, axis), axis=1)
    return middle + along.min() * axis, middle + along.max() * axis, (off_axis + radii).max()

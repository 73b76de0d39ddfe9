"""Collision bodies: the named, rigid shapes of links, held objects and obstacles."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.collision.primitives.bounding_box import BoundingBox
from ur5e_ik.collision.primitives.box import BoxPrimitive
from ur5e_ik.collision.primitives.capsule import CapsulePrimitive
from ur5e_ik.collision.primitives.half_space import HalfSpace
from ur5e_ik.collision.primitives.primitive import Primitive
from ur5e_ik.errors import ModelError
from ur5e_ik.model.multibody import Attachment
from ur5e_ik.numerics.poses import from_xyz_rpy

MAX_CAPSULES = 31  # that a user gives one body; the work for a pair of bodies grows with the product of their counts
MAX_BODY_CAPSULES = 256  # in one collision body, with those that are fitted
CAPSULE_ROW_SIZE = 7  # in arrays and parameters, a capsule is x, y and z of each end, and its radius
MAX_BOXES = 8  # in one collision body
BOX_ROW_SIZE = 9  # a box is x, y and z of its centre and of its size, and its roll, pitch and yaw
BOX_ROUNDING = 0.001  # m; the continuous checks need every shape of the arm to have some radius
_ROUNDING = 1e-9  # m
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
    """One or more primitives that move as one. The arm's are capsules and boxes, and an obstacle's of any kind."""

    name: str  # what parameters call it
    label: str  # what messages call it
    body: int  # the kinematic body to which it is fixed, and in whose frame it is given; 0 is the base
    primitives: tuple[Primitive, ...]
    enclosing: Primitive  # contains all of them; if there is only one, it is that one
    bounding_box: BoundingBox  # in the base, at every configuration: so it is infinite if the body moves
    sphere: BoundingSphere = _UNBOUNDED  # only the arm's bodies need one
    drawn: tuple[Primitive, ...] = ()  # what to draw, if that is not all of the primitives

    @property
    def is_half_space(self) -> bool:
        return isinstance(self.enclosing, HalfSpace)


def obstacle_body(name: str, label: str, primitive: Primitive) -> CollisionBody:
    """A body of one primitive that is fixed in the base."""
    return CollisionBody(name, label, 0, (primitive,), primitive, primitive.bounding_box())


def capsule_body(name: str, label: str, frame: Attachment, capsules: ArrayLike, boxes: ArrayLike = ()) -> CollisionBody:
    """A body of the arm, in m and rad in `frame`.

    `capsules` are rows of two ends and a radius. `boxes` are rows of a centre, a size, and roll, pitch and yaw. Each is
    grown by `BOX_ROUNDING`, and its edges join the capsules, since a primitive measures only its own edges from a box.
    """
    rows = np.reshape(capsules, (-1, CAPSULE_ROW_SIZE))
    box_rows = np.reshape(boxes, (-1, BOX_ROW_SIZE))
    if len(rows) > MAX_BODY_CAPSULES:
        raise ModelError(f"{label} has {len(rows)} capsules, and at most {MAX_BODY_CAPSULES} are accepted")
    if len(box_rows) > MAX_BOXES:
        raise ModelError(f"{label} has {len(box_rows)} boxes, and at most {MAX_BOXES} are accepted")
    own_boxes = [_box_in(frame.offset, row) for row in box_rows]
    edges = [edge for box in own_boxes for edge in box.edges()]

    # What encloses the spheres at a capsule's two ends, and is convex, encloses the capsule.
    ends = rows[:, :6].reshape(-1, 3) @ frame.offset[:3, :3].T + frame.offset[:3, 3]
    ends = np.concatenate([ends, np.reshape(edges, (-1, 3))])
    radii = np.append(rows[:, 6], [BOX_ROUNDING] * len(edges)).repeat(2)
    points = ends.tolist()
    own_capsules = [CapsulePrimitive(points[k], points[k + 1], radii[k]) for k in range(0, len(points), 2)]
    primitives: tuple[Primitive, ...] = (*own_capsules, *own_boxes)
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
    drawn: tuple[Primitive, ...] = (*primitives[: len(rows)], *own_boxes)
    return CollisionBody(name, label, frame.body, primitives, enclosing, bounding_box, sphere, drawn)


def point_body(name: str, frame: Attachment) -> CollisionBody:
    """A body of the arm that is only the origin of `frame`."""
    return capsule_body(name, name, frame, np.zeros(CAPSULE_ROW_SIZE))


def _box_in(frame_pose: np.ndarray, row: np.ndarray) -> BoxPrimitive:
    pose = frame_pose @ from_xyz_rpy(*row[:3], *row[6:])
    return BoxPrimitive(pose[:3, 3].tolist(), pose[:3, :3].T.tolist(), (0.5 * row[3:6]).tolist(), BOX_ROUNDING)


def _enclosing_capsule(centres: np.ndarray, radii: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The start, end and radius of a capsule about some spheres, along the principal axis of their centres (N x 3)."""
    middle = centres.mean(axis=0)
    _, _, principal_axes = np.linalg.svd(centres - middle, full_matrices=False)
    axis = principal_axes[0]
    along = (centres - middle) @ axis
    off_axis = np.linalg.norm(centres - middle - np.outer(along, axis), axis=1)
    radius = (off_axis + radii).max() + _ROUNDING

    # A sphere is within the capsule even if the axis ends short of it by so much.
    slack = np.sqrt((radius - radii) ** 2 - off_axis**2)
    first, last = sorted([(along + slack).min(), (along - slack).max()])
    return middle + first * axis, middle + last * axis, radius + _ROUNDING

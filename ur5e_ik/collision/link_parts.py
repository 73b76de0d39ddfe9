"""The <collision> elements of a link: reading them, and the shapes of those that need no search."""

import math
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from ur5e_ik.collision.link_shape import TOLERANCE, LinkShape, tolerance_for
from ur5e_ik.collision.shapes import BOX_ROUNDING
from ur5e_ik.errors import ModelError
from ur5e_ik.model.urdf import number, numbers, origin_of
from ur5e_ik.model.urdf_spelling import SHAPES

MIN_RADIUS = 1e-3  # m; the least radius of a link's capsule
_MAX_CAPSULES_PER_BOX = 4
_BALL_OFFSET = 0.001  # m; a ball that is so near to a cylinder's end is its cap


class Part(NamedTuple):
    """A box, cylinder, sphere or capsule, with its 4x4 `pose` in the link. Its length is along z, and all are in m."""

    kind: str
    pose: np.ndarray
    radius: float
    length: float
    size: tuple[float, ...]


class MeshPart(NamedTuple):
    """A mesh, as the URDF names it, with its 4x4 `pose` in the link and three factors of `scale`."""

    uri: str
    pose: np.ndarray
    scale: tuple[float, ...]


def geometry_of(collision: Element) -> Element | None:
    """The <box>, <mesh> or other shape in a <collision>."""
    return next((shape for shape in collision.iterfind("geometry/*") if shape.tag in SHAPES), None)


def read_mesh_part(collision: Element, shape: Element) -> MeshPart:
    """Raises ModelError for a bad number."""
    return MeshPart(shape.get("filename", "").strip(), origin_of(collision), numbers(shape, "scale", (1.0, 1.0, 1.0)))


def read_part(collision: Element, shape: Element) -> Part:
    """Raises ModelError for a bad number."""
    radius = number(shape, "radius", 0.0)
    length = number(shape, "length", 0.0)
    size = numbers(shape, "size", (0.0, 0.0, 0.0))
    if min(radius, length, *size) < 0.0:
        raise ModelError(f"a collision <{shape.tag}> has a negative size")
    return Part(shape.tag, origin_of(collision), radius, length, size)


def with_capsules_joined(parts: Sequence[Part]) -> list[Part]:
    """With one capsule for each cylinder that has a ball of its radius at both ends, as URDFs spell a capsule."""
    balls = {index: part for index, part in enumerate(parts) if part.kind == "sphere"}
    joined = dict(enumerate(parts))
    for index, part in enumerate(parts):
        if part.kind != "cylinder":
            continue
        caps = {}  # by index: how far each sticks out of the capsule
        for side in (-0.5, 0.5):
            end = part.pose[:3, 3] + side * part.length * part.pose[:3, 2]
            offsets = {
                key: math.dist(ball.pose[:3, 3], end) for key, ball in balls.items() if ball.radius == part.radius
            }
            nearest = min(offsets, key=offsets.__getitem__, default=None)
            if nearest is not None and offsets[nearest] < _BALL_OFFSET:
                caps[nearest] = offsets[nearest]
        if len(caps) == 2:
            joined[index] = part._replace(kind="capsule", radius=part.radius + max(caps.values()))
            for key in caps:
                joined.pop(key, None)
    return list(joined.values())


def tight_shape(part: Part) -> LinkShape | None:
    """In the part's own frame, and within the tolerance. None for a cylinder that one capsule cannot follow."""
    loose = loose_shape(part)
    if part.kind == "box":
        is_good = len(loose.capsules) <= 2 and loose.proud <= tolerance_for(part.size)
        return loose if is_good else LinkShape.of(boxes=[0.0, 0.0, 0.0, *part.size, 0.0, 0.0, 0.0], proud=BOX_ROUNDING)
    if loose.proud <= TOLERANCE:
        return loose
    # A thicker capsule can end short of the flat faces, and still reach their rims.
    radius = (part.radius**2 + TOLERANCE**2) / (2.0 * TOLERANCE)
    half_length = 0.5 * part.length - (radius - TOLERANCE)
    if radius > part.radius + TOLERANCE or half_length < 0.0:
        return None
    return LinkShape.of([0.0, 0.0, -half_length, 0.0, 0.0, half_length, radius], proud=TOLERANCE)


def loose_shape(part: Part) -> LinkShape:
    """A few capsules, in the part's own frame, however proud they stand."""
    if part.kind == "box":
        centres, half_axis, radius = _capsules_along(part.size)
    else:
        centres = np.zeros((1, 3))
        half_axis = np.array([0.0, 0.0, 0.5 * part.length])
        radius = part.radius
    radius = max(radius, MIN_RADIUS)
    capsules = np.column_stack([centres - half_axis, centres + half_axis, np.full(len(centres), radius)])
    return LinkShape.of(capsules, proud=radius if part.kind in ("box", "cylinder") else 0.0)


def _capsules_along(size: Sequence[float]) -> tuple[np.ndarray, np.ndarray, float]:
    """Capsules along a box's longest side: their centres (N x 3), half of their axis (3), and their radius.

    A flat box gets several, side by side, each about a slice whose cross-section is roughly square.
    """
    shortest, middle, longest = np.argsort(size)
    flatness = size[middle] / max(size[shortest], MIN_RADIUS)
    count = min(max(round(flatness), 1), _MAX_CAPSULES_PER_BOX)
    offsets = ((np.arange(count) + 0.5) / count - 0.5) * size[middle]
    centres = np.outer(offsets, np.eye(3)[middle])
    half_axis = 0.5 * size[longest] * np.eye(3)[longest]
    radius = 0.5 * math.hypot(size[shortest], size[middle] / count)
    return centres, half_axis, radius

"""Parts: rigid shapes, in the form that the kernels measure."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.collision.collision_model import MAX_SHAPES
from ur5e_ik.collision.primitive_distance import PrimitiveType
from ur5e_ik.errors import ModelError
from ur5e_ik.model.multibody import Attachment
from ur5e_ik.numerics.poses import from_xyz_rpy, with_z_along

MAX_CAPSULES = MAX_SHAPES - 1
_PLANE_SIDE = 2.4
IN_BASE = Attachment(0, np.eye(4))


@dataclass(frozen=True, eq=False)
class CollisionBody:
    """`name` is for configurations, and `label` for messages.

    Each row of `cores` is a shape in the frame of `body`, with its radius last. `sphere` encloses a part of capsules,
    and `extent`, a centre and half sizes along the base's axes, one that cannot move.
    """

    name: str
    label: str
    body: int
    kind: int
    cores: np.ndarray
    sphere: tuple[float, ...] = ()
    extent: tuple[float, ...] = (0.0, 0.0, 0.0, math.inf, math.inf, math.inf)

    def capsules(self) -> np.ndarray:
        """Rows of two ends and a radius, without the one that encloses the others."""
        return self.cores[int(len(self.cores) > 1) :, [0, 1, 2, 3, 4, 5, -1]]


def capsule_body(name: str, label: str, frame: Attachment, capsules: ArrayLike) -> CollisionBody:
    """`capsules` are two ends and a radius each, in `frame`."""
    given = np.reshape(capsules, (-1, 7))
    if len(given) > MAX_CAPSULES:
        raise ModelError(f"{label} has {len(given)} capsules, and at most {MAX_CAPSULES} are accepted")
    ends, radii = given[:, :6].reshape(-1, 3) @ frame.offset[:3, :3].T + frame.offset[:3, 3], given[:, 6].repeat(2)
    rows = np.column_stack([ends.reshape(-1, 6), np.zeros((len(given), 9)), given[:, 6]])
    if len(given) > 1:
        rows = np.vstack([_enclosing_capsule(ends, radii), rows])
    centre = 0.5 * (rows[0, :3] + rows[0, 3:6])
    sphere = (*centre.tolist(), float((np.linalg.norm(ends - centre, axis=1) + radii).max()))
    if frame.body:
        return CollisionBody(name, label, frame.body, PrimitiveType.SEGMENT, rows, sphere)
    extent = (*sphere[:3], *(abs(ends - centre) + radii[:, None]).max(axis=0).tolist())
    return CollisionBody(name, label, 0, PrimitiveType.SEGMENT, rows, sphere, extent)


def point_body(name: str, frame: Attachment) -> CollisionBody:
    return capsule_body(name, name, frame, np.zeros(7))


def box_body(name: str, label: str, values: Sequence[float]) -> CollisionBody:
    """From a centre, a size, and optionally roll, pitch and yaw."""
    axes = from_xyz_rpy(*values[:3], *values[6:])[:3, :3].T
    half = np.divide(values[3:6], 2)
    cores = np.array([[*values[:3], *axes.flat, *half, 0.0]])
    return CollisionBody(name, label, 0, PrimitiveType.BOX, cores, extent=(*values[:3], *(half @ abs(axes)).tolist()))


def plane_body(name: str, label: str, plane: ArrayLike) -> CollisionBody:
    cores = np.zeros((1, 16))
    cores[0, :4] = np.divide(plane, np.linalg.norm(np.asarray(plane)[:3]))
    return CollisionBody(name, label, 0, PrimitiveType.PLANE, cores)


class Solid(NamedTuple):
    """For drawing: a box, a sphere or a cylinder along z, with its full size on each axis."""

    shape: str
    size: tuple
    pose: np.ndarray


def solids_of(part: CollisionBody, near: ArrayLike = (0.0, 0.0, 0.0)) -> Iterator[Solid]:
    """A plane becomes a square about the point `near`."""
    core, pose = part.cores[0], np.eye(4)
    if part.kind == PrimitiveType.PLANE:
        pose = with_z_along(core[:3])
        pose[:3, 3] = near - (core[:3] @ near + core[3]) * core[:3]
        yield Solid("box", (_PLANE_SIDE, _PLANE_SIDE, 0.0), pose)
    elif part.kind == PrimitiveType.BOX:
        pose[:3, 3], pose[:3, :3] = core[:3], core[3:12].reshape(3, 3).T
        yield Solid("box", tuple(2.0 * core[12:15]), pose)
    for capsule in part.capsules() if part.kind == PrimitiveType.SEGMENT else ():
        start, end, width = capsule[:3], capsule[3:6], 2.0 * capsule[6]
        yield Solid("sphere", (width,) * 3, from_xyz_rpy(*start))
        if (length := np.linalg.norm(end - start)) > 1e-6:
            yield Solid("sphere", (width,) * 3, from_xyz_rpy(*end))
            yield Solid(
                "cylinder",
                (width, width, length),
                from_xyz_rpy(*(start + end) / 2) @ with_z_along((end - start) / length),
            )


def _enclosing_capsule(centres: np.ndarray, radii: np.ndarray) -> np.ndarray:
    middle = centres.mean(axis=0)
    axis = np.linalg.svd(centres - middle)[2][0]
    along = (centres - middle) @ axis
    radius = (np.linalg.norm(centres - middle - np.outer(along, axis), axis=1) + radii).max()
    return np.r_[middle + along.min() * axis, middle + along.max() * axis, np.zeros(9), radius]

"""`LinkShape`: the capsules and boxes that enclose one link, and how near to it they must stay."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.collision.shapes import BOX_ROW_SIZE, CAPSULE_ROW_SIZE
from ur5e_ik.numerics.poses import from_xyz_rpy, to_xyz_rpy

TOLERANCE = 0.012  # m; how far a shape may stand proud of what it encloses
_MIN_TOLERANCE = 0.005  # m
_TOLERANCE_PER_SIZE = 0.1


class LinkShape(NamedTuple):
    """Rows as `capsule_body` takes them, in m and rad. No point of them is further than `proud` m from the link."""

    capsules: np.ndarray
    boxes: np.ndarray
    proud: float

    @classmethod
    def of(cls, capsules: ArrayLike = (), boxes: ArrayLike = (), proud: float = 0.0) -> "LinkShape":
        capsule_rows = np.array(capsules, float).reshape(-1, CAPSULE_ROW_SIZE)
        return cls(capsule_rows, np.array(boxes, float).reshape(-1, BOX_ROW_SIZE), float(proud))

    @classmethod
    def union(cls, shapes: Iterable["LinkShape"]) -> "LinkShape":
        capsules, boxes, prouds = zip(cls.of(), *shapes, strict=True)
        return cls(np.concatenate(capsules), np.concatenate(boxes), max(prouds))

    def moved(self, pose: np.ndarray) -> "LinkShape":
        """In a frame in which its own has this 4x4 pose."""
        ends = self.capsules[:, :6].reshape(-1, 3) @ pose[:3, :3].T + pose[:3, 3]
        boxes = [box_row(pose @ pose_of_box(box), box[3:6]) for box in self.boxes]
        return LinkShape.of(np.column_stack([ends.reshape(-1, 6), self.capsules[:, 6]]), boxes, self.proud)


def tolerance_for(size: ArrayLike) -> float:
    """In m, for a part with these three side lengths. A small one, such as a finger, is held closer."""
    return float(np.clip(_TOLERANCE_PER_SIZE * np.linalg.norm(size), _MIN_TOLERANCE, TOLERANCE))


def box_row(pose: np.ndarray, size: ArrayLike) -> np.ndarray:
    """Of a box with three side lengths, about a 4x4 pose."""
    xyz_rpy = to_xyz_rpy(pose)
    return np.concatenate([xyz_rpy[:3], size, xyz_rpy[3:]])


def pose_of_box(row: np.ndarray) -> np.ndarray:
    return from_xyz_rpy(*row[:3], *row[6:])


def box_about(points: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """The row of the smallest box about N x 3 points whose sides are along the columns of the rotation `axes`."""
    along = points @ axes
    pose = np.eye(4)
    pose[:3, :3] = axes
    pose[:3, 3] = axes @ (0.5 * (along.min(axis=0) + along.max(axis=0)))
    return box_row(pose, np.ptp(along, axis=0))

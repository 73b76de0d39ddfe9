"""Half-spaces: the forbidden side of a keep-out plane. `collision/planes.py` says how those are enforced."""

import math
from collections.abc import Sequence

import cython
import numpy as np
from cython.cimports.libc.math import copysign
from cython.cimports.ur5e_ik.collision.primitives.primitive import (
    OrientedBoxPointer,
    Primitive,
    SegmentPointer,
    WitnessPointer,
    dot3,
)

from ur5e_ik.collision.primitives.bounding_box import BoundingBox


class HalfSpace(Primitive):
    """All points p with normal . p + offset > 0. The normal is a unit vector, and the offset is in m.

    It is the one primitive without bounds, so the broad phase has a test of its own for it.
    """

    def __init__(self, normal: Sequence[float], offset: cython.double) -> None:
        Primitive.__init__(self, 0.0)
        self.normal = normal
        self.offset = offset

    @staticmethod
    def from_plane(coefficients: np.ndarray) -> "HalfSpace":
        """The side where ax + by + cz + d > 0, from a, b, c and d at any scale."""
        unit = coefficients / np.linalg.norm(coefficients[:3])
        return HalfSpace(unit[:3].tolist(), unit[3])

    def arguments(self) -> tuple:
        return self.normal, self.offset

    def segment_distance(self, segment: SegmentPointer, witness: WitnessPointer) -> cython.double:
        i: cython.int
        at_start = self.point_distance(segment.start)
        at_end = self.point_distance(segment.end)
        witness.fraction = 1.0 if at_end < at_start else 0.0
        for i in range(3):
            witness.direction[i] = -self.normal[i]
        return min(at_start, at_end)

    def box_distance(self, box: OrientedBoxPointer, witness: WitnessPointer) -> cython.double:
        """From the box's deepest corner."""
        i: cython.int
        k: cython.int
        for i in range(3):
            witness.point[i] = box.centre[i]
            witness.direction[i] = -self.normal[i]
        for k in range(3):
            reach = copysign(box.half_size[k], dot3(self.normal, box.axes[k]))
            for i in range(3):
                witness.point[i] += reach * box.axes[k][i]
        return self.point_distance(witness.point)

    def point_distance(self, point: cython.p_double) -> cython.double:
        return -(dot3(self.normal, point) + self.offset)

    def bounding_box(self) -> BoundingBox:
        return BoundingBox([0.0, 0.0, 0.0], [math.inf, math.inf, math.inf])

"""Cylinders with flat ends, in any orientation."""

import cython
import numpy as np
from cython.cimports.libc.math import copysign, fabs, sqrt
from cython.cimports.ur5e_ik.collision.primitives.frame import direction_out_of, point_into, segment_into
from cython.cimports.ur5e_ik.collision.primitives.mesh import MeshPrimitive
from cython.cimports.ur5e_ik.collision.primitives.primitive import (
    WORK_OF_A_BOUND,
    OrientedBoxPointer,
    Primitive,
    Segment,
    SegmentPointer,
    WitnessPointer,
    copy3,
    dot3,
    subtract3,
)

from ur5e_ik.collision.primitives.bounding_box import BoundingBox
from ur5e_ik.collision.primitives.frustum import frustum_triangles
from ur5e_ik.collision.primitives.obb_tree import ObbTree

BISECTIONS = cython.declare(cython.int, 44)  # enough for 1e-13 of a segment's length
TINY = cython.declare(cython.double, 1e-300)  # keeps a divisor from being zero


class CylinderPrimitive(Primitive):
    """A cylinder about the origin of a 4x4 `pose`, along its z axis, of this radius and length in m."""

    def __init__(self, pose: np.ndarray, half_width: cython.double, length: cython.double) -> None:
        Primitive.__init__(self, 0.0)
        self.matrix = pose
        self.pose = pose[:3].ravel().tolist()
        self.half_width = half_width
        self.half_length = 0.5 * length
        self.prism = MeshPrimitive(ObbTree(frustum_triangles(half_width, half_width, length)), pose)

    def arguments(self) -> tuple:
        return self.matrix, self.half_width, 2.0 * self.half_length

    def segment_distance(self, segment: SegmentPointer, witness: WitnessPointer) -> cython.double:
        """The least of its points' distances. That is convex along the segment, so bisection on the slope finds it."""
        local = cython.declare(Segment)
        along = cython.declare(cython.double[3])
        low_direction = cython.declare(cython.double[3])
        high_direction = cython.declare(cython.double[3])
        i: cython.int
        segment_into(self.pose, segment, cython.address(local))
        subtract3(local.end, local.start, along)
        low = 0.0
        high = 1.0
        self._distance_at(cython.address(local), low, low_direction)
        self._distance_at(cython.address(local), high, high_direction)
        if dot3(low_direction, along) >= 0.0:
            high = low
        elif dot3(high_direction, along) <= 0.0:
            low = high
        else:
            witness.work += 2 * BISECTIONS * WORK_OF_A_BOUND
            for _ in range(BISECTIONS):
                middle = 0.5 * (low + high)
                self._distance_at(cython.address(local), middle, witness.direction)
                if dot3(witness.direction, along) < 0.0:
                    low = middle
                    copy3(witness.direction, low_direction)
                else:
                    high = middle
                    copy3(witness.direction, high_direction)

        witness.fraction = low
        distance = self._distance_at(cython.address(local), low, witness.direction)
        if low < high:
            # Inside, the least may be at a crease. The gradient is then the mix of its two sides that has no slope.
            weight = dot3(high_direction, along) / (dot3(high_direction, along) - dot3(low_direction, along))
            for i in range(3):
                witness.direction[i] = weight * low_direction[i] + (1.0 - weight) * high_direction[i]
        direction_out_of(self.pose, witness.direction)
        return distance

    def box_distance(self, box: OrientedBoxPointer, witness: WitnessPointer) -> cython.double:
        return self.prism.box_distance(box, witness)

    def point_distance(self, point: cython.p_double) -> cython.double:
        local = cython.declare(Segment)
        unused = cython.declare(cython.double[3])
        point_into(self.pose, point, local.start)
        copy3(local.start, local.end)
        return self._distance_at(cython.address(local), 0.0, unused)

    def bounding_box(self) -> BoundingBox:
        return self.prism.bounding_box()

    def _distance_at(
        self, segment: SegmentPointer, fraction: cython.double, direction: cython.p_double
    ) -> cython.double:
        """The signed distance of one point of a segment in the cylinder's frame, with its gradient in `direction`."""
        x = segment.start[0] + fraction * (segment.end[0] - segment.start[0])
        y = segment.start[1] + fraction * (segment.end[1] - segment.start[1])
        z = segment.start[2] + fraction * (segment.end[2] - segment.start[2])
        from_axis = sqrt(x * x + y * y)
        beyond_side = from_axis - self.half_width
        beyond_end = fabs(z) - self.half_length
        if beyond_side > 0.0 and beyond_end > 0.0:  # nearest to the rim
            distance = sqrt(beyond_side * beyond_side + beyond_end * beyond_end)
            outward = beyond_side / distance
            upward = beyond_end / distance
        else:
            distance = max(beyond_side, beyond_end)
            outward = 1.0 if beyond_side > beyond_end else 0.0
            upward = 1.0 - outward
        direction[0] = outward * x / (from_axis + TINY)
        direction[1] = outward * y / (from_axis + TINY)
        direction[2] = copysign(upward, z)
        return distance

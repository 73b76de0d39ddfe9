"""Capsules, of which spheres and points are special cases."""

import cython
from cython.cimports.libc.math import INFINITY, fabs, sqrt
from cython.cimports.ur5e_ik.collision.primitives.box import box_to_segment
from cython.cimports.ur5e_ik.collision.primitives.primitive import (
    OrientedBoxPointer,
    Primitive,
    SegmentPointer,
    WitnessPointer,
    clamp,
    dot3,
    subtract3,
)
from numpy.typing import ArrayLike

from ur5e_ik.collision.primitives.bounding_box import BoundingBox

TINY = cython.declare(cython.double, 1e-300)  # keeps a divisor from being zero
PARALLEL = cython.declare(cython.double, 1e-14)  # the squared sine of the angle below which segments are parallel
CROSSING = cython.declare(cython.double, 1e-12)  # m; segments that are nearer than this cross
PARALLEL_NORMAL_Z = cython.declare(cython.double, 1e-100)  # gives parallel segments a common normal, along z


class CapsulePrimitive(Primitive):
    """All points within `radius` of the segment from `start` to `end`, in m."""

    def __init__(self, start: ArrayLike, end: ArrayLike, radius: cython.double) -> None:
        Primitive.__init__(self, radius)
        self.axis.start = start
        self.axis.end = end

    def arguments(self) -> tuple:
        return self.axis.start, self.axis.end, self.radius

    def segment_distance(self, segment: SegmentPointer, witness: WitnessPointer) -> cython.double:
        return segment_to_segment(segment, cython.address(self.axis), witness)

    def box_distance(self, box: OrientedBoxPointer, witness: WitnessPointer) -> cython.double:
        return box_to_segment(box, cython.address(self.axis), INFINITY, witness)

    def point_distance(self, point: cython.p_double) -> cython.double:
        return point_to_segment(point, cython.address(self.axis))

    def bounding_box(self) -> BoundingBox:
        centre = cython.declare(cython.double[3])
        half_size = cython.declare(cython.double[3])
        i: cython.int
        for i in range(3):
            centre[i] = 0.5 * (self.axis.start[i] + self.axis.end[i])
            half_size[i] = max(fabs(self.axis.start[i] - centre[i]), fabs(self.axis.end[i] - centre[i])) + self.radius
        return BoundingBox(centre, half_size)


def point_to_segment(point: cython.p_double, segment: SegmentPointer) -> cython.double:
    """The distance between a point and a segment, in m."""
    along = cython.declare(cython.double[3])
    offset = cython.declare(cython.double[3])
    i: cython.int
    subtract3(segment.end, segment.start, along)
    subtract3(point, segment.start, offset)
    fraction = clamp(dot3(offset, along) / (dot3(along, along) + TINY), 0.0, 1.0)
    for i in range(3):
        offset[i] -= fraction * along[i]
    return sqrt(dot3(offset, offset))


def segment_to_segment(segment: SegmentPointer, other: SegmentPointer, witness: WitnessPointer) -> cython.double:
    """The distance between two segments, in m, with the `witness` on the first.

    With a and b along them, and r from the start of the second to that of the first, it minimises |r + s a - t b| over
    s and t in [0, 1]: s for the two whole lines, then the best t for that s, then the best s for that t.
    """
    a = cython.declare(cython.double[3])
    b = cython.declare(cython.double[3])
    r = cython.declare(cython.double[3])
    away = cython.declare(cython.double[3])
    i: cython.int
    subtract3(segment.end, segment.start, a)
    subtract3(other.end, other.start, b)
    subtract3(segment.start, other.start, r)
    aa = dot3(a, a) + TINY
    bb = dot3(b, b) + TINY
    ab = dot3(a, b)
    ar = dot3(a, r)
    br = dot3(b, r)

    determinant = aa * bb - ab * ab
    s = 0.5
    if determinant > PARALLEL * aa * bb:
        s = clamp((ab * br - bb * ar) / determinant, 0.0, 1.0)
    t = clamp((ab * s + br) / bb, 0.0, 1.0)
    s = clamp((ab * t - ar) / aa, 0.0, 1.0)

    for i in range(3):
        away[i] = r[i] + s * a[i] - t * b[i]
    distance = sqrt(dot3(away, away))
    length = distance
    if distance < CROSSING:
        # Segments that cross part fastest along their common normal, a x b.
        away[0] = a[1] * b[2] - a[2] * b[1]
        away[1] = a[2] * b[0] - a[0] * b[2]
        away[2] = a[0] * b[1] - a[1] * b[0] + PARALLEL_NORMAL_Z
        length = sqrt(dot3(away, away))

    witness.fraction = s
    scale = 1.0 / length
    for i in range(3):
        witness.direction[i] = scale * away[i]
    return distance

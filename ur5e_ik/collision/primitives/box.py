"""Boxes, in any orientation.

The private functions work in the box's own frame, on the segment `start + fraction * along`.
"""

from collections.abc import Sequence

import cython
from cython.cimports.libc.math import INFINITY, copysign, fabs, sqrt
from cython.cimports.ur5e_ik.collision.primitives.primitive import (
    OrientedBoxPointer,
    Primitive,
    Segment,
    SegmentPointer,
    Witness,
    WitnessPointer,
    clamp,
    dot3,
    subtract3,
)

from ur5e_ik.collision.primitives.bounding_box import BoundingBox

EDGE_COUNT = cython.declare(cython.int, 12)
TOUCHING = cython.declare(cython.double, 1e-10)  # m; a segment that is no further than this counts as inside
ROUNDING = cython.declare(cython.double, 1e-12)  # m


class BoxPrimitive(Primitive):
    """A box about `centre`. The rows of `axes` (3 x 3) are its unit axes, and `half_size` is along those, in m."""

    def __init__(
        self,
        centre: Sequence[float],
        axes: Sequence[Sequence[float]],
        half_size: Sequence[float],
        radius: cython.double = 0.0,
    ) -> None:
        Primitive.__init__(self, radius)
        self.box.centre = centre
        self.box.axes = axes
        self.box.half_size = half_size

    def arguments(self) -> tuple:
        return self.box.centre, self.box.axes, self.box.half_size, self.radius

    def segment_distance(self, segment: SegmentPointer, witness: WitnessPointer) -> cython.double:
        return segment_to_box(segment, cython.address(self.box), witness)

    def box_distance(self, box: OrientedBoxPointer, witness: WitnessPointer) -> cython.double:
        edge = cython.declare(Segment)
        number: cython.int
        least = box_gap(box, cython.address(self.box))
        if least >= witness.cutoff:
            return least
        least = INFINITY
        for number in range(EDGE_COUNT):
            box_edge(cython.address(self.box), number, cython.address(edge))
            least = box_to_segment(box, cython.address(edge), least, witness)
        return least

    def point_distance(self, point: cython.p_double) -> cython.double:
        return point_to_box(point, cython.address(self.box))

    def edges(self) -> list[tuple[list[float], list[float]]]:
        """The two ends of each of its twelve edges."""
        edge = cython.declare(Segment)
        number: cython.int
        ends = []
        for number in range(EDGE_COUNT):
            box_edge(cython.address(self.box), number, cython.address(edge))
            ends.append((edge.start, edge.end))
        return ends

    def bounding_box(self) -> BoundingBox:
        half_size = cython.declare(cython.double[3])
        i: cython.int
        k: cython.int
        for i in range(3):
            half_size[i] = self.radius
            for k in range(3):
                half_size[i] += self.box.half_size[k] * fabs(self.box.axes[k][i])
        return BoundingBox(self.box.centre, half_size)


def segment_to_box(segment: SegmentPointer, box: OrientedBoxPointer, witness: WitnessPointer) -> cython.double:
    """The signed distance of a segment from a box, in m. Fills the `witness` for the segment."""
    offset = cython.declare(cython.double[3])
    span = cython.declare(cython.double[3])
    start = cython.declare(cython.double[3])
    along = cython.declare(cython.double[3])
    i: cython.int
    subtract3(segment.start, box.centre, offset)
    subtract3(segment.end, segment.start, span)
    for i in range(3):
        start[i] = dot3(box.axes[i], offset)
        along[i] = dot3(box.axes[i], span)

    witness.fraction = _nearest_fraction(start, along, box.half_size)
    for i in range(3):
        nearest = start[i] + witness.fraction * along[i]
        witness.direction[i] = nearest - clamp(nearest, -box.half_size[i], box.half_size[i])
    distance = sqrt(dot3(witness.direction, witness.direction))
    if distance <= TOUCHING:
        distance = _penetration(start, along, box.half_size, witness)
        scale = 1.0
    else:
        scale = 1.0 / distance

    # Normalise the direction, and rotate it out of the box's frame.
    x = scale * witness.direction[0]
    y = scale * witness.direction[1]
    z = scale * witness.direction[2]
    for i in range(3):
        witness.direction[i] = x * box.axes[0][i] + y * box.axes[1][i] + z * box.axes[2][i]
    return distance


def box_to_segment(
    box: OrientedBoxPointer, segment: SegmentPointer, least: cython.double, witness: WitnessPointer
) -> cython.double:
    """The lesser of `least` and a box's distance from a segment. If that is the latter, fills the box's `witness`."""
    reverse = cython.declare(Witness)
    i: cython.int
    distance = segment_to_box(segment, box, cython.address(reverse))
    if distance >= least:
        return least
    for i in range(3):
        witness.point[i] = segment.start[i] + reverse.fraction * (segment.end[i] - segment.start[i])
        witness.direction[i] = -reverse.direction[i]
    return distance


def point_to_box(point: cython.p_double, box: OrientedBoxPointer) -> cython.double:
    """The signed distance of a point from a box, in m."""
    offset = cython.declare(cython.double[3])
    i: cython.int
    subtract3(point, box.centre, offset)
    squared_distance = 0.0
    furthest = -INFINITY
    for i in range(3):
        beyond_face = fabs(dot3(offset, box.axes[i])) - box.half_size[i]
        furthest = max(furthest, beyond_face)
        outside = max(beyond_face, 0.0)
        squared_distance += outside * outside
    if furthest > 0.0:
        return sqrt(squared_distance)
    return furthest


def box_gap(one: OrientedBoxPointer, other: OrientedBoxPointer) -> cython.double:
    """A lower bound on the distance between two boxes, in m: the widest gap along the normal of a face."""
    offset = cython.declare(cython.double[3])
    gaps = cython.declare(cython.double[6])  # across the faces of one, and then those of the other
    i: cython.int
    k: cython.int
    subtract3(one.centre, other.centre, offset)
    for i in range(3):
        gaps[i] = fabs(dot3(offset, one.axes[i])) - one.half_size[i]
        gaps[3 + i] = fabs(dot3(offset, other.axes[i])) - other.half_size[i]
    for i in range(3):
        for k in range(3):
            cosine = fabs(dot3(one.axes[i], other.axes[k]))
            gaps[i] -= cosine * other.half_size[k]
            gaps[3 + k] -= cosine * one.half_size[i]
    return max(gaps[0], gaps[1], gaps[2], gaps[3], gaps[4], gaps[5])


def box_edge(box: OrientedBoxPointer, number: cython.int, out: SegmentPointer) -> cython.void:
    """One of the twelve edges. Four run along each axis in turn."""
    i: cython.int
    along: cython.int = number // 4
    across: cython.int = (along + 1) % 3
    up: cython.int = (along + 2) % 3
    across_offset = box.half_size[across] if number % 2 == 0 else -box.half_size[across]
    up_offset = box.half_size[up] if number % 4 < 2 else -box.half_size[up]
    for i in range(3):
        middle = box.centre[i] + across_offset * box.axes[across][i] + up_offset * box.axes[up][i]
        out.start[i] = middle - box.half_size[along] * box.axes[along][i]
        out.end[i] = middle + box.half_size[along] * box.axes[along][i]


def _nearest_fraction(start: cython.p_double, along: cython.p_double, half_size: cython.p_double) -> cython.double:
    """The fraction of the segment at which it is nearest to the box.

    The squared distance is convex in the fraction, and its slope is linear between the points where the segment
    crosses the planes of the faces. So those points bracket the slope's zero, and interpolation finds it exactly.
    """
    axis: cython.int
    side: cython.int
    low = 0.0
    low_slope = _slope(start, along, half_size, low)
    if low_slope >= 0.0:
        return low
    high = 1.0
    high_slope = _slope(start, along, half_size, high)
    if high_slope <= 0.0:
        return high

    for axis in range(3):
        for side in range(2):
            face = -half_size[axis] if side == 0 else half_size[axis]
            crossing = (face - start[axis]) / along[axis]
            if low < crossing < high:
                slope = _slope(start, along, half_size, crossing)
                if slope < 0.0:
                    low = crossing
                    low_slope = slope
                else:
                    high = crossing
                    high_slope = slope
    return low - low_slope * (high - low) / (high_slope - low_slope)


def _slope(
    start: cython.p_double, along: cython.p_double, half_size: cython.p_double, fraction: cython.double
) -> cython.double:
    """The derivative of half the squared distance to the box, with respect to the fraction."""
    i: cython.int
    slope = 0.0
    for i in range(3):
        position = start[i] + fraction * along[i]
        slope += along[i] * (position - clamp(position, -half_size[i], half_size[i]))
    return slope


def _penetration(
    start: cython.p_double, along: cython.p_double, half_size: cython.p_double, witness: WitnessPointer
) -> cython.double:
    """The negative distance of a segment that is in the box, by the separating axis theorem. Fills the `witness`.

    The shortest way out is along a face's normal, or at right angles to both the segment and an edge.
    """
    i: cython.int
    best = -INFINITY
    for i in range(3):
        j = (i + 1) % 3
        k = (i + 2) % 3

        # Out through the nearer of the two faces across axis i.
        middle = start[i] + 0.5 * along[i]
        distance = fabs(middle) - 0.5 * fabs(along[i]) - half_size[i]
        if distance > best:
            best = distance
            outward = copysign(1.0, middle)
            witness.fraction = 1.0 if outward * along[i] < 0.0 else 0.0
            witness.direction[i] = outward
            witness.direction[j] = 0.0
            witness.direction[k] = 0.0

        # Out over an edge that runs along axis i.
        length = sqrt(along[j] * along[j] + along[k] * along[k])
        if length > ROUNDING:
            scale = copysign(1.0 / length, along[k] * start[j] - along[j] * start[k])
            normal_j = scale * along[k]
            normal_k = -scale * along[j]
            to_edge_j = copysign(half_size[j], normal_j) - start[j]
            to_edge_k = copysign(half_size[k], normal_k) - start[k]
            distance = -(normal_j * to_edge_j + normal_k * to_edge_k)
            if distance > best + ROUNDING:
                best = distance
                witness.fraction = clamp((to_edge_j * along[j] + to_edge_k * along[k]) / (length * length), 0.0, 1.0)
                witness.direction[i] = 0.0
                witness.direction[j] = normal_j
                witness.direction[k] = normal_k
    return best

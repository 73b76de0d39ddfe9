"""Distances to one element of a mesh or a cloud: a triangle, which is three corners of three numbers, or a point.

Each function returns the lesser of `least` and the distance, in m, and fills the `witness` only if that is the latter.

C. Ericson, "Real-Time Collision Detection", 2005, section 5.1.
"""

import cython
from cython.cimports.libc.math import copysign, fabs, sqrt
from cython.cimports.ur5e_ik.collision.primitives.box import box_to_segment, point_to_box
from cython.cimports.ur5e_ik.collision.primitives.capsule import segment_to_segment
from cython.cimports.ur5e_ik.collision.primitives.primitive import (
    OrientedBoxPointer,
    Segment,
    SegmentPointer,
    Witness,
    WitnessPointer,
    clamp,
    copy3,
    cross3,
    dot3,
    subtract3,
)

TINY = cython.declare(cython.double, 1e-300)  # keeps a divisor from being zero
SLIVER = cython.declare(cython.double, 1e-16)  # the squared sine of an angle below which a triangle is only its edges


def segment_to_triangle(
    segment: SegmentPointer, corners: cython.p_double, least: cython.double, witness: WitnessPointer
) -> cython.double:
    """A segment that pierces the triangle has a negative distance: that by which its nearer end sticks through."""
    normal = cython.declare(cython.double[3])
    edge = cython.declare(Segment)
    on_edge = cython.declare(Witness)
    number: cython.int
    if _find_normal(corners, normal):
        offset = dot3(normal, corners)
        start_height = dot3(normal, segment.start) - offset
        end_height = dot3(normal, segment.end) - offset
        if start_height * end_height < 0.0:
            if _pierces(segment, start_height / (start_height - end_height), corners, normal):
                if fabs(start_height) <= fabs(end_height):
                    return _keep_lesser(-fabs(start_height), least, 0.0, end_height, normal, witness)
                return _keep_lesser(-fabs(end_height), least, 1.0, start_height, normal, witness)
        elif min(fabs(start_height), fabs(end_height)) >= least:
            return least
        if fabs(start_height) < least and _is_over_face(segment.start, corners, normal):
            least = _keep_lesser(fabs(start_height), least, 0.0, start_height, normal, witness)
        if fabs(end_height) < least and _is_over_face(segment.end, corners, normal):
            least = _keep_lesser(fabs(end_height), least, 1.0, end_height, normal, witness)

    if least <= 0.0:
        return least
    for number in range(3):
        _edge(corners, number, cython.address(edge))
        distance = segment_to_segment(segment, cython.address(edge), cython.address(on_edge))
        least = _keep_lesser(distance, least, on_edge.fraction, 1.0, on_edge.direction, witness)
    return least


def box_to_triangle(
    box: OrientedBoxPointer, corners: cython.p_double, least: cython.double, witness: WitnessPointer
) -> cython.double:
    """To the triangle's edges only, as `Primitive.box_distance` asks."""
    edge = cython.declare(Segment)
    number: cython.int
    for number in range(3):
        _edge(corners, number, cython.address(edge))
        least = box_to_segment(box, cython.address(edge), least, witness)
    return least


def segment_to_point(
    segment: SegmentPointer, point: cython.p_double, least: cython.double, witness: WitnessPointer
) -> cython.double:
    along = cython.declare(cython.double[3])
    away = cython.declare(cython.double[3])
    i: cython.int
    subtract3(segment.end, segment.start, along)
    subtract3(segment.start, point, away)
    fraction = clamp(-dot3(away, along) / (dot3(along, along) + TINY), 0.0, 1.0)
    for i in range(3):
        away[i] += fraction * along[i]
    distance = sqrt(dot3(away, away))
    if distance >= least:
        return least
    witness.fraction = fraction
    for i in range(3):
        witness.direction[i] = away[i] / (distance + TINY)
    return distance


def box_to_point(
    box: OrientedBoxPointer, point: cython.p_double, least: cython.double, witness: WitnessPointer
) -> cython.double:
    segment = cython.declare(Segment)
    if point_to_box(point, box) >= least:
        return least
    copy3(point, segment.start)
    copy3(point, segment.end)
    return box_to_segment(box, cython.address(segment), least, witness)


def _keep_lesser(
    distance: cython.double,
    least: cython.double,
    fraction: cython.double,
    side: cython.double,
    direction: cython.p_double,
    witness: WitnessPointer,
) -> cython.double:
    """If `distance` is less, fill the `witness` with `fraction`, and with `direction` times the sign of `side`."""
    i: cython.int
    if distance >= least:
        return least
    witness.fraction = fraction
    for i in range(3):
        witness.direction[i] = copysign(1.0, side) * direction[i]
    return distance


def _edge(corners: cython.p_double, number: cython.int, out: SegmentPointer) -> cython.void:
    copy3(corners + 3 * number, out.start)
    copy3(corners + 3 * ((number + 1) % 3), out.end)


def _find_normal(corners: cython.p_double, normal: cython.p_double) -> cython.bint:
    """Fill `normal` (3) with the triangle's unit normal, or return False for a sliver, which has none."""
    first = cython.declare(cython.double[3])
    second = cython.declare(cython.double[3])
    i: cython.int
    subtract3(corners + 3, corners, first)
    subtract3(corners + 6, corners, second)
    cross3(first, second, normal)
    squared_length = dot3(normal, normal)
    if not squared_length > SLIVER * dot3(first, first) * dot3(second, second):
        return False
    scale = 1.0 / sqrt(squared_length)
    for i in range(3):
        normal[i] *= scale
    return True


def _pierces(
    segment: SegmentPointer, crossing: cython.double, corners: cython.p_double, normal: cython.p_double
) -> cython.bint:
    """Whether a segment that crosses the triangle's plane at this fraction does so within the triangle."""
    point = cython.declare(cython.double[3])
    i: cython.int
    for i in range(3):
        point[i] = segment.start[i] + crossing * (segment.end[i] - segment.start[i])
    return _is_over_face(point, corners, normal)


def _is_over_face(point: cython.p_double, corners: cython.p_double, normal: cython.p_double) -> cython.bint:
    """Whether a point is on the inner side of all three edges, as seen along the normal."""
    along = cython.declare(cython.double[3])
    offset = cython.declare(cython.double[3])
    inward = cython.declare(cython.double[3])
    number: cython.int
    for number in range(3):
        subtract3(corners + 3 * ((number + 1) % 3), corners + 3 * number, along)
        subtract3(point, corners + 3 * number, offset)
        cross3(normal, along, inward)
        if dot3(offset, inward) < 0.0:
            return False
    return True

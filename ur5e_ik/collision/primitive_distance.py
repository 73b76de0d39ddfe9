"""Exact signed distances from a segment to the core of a shape. A shape is its core, swollen by a radius.

A segment is its two ends. A box is its centre, its three axes and its half sizes. A plane is its unit a, b, c, d.
A witness is the share of the segment at which it is nearest, then the direction in which it gets away fastest.
"""

import cython
from cython.cimports.libc.math import INFINITY, copysign, fabs, sqrt
from cython.cimports.ur5e_ik.collision.primitive_distance import PrimitiveType


def segment_distance(
    segment: cython.p_double, kind: cython.int, core: cython.p_double, witness: cython.p_double
) -> cython.double:
    if kind == PrimitiveType.SEGMENT:
        return _to_segment(segment, core, witness)
    if kind == PrimitiveType.BOX:
        return _to_box(segment, core, witness)
    first, second = point_distance(segment, kind, core), point_distance(segment + 3, kind, core)
    witness[0], witness[1], witness[2], witness[3] = 1.0 if second < first else 0.0, -core[0], -core[1], -core[2]
    return min(first, second)


def point_distance(point: cython.p_double, kind: cython.int, core: cython.p_double) -> cython.double:
    i: cython.int
    if kind == PrimitiveType.PLANE:
        return -(core[0] * point[0] + core[1] * point[1] + core[2] * point[2] + core[3])
    x, y, z = point[0] - core[0], point[1] - core[1], point[2] - core[2]
    if kind == PrimitiveType.SEGMENT:
        u, v, w = core[3] - core[0], core[4] - core[1], core[5] - core[2]
        share = min(max((x * u + y * v + z * w) / (u * u + v * v + w * w + 1e-300), 0.0), 1.0)
        x, y, z = x - share * u, y - share * v, z - share * w
        return sqrt(x * x + y * y + z * z)
    squares, deepest = 0.0, -INFINITY
    for i in range(3):
        beyond = fabs(x * core[3 + 3 * i] + y * core[4 + 3 * i] + z * core[5 + 3 * i]) - core[12 + i]
        deepest, outside = max(deepest, beyond), max(beyond, 0.0)
        squares += outside * outside
    return sqrt(squares) if deepest > 0.0 else deepest


def _to_segment(segment: cython.p_double, other: cython.p_double, witness: cython.p_double) -> cython.double:
    ax, ay, az = segment[3] - segment[0], segment[4] - segment[1], segment[5] - segment[2]
    bx, by, bz = other[3] - other[0], other[4] - other[1], other[5] - other[2]
    x, y, z = segment[0] - other[0], segment[1] - other[1], segment[2] - other[2]
    aa, bb = ax * ax + ay * ay + az * az + 1e-300, bx * bx + by * by + bz * bz + 1e-300
    ab, ar, br = ax * bx + ay * by + az * bz, ax * x + ay * y + az * z, bx * x + by * y + bz * z
    skew = aa * bb - ab * ab
    share = min(max((ab * br - bb * ar) / skew, 0.0), 1.0) if skew > 1e-14 * aa * bb else 0.5
    other_share = min(max((ab * share + br) / bb, 0.0), 1.0)
    share = min(max((ab * other_share - ar) / aa, 0.0), 1.0)
    x, y, z = x + share * ax - other_share * bx, y + share * ay - other_share * by, z + share * az - other_share * bz
    gap = length = sqrt(x * x + y * y + z * z)
    if gap < 1e-12:  # they cross, and part fastest at right angles to both
        x, y, z = ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx + 1e-100
        length = sqrt(x * x + y * y + z * z)
    scale = 1.0 / length
    witness[0], witness[1], witness[2], witness[3] = share, scale * x, scale * y, scale * z
    return gap


def _to_box(segment: cython.p_double, box: cython.p_double, witness: cython.p_double) -> cython.double:
    start = cython.declare(cython.double[3])
    along = cython.declare(cython.double[3])
    i: cython.int
    half, squares = box + 12, 0.0
    for i in range(3):
        x, y, z = box[3 + 3 * i], box[4 + 3 * i], box[5 + 3 * i]
        start[i] = x * (segment[0] - box[0]) + y * (segment[1] - box[1]) + z * (segment[2] - box[2])
        along[i] = x * (segment[3] - segment[0]) + y * (segment[4] - segment[1]) + z * (segment[5] - segment[2])
    witness[0] = _nearest_to_box(start, along, half)
    for i in range(3):
        place = start[i] + witness[0] * along[i]
        witness[1 + i] = place - min(max(place, -half[i]), half[i])
        squares += witness[1 + i] * witness[1 + i]
    gap = sqrt(squares)
    scale = 1.0 / gap if gap > 1e-10 else 1.0
    if gap <= 1e-10:
        gap = _inside_box(start, along, half, witness)
    x, y, z = scale * witness[1], scale * witness[2], scale * witness[3]
    for i in range(3):
        witness[1 + i] = x * box[3 + i] + y * box[6 + i] + z * box[9 + i]
    return gap


def _nearest_to_box(start: cython.p_double, along: cython.p_double, half: cython.p_double) -> cython.double:
    """The squared distance's slope rises, and is linear between the faces' planes: bracket its zero by those."""
    face: cython.int
    low, high, low_slope = 0.0, 1.0, _slope(start, along, half, 0.0)
    if low_slope >= 0.0:
        return 0.0
    high_slope = _slope(start, along, half, 1.0)
    if high_slope <= 0.0:
        return 1.0
    for face in range(6):
        axis = face // 2
        share = ((half[axis] if face % 2 else -half[axis]) - start[axis]) / along[axis]
        if low < share < high:
            slope = _slope(start, along, half, share)
            if slope < 0.0:
                low, low_slope = share, slope
            else:
                high, high_slope = share, slope
    return low - low_slope * (high - low) / (high_slope - low_slope)


def _slope(
    start: cython.p_double, along: cython.p_double, half: cython.p_double, share: cython.double
) -> cython.double:
    i: cython.int
    slope = 0.0
    for i in range(3):
        place = start[i] + share * along[i]
        slope += along[i] * (place - min(max(place, -half[i]), half[i]))
    return slope


def _inside_box(
    start: cython.p_double, along: cython.p_double, half: cython.p_double, witness: cython.p_double
) -> cython.double:
    """The shortest way out is along a face's normal, or at right angles to the segment and an edge."""
    i: cython.int
    best = -INFINITY
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        middle = start[i] + 0.5 * along[i]
        gap = fabs(middle) - 0.5 * fabs(along[i]) - half[i]
        if gap > best:
            best, witness[0] = gap, 1.0 if copysign(1.0, middle) * along[i] < 0.0 else 0.0
            witness[1 + i], witness[1 + j], witness[1 + k] = copysign(1.0, middle), 0.0, 0.0
        length = sqrt(along[j] * along[j] + along[k] * along[k])
        if length > 1e-12:
            scale = copysign(1.0 / length, along[k] * start[j] - along[j] * start[k])
            u, v = scale * along[k], -scale * along[j]
            to_edge_j, to_edge_k = copysign(half[j], u) - start[j], copysign(half[k], v) - start[k]
            gap = -(u * to_edge_j + v * to_edge_k)
            if gap > best + 1e-12:
                best = gap
                witness[0] = min(max((to_edge_j * along[j] + to_edge_k * along[k]) / (length * length), 0.0), 1.0)
                witness[1 + i], witness[1 + j], witness[1 + k] = 0.0, u, v
    return best

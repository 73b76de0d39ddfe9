"""Boxes, in any orientation.

The private functions work in the box's own frame, on the segment `start + fraction * along`.
"""

from collections.abc import Sequence

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, copysign, fabs, sqrt
from cython.cimports.ur5e_ik.collision.primitives.primitive import (
    Primitive,
    SegmentPointer,
    WitnessPointer,
    clamp,
    dot3,
    subtract3,
)

from ur5e_ik.collision.primitives.primitive import BoundingBox, Solid

TOUCHING = cython.declare(cython.double, 1e-10)  # m; a segment that is no further than this counts as inside
ROUNDING = cython.declare(cython.double, 1e-12)  # m


class BoxPrimitive(Primitive):
    """A box about `centre`. The rows of `axes` (3 x 3) are its unit axes, and `half_size` is along those, in m."""

    def __init__(self, centre: Sequence[float], axes: Sequence[Sequence[float]], half_size: Sequence[float]) -> None:
        Primitive.__init__(self, 0.0)
        self.centre = centre
        self.axes = axes
        self.half_size = half_size

    def __reduce__(self) -> tuple:
        return BoxPrimitive, (self.centre, self.axes, self.half_size)

    def segment_distance(self, segment: SegmentPointer, witness: WitnessPointer) -> cython.double:
        offset = cython.declare(cython.double[3])
        span = cython.declare(cython.double[3])
        start = cython.declare(cython.double[3])
        along = cython.declare(cython.double[3])
        i: cython.int
        subtract3(segment.start, self.centre, offset)
        subtract3(segment.end, segment.start, span)
        for i in range(3):
            start[i] = dot3(self.axes[i], offset)
            along[i] = dot3(self.axes[i], span)

        witness.fraction = _nearest_fraction(start, along, self.half_size)
        for i in range(3):
            nearest = start[i] + witness.fraction * along[i]
            witness.direction[i] = nearest - clamp(nearest, -self.half_size[i], self.half_size[i])
        distance = sqrt(dot3(witness.direction, witness.direction))
        if distance <= TOUCHING:
            distance = _penetration(start, along, self.half_size, witness)
            scale = 1.0
        else:
            scale = 1.0 / distance

        # Normalise the direction, and rotate it out of the box's frame.
        x = scale * witness.direction[0]
        y = scale * witness.direction[1]
        z = scale * witness.direction[2]
        for i in range(3):
            witness.direction[i] = x * self.axes[0][i] + y * self.axes[1][i] + z * self.axes[2][i]
        return distance

    def point_distance(self, point: cython.p_double) -> cython.double:
        offset = cython.declare(cython.double[3])
        i: cython.int
        subtract3(point, self.centre, offset)
        squared_distance = 0.0
        furthest = -INFINITY
        for i in range(3):
            beyond_face = fabs(dot3(offset, self.axes[i])) - self.half_size[i]
            furthest = max(furthest, beyond_face)
            outside = max(beyond_face, 0.0)
            squared_distance += outside * outside
        if furthest > 0.0:
            return sqrt(squared_distance)
        return furthest

    def bounding_box(self) -> BoundingBox:
        half_size = np.array(self.half_size) @ abs(np.array(self.axes))
        return BoundingBox(self.centre, half_size.tolist())

    def solids(self, near: np.ndarray) -> list[Solid]:
        pose = np.eye(4)
        pose[:3, :3] = np.transpose(self.axes)
        pose[:3, 3] = self.centre
        return [Solid("box", tuple(2.0 * np.array(self.half_size)), pose)]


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

"""The one interface of every kind of shape: distance, gradient and lower bounds."""

import cython
from cython.cimports.libc.math import NAN
from cython.cimports.ur5e_ik.collision.primitives.primitive import OrientedBoxPointer, SegmentPointer, WitnessPointer

from ur5e_ik.collision.primitives.bounding_box import BoundingBox


class Primitive:
    """A rigid shape: a core, grown by `radius`. It never changes, so threads can share it.

    The arm is made of capsules and boxes, so a kind of shape needs distances only from those, and from points. They are
    signed distances to the core, in m, and negative inside it; the caller subtracts radii and margins. A subclass
    overrides the public methods below, and `solids.py` says how it is drawn.
    """

    def __init__(self, radius: cython.double, is_convex: cython.bint = True) -> None:
        self.radius = radius
        self.is_convex = is_convex

    def __reduce__(self) -> tuple:
        return type(self), self.arguments()

    def arguments(self) -> tuple:
        """Those of the constructor that give the same primitive."""
        raise NotImplementedError

    def segment_distance(self, segment: SegmentPointer, witness: WitnessPointer) -> cython.double:
        """The distance from a segment. Fills the `witness`, from which the gradient in joint space follows."""
        return NAN  # every check takes NaN for a violation

    def box_distance(self, box: OrientedBoxPointer, witness: WitnessPointer) -> cython.double:
        """The distance of a box from the primitive's own edges and corners. Fills the `witness`.

        The box's edges are measured apart, as segments, so the lesser of the two is the whole distance.
        """
        return NAN

    def point_distance(self, point: cython.p_double) -> cython.double:
        """The distance from a point, or any lower bound on it. It only serves to skip what is far away."""
        return NAN

    def bounding_box(self) -> BoundingBox:
        """A box that encloses the primitive, radius included, for the broad phase."""
        raise NotImplementedError

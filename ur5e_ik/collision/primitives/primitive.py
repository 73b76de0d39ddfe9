"""The one interface of every kind of shape: distance, gradient and lower bounds."""

from collections.abc import Sequence
from typing import NamedTuple

import cython
import numpy as np
from cython.cimports.libc.math import NAN
from cython.cimports.ur5e_ik.collision.primitives.primitive import OrientedBoxPointer, SegmentPointer, WitnessPointer


class BoundingBox(NamedTuple):
    """A box along the axes of the robot's base: x, y and z of its centre and of half its size, in m."""

    centre: Sequence[float]
    half_size: Sequence[float]


class Solid(NamedTuple):
    """Something to draw: a "box", a "sphere" or a "cylinder" along z, its full size on each axis in m, and its pose."""

    shape: str
    size: tuple
    pose: np.ndarray


class Surface(NamedTuple):
    """Something to draw: N x 3 x 3 corners of triangles, or N x 1 x 3 points, in m in the frame `pose`."""

    elements: np.ndarray
    pose: np.ndarray


class Primitive:
    """A rigid shape: a core, grown by `radius`. It never changes, so threads can share it.

    The arm is made of capsules and boxes, so a kind of shape needs distances only from those, and from points. They are
    signed distances to the core, in m, and negative inside it; the caller subtracts radii and margins. A subclass
    overrides the methods below, and `__reduce__` so that it can be pickled.
    """

    def __init__(self, radius: cython.double, is_convex: cython.bint = True) -> None:
        self.radius = radius
        self.is_convex = is_convex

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

    def solids(self, near: np.ndarray) -> list[Solid]:
        """What to draw for it. A primitive without bounds is drawn about the point `near`."""
        raise NotImplementedError

    def surfaces(self) -> list[Surface]:
        """What to draw for it that is no solid."""
        return []

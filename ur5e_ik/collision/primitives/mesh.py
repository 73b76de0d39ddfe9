"""Meshes and point clouds. A mesh is a surface: it may be concave or open, and it has no inside."""

import cython
import numpy as np
from cython.cimports.ur5e_ik.collision.primitives.box import point_to_box
from cython.cimports.ur5e_ik.collision.primitives.frame import (
    box_into,
    box_out_of,
    direction_out_of,
    point_out_of,
    segment_into,
)
from cython.cimports.ur5e_ik.collision.primitives.obb_tree import ObbTree, Probe
from cython.cimports.ur5e_ik.collision.primitives.primitive import (
    OrientedBox,
    OrientedBoxPointer,
    Primitive,
    Segment,
    SegmentPointer,
    WitnessPointer,
)

from ur5e_ik.collision.primitives.bounding_box import BoundingBox
from ur5e_ik.collision.primitives.box import BoxPrimitive


class MeshPrimitive(Primitive):
    """All that is within `radius` of a tree's triangles or points, at a 4x4 `pose`. Meshes may share one tree."""

    def __init__(self, tree: ObbTree, pose: np.ndarray, radius: cython.double = 0.0) -> None:
        Primitive.__init__(self, radius, False)
        self.is_bumpy = tree.element_size == 3
        self.tree = tree
        self.matrix = np.array(pose, float)
        self.pose = pose[:3].ravel().tolist()
        box_out_of(self.pose, cython.address(tree.nodes.box), cython.address(self.bounds))

    def arguments(self) -> tuple:
        return self.tree, self.matrix, self.radius

    def segment_distance(self, segment: SegmentPointer, witness: WitnessPointer) -> cython.double:
        local = cython.declare(Segment)
        probe = cython.declare(Probe)
        segment_into(self.pose, segment, cython.address(local))
        probe.segment = cython.address(local)
        probe.box = cython.NULL
        distance = self.tree.distance(cython.address(probe), witness)
        if distance < witness.cutoff:
            direction_out_of(self.pose, witness.direction)
        return distance

    def box_distance(self, box: OrientedBoxPointer, witness: WitnessPointer) -> cython.double:
        local = cython.declare(OrientedBox)
        probe = cython.declare(Probe)
        box_into(self.pose, box, cython.address(local))
        probe.segment = cython.NULL
        probe.box = cython.address(local)
        distance = self.tree.distance(cython.address(probe), witness)
        if distance < witness.cutoff:
            direction_out_of(self.pose, witness.direction)
            point_out_of(self.pose, witness.point)
        return distance

    def point_distance(self, point: cython.p_double) -> cython.double:
        return point_to_box(point, cython.address(self.bounds))

    def bounding_box(self) -> BoundingBox:
        return BoxPrimitive(self.bounds.centre, self.bounds.axes, self.bounds.half_size, self.radius).bounding_box()

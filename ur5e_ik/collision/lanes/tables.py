"""A primitive as the kernel reads it: a `LaneShape` of `tables.h`."""

import cython
from cython.cimports.libc.float import FLT_EPSILON
from cython.cimports.libc.math import M_PI, cos, fabs
from cython.cimports.libc.string import memset
from cython.cimports.ur5e_ik.collision.lanes.tables import LaneShape, LaneShapePointer, MeshNodePointer, ShapeKind
from cython.cimports.ur5e_ik.collision.primitives.box import BoxPrimitive
from cython.cimports.ur5e_ik.collision.primitives.capsule import CapsulePrimitive
from cython.cimports.ur5e_ik.collision.primitives.cylinder import CylinderPrimitive
from cython.cimports.ur5e_ik.collision.primitives.half_space import HalfSpace
from cython.cimports.ur5e_ik.collision.primitives.mesh import MeshPrimitive
from cython.cimports.ur5e_ik.collision.primitives.primitive import (
    OrientedBox,
    OrientedBoxPointer,
    Primitive,
    SegmentPointer,
)
from cython.cimports.ur5e_ik.numerics.linalg import euclidean_distance

from ur5e_ik.collision.primitives.frustum import SIDES

# A distance takes about a dozen operations on a shape's coordinates, and each rounds by half an epsilon.
RELATIVE_ROUNDING = cython.declare(cython.double, 8.0 * FLT_EPSILON)


def fill_shape(primitive: Primitive, shape: LaneShapePointer) -> cython.int:
    """Fill the entry of a primitive, which must outlive it."""
    core = cython.declare(OrientedBox)
    i: cython.int
    k: cython.int
    memset(shape, 0, cython.sizeof(LaneShape))
    memset(cython.address(core), 0, cython.sizeof(OrientedBox))
    mesh_rounding = 0.0
    if isinstance(primitive, BoxPrimitive):
        shape.kind = ShapeKind.BOX
        core = cython.cast(BoxPrimitive, primitive).box
    elif isinstance(primitive, CapsulePrimitive):
        shape.kind = ShapeKind.CAPSULE
        _fill_capsule(cython.address(cython.cast(CapsulePrimitive, primitive).axis), cython.address(core))
    elif isinstance(primitive, MeshPrimitive):
        shape.kind = ShapeKind.MESH
        core = cython.cast(MeshPrimitive, primitive).bounds
        mesh_rounding = _fill_mesh(primitive, shape)
    elif isinstance(primitive, CylinderPrimitive):
        cylinder = cython.cast(CylinderPrimitive, primitive)
        shape.kind = ShapeKind.CYLINDER
        for i in range(3):
            core.centre[i] = cylinder.pose[4 * i + 3]
            core.axes[2][i] = cylinder.pose[4 * i + 2]
        core.half_size[0] = cylinder.half_width
        core.half_size[1] = cylinder.half_width / cos(M_PI / SIDES)
        core.half_size[2] = cylinder.half_length
        mesh_rounding = _fill_mesh(cylinder.prism, shape)
    else:
        half_space = cython.cast(HalfSpace, primitive, typecheck=True)
        shape.kind = ShapeKind.HALF_SPACE
        for i in range(3):
            core.centre[i] = -half_space.offset * half_space.normal[i]
            core.axes[2][i] = -half_space.normal[i]

    for i in range(3):
        shape.centre[i] = core.centre[i]
        shape.half_size[i] = core.half_size[i]
        for k in range(3):
            shape.axes[i][k] = core.axes[i][k]
    shape.radius = primitive.radius
    shape.rounding = rounding_at(core.centre, core.half_size) + RELATIVE_ROUNDING * primitive.radius + mesh_rounding
    return 0


def fill_pose(pose: cython.p_double, origin: cython.p_float, axes: cython.p_float) -> cython.void:
    """Split a pose of 12 doubles into its origin (3) and the rows of its axes (3 x 3)."""
    i: cython.int
    k: cython.int
    for i in range(3):
        origin[i] = pose[4 * i + 3]
        for k in range(3):
            axes[3 * k + i] = pose[4 * i + k]


def rounding_at(centre: cython.p_double, half_size: cython.p_double) -> cython.double:
    """A bound in m on the error that single precision gives a distance from something within this box."""
    i: cython.int
    size = 0.0
    for i in range(3):
        size += fabs(centre[i]) + half_size[i]
    return RELATIVE_ROUNDING * size


def _fill_capsule(axis: SegmentPointer, core: OrientedBoxPointer) -> cython.void:
    """A sphere's last axis stays zero."""
    i: cython.int
    length = euclidean_distance(axis.start, axis.end, 3)
    core.half_size[2] = 0.5 * length
    for i in range(3):
        core.centre[i] = 0.5 * (axis.start[i] + axis.end[i])
        if length > 0.0:
            core.axes[2][i] = (axis.end[i] - axis.start[i]) / length


def _fill_mesh(primitive: MeshPrimitive, shape: LaneShapePointer) -> cython.double:
    """Returns the rounding within the mesh's own frame, whose origin may be far from it."""
    tree = primitive.tree
    shape.mesh.nodes = cython.cast(MeshNodePointer, tree.nodes)
    shape.mesh.elements = tree.values
    shape.mesh.element_size = tree.element_size
    fill_pose(primitive.pose, shape.mesh.origin, shape.mesh.axes[0])
    return 2.0 * rounding_at(tree.nodes.box.centre, tree.nodes.box.half_size)

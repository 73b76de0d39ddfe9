"""One wall of a concave obstacle, as a constraint of its own.

A contact with a mesh or a cloud has one distance, to whatever is nearest. In a corner there are two ways to get closer,
and the tracker needs both. It gets the second from the plane that touches the obstacle where a trial step ran into it.
"""

import cython
from cython.cimports.ur5e_ik.collision.constraint import ContactIdPointer
from cython.cimports.ur5e_ik.collision.placed_shapes import PlacedShapes
from cython.cimports.ur5e_ik.collision.primitives.frame import point_into
from cython.cimports.ur5e_ik.collision.primitives.primitive import Witness, copy3, dot3
from cython.cimports.ur5e_ik.collision.tangent_planes import TangentPlanePointer
from cython.cimports.ur5e_ik.numerics.buffers import POSE_SIZE
from cython.cimports.ur5e_ik.numerics.linalg import clear
from cython.cimports.ur5e_ik.numerics.se3 import transform_point

SAME_WALL = cython.declare(cython.double, 0.98)  # the cosine between two normals, above which a bend is no corner


def find_tangent(shapes: PlacedShapes, contact: ContactIdPointer, out: TangentPlanePointer) -> cython.void:
    """The plane that has the same distance and gradient as a contact with an obstacle, as the `shapes` are placed."""
    witness = cython.declare(Witness)
    distance = shapes.contact_witness(contact, cython.address(witness))
    out.frame = shapes.model.pairs[contact.pair].body.frame
    point_into(shapes.frames + POSE_SIZE * out.frame, witness.point, out.point)
    copy3(witness.direction, out.normal)
    out.offset = distance - dot3(witness.direction, witness.point)


def tangent_distance(shapes: PlacedShapes, tangent: TangentPlanePointer) -> cython.double:
    point = cython.declare(cython.double[3])
    transform_point(shapes.frames + POSE_SIZE * tangent.frame, tangent.point, 1, point)
    return dot3(tangent.normal, point) + tangent.offset


def tangent_gradient(shapes: PlacedShapes, tangent: TangentPlanePointer, out: cython.p_double) -> cython.void:
    """Fill `out` (nv) with the gradient of that distance with respect to the joints."""
    point = cython.declare(cython.double[3])
    transform_point(shapes.frames + POSE_SIZE * tangent.frame, tangent.point, 1, point)
    clear(out, shapes.model.kinematics.nv)
    shapes.add_point_gradient(tangent.frame, point, 1.0, tangent.normal, out)


def is_same_wall(one: TangentPlanePointer, other: TangentPlanePointer) -> cython.bint:
    return dot3(one.normal, other.normal) > SAME_WALL

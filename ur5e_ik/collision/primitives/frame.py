"""Points, segments and boxes, moved from the base into a shape's own frame and back. A `pose` is 3 x 4, row by row."""

import cython
from cython.cimports.ur5e_ik.collision.primitives.primitive import OrientedBoxPointer, SegmentPointer, copy3, dot3


def point_into(pose: cython.p_double, point: cython.p_double, out: cython.p_double) -> cython.void:
    i: cython.int
    x = point[0] - pose[3]
    y = point[1] - pose[7]
    z = point[2] - pose[11]
    for i in range(3):
        out[i] = pose[i] * x + pose[4 + i] * y + pose[8 + i] * z


def segment_into(pose: cython.p_double, segment: SegmentPointer, out: SegmentPointer) -> cython.void:
    point_into(pose, segment.start, out.start)
    point_into(pose, segment.end, out.end)


def box_into(pose: cython.p_double, box: OrientedBoxPointer, out: OrientedBoxPointer) -> cython.void:
    i: cython.int
    k: cython.int
    point_into(pose, box.centre, out.centre)
    copy3(box.half_size, out.half_size)
    for k in range(3):
        for i in range(3):
            out.axes[k][i] = pose[i] * box.axes[k][0] + pose[4 + i] * box.axes[k][1] + pose[8 + i] * box.axes[k][2]


def box_out_of(pose: cython.p_double, box: OrientedBoxPointer, out: OrientedBoxPointer) -> cython.void:
    k: cython.int
    out[0] = box[0]
    point_out_of(pose, out.centre)
    for k in range(3):
        direction_out_of(pose, out.axes[k])


def direction_out_of(pose: cython.p_double, direction: cython.p_double) -> cython.void:
    """In place."""
    local = cython.declare(cython.double[3])
    i: cython.int
    copy3(direction, local)
    for i in range(3):
        direction[i] = dot3(pose + 4 * i, local)


def point_out_of(pose: cython.p_double, point: cython.p_double) -> cython.void:
    """In place."""
    i: cython.int
    direction_out_of(pose, point)
    for i in range(3):
        point[i] += pose[4 * i + 3]

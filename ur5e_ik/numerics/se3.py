"""Poses and rotations. A twist is a translation and a rotation vector, both in the base's axes."""

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import atan2, copysign, cos, sin, sqrt
from cython.cimports.ur5e_ik.numerics.buffers import (
    as_pose,
    as_poses,
    as_rows,
    as_vector,
    data,
    finish_pose,
    new_matrix,
    new_vector,
)


def compose(a: cython.p_double, b: cython.p_double, out: cython.p_double) -> cython.void:
    i: cython.int
    j: cython.int
    for i in range(0, 12, 4):
        x, y, z, shift = a[i], a[i + 1], a[i + 2], a[i + 3]
        for j in range(4):
            out[i + j] = x * b[j] + y * b[4 + j] + z * b[8 + j]
        out[i + 3] += shift


def transform_point(
    pose: cython.p_double, point: cython.p_double, stride: cython.int, out: cython.p_double
) -> cython.void:
    i: cython.int
    for i in range(3):
        row = pose + 4 * i
        out[i] = row[0] * point[0] + row[1] * point[stride] + row[2] * point[2 * stride] + row[3]


def distance(a: cython.p_double, b: cython.p_double) -> cython.double:
    """Between the origins of two poses."""
    x, y, z = a[3] - b[3], a[7] - b[7], a[11] - b[11]
    return sqrt(x * x + y * y + z * z)


def rotation_between(start: cython.p_double, end: cython.p_double, out: cython.p_double) -> cython.void:
    """The rotation vector that turns `start` into `end`. Through a quaternion, which is exact at 0 and pi alike."""
    turn = cython.declare(cython.double[12])
    quaternion = cython.declare(cython.double[4])
    i: cython.int
    j: cython.int
    for i in range(0, 12, 4):
        for j in range(3):
            turn[i + j] = end[i] * start[4 * j] + end[i + 1] * start[4 * j + 1] + end[i + 2] * start[4 * j + 2]
    quaternion_from_pose(turn, quaternion)
    vector_from_quaternion(quaternion, out)


def pose_error(pose: cython.p_double, goal: cython.p_double, out: cython.p_double) -> cython.void:
    out[0], out[1], out[2] = goal[3] - pose[3], goal[7] - pose[7], goal[11] - pose[11]
    rotation_between(pose, goal, out + 3)


def displace(pose: cython.p_double, twist: cython.p_double, scale: cython.double, out: cython.p_double) -> cython.void:
    """Undo `pose_error`: shift the origin and turn about it. `out` must not be `pose`."""
    turn = cython.declare(cython.double[12])
    quaternion = cython.declare(cython.double[4])
    quaternion_from_vector(twist + 3, scale, quaternion)
    pose_from_quaternion(quaternion, turn)
    compose(turn, pose, out)
    out[3], out[7], out[11] = pose[3] + scale * twist[0], pose[7] + scale * twist[1], pose[11] + scale * twist[2]


def quaternion_from_vector(vector: cython.p_double, scale: cython.double, out: cython.p_double) -> cython.void:
    length = sqrt(vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2])
    half = 0.5 * scale * length
    along = sin(half) / length if length > 0.0 else 0.0
    out[0], out[1], out[2], out[3] = along * vector[0], along * vector[1], along * vector[2], cos(half)


def quaternion_product(a: cython.p_double, b: cython.p_double, out: cython.p_double) -> cython.void:
    """Normalised, so that repeated products do not drift."""
    x = a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1]
    y = a[3] * b[1] + a[1] * b[3] + a[2] * b[0] - a[0] * b[2]
    z = a[3] * b[2] + a[2] * b[3] + a[0] * b[1] - a[1] * b[0]
    w = a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2]
    scale = 1.0 / sqrt(x * x + y * y + z * z + w * w)
    out[0], out[1], out[2], out[3] = scale * x, scale * y, scale * z, scale * w


def pose_from_quaternion(quaternion: cython.p_double, out: cython.p_double) -> cython.void:
    """The quaternion may have any length but zero."""
    x, y, z, w = quaternion[0], quaternion[1], quaternion[2], quaternion[3]
    s = 2.0 / (x * x + y * y + z * z + w * w)
    out[0], out[1], out[2], out[3] = 1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w), 0.0
    out[4], out[5], out[6], out[7] = s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w), 0.0
    out[8], out[9], out[10], out[11] = s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y), 0.0


def quaternion_from_pose(pose: cython.p_double, out: cython.p_double) -> cython.void:
    """Not normalised. Built around its largest component, so that nothing cancels."""
    xx, yy, zz = pose[0], pose[5], pose[10]
    if xx + yy + zz > 0.0:
        out[0], out[1], out[2], out[3] = pose[9] - pose[6], pose[2] - pose[8], pose[4] - pose[1], 1 + xx + yy + zz
    elif xx >= yy and xx >= zz:
        out[0], out[1], out[2], out[3] = 1 + xx - yy - zz, pose[1] + pose[4], pose[2] + pose[8], pose[9] - pose[6]
    elif yy >= zz:
        out[0], out[1], out[2], out[3] = pose[1] + pose[4], 1 + yy - xx - zz, pose[6] + pose[9], pose[2] - pose[8]
    else:
        out[0], out[1], out[2], out[3] = pose[2] + pose[8], pose[6] + pose[9], 1 + zz - xx - yy, pose[4] - pose[1]


def vector_from_quaternion(quaternion: cython.p_double, out: cython.p_double) -> cython.void:
    x, y, z, w = quaternion[0], quaternion[1], quaternion[2], quaternion[3]
    length = sqrt(x * x + y * y + z * z)
    scale = copysign(2.0 * atan2(length, abs(w)) / length, w) if length != 0.0 else 0.0
    out[0], out[1], out[2] = scale * x, scale * y, scale * z


def twist_between(start: object, end: object) -> Any:
    """The twist that takes one pose to another in unit time, along a line and about one axis."""
    first, second, twist = as_pose(start, "start"), as_pose(end, "end"), new_vector(6)
    pose_error(data(first), data(second), data(twist))
    return twist


def displaced(pose: object, twist: object, scale: cython.double = 1.0) -> Any:
    """The pose after `scale` times `twist`."""
    start, change, out = as_pose(pose, "pose"), as_vector(twist, 6, "twist"), new_matrix(4, 4)
    displace(data(start), data(change), scale, data(out))
    finish_pose(data(out))
    return out


def to_quaternion(pose: object) -> tuple:
    """The pose's rotation as a unit xyzw quaternion."""
    checked = as_pose(pose, "pose")
    q = cython.declare(cython.double[4])
    quaternion_from_pose(data(checked), q)
    scale = 1.0 / sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3])
    return scale * q[0], scale * q[1], scale * q[2], scale * q[3]


def from_quaternion(quaternion: object) -> Any:
    """The pose at the origin with this xyzw rotation."""
    checked, out = as_vector(quaternion, 4, "quaternion"), new_matrix(4, 4)
    pose_from_quaternion(data(checked), data(out))
    finish_pose(data(out))
    return out


def poses_in_frames(rows: Any, frames: Any, frame_numbers: Any) -> Any:
    """N x 4 x 4 poses from N rows of x y z and a quaternion of any length but zero.

    Row k is given in the frame whose pose is `frames[frame_numbers[k]]`.
    """
    local = cython.declare(cython.double[12])
    values = as_rows(rows, 7, "rows")
    parents = as_poses(frames, "frames")
    count: cython.int = len(values)
    parent_count: cython.int = len(parents)
    numbers = as_vector(frame_numbers, count, "frame_numbers")
    poses = np.empty((count, 4, 4))
    for k in range(count):
        row = data(values) + 7 * k
        number = cython.cast(cython.int, data(numbers)[k])
        if not 0 <= number < parent_count:
            raise IndexError(f"there is no frame {number}")
        pose_from_quaternion(row + 3, local)
        for axis in range(3):
            local[4 * axis + 3] = row[axis]
        compose(data(parents) + 16 * number, local, data(poses) + 16 * k)
        finish_pose(data(poses) + 16 * k)
    return poses

"""Rigid motions in three dimensions: poses, rotations, and the twists between them.

X_AB = (R_AB, p_AB) is the pose of frame B in frame A, made of a rotation and a position in m. Poses compose as

    X_AC = X_AB X_BC = (R_AB R_BC, p_AB + R_AB p_BC)

A twist V = (v, w) is a translation in m and then a rotation vector in rad, both along the axes of A. The two act
separately, so that a scaled twist moves the origin along a straight line and not along a screw:

    pose_error(X_AB, X_AC) = (p_AC - p_AB, Log(R_AC R_AB'))
    displace(X_AB, V, s)   = (Exp(s w) R_AB, p_AB + s v)

Exp and Log go through quaternions, which are accurate at angles of 0 and pi alike. For a unit axis u,

    Exp(angle u) = (x, y, z, w) = (sin(angle / 2) u, cos(angle / 2))

Reference: J. Sola, J. Deray and D. Atchuthan, "A micro Lie theory for state estimation in robotics", 2018.
"""

import cython
import numpy as np
from cython.cimports.libc.math import atan2, copysign, cos, sin, sqrt
from cython.cimports.ur5e_ik.numerics.buffers import (
    FULL_POSE_SIZE,
    as_pose,
    as_poses,
    as_rows,
    as_vector,
    data,
    finish_pose,
    new_matrix,
    new_vector,
)
from numpy.typing import ArrayLike

# Below this tangent, six terms of the arc tangent's series are exact to rounding, and much quicker than `atan2`.
MAX_SERIES_TANGENT = cython.declare(cython.double, 0.05)


def compose(X_AB: cython.p_double, X_BC: cython.p_double, X_AC: cython.p_double) -> cython.void:
    """The product X_AC = X_AB X_BC. The result may overwrite `X_AB`, but not `X_BC`."""
    i: cython.int
    j: cython.int
    for i in range(3):
        x = X_AB[4 * i]
        y = X_AB[4 * i + 1]
        z = X_AB[4 * i + 2]
        translation = X_AB[4 * i + 3]
        for j in range(4):
            X_AC[4 * i + j] = x * X_BC[j] + y * X_BC[4 + j] + z * X_BC[8 + j]
        X_AC[4 * i + 3] += translation


def transform_point(
    X_AB: cython.p_double, p_BP: cython.p_double, stride: cython.int, p_AP: cython.p_double
) -> cython.void:
    """The position in A of a point P that is given in B. The coordinates in `p_BP` are `stride` doubles apart."""
    i: cython.int
    for i in range(3):
        row = X_AB + 4 * i
        p_AP[i] = row[0] * p_BP[0] + row[1] * p_BP[stride] + row[2] * p_BP[2 * stride] + row[3]


def distance(a: cython.p_double, b: cython.p_double) -> cython.double:
    """The distance between the origins of two poses, in m."""
    x = a[3] - b[3]
    y = a[7] - b[7]
    z = a[11] - b[11]
    return sqrt(x * x + y * y + z * z)


def rotation_between(start: cython.p_double, end: cython.p_double, out: cython.p_double) -> cython.void:
    """The rotation vector Log(R_end R_start') that turns the pose `start` into `end`, in rad."""
    rotation = cython.declare(cython.double[12])
    quaternion = cython.declare(cython.double[4])
    i: cython.int
    j: cython.int
    for i in range(3):
        end_row = end + 4 * i
        for j in range(3):
            start_row = start + 4 * j
            rotation[4 * i + j] = end_row[0] * start_row[0] + end_row[1] * start_row[1] + end_row[2] * start_row[2]
    quaternion_from_pose(rotation, quaternion)
    _log(quaternion[0], quaternion[1], quaternion[2], quaternion[3], out)


def pose_error(pose: cython.p_double, goal: cython.p_double, out: cython.p_double) -> cython.void:
    """The twist that takes `pose` to `goal`."""
    out[0] = goal[3] - pose[3]
    out[1] = goal[7] - pose[7]
    out[2] = goal[11] - pose[11]
    rotation_between(pose, goal, out + 3)


def displace(pose: cython.p_double, twist: cython.p_double, scale: cython.double, out: cython.p_double) -> cython.void:
    """The pose after `scale` times `twist`: its origin shifted, and its axes turned. `out` must not be `pose`."""
    rotation = cython.declare(cython.double[12])
    quaternion = cython.declare(cython.double[4])
    quaternion_exp(twist + 3, scale, quaternion)
    pose_from_quaternion(quaternion, rotation)
    compose(rotation, pose, out)
    out[3] = pose[3] + scale * twist[0]
    out[7] = pose[7] + scale * twist[1]
    out[11] = pose[11] + scale * twist[2]


def quaternion_exp(rotation_vector: cython.p_double, scale: cython.double, out: cython.p_double) -> cython.void:
    """The unit quaternion of `scale` times a rotation vector."""
    x = rotation_vector[0]
    y = rotation_vector[1]
    z = rotation_vector[2]
    length = sqrt(x * x + y * y + z * z)
    half_angle = 0.5 * scale * length
    factor = sin(half_angle) / length if length > 0.0 else 0.0
    out[0] = factor * x
    out[1] = factor * y
    out[2] = factor * z
    out[3] = cos(half_angle)


def quaternion_log(quaternion: cython.p_double, out: cython.p_double) -> cython.void:
    """The rotation vector, of at most pi rad, of a quaternion of any length."""
    _log(quaternion[0], quaternion[1], quaternion[2], quaternion[3], out)


def _log(x: cython.double, y: cython.double, z: cython.double, w: cython.double, out: cython.p_double) -> cython.void:
    squared_length = x * x + y * y + z * z
    factor = 0.0
    if squared_length < MAX_SERIES_TANGENT * MAX_SERIES_TANGENT * w * w:
        # The series of atan(t) / t, where t is the tangent of half the angle.
        reciprocal = 1.0 / w
        tt = squared_length * reciprocal * reciprocal
        series = 1.0 - tt * (1.0 / 3 - tt * (1.0 / 5 - tt * (1.0 / 7 - tt * (1.0 / 9 - tt * (1.0 / 11)))))
        factor = 2.0 * reciprocal * series
    elif squared_length != 0.0:
        length = sqrt(squared_length)
        # A quaternion and its negative are one rotation. The one with w >= 0 goes the short way round.
        angle = 2.0 * atan2(length, abs(w))
        factor = copysign(angle / length, w)
    out[0] = factor * x
    out[1] = factor * y
    out[2] = factor * z


def quaternion_product(a: cython.p_double, b: cython.p_double, out: cython.p_double) -> cython.void:
    """Hamilton's product a b, normalised so that repeated products do not drift. `out` may be `a` or `b`."""
    x = a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1]
    y = a[3] * b[1] + a[1] * b[3] + a[2] * b[0] - a[0] * b[2]
    z = a[3] * b[2] + a[2] * b[3] + a[0] * b[1] - a[1] * b[0]
    w = a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2]
    scale = 1.0 / sqrt(x * x + y * y + z * z + w * w)
    out[0] = scale * x
    out[1] = scale * y
    out[2] = scale * z
    out[3] = scale * w


def pose_from_quaternion(quaternion: cython.p_double, out: cython.p_double) -> cython.void:
    """The pose at the origin with the rotation of a quaternion, which may have any length but zero."""
    x = quaternion[0]
    y = quaternion[1]
    z = quaternion[2]
    w = quaternion[3]
    scale = 2.0 / (x * x + y * y + z * z + w * w)

    out[0] = 1 - scale * (y * y + z * z)
    out[1] = scale * (x * y - z * w)
    out[2] = scale * (x * z + y * w)
    out[3] = 0.0

    out[4] = scale * (x * y + z * w)
    out[5] = 1 - scale * (x * x + z * z)
    out[6] = scale * (y * z - x * w)
    out[7] = 0.0

    out[8] = scale * (x * z - y * w)
    out[9] = scale * (y * z + x * w)
    out[10] = 1 - scale * (x * x + y * y)
    out[11] = 0.0


def quaternion_from_pose(pose: cython.p_double, out: cython.p_double) -> cython.void:
    """A quaternion, not normalised, of a pose's rotation.

    As in Shepperd's method, it is built around a component that is far from zero, so that nothing cancels.
    """
    xx = pose[0]
    yy = pose[5]
    zz = pose[10]
    if xx + yy + zz > 0.0:  # around w
        out[0] = pose[9] - pose[6]
        out[1] = pose[2] - pose[8]
        out[2] = pose[4] - pose[1]
        out[3] = 1 + xx + yy + zz
    elif xx >= yy and xx >= zz:  # around x
        out[0] = 1 + xx - yy - zz
        out[1] = pose[1] + pose[4]
        out[2] = pose[2] + pose[8]
        out[3] = pose[9] - pose[6]
    elif yy >= zz:  # around y
        out[0] = pose[1] + pose[4]
        out[1] = 1 + yy - xx - zz
        out[2] = pose[6] + pose[9]
        out[3] = pose[2] - pose[8]
    else:  # around z
        out[0] = pose[2] + pose[8]
        out[1] = pose[6] + pose[9]
        out[2] = 1 + zz - xx - yy
        out[3] = pose[4] - pose[1]


# The rest is called from Python, with 4x4 arrays. Each function raises InputError for an argument of the wrong shape,
# or for a matrix that is not a rigid motion.


def check_rigid(pose: ArrayLike, name: str) -> None:
    """Only check a pose, which an error calls `name`."""
    as_pose(pose, name)


def twist_between(start: ArrayLike, end: ArrayLike) -> np.ndarray:
    """The twist, 6 numbers in m and rad, that takes one pose to another along a line and about one axis."""
    start_pose = as_pose(start, "start")
    end_pose = as_pose(end, "end")
    twist = new_vector(6)
    pose_error(data(start_pose), data(end_pose), data(twist))
    return twist


def displaced(pose: ArrayLike, twist: ArrayLike, scale: cython.double = 1.0) -> np.ndarray:
    """The pose after `scale` times `twist`."""
    checked_pose = as_pose(pose, "pose")
    checked_twist = as_vector(twist, 6, "twist")
    result = new_matrix(4, 4)
    displace(data(checked_pose), data(checked_twist), scale, data(result))
    finish_pose(data(result))
    return result


def to_quaternion(pose: ArrayLike) -> tuple[float, float, float, float]:
    """The pose's rotation as a unit xyzw quaternion."""
    quaternion = cython.declare(cython.double[4])
    checked_pose = as_pose(pose, "pose")
    quaternion_from_pose(data(checked_pose), quaternion)
    x = quaternion[0]
    y = quaternion[1]
    z = quaternion[2]
    w = quaternion[3]
    scale = 1.0 / sqrt(x * x + y * y + z * z + w * w)
    return scale * x, scale * y, scale * z, scale * w


def from_quaternion(quaternion: ArrayLike) -> np.ndarray:
    """The pose at the origin with this xyzw rotation."""
    checked_quaternion = as_vector(quaternion, 4, "quaternion")
    pose = new_matrix(4, 4)
    pose_from_quaternion(data(checked_quaternion), data(pose))
    finish_pose(data(pose))
    return pose


def poses_in_frames(rows: ArrayLike, frames: ArrayLike, frame_numbers: ArrayLike) -> np.ndarray:
    """N x 4 x 4 poses from N rows of x y z and a quaternion of any length but zero.

    Row k is given in the frame whose pose is `frames[frame_numbers[k]]`.
    """
    pose_in_frame = cython.declare(cython.double[12])
    checked_rows = as_rows(rows, 7, "rows")
    frame_poses = as_poses(frames, "frames")
    count: cython.int = len(checked_rows)
    frame_count: cython.int = len(frame_poses)
    numbers = as_vector(frame_numbers, count, "frame_numbers")
    poses = np.empty((count, 4, 4))
    for k in range(count):
        number = cython.cast(cython.int, data(numbers)[k])
        if not 0 <= number < frame_count:
            raise IndexError(f"there is no frame {number}")
        position = data(checked_rows) + 7 * k
        quaternion = position + 3
        pose_from_quaternion(quaternion, pose_in_frame)
        for axis in range(3):
            pose_in_frame[4 * axis + 3] = position[axis]
        pose = data(poses) + FULL_POSE_SIZE * k
        compose(data(frame_poses) + FULL_POSE_SIZE * number, pose_in_frame, pose)
        finish_pose(pose)
    return poses

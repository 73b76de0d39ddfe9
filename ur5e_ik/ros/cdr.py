"""Reads the long arrays of a serialised ROS message straight into numpy.

rclpy makes Python objects for every element, which for 10,000 poses takes as long as 30 ticks. The format is the OMG's
Common Data Representation: a header of four bytes, and then each value at a multiple of its own size.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.stdint import int32_t, uint32_t
from cython.cimports.libc.string import memcmp, memcpy
from cython.cimports.ur5e_ik.numerics.buffers import data, new_matrix, new_vector

from ur5e_ik.errors import InputError

LITTLE_ENDIAN_HEADER = b"\x00\x01"
HEADER_SIZE = 4
POSE_SIZE = cython.declare(cython.int, 7)  # x y z, and a quaternion
DOUBLE = cython.declare(cython.int, 8)  # bytes


class CdrReader:
    """Each method reads the message's next field. Raises InputError for a message that ends too soon."""

    def __init__(self, message: bytes) -> None:
        if len(message) < HEADER_SIZE or not message.startswith(LITTLE_ENDIAN_HEADER):
            raise InputError("it is not in little-endian CDR")
        self.message = message
        self.body = self.message
        self.body += cython.cast(cython.int, HEADER_SIZE)
        self.size = len(message) - HEADER_SIZE
        self.offset = 0

    def length(self) -> cython.Py_ssize_t:
        """Of the sequence or string that begins here."""
        value = cython.declare(uint32_t, 0)
        memcpy(cython.address(value), self._take(4, 4), 4)
        return value

    def time(self) -> cython.double:
        """A Time or a Duration, in s."""
        seconds = cython.declare(int32_t, 0)
        memcpy(cython.address(seconds), self._take(4, 4), 4)
        return seconds + 1e-9 * self.length()

    def string(self) -> str:
        size = self.length()
        return self._take(size, 1)[:size].partition(b"\0")[0].decode(errors="replace")

    def stamped_poses(self, count: cython.Py_ssize_t) -> tuple:
        """`count` geometry_msgs/PoseStamped.

        Returns their stamps in s, their poses as count x 7, and a list of (row, frame_id) wherever the frame changes.
        """
        stamps = new_vector(count)
        poses = new_matrix(count, POSE_SIZE)
        frames = []
        last_name = self.body
        last_size: cython.Py_ssize_t = -1
        for row in range(count):
            data(stamps)[row] = self.time()
            begin = self.offset
            size = self.length()
            name = self._take(size, 1)
            if size != last_size or memcmp(name, last_name, size) != 0:
                self.offset = begin
                frames.append((row, self.string()))
                last_name = name
                last_size = size
            memcpy(data(poses) + POSE_SIZE * row, self._take(POSE_SIZE * DOUBLE, DOUBLE), POSE_SIZE * DOUBLE)
        return stamps, poses, frames

    def trajectory_points(self, count: cython.Py_ssize_t, joints: cython.Py_ssize_t) -> tuple:
        """`count` trajectory_msgs/JointTrajectoryPoint.

        Returns their times in s, and their positions and velocities as count x joints; the latter None if none has any.
        """
        times = new_vector(count)
        positions = new_matrix(count, joints)
        velocities: Any = np.empty((count, joints))
        has_some: cython.bint = False
        has_all: cython.bint = True
        for row in range(count):
            if self._doubles(data(positions) + joints * row, joints) != joints:
                raise InputError(f"each point needs {joints} positions")
            found = self._doubles(data(velocities) + joints * row, joints)
            has_some = has_some or found > 0
            has_all = has_all and found == joints
            self._doubles(cython.NULL, 0)  # accelerations
            self._doubles(cython.NULL, 0)  # efforts
            data(times)[row] = self.time()
        if has_some and not has_all:
            raise InputError(f"each point needs {joints} velocities")
        return times, positions, velocities if has_some else None

    def _doubles(self, out: cython.p_double, capacity: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """A sequence of float64, which is copied if it fits. Returns its length."""
        count = self.length()
        if count > 0:  # an empty one has no padding
            values = self._take(count * DOUBLE, DOUBLE)
            if count <= capacity:
                memcpy(out, values, count * DOUBLE)
        return count

    def _take(self, size: cython.Py_ssize_t, alignment: cython.Py_ssize_t) -> cython.p_char:
        begin = (self.offset + alignment - 1) // alignment * alignment
        if size > self.size - begin:
            raise InputError("it is cut short")
        self.offset = begin + size
        return self.body + begin

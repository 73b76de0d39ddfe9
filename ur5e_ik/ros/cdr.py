"""Reads a serialised ROS message field by field, and its arrays straight into numpy.

rclpy makes Python objects for every element, which for 10,000 poses takes as long as 30 ticks. The format is the OMG's
Common Data Representation: a header of four bytes, and then each value at a multiple of its own size.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.stdint import int32_t, uint8_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcmp, memcpy
from cython.cimports.ur5e_ik.numerics.buffers import data, new_matrix, new_vector

from ur5e_ik.errors import InputError

LITTLE_ENDIAN_HEADER = b"\x00\x01"
HEADER_SIZE = 4  # bytes
INT_BYTES = cython.declare(cython.int, 4)
DOUBLE_BYTES = cython.declare(cython.int, 8)
POSE_SIZE = cython.declare(cython.int, 7)  # doubles: x y z, and a quaternion


class CdrReader:
    """A cursor in a serialised message.

    Each method reads the next field, and raises InputError if the message ends too soon.
    """

    def __init__(self, message: bytes) -> None:
        if len(message) < HEADER_SIZE or not message.startswith(LITTLE_ENDIAN_HEADER):
            raise InputError("it is not in little-endian CDR")
        self.message = message
        self.body = self.message
        self.body += cython.cast(cython.int, HEADER_SIZE)
        self.size = len(message) - HEADER_SIZE
        self.offset = 0

    def length(self) -> cython.Py_ssize_t:
        """Read a uint32, such as the length with which a sequence or a string begins."""
        value = cython.declare(uint32_t, 0)
        memcpy(cython.address(value), self._take(INT_BYTES, INT_BYTES), INT_BYTES)
        return value

    def uint8(self) -> int:
        """Read a uint8 or a bool."""
        return cython.cast(uint8_t, self._take(1, 1)[0])

    def uint64(self) -> int:
        value = cython.declare(uint64_t, 0)
        memcpy(cython.address(value), self._take(DOUBLE_BYTES, DOUBLE_BYTES), DOUBLE_BYTES)
        return value

    def float64(self) -> float:
        value = cython.declare(cython.double, 0.0)
        memcpy(cython.address(value), self._take(DOUBLE_BYTES, DOUBLE_BYTES), DOUBLE_BYTES)
        return value

    def doubles(self, count: cython.Py_ssize_t) -> np.ndarray:
        """Read `count` float64: fields in a row, or a sequence after its `length`."""
        if count <= 0:
            return new_vector(0)  # an empty sequence has no padding
        source = self._take(count * DOUBLE_BYTES, DOUBLE_BYTES)
        values = new_vector(count)
        memcpy(data(values), source, count * DOUBLE_BYTES)
        return values

    def time(self) -> cython.double:
        """Read a Time or a Duration, in s."""
        seconds = cython.declare(int32_t, 0)
        memcpy(cython.address(seconds), self._take(INT_BYTES, INT_BYTES), INT_BYTES)
        nanoseconds = self.length()
        return seconds + 1e-9 * nanoseconds

    def string(self) -> str:
        """Read a string, up to its terminating zero."""
        size = self.length()
        characters: bytes = self._take(size, 1)[:size]
        return characters.partition(b"\0")[0].decode(errors="replace")

    def strings(self) -> list[str]:
        """Read a sequence of strings."""
        return [self.string() for _ in range(self.length())]

    def stamped_poses(self, count: cython.Py_ssize_t) -> tuple:
        """Read `count` geometry_msgs/PoseStamped.

        Returns their stamps in s, their poses as count x 7, and a list of (row, frame_id) wherever the frame changes.
        """
        stamps = new_vector(count)
        poses = new_matrix(count, POSE_SIZE)
        frames = []
        last_name = self.body
        last_size: cython.Py_ssize_t = -1
        for row in range(count):
            data(stamps)[row] = self.time()
            # The frame's name is compared as bytes, and only read again as a string if it has changed.
            name_offset = self.offset
            size = self.length()
            name = self._take(size, 1)
            if size != last_size or memcmp(name, last_name, size) != 0:
                self.offset = name_offset
                frames.append((row, self.string()))
                last_name = name
                last_size = size
            pose = self._take(POSE_SIZE * DOUBLE_BYTES, DOUBLE_BYTES)
            memcpy(data(poses) + POSE_SIZE * row, pose, POSE_SIZE * DOUBLE_BYTES)
        return stamps, poses, frames

    def trajectory_points(self, count: cython.Py_ssize_t, joints: cython.Py_ssize_t) -> tuple:
        """Read `count` trajectory_msgs/JointTrajectoryPoint.

        Returns their times in s, and their positions and velocities as count x joints. The velocities are None if no
        point has any.
        """
        times = new_vector(count)
        positions = new_matrix(count, joints)
        velocities: Any = np.empty((count, joints))
        any_has_velocities: cython.bint = False
        all_have_velocities: cython.bint = True
        for row in range(count):
            if self._doubles(data(positions) + joints * row, joints) != joints:
                raise InputError(f"each point needs {joints} positions")
            velocity_count = self._doubles(data(velocities) + joints * row, joints)
            if velocity_count > 0:
                any_has_velocities = True
            if velocity_count != joints:
                all_have_velocities = False
            self._doubles(cython.NULL, 0)  # accelerations
            self._doubles(cython.NULL, 0)  # efforts
            data(times)[row] = self.time()
        if any_has_velocities and not all_have_velocities:
            raise InputError(f"each point needs {joints} velocities")
        return times, positions, velocities if any_has_velocities else None

    def _doubles(self, out: cython.p_double, capacity: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """Read a sequence of float64 into `out`, or skip it if it is longer than `capacity`. Returns its length."""
        count = self.length()
        if count > 0:  # an empty one has no padding
            values = self._take(count * DOUBLE_BYTES, DOUBLE_BYTES)
            if count <= capacity:
                memcpy(out, values, count * DOUBLE_BYTES)
        return count

    def _take(self, size: cython.Py_ssize_t, alignment: cython.Py_ssize_t) -> cython.p_char:
        """Skip the padding up to a multiple of `alignment`, and then `size` bytes. Returns where those begin."""
        begin = (self.offset + alignment - 1) // alignment * alignment
        if size > self.size - begin:
            raise InputError("it is cut short")
        self.offset = begin + size
        return self.body + begin

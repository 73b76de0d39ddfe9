"""A buffer of timed poses, joined by straight lines and smoothed over a window."""

import cython
import numpy as np
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.string import memmove
from cython.cimports.ur5e_ik.numerics.buffers import (
    Workspace,
    as_pose,
    as_poses,
    as_vector,
    data,
    finish_pose,
    new_matrix,
    vector_from,
)
from cython.cimports.ur5e_ik.numerics.linalg import clear, copy, dot
from cython.cimports.ur5e_ik.numerics.se3 import displace, pose_error
from numpy.typing import ArrayLike

SAMPLES = cython.declare(cython.int, 6)  # over a window, evenly spaced


class PoseBuffer(Workspace):
    """Up to `capacity` poses, 4x4, in the order of their times, in s. When it is full, it forgets the oldest.

    Between two poses it moves at a constant twist. Before its first pose and after its last, it stands still.
    """

    def __init__(self, capacity: cython.int) -> None:
        self.capacity = capacity
        self.count = 0
        self.times = self.reserve(capacity)
        self.poses = self.reserve(12 * capacity)
        self.twists = self.reserve(6 * capacity)

    def __reduce__(self) -> tuple:
        state = {"times": vector_from(self.times, self.count), "poses": vector_from(self.poses, 12 * self.count)}
        return PoseBuffer, (self.capacity,), state

    def __setstate__(self, state: dict) -> None:
        for k in range(len(state["times"])):
            self._push(data(state["times"])[k], data(state["poses"]) + 12 * k)

    def append(self, time: cython.double, pose: ArrayLike) -> None:
        """Add a pose, in place of any at or after `time`."""
        checked = as_pose(pose, "pose")
        self._push(time, data(checked))

    def extend(self, times: ArrayLike, poses: ArrayLike) -> None:
        """`append` each of N times and N x 4 x 4 poses."""
        checked = as_poses(poses, "poses")
        count: cython.int = len(checked)
        seconds = as_vector(times, count, "times")
        for k in range(count):
            self._push(data(seconds)[k], data(checked) + 16 * k)

    def replace_first(self, time: cython.double, pose: ArrayLike) -> None:
        """Replace the first of two or more poses. `time` must be before the second's."""
        checked = as_pose(pose, "pose")
        self.times[0] = time
        copy(data(checked), self.poses, 12)
        pose_error(self.poses, self.poses + 12, self.twists)

    def peak_speed(self, first: cython.int, turn_radius: cython.double) -> float:
        """The highest speed from the pose with the index `first` on, in m/s, with 1 rad counted as `turn_radius` m."""
        peak = 0.0
        for k in range(first, self.count - 1):
            twist = self.twists + 6 * k
            length = sqrt(dot(twist, twist, 3) + turn_radius * turn_radius * dot(twist + 3, twist + 3, 3))
            peak = max(peak, length / (self.times[k + 1] - self.times[k]))
        return peak

    def drop(self, count: cython.int) -> None:
        """Forget the newest `count` poses."""
        self.count = max(self.count - count, 0)

    def sample(self, time: cython.double, window: cython.double) -> np.ndarray:
        """The mean pose over `window` seconds about `time`, taken over the twists from the pose at `time`."""
        middle = cython.declare(cython.double[12])
        pose = cython.declare(cython.double[12])
        offset = cython.declare(cython.double[6])
        total = cython.declare(cython.double[6])
        i: cython.int
        if self.count == 0:
            raise IndexError("the timeline is empty")
        self._interpolate(time, middle)
        clear(total, 6)
        for k in range(SAMPLES):
            self._interpolate(time + window * ((k + 0.5) / SAMPLES - 0.5), pose)
            pose_error(middle, pose, offset)
            for i in range(6):
                total[i] += offset[i]
        out = new_matrix(4, 4)
        displace(middle, total, 1.0 / SAMPLES, data(out))
        finish_pose(data(out))
        return out

    def _push(self, time: cython.double, pose: cython.p_double) -> cython.void:
        """`append`, for a pose of 12 doubles that has been checked."""
        while self.count > 0 and self.times[self.count - 1] >= time:
            self.count -= 1
        if self.count == self.capacity:
            self._drop_oldest()
        k = self.count
        self.times[k] = time
        copy(pose, self.poses + 12 * k, 12)
        if k > 0:
            pose_error(self.poses + 12 * (k - 1), self.poses + 12 * k, self.twists + 6 * (k - 1))
        self.count += 1

    def _drop_oldest(self) -> cython.void:
        self.count -= 1
        column_bytes = self.count * cython.sizeof(cython.double)
        memmove(self.times, self.times + 1, column_bytes)
        memmove(self.poses, self.poses + 12, 12 * column_bytes)
        memmove(self.twists, self.twists + 6, 6 * column_bytes)

    def _interpolate(self, time: cython.double, out: cython.p_double) -> cython.void:
        """Fill `out` (12) with the pose at `time`."""
        low: cython.int = 0
        high: cython.int = self.count - 1
        if time <= self.times[low]:
            copy(self.poses + 12 * low, out, 12)
            return
        if time >= self.times[high]:
            copy(self.poses + 12 * high, out, 12)
            return

        while high - low > 1:
            middle: cython.int = (low + high) // 2
            if self.times[middle] <= time:
                low = middle
            else:
                high = middle
        fraction = (time - self.times[low]) / (self.times[high] - self.times[low])
        displace(self.poses + 12 * low, self.twists + 6 * low, fraction, out)

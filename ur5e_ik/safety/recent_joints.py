"""The last few postures of an arm, and the range that each joint has covered in them."""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, as_vector, data, vector_from
from cython.cimports.ur5e_ik.numerics.linalg import copy


class RecentJoints(Workspace):
    """Up to `capacity` vectors of `nq` finite joints, in rad. When it is full, it forgets the oldest."""

    def __init__(self, capacity: cython.int, nq: cython.int) -> None:
        self.capacity = capacity
        self.nq = nq
        self.rows = self.reserve(capacity * nq)
        self.lowest = self.reserve(nq)
        self.highest = self.reserve(nq)
        self.clear()

    def __reduce__(self) -> tuple:
        oldest_first = [self.back(age) for age in reversed(range(self.count))]
        return RecentJoints, (self.capacity, self.nq), None, iter(oldest_first)

    def __len__(self) -> int:
        return self.count

    def is_full(self) -> bool:
        return self.count == self.capacity

    def clear(self) -> None:
        self.count = 0
        self.newest = -1

    def append(self, q: np.ndarray) -> None:
        joints = as_vector(q, self.nq, "q")
        self.newest = (self.newest + 1) % self.capacity
        self.count = min(self.count + 1, self.capacity)
        copy(data(joints), self.rows + self.nq * self.newest, self.nq)

    def back(self, age: cython.int) -> np.ndarray:
        """The vector that came so many before the newest."""
        if not 0 <= age < self.count:
            raise IndexError(f"there are only {self.count} vectors")
        return vector_from(self.rows + self.nq * ((self.newest - age + self.capacity) % self.capacity), self.nq)

    def spread(self) -> float:
        """The widest range of any joint. There must be a vector."""
        self._find_range()
        widest = 0.0
        for i in range(self.nq):
            widest = max(widest, self.highest[i] - self.lowest[i])
        return widest

    def furthest_outside(self, q: np.ndarray) -> tuple[int, float]:
        """The joint of `q` that is furthest outside its range, and how far: negative if all are inside."""
        joints = as_vector(q, self.nq, "q")
        self._find_range()
        furthest: cython.int = 0
        max_distance = -INFINITY
        for i in range(self.nq):
            distance = max(self.lowest[i] - data(joints)[i], data(joints)[i] - self.highest[i])
            if distance > max_distance:
                furthest = i
                max_distance = distance
        return furthest, max_distance

    def _find_range(self) -> cython.void:
        copy(self.rows, self.lowest, self.nq)
        copy(self.rows, self.highest, self.nq)
        for row in range(1, self.count):
            for i in range(self.nq):
                self.lowest[i] = min(self.lowest[i], self.rows[self.nq * row + i])
                self.highest[i] = max(self.highest[i], self.rows[self.nq * row + i])


def largest_difference(q: np.ndarray, other: np.ndarray) -> float:
    """The most that a joint differs between two vectors. It is infinite if either has a NaN."""
    n: cython.int = len(q)
    first = as_vector(q, n, "q")
    second = as_vector(other, n, "other")
    largest = 0.0
    for i in range(n):
        difference = fabs(data(first)[i] - data(second)[i])
        if not difference <= largest:
            largest = difference if difference > 0.0 else INFINITY
    return largest

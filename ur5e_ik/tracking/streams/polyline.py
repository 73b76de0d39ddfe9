"""Timed vectors, joined by straight lines and averaged over a window."""

import cython
import numpy as np
from cython.cimports.libc.string import memmove
from cython.cimports.ur5e_ik.numerics.buffers import as_vector, data, new_vector
from cython.cimports.ur5e_ik.numerics.linalg import clear, copy


class Polyline:
    """Up to `capacity` vectors of `size` numbers, at increasing times in s. When it is full, it forgets the oldest.

    Before its first vector and after its last, it stands still.
    """

    def __init__(self, capacity: int, size: int) -> None:
        self.count = 0
        self._size = size
        self._times = np.zeros(capacity)
        self._values = np.zeros((capacity, size))

    def append(self, time: cython.double, value: np.ndarray) -> None:
        """Add a vector, whose time must be after the last."""
        size: cython.int = self._size
        count: cython.int = self.count
        checked = as_vector(value, size, "value")
        times = data(self._times)
        values = data(self._values)
        if count == len(self._times):
            count -= 1
            memmove(times, times + 1, count * cython.sizeof(cython.double))
            memmove(values, values + size, count * size * cython.sizeof(cython.double))
        times[count] = time
        copy(data(checked), values + size * count, size)
        self.count = count + 1

    def drop(self, count: int) -> None:
        """Forget the newest `count` vectors."""
        self.count = max(self.count - count, 0)

    def mean(self, time: cython.double, window: cython.double, origin: np.ndarray) -> np.ndarray:
        """The mean over `window` seconds about `time`, less `origin`. There must be a vector, and a window."""
        k: cython.int
        size: cython.int = self._size
        last: cython.int = self.count - 1
        checked_origin = as_vector(origin, size, "origin")
        times = data(self._times)
        values = data(self._values)
        begin = time - 0.5 * window
        end = time + 0.5 * window
        mean = new_vector(size)
        total = data(mean)

        clear(total, size)
        _add_weighted(values, max(min(end, times[0]) - begin, 0.0) / window, total, size)
        _add_weighted(values + size * last, max(end - max(begin, times[last]), 0.0) / window, total, size)
        for k in range(last):
            low = max(begin, times[k])
            high = min(end, times[k + 1])
            if high > low:
                # A line's mean is its value in the middle.
                fraction = (0.5 * (low + high) - times[k]) / (times[k + 1] - times[k])
                weight = (high - low) / window
                _add_weighted(values + size * k, weight * (1.0 - fraction), total, size)
                _add_weighted(values + size * (k + 1), weight * fraction, total, size)
        _add_weighted(data(checked_origin), -1.0, total, size)
        return mean


def _add_weighted(
    values: cython.p_double, weight: cython.double, total: cython.p_double, size: cython.int
) -> cython.void:
    for i in range(size):
        total[i] += weight * values[i]

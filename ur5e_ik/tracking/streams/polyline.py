"""Timed vectors, joined by straight lines, and played back tick by tick through a moving average."""

import cython
import numpy as np
from cython.cimports.libc.string import memmove
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, as_vector, data, new_vector, vector_from
from cython.cimports.ur5e_ik.numerics.linalg import clear, copy


class Polyline(Workspace):
    """Up to `capacity` vectors of `size` numbers, at increasing times in s. When it is full, it forgets the oldest.

    Before its first vector and after its last, it stands still.
    """

    def __init__(self, capacity: cython.int, size: cython.int) -> None:
        self.capacity = capacity
        self.size = size
        self.times = self.reserve(capacity)
        self.values = self.reserve(capacity * size)
        self.played = self.reserve(size)

    def __reduce__(self) -> tuple:
        state = {
            "times": vector_from(self.times, self.count),
            "values": vector_from(self.values, self.count * self.size),
            "played": vector_from(self.played, self.size),
            "is_playing": self.is_playing,
        }
        return Polyline, (self.capacity, self.size), state

    def __setstate__(self, state: dict) -> None:
        self.count = len(state["times"])
        copy(data(state["times"]), self.times, self.count)
        copy(data(state["values"]), self.values, self.count * self.size)
        copy(data(state["played"]), self.played, self.size)
        self.is_playing = state["is_playing"]

    def append(self, time: cython.double, value: np.ndarray) -> None:
        """Add a vector, whose time must be after the last."""
        size = self.size
        checked = as_vector(value, size, "value")
        if self.count == self.capacity:
            self.count -= 1
            memmove(self.times, self.times + 1, self.count * cython.sizeof(cython.double))
            memmove(self.values, self.values + size, self.count * size * cython.sizeof(cython.double))
        self.times[self.count] = time
        copy(data(checked), self.values + size * self.count, size)
        self.count += 1

    def drop_newest(self) -> None:
        self.count = max(self.count - 1, 0)

    def play(
        self, time: cython.double, tick: cython.double, window: cython.double, origin: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The means over `window` seconds about `time - tick` and about `time`, less `origin`. There must be a vector.

        New vectors may have moved the line since the last tick. That makes no jump: it fades in over the window.
        """
        offset = as_vector(origin, self.size, "origin")
        before = new_vector(self.size)
        after = new_vector(self.size)
        self._mean(time - tick, window, data(before))
        self._mean(time, window, data(after))
        fade = max(1.0 - tick / window, 0.0)
        for i in range(self.size):
            revision = self.played[i] - data(before)[i] if self.is_playing else 0.0
            self.played[i] = data(after)[i] + fade * revision
            data(before)[i] += revision - data(offset)[i]
            data(after)[i] = self.played[i] - data(offset)[i]
        self.is_playing = True
        return before, after

    def pause(self) -> None:
        """Say that a tick was not played, so that the next one need not begin where the last ended."""
        self.is_playing = False

    def _mean(self, time: cython.double, window: cython.double, out: cython.p_double) -> cython.void:
        k: cython.int
        size = self.size
        last = self.count - 1
        times = self.times
        begin = time - 0.5 * window
        end = time + 0.5 * window

        clear(out, size)
        _add_weighted(self.values, max(min(end, times[0]) - begin, 0.0) / window, out, size)
        _add_weighted(self.values + size * last, max(end - max(begin, times[last]), 0.0) / window, out, size)
        for k in range(last):
            low = max(begin, times[k])
            high = min(end, times[k + 1])
            if high > low:
                # A line's mean is its value in the middle.
                fraction = (0.5 * (low + high) - times[k]) / (times[k + 1] - times[k])
                weight = (high - low) / window
                _add_weighted(self.values + size * k, weight * (1.0 - fraction), out, size)
                _add_weighted(self.values + size * (k + 1), weight * fraction, out, size)


def _add_weighted(
    values: cython.p_double, weight: cython.double, total: cython.p_double, size: cython.int
) -> cython.void:
    for i in range(size):
        total[i] += weight * values[i]

"""How noisy a stream of vectors is, estimated from the stream itself.

The fourth divided difference d_k of the last five samples takes out any cubic, and is scaled so that white noise of
variance s^2 gives it that variance too. Two in a row share four samples, so that for white noise

    E[d_k d_(k-1)] = -0.8 s^2

What is left of a smooth motion makes this product positive instead, and so counts as no noise. The estimate is the
median of the recent products, which corners and jumps do not move.

A sample that is given the wrong time is off along the path, which looks like noise too. So the estimate is made for
each of several guesses of the samples' times. The best guess is the one with the least roughness, which is the running
mean of d_k^2: errors of timing may repeat in a pattern that the product does not see.
"""

from collections.abc import Sequence

import cython
import numpy as np
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.string import memmove
from cython.cimports.libcpp.algorithm import nth_element
from cython.cimports.ur5e_ik.numerics.buffers import as_vector, data
from cython.cimports.ur5e_ik.numerics.linalg import clear, copy, dot
from cython.cimports.ur5e_ik.tracking.streams.noise import HISTORY, POINTS, History, PerPoint

# The median of a product of three dimensions, over the variance in each. It is less than its mean, which is 2.4.
MEDIAN_PRODUCT = cython.declare(cython.double, -1.75)
MEDIAN_DIMENSIONS = cython.declare(cython.double, 3.0)
ROUGHNESS_AVERAGING = cython.declare(cython.double, 0.1)  # the weight of the newest square
TINY = cython.declare(cython.double, 1e-300)  # keeps a divisor from being zero


class NoiseEstimator:
    """For vectors of `groups` x `group_size` numbers, in which each group has a noise of its own.

    `variances` and `roughness` are `clocks` x `groups`: those of one number, by each guess of the times. `count` is of
    the products that they rest on, and until there is one they are zero.
    """

    def __init__(self, clocks: int, groups: int, group_size: int) -> None:
        size = groups * group_size
        self.count = 0
        self.variances = np.zeros((clocks, groups))
        self.roughness = np.zeros((clocks, groups))
        self._group_size = group_size
        self._samples = 0
        self._times = np.zeros((clocks, POINTS))
        self._values = np.zeros((POINTS, size))
        self._differences = np.zeros((clocks, size))  # the last ones
        self._products = np.zeros((clocks, groups, HISTORY))
        self._sideways_products = np.zeros((clocks, HISTORY))  # of the first group, without the part along the path
        self._scratch = np.zeros((2, size))

    def add(self, intervals: Sequence[float], value: np.ndarray) -> None:
        """Take the next sample. `intervals` are each guess of the seconds since the last, and must be positive."""
        clock: cython.int
        size: cython.int = self._values.shape[1]
        checked = as_vector(value, size, "value")
        values = data(self._values)
        memmove(values, values + size, (POINTS - 1) * size * cython.sizeof(cython.double))
        copy(data(checked), values + (POINTS - 1) * size, size)
        for clock in range(len(self._times)):
            times = data(self._times) + POINTS * clock
            memmove(times, times + 1, (POINTS - 1) * cython.sizeof(cython.double))
            times[POINTS - 1] += intervals[clock]

        self._samples += 1
        if self._samples >= POINTS:
            self.count = self._samples - POINTS
            for clock in range(len(self._times)):
                self._update(clock)

    def sideways_variance(self, clock: cython.int) -> float:
        """The part of the first group's variance that is across the path, and that no error of timing explains."""
        if self.count == 0:
            return 0.0
        product = _median(data(self._sideways_products) + HISTORY * clock, min(self.count, HISTORY))
        return max(product / MEDIAN_PRODUCT * MEDIAN_DIMENSIONS / self._group_size, 0.0)

    def _update(self, clock: cython.int) -> None:
        group: cython.int
        i: cython.int
        count: cython.int = self.count
        size: cython.int = self._values.shape[1]
        n: cython.int = self._group_size
        groups: cython.int = size // n
        values = data(self._values)
        difference = data(self._scratch)
        previous = data(self._differences) + size * clock
        _fourth_difference(data(self._times) + POINTS * clock, values, size, difference)

        if count > 0:
            slot: cython.int = (count - 1) % HISTORY
            for group in range(groups):
                products = data(self._products) + HISTORY * (groups * clock + group)
                products[slot] = dot(difference + n * group, previous + n * group, n)
                variance = _median(products, min(count, HISTORY)) / MEDIAN_PRODUCT * MEDIAN_DIMENSIONS / n
                data(self.variances)[groups * clock + group] = max(variance, 0.0)
                roughness = data(self.roughness) + groups * clock + group
                square = dot(difference + n * group, difference + n * group, n) / n
                roughness[0] += max(ROUGHNESS_AVERAGING, 1.0 / count) * (square - roughness[0])

            chord = data(self._scratch) + size
            for i in range(n):
                chord[i] = values[(POINTS - 1) * size + i] - values[i]
            along = dot(difference, chord, n) * dot(previous, chord, n) / (dot(chord, chord, n) + TINY)
            data(self._sideways_products)[HISTORY * clock + slot] = dot(difference, previous, n) - along
        copy(difference, previous, size)


def _fourth_difference(
    times: cython.p_double, values: cython.p_double, size: cython.int, out: cython.p_double
) -> cython.void:
    """Fill `out` (size) with the divided difference of POINTS x size values, with weights of unit length."""
    weights = cython.declare(PerPoint)
    k: cython.int
    other: cython.int
    for k in range(POINTS):
        weights[k] = 1.0
        for other in range(POINTS):
            if other != k:
                weights[k] /= times[k] - times[other]
    length = sqrt(dot(weights, weights, POINTS))
    clear(out, size)
    for k in range(POINTS):
        for i in range(size):
            out[i] += weights[k] / length * (values[size * k + i] - values[i])


def _median(history: cython.p_double, count: cython.int) -> cython.double:
    """Of up to HISTORY numbers. Of an even count, it is the upper of the two in the middle."""
    scratch = cython.declare(History)
    first: cython.p_double = scratch
    copy(history, first, count)
    nth_element(first, first + count // 2, first + count)
    return first[count // 2]

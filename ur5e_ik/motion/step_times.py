"""The least time that the joints' limits allow for each step between a spline's control points."""

import cython
import numpy as np
from cython.cimports.libc.math import cbrt, fabs, sqrt
from cython.cimports.ur5e_ik.numerics.buffers import as_rows, data, new_vector

from ur5e_ik.safety.limits import Limits


def step_times(points: np.ndarray, limits: Limits) -> np.ndarray:
    """In s, for each of the N - 1 steps between N x n control points, by the limits on speed, acceleration and jerk.

    A second difference counts for the later of its two steps, and a third for the middle one of its three.
    """
    step: cython.Py_ssize_t
    n: cython.int = len(limits.speed)
    rows = as_rows(points, n, "points")
    count: cython.Py_ssize_t = len(rows) - 1
    inverse_limits = 1.0 / np.array([limits.speed, limits.acceleration, limits.jerk], float)
    scratch = np.zeros((3, n))
    first = data(scratch)
    second = first + n
    third = second + n
    times = new_vector(count)
    for step in range(count):
        q = data(rows) + n * step
        for i in range(n):
            first[i] = q[n + i] - q[i]
            if step > 0:
                second[i] = first[i] - (q[i] - q[i - n])
            third[i] = (q[2 * n + i] - q[n + i]) - first[i] - second[i] if 0 < step < count - 1 else 0.0

        # Roots are slow, so each is taken only if it decides.
        time = _greatest_ratio(first, data(inverse_limits), n)
        squared_time = _greatest_ratio(second, data(inverse_limits) + n, n)
        if squared_time > time * time:
            time = sqrt(squared_time)
        cubed_time = _greatest_ratio(third, data(inverse_limits) + 2 * n, n)
        if cubed_time > time * time * time:
            time = cbrt(cubed_time)
        data(times)[step] = time
    return times


def _greatest_ratio(differences: cython.p_double, inverse_limits: cython.p_double, n: cython.int) -> cython.double:
    """It is NaN if any difference is."""
    greatest = 0.0
    for i in range(n):
        ratio = fabs(differences[i]) * inverse_limits[i]
        if ratio != ratio:
            return ratio
        greatest = max(greatest, ratio)
    return greatest

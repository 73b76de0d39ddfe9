"""Cubic splines of rows of values: the one that interpolates them, and the uniform B-spline of trajectory.py.

With knots s_k, spans h_k = s_(k+1) - s_k and values y_k, the second derivatives M_k of the interpolating one solve

    h_(k-1) M_(k-1) + 2 (h_(k-1) + h_k) M_k + h_k M_(k+1) = 6 ((y_(k+1) - y_k) / h_k - (y_k - y_(k-1)) / h_(k-1))

The ends are parabolic: M is constant over the first span and over the last. That is a tridiagonal system, which the
Thomas algorithm solves.
"""

import cython
import numpy as np
from cython.cimports.ur5e_ik.numerics.buffers import as_doubles, as_rows, as_vector, data, new_matrix, new_vector
from cython.cimports.ur5e_ik.numerics.linalg import copy
from numpy.typing import ArrayLike


def second_derivatives(knots: np.ndarray, values: np.ndarray) -> np.ndarray:
    """M, with the shape of `values`, which has a row for each of the increasing `knots`."""
    count: cython.int = len(knots)
    columns: cython.int = values.shape[1]
    knot_array = as_vector(knots, count, "knots")
    value_array = as_rows(values, columns, "values")
    result = np.zeros((count, columns))
    if count < 3:
        return result
    factor_array = np.zeros(count)
    s = data(knot_array)
    y = data(value_array)
    M = data(result)
    factors = data(factor_array)

    # Forward elimination, which leaves each row as M_k + factors[k] M_(k+1) = what is stored in M_k.
    factors[0] = -1.0  # M_0 = M_1
    for k in range(1, count - 1):
        span_before = s[k] - s[k - 1]
        span_after = s[k + 1] - s[k]
        pivot = 2.0 * (span_before + span_after) - span_before * factors[k - 1]
        if k == count - 2:
            pivot += span_after  # M_(k+1) = M_k
        factors[k] = span_after / pivot
        for i in range(columns * k, columns * (k + 1)):
            slope_change = (y[i + columns] - y[i]) / span_after - (y[i] - y[i - columns]) / span_before
            M[i] = (6.0 * slope_change - span_before * M[i - columns]) / pivot

    # Back substitution.
    copy(M + columns * (count - 2), M + columns * (count - 1), columns)
    for k in range(count - 3, -1, -1):
        for i in range(columns * k, columns * (k + 1)):
            M[i] -= factors[k] * M[i + columns]
    return result


def first_derivatives(knots: np.ndarray, values: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A row for each knot but the last, from the `second_derivatives` of the same knots and values."""
    spans = np.diff(knots)[:, None]
    return np.diff(values, axis=0) / spans - spans * (2.0 * second[: len(spans)] + second[1:]) / 6.0


def values_at(
    knots: ArrayLike, values: ArrayLike, first: ArrayLike, second: ArrayLike, third: ArrayLike, places: ArrayLike
) -> np.ndarray:
    """The spline's row at each of M `places`, best given in order. From the last knot on, it is exactly the last.

    There are N `knots`, with a row of `values` each, and a row of each derivative at the start of each span.
    """
    index: cython.Py_ssize_t
    knot_array = as_doubles(knots, "knots")
    place_array = as_doubles(places, "places")
    last: cython.Py_ssize_t = len(knot_array) - 1
    n: cython.int = np.shape(values)[1]
    terms = [as_rows(rows, n, "the spline") for rows in (values, first, second, third)]
    result = new_matrix(len(place_array), n)
    knot = data(knot_array)
    span: cython.Py_ssize_t = 0
    for index in range(len(place_array)):
        place = data(place_array)[index]
        out = data(result) + n * index
        if place >= knot[last]:
            copy(data(terms[0]) + n * last, out, n)
            continue
        while knot[span + 1] <= place:
            span += 1
        while span > 0 and knot[span] > place:
            span -= 1
        ds = place - knot[span]
        value = data(terms[0]) + n * span
        slope = data(terms[1]) + n * span
        curvature = data(terms[2]) + n * span
        change = data(terms[3]) + n * span
        for i in range(n):
            out[i] = value[i] + ds * (slope[i] + ds * (0.5 * curvature[i] + ds * change[i] / 6.0))
    return result


def evaluate_b_spline(
    points: cython.p_double,
    count: cython.Py_ssize_t,
    size: cython.int,
    knot: cython.double,
    order: cython.int,
    out: cython.p_double,
) -> cython.void:
    """Fill `out` (size) with the B-spline of `count` x `size` control points at `knot`, or with a derivative of it.

    `order` is 0, 1 or 2, and derivatives are with respect to `knot`. It weighs the differences between the control
    points, and not the points themselves, so that it is exact at rest.
    """
    knot = min(max(knot, 0.0), count - 3.0)
    index: cython.Py_ssize_t = min(cython.cast(cython.Py_ssize_t, knot), count - 4)
    u = knot - index
    v = 1.0 - u
    if order == 0:
        first = -v * v * v / 6.0
        second = (1.0 + 3.0 * u + 3.0 * u * u - 2.0 * u * u * u) / 6.0
        third = u * u * u / 6.0
    elif order == 1:
        first = 0.5 * v * v
        second = 0.5 + u * v
        third = 0.5 * u * u
    else:
        first = -v
        second = v - u
        third = u

    a = points + size * index
    b = a + size
    c = b + size
    d = c + size
    for i in range(size):
        base = b[i] if order == 0 else 0.0
        out[i] = first * (b[i] - a[i]) + second * (c[i] - b[i]) + third * (d[i] - c[i]) + base


def b_spline_at(points: np.ndarray, knot: cython.double, order: cython.int) -> np.ndarray:
    """`evaluate_b_spline`, for Python."""
    size: cython.int = points.shape[1]
    rows = as_rows(points, size, "points")
    out = new_vector(size)
    evaluate_b_spline(data(rows), len(rows), size, knot, order, data(out))
    return out

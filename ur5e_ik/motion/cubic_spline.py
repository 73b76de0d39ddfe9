"""The interpolating cubic spline through rows of values.

With knots s_k, spans h_k = s_(k+1) - s_k and values y_k, its second derivatives M_k solve the tridiagonal system

    h_(k-1) M_(k-1) + 2 (h_(k-1) + h_k) M_k + h_k M_(k+1) = 6 ((y_(k+1) - y_k) / h_k - (y_k - y_(k-1)) / h_(k-1))

The ends are parabolic: M is constant over the first span and over the last. The Thomas algorithm solves it.
"""

import cython
import numpy as np
from cython.cimports.ur5e_ik.numerics.buffers import as_doubles, as_rows, as_vector, data, new_matrix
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

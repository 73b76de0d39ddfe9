"""Dense linear algebra for matrices too small to be worth a call into LAPACK, and random numbers without the GIL.

Matrices are row-major, and M' is the transpose of M. Nothing here allocates: the caller provides `out`.
"""

import cython
from cython.cimports.libc.math import fabs, isfinite, sqrt


def copy(source: cython.p_double, out: cython.p_double, size: cython.int) -> cython.void:
    for i in range(size):
        out[i] = source[i]


def clear(out: cython.p_double, size: cython.int) -> cython.void:
    """Set a vector to zero."""
    for i in range(size):
        out[i] = 0.0


def dot(a: cython.p_double, b: cython.p_double, size: cython.int) -> cython.double:
    total = 0.0
    for i in range(size):
        total += a[i] * b[i]
    return total


def max_abs(values: cython.p_double, size: cython.int) -> cython.double:
    """The largest magnitude in a vector: its infinity norm."""
    norm = 0.0
    for i in range(size):
        norm = max(norm, fabs(values[i]))
    return norm


def all_finite(values: cython.p_double, size: cython.int) -> cython.bint:
    for i in range(size):  # noqa: SIM110 (a generator would be a Python object)
        if not isfinite(values[i]):
            return False
    return True


def euclidean_distance(a: cython.p_double, b: cython.p_double, size: cython.int) -> cython.double:
    """The Euclidean distance between two vectors."""
    total = 0.0
    for i in range(size):
        total += (a[i] - b[i]) * (a[i] - b[i])
    return sqrt(total)


def lerp(
    a: cython.p_double, b: cython.p_double, fraction: cython.double, out: cython.p_double, size: cython.int
) -> cython.void:
    """Linear interpolation: `a` at a fraction of 0, and `b` at 1."""
    for i in range(size):
        out[i] = a[i] + fraction * (b[i] - a[i])


def row_gram(
    matrix: cython.p_double, rows: cython.int, columns: cython.int, diagonal: cython.double, out: cython.p_double
) -> cython.void:
    """The regularised Gram matrix of the rows, M M' + diagonal I. Fills the lower triangle of `out`, rows x rows."""
    for i in range(rows):
        for j in range(i + 1):
            out[i * rows + j] = dot(matrix + i * columns, matrix + j * columns, columns)
        out[i * rows + i] += diagonal


def column_gram(
    matrix: cython.p_double, rows: cython.int, columns: cython.int, diagonal: cython.double, out: cython.p_double
) -> cython.void:
    """The regularised Gram matrix of the columns, M' M + diagonal I.

    Fills the lower triangle of `out`, columns x columns.
    """
    for i in range(columns):
        for j in range(i + 1):
            total = 0.0
            for k in range(rows):
                total += matrix[k * columns + i] * matrix[k * columns + j]
            out[i * columns + j] = total
        out[i * columns + i] += diagonal


def transposed_times(
    matrix: cython.p_double, rows: cython.int, columns: cython.int, vector: cython.p_double, out: cython.p_double
) -> cython.void:
    """The product M' v. `vector` has `rows` numbers, and `out` has `columns`."""
    for j in range(columns):
        total = 0.0
        for i in range(rows):
            total += matrix[i * columns + j] * vector[i]
        out[j] = total


def cholesky(matrix: cython.p_double, size: cython.int) -> cython.bint:
    """The Cholesky factorisation A = L L', in place in the lower triangle. False unless A is positive definite.

    The diagonal is stored as its reciprocals, so that solving needs no division.
    """
    for j in range(size):
        row = matrix + j * size
        pivot = row[j] - dot(row, row, j)
        if not pivot > 0.0:
            return False
        row[j] = 1.0 / sqrt(pivot)
        for i in range(j + 1, size):
            below = matrix + i * size
            below[j] = (below[j] - dot(below, row, j)) * row[j]
    return True


def solve_lower(factor: cython.p_double, vector: cython.p_double, size: cython.int) -> cython.void:
    """Forward substitution: replace v by inverse(L) v, with L as `cholesky` leaves it."""
    for i in range(size):
        vector[i] = (vector[i] - dot(factor + i * size, vector, i)) * factor[i * size + i]


def solve_upper(factor: cython.p_double, vector: cython.p_double, size: cython.int) -> cython.void:
    """Back substitution: replace v by inverse(L') v, with L as `cholesky` leaves it."""
    for i in range(size - 1, -1, -1):
        vector[i] *= factor[i * size + i]
        for j in range(i):
            vector[j] -= factor[i * size + j] * vector[i]


def cholesky_solve(factor: cython.p_double, vector: cython.p_double, size: cython.int) -> cython.void:
    """Replace v by inverse(A) v, given the factor that `cholesky` made of A."""
    solve_lower(factor, vector, size)
    solve_upper(factor, vector, size)


def uniform(state: cython.p_ulonglong) -> cython.double:
    """A random number in [0, 1), from Knuth's 64-bit linear congruential generator. Advances `state`."""
    multiplier: cython.ulonglong = 6364136223846793005
    increment: cython.ulonglong = 1442695040888963407
    two_to_the_53: cython.double = 9007199254740992.0
    state[0] = state[0] * multiplier + increment
    # A double holds 53 bits, and the high bits of such a generator are its best.
    return (state[0] >> 11) / two_to_the_53

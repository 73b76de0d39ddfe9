"""Dense linear algebra for matrices too small to be worth a call into LAPACK."""

import cython
from cython.cimports.libc.math import fabs, isfinite, sqrt


def copy(source: cython.p_double, out: cython.p_double, size: cython.int) -> cython.void:
    for i in range(size):
        out[i] = source[i]


def clear(out: cython.p_double, size: cython.int) -> cython.void:
    for i in range(size):
        out[i] = 0.0


def dot(a: cython.p_double, b: cython.p_double, size: cython.int) -> cython.double:
    total = 0.0
    for i in range(size):
        total += a[i] * b[i]
    return total


def largest(values: cython.p_double, size: cython.int) -> cython.double:
    most = 0.0
    for i in range(size):
        most = max(most, fabs(values[i]))
    return most


def all_finite(values: cython.p_double, size: cython.int) -> cython.bint:
    finite: cython.bint = True
    for i in range(size):
        finite = finite and isfinite(values[i])
    return finite


def row_products(
    matrix: cython.p_double, rows: cython.int, columns: cython.int, diagonal: cython.double, out: cython.p_double
) -> cython.void:
    """The lower triangle of M M' + diagonal I."""
    for i in range(rows):
        for j in range(i + 1):
            out[i * rows + j] = dot(matrix + i * columns, matrix + j * columns, columns)
        out[i * rows + i] += diagonal


def column_products(
    matrix: cython.p_double, rows: cython.int, columns: cython.int, diagonal: cython.double, out: cython.p_double
) -> cython.void:
    """The lower triangle of M' M + diagonal I."""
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
    for j in range(columns):
        total = 0.0
        for i in range(rows):
            total += matrix[i * columns + j] * vector[i]
        out[j] = total


def factor(matrix: cython.p_double, size: cython.int) -> cython.bint:
    """Cholesky's L in place, with reciprocals on its diagonal. False unless positive definite."""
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


def solve_lower(factored: cython.p_double, vector: cython.p_double, size: cython.int) -> cython.void:
    """Replace `vector` by inverse(L) vector."""
    for i in range(size):
        vector[i] = (vector[i] - dot(factored + i * size, vector, i)) * factored[i * size + i]


def solve_upper(factored: cython.p_double, vector: cython.p_double, size: cython.int) -> cython.void:
    """Replace `vector` by inverse(L') vector."""
    for i in range(size - 1, -1, -1):
        vector[i] *= factored[i * size + i]
        for j in range(i):
            vector[j] -= factored[i * size + j] * vector[i]


def separation(a: cython.p_double, b: cython.p_double, size: cython.int) -> cython.double:
    total = 0.0
    for i in range(size):
        total += (a[i] - b[i]) * (a[i] - b[i])
    return sqrt(total)


def lerp(
    a: cython.p_double, b: cython.p_double, share: cython.double, out: cython.p_double, size: cython.int
) -> cython.void:
    for i in range(size):
        out[i] = a[i] + share * (b[i] - a[i])


def uniform(state: cython.p_ulonglong) -> cython.double:
    """In [0, 1), from Knuth's 64-bit linear congruential generator."""
    multiplier: cython.ulonglong = 6364136223846793005
    increment: cython.ulonglong = 1442695040888963407
    state[0] = state[0] * multiplier + increment
    return (state[0] >> 11) / 9007199254740992.0

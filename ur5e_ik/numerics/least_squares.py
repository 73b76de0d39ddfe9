"""Damped least squares: the x that minimises |M x - v|^2 + damping |x|^2. It is

    x = inverse(M' M + damping I) M' v = M' inverse(M M' + damping I) v

Using the smaller of the two systems keeps the time for a long chain linear in its length.
"""

import cython
from cython.cimports.ur5e_ik.numerics.lanes.instruction_sets import instruction_set
from cython.cimports.ur5e_ik.numerics.least_squares import TWIST_ROWS, least_squares_kernels
from cython.cimports.ur5e_ik.numerics.linalg import cholesky, cholesky_solve, column_gram, row_gram, transposed_times


def damped_least_squares(
    matrix: cython.p_double,
    rows: cython.int,
    columns: cython.int,
    damping: cython.double,
    vector: cython.p_double,
    scratch: cython.p_double,
    out: cython.p_double,
) -> cython.bint:
    """Fill `out` with x, `columns` numbers. False if rounding leaves the system short of positive definite.

    `vector` has `rows` numbers, and may be overwritten. `scratch` has room for min(rows, columns) squared.
    """
    if rows > columns:
        column_gram(matrix, rows, columns, damping, scratch)
        if not cholesky(scratch, columns):
            return False
        transposed_times(matrix, rows, columns, vector, out)
        cholesky_solve(scratch, out, columns)
        return True
    if rows == TWIST_ROWS:
        return least_squares_kernels(instruction_set()).solve_for_twist(matrix, columns, damping, vector, out)
    row_gram(matrix, rows, columns, damping, scratch)
    if not cholesky(scratch, rows):
        return False
    cholesky_solve(scratch, vector, rows)
    transposed_times(matrix, rows, columns, vector, out)
    return True

"""How far one body can have moved in another's frame, so that a distance need not be measured again.

Two links that are built close together are never far enough apart for their bounding shapes to say so, and each has
many capsules. But they move little against each other from one configuration to the next.
"""

import cython
from cython.cimports.libc.math import sqrt


def find_placement(
    frame: cython.p_double, other_frame: cython.p_double, other_centre: cython.p_double, out: cython.p_double
) -> cython.void:
    """Fill `out` (12) with the rotation of `other_frame` and the point `other_centre`, both as seen in `frame`."""
    row: cython.int
    column: cython.int
    k: cython.int
    for row in range(3):
        for column in range(4):
            value = 0.0
            for k in range(3):
                entry = other_centre[k] - frame[4 * k + 3] if column == 3 else other_frame[4 * k + column]
                value += frame[4 * k + row] * entry
            out[4 * row + column] = value


def greatest_shift(placement: cython.p_double, earlier: cython.p_double, radius: cython.double) -> cython.double:
    """The furthest that any point within `radius` of the centre has moved between two placements, in m."""
    i: cython.int
    squared_travel = 0.0
    squared_turn = 0.0  # twice the square of the most that a unit vector has moved
    for i in range(12):
        change = placement[i] - earlier[i]
        if i % 4 == 3:
            squared_travel += change * change
        else:
            squared_turn += change * change
    return sqrt(squared_travel) + radius * sqrt(0.5 * squared_turn)

"""The fastest speed along a path under acceleration limits, by reachability analysis (Pham and Pham, 2018).

At each grid point x is the squared speed, and u the acceleration that holds until the next.
"""

from typing import Any

import cython
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.ur5e_ik.numerics.buffers import as_rows, as_vector, data, new_matrix


def _bounds(
    a: cython.p_double,
    b: cython.p_double,
    limit: cython.p_double,
    rows: cython.int,
    length: cython.double,
    room: cython.p_double,
    slope: cython.p_double,
    cap: cython.p_double,
) -> cython.int:
    """The limits at both ends of one segment, as |u + slope x| <= room. Those that hardly involve u lower `cap`."""
    count: cython.int = 0
    for i in range(2 * rows):
        inertia = a[i] + (2.0 * length * b[i] if i >= rows else 0.0)
        if limit[i] == INFINITY:
            continue
        if fabs(inertia) > 1e-9:
            room[count], slope[count] = limit[i] / fabs(inertia), b[i] / inertia
            count += 1
        elif fabs(b[i]) * cap[0] > limit[i]:
            cap[0] = limit[i] / fabs(b[i])
    return count


def topp_ra(grid: Any, a: Any, b: Any, limits: Any, caps: Any) -> Any:
    """From rest to rest, with |a u + b x| <= limits in every column and x <= caps, which must be finite."""
    count: cython.int = len(grid)
    rows: cython.int = a.shape[1]
    arrays = [as_vector(grid, count, "grid"), *[as_rows(m, rows, "a, b and limits") for m in (a, b, limits)]]
    result, scratch = as_vector(caps, count, "caps").copy(), new_matrix(2, 2 * rows)
    s, inertia, bend, limit = data(arrays[0]), data(arrays[1]), data(arrays[2]), data(arrays[3])
    x, room, slope = data(result), data(scratch), data(scratch) + 2 * rows
    with cython.nogil:
        x[count - 1] = 0.0
        for k in range(count - 2, -1, -1):
            length = s[k + 1] - s[k]
            found = _bounds(inertia + rows * k, bend + rows * k, limit + rows * k, rows, length, room, slope, x + k)
            for i in range(found):
                # The hardest braking must get down to the next x, and the hardest push must not stop short.
                kept = 1.0 - 2.0 * length * slope[i]
                if kept * x[k] > x[k + 1] + 2.0 * length * room[i]:
                    x[k] = (x[k + 1] + 2.0 * length * room[i]) / kept
                if -kept * x[k] > 2.0 * length * room[i]:
                    x[k] = -2.0 * length * room[i] / kept
                for j in range(i):
                    if fabs(slope[i] - slope[j]) * x[k] > room[i] + room[j]:
                        x[k] = (room[i] + room[j]) / fabs(slope[i] - slope[j])
        x[0] = 0.0
        for k in range(count - 1):
            length = s[k + 1] - s[k]
            found = _bounds(inertia + rows * k, bend + rows * k, limit + rows * k, rows, length, room, slope, x + k)
            floor = 1e-3 * x[k]
            for i in range(found):
                x[k + 1] = min(x[k + 1], max(x[k] + 2.0 * length * (room[i] - slope[i] * x[k]), floor))
    return result

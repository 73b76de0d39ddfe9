"""The inner loops of the capsule fit: distances from points, and a descent that moves capsules to suit points.

A point has a side: 1 if it must be inside a capsule, and -1 if it must be outside all. Its shortfall s is that side
times its signed distance from the nearest capsule. Each capsule descends on the soft maximum of its own points' s,

    log(sum(exp(sharpness * s))) / sharpness

with momentum, and the points change capsules in between, as in Lloyd's algorithm. A point that must be inside also
pulls on capsules that are nearly as near, so that one with room to spare takes it over. Capsules are K x 7.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, exp, sqrt
from cython.cimports.ur5e_ik.numerics.buffers import as_rows, data

OWN_SIZE = cython.declare(cython.int, 5)  # one of a capsule's own points is x, y, z, its side and its handicap
HANDICAP = cython.declare(cython.double, 2.0)  # times by how much another capsule is nearer, off a point's shortfall
REACH = cython.declare(cython.double, 0.8)  # a point with more room than this does not pull
STEPS = cython.declare(cython.int, 3)  # before the points change capsules
RATE = cython.declare(cython.double, 0.8)  # over the sharpness, which bounds the curvature
MOMENTUM = cython.declare(cython.double, 0.85)
NEGLIGIBLE = cython.declare(cython.double, -7.0)  # the logarithm of a weight that is left out
TINY = cython.declare(cython.double, 1e-18)  # keeps a sphere's axis, and a point on an axis, from dividing by zero
MIN_RADIUS = 0.2  # of a fitted capsule, in tolerances
_MIN_RADIUS = cython.declare(cython.double, MIN_RADIUS)  # for code without the GIL


def least_distances(points: np.ndarray, capsules: np.ndarray) -> np.ndarray:
    """The signed distance of each of N x 3 points from the nearest capsule."""
    point_rows = as_rows(points, 3, "points")
    capsule_rows = as_rows(capsules, 7, "capsules")
    distances = np.empty(len(points))
    _find_least(data(point_rows), len(points), data(capsule_rows), len(capsules), data(distances))
    return distances


def descended(capsules: np.ndarray, points: np.ndarray, sides: np.ndarray, sharpnesses: np.ndarray) -> np.ndarray:
    """The capsules after some steps at each of the sharpnesses in turn, for N x 3 points with their N sides."""
    count: cython.int = len(points)
    capsule_count: cython.int = len(capsules)
    sharpness: cython.double
    i: cython.int
    result = np.array(capsules, float, order="C")
    point_rows = as_rows(points, 3, "points")
    side_array = np.array(sides, float)
    velocities = np.zeros((capsule_count, 7))
    scratch = np.empty((1 + OWN_SIZE) * count)
    least = data(scratch)
    own = least + count

    for sharpness in sharpnesses:
        _find_least(data(point_rows), count, data(result), capsule_count, least)
        for capsule in range(capsule_count):
            own_count: cython.int = 0
            for point in range(count):
                side = data(side_array)[point]
                distance = _distance(data(point_rows) + 3 * point, data(result) + 7 * capsule, cython.NULL)
                handicap = HANDICAP * (distance - least[point]) if side > 0.0 else 0.0
                if side * distance - handicap > -REACH:
                    for i in range(3):
                        own[OWN_SIZE * own_count + i] = data(point_rows)[3 * point + i]
                    own[OWN_SIZE * own_count + 3] = side
                    own[OWN_SIZE * own_count + 4] = handicap
                    own_count += 1
            if own_count:
                _descend(own, own_count, data(result) + 7 * capsule, data(velocities) + 7 * capsule, sharpness)
    return result


def _distance(point: cython.p_double, capsule: cython.p_double, gradient: cython.p_double) -> cython.double:
    """A point's signed distance from a capsule. Fills its `gradient` (7) by the capsule, unless that is NULL."""
    i: cython.int
    offset = cython.declare(cython.double[3])
    along = 0.0
    squared_length = TINY
    for i in range(3):
        along += (point[i] - capsule[i]) * (capsule[3 + i] - capsule[i])
        squared_length += (capsule[3 + i] - capsule[i]) * (capsule[3 + i] - capsule[i])
    fraction = min(max(along / squared_length, 0.0), 1.0)
    for i in range(3):
        offset[i] = point[i] - capsule[i] - fraction * (capsule[3 + i] - capsule[i])
    length = sqrt(offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2] + TINY)
    if gradient != cython.NULL:
        for i in range(3):
            gradient[i] = (fraction - 1.0) * offset[i] / length
            gradient[3 + i] = -fraction * offset[i] / length
        gradient[6] = -1.0
    return length - capsule[6]


def _find_least(
    points: cython.p_double,
    count: cython.int,
    capsules: cython.p_double,
    capsule_count: cython.int,
    distances: cython.p_double,
) -> cython.void:
    """Fill each point's distance from the nearest capsule."""
    for point in range(count):
        distances[point] = INFINITY
    for capsule in range(capsule_count):
        for point in range(count):
            distances[point] = min(distances[point], _distance(points + 3 * point, capsules + 7 * capsule, cython.NULL))


def _descend(
    points: cython.p_double,
    count: cython.int,
    capsule: cython.p_double,
    velocity: cython.p_double,
    sharpness: cython.double,
) -> cython.void:
    """Move one capsule by `STEPS` steps, for its own points."""
    i: cython.int
    gradient = cython.declare(cython.double[7])
    total = cython.declare(cython.double[7])
    for _ in range(STEPS):
        worst = -INFINITY
        total_weight = 0.0
        for i in range(7):
            total[i] = 0.0
        for point in range(count):
            side = points[OWN_SIZE * point + 3]
            shortfall = side * _distance(points + OWN_SIZE * point, capsule, cython.NULL)
            shortfall -= points[OWN_SIZE * point + 4]
            if shortfall > worst:  # weights are relative to the worst so far, so that none overflows
                scale = exp(sharpness * (worst - shortfall))
                worst = shortfall
                total_weight *= scale
                for i in range(7):
                    total[i] *= scale
            if sharpness * (shortfall - worst) > NEGLIGIBLE:
                weight = exp(sharpness * (shortfall - worst))
                _distance(points + OWN_SIZE * point, capsule, gradient)
                total_weight += weight
                for i in range(7):
                    total[i] += weight * side * gradient[i]
        for i in range(7):
            velocity[i] = MOMENTUM * velocity[i] - RATE * total[i] / (total_weight * sharpness)
            capsule[i] += velocity[i]
        capsule[6] = max(capsule[6], _MIN_RADIUS)

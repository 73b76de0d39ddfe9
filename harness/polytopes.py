"""Exactly uniform samples of a polytope and its volume, by rejection. It shares no code with the package's."""

import numpy as np
from scipy.optimize import linprog
from scipy.spatial import HalfspaceIntersection


def uniform_in(A, b, count, rng):
    """`count` rows with A y <= b, and the volume."""
    dimension = A.shape[1]
    lengths = np.linalg.norm(A, axis=1)
    centre = linprog(np.r_[np.zeros(dimension), -1], np.c_[A, lengths], b, bounds=(None, None)).x[:-1]
    vertices = HalfspaceIntersection(np.c_[A, -b], centre, qhull_options="QJ").intersections
    axes = np.linalg.eigh(np.cov(vertices, rowvar=False))[1]
    low, high = (vertices @ axes).min(axis=0), (vertices @ axes).max(axis=0)

    found, drawn = [], 0
    while sum(map(len, found)) < count:
        points = rng.uniform(low, high, (20_000, dimension)) @ axes.T
        drawn += len(points)
        for first in range(0, len(b), 8):
            points = points[(points @ A[first : first + 8].T <= b[first : first + 8]).all(axis=1)]
        found.append(points)
    inside = np.concatenate(found)
    return inside[:count], np.prod(high - low) * len(inside) / drawn

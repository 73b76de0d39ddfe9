"""Meshes and clouds to test with, and an oracle for distances from them that shares no code with the product."""

import numpy as np


def sheet(corner, along, across, count=1, height=lambda u, v: 0.0):
    """A parallelogram of 2 `count`^2 triangles (N x 3 x 3), raised along its normal by `height` of two fractions."""
    u, v = np.meshgrid(*[np.linspace(0, 1, count + 1)] * 2, indexing="ij")
    normal = np.cross(along, across) / np.linalg.norm(np.cross(along, across))
    grid = corner + u[..., None] * along + v[..., None] * across + (height(u, v) + 0 * u)[..., None] * normal
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    return np.concatenate([np.stack([a, b, c], axis=2), np.stack([a, c, d], axis=2)]).reshape(-1, 3, 3)


def bin_triangles(centre, width, depth, count=1):
    """An open-topped bin, whose floor has this `centre`."""
    x, y, z = np.diag([width, width, depth])
    corner = np.asarray(centre) - (x + y) / 2
    sides = [(corner, x, y), (corner, x, z), (corner + y, x, z), (corner, y, z), (corner + x, y, z)]
    return np.concatenate([sheet(*side, count) for side in sides])


def distance_to_triangles(points, triangles):
    """Of each of N points from the nearest triangle: by least squares on each face, and by projection on each edge."""
    offsets = points[:, None] - triangles[:, 0]
    spans = triangles[:, 1:] - triangles[:, :1]
    weights = np.einsum("tck,ntc->ntk", np.linalg.pinv(spans), offsets)
    heights = np.linalg.norm(offsets - np.einsum("ntk,tkc->ntc", weights, spans), axis=2)
    least = np.where((weights >= 0).all(axis=2) & (weights.sum(axis=2) <= 1), heights, np.inf)
    for k in range(3):
        start, along = triangles[:, k], triangles[:, k - 1] - triangles[:, k]
        shares = ((points[:, None] - start) * along).sum(axis=2) / ((along * along).sum(axis=1) + 1e-300)
        nearest = start + np.clip(shares, 0, 1)[..., None] * along
        least = np.minimum(least, np.linalg.norm(points[:, None] - nearest, axis=2))
    return least.min(axis=1)


def least_along(distances_of, start, end):
    """The least of a function of points along a segment, by samples that close in on it."""
    low, high = 0.0, 1.0
    for count in (201, 21, 21, 21, 21, 21, 21):
        shares = np.linspace(low, high, count)
        values = distances_of(start + shares[:, None] * (end - start))
        best = values.argmin()
        low, high = shares[max(best - 1, 0)], shares[min(best + 1, count - 1)]
    return values.min()


def points_on(triangles, spacing):
    """Points all over some triangles, about `spacing` apart."""
    points = []
    for a, b, c in triangles:
        count = 2 + int(max(np.linalg.norm([b - a, c - a, c - b], axis=1)) / spacing)
        u, v = np.meshgrid(*[np.linspace(0, 1, count)] * 2)
        points.append(a + np.outer(u[u + v <= 1], b - a) + np.outer(v[u + v <= 1], c - a))
    _, distinct = np.unique(np.round(np.vstack(points) / (0.5 * spacing)), axis=0, return_index=True)
    return np.vstack(points)[distinct]

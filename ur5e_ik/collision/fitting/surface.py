"""Points on a mesh's surface, and the splitting of its triangles. Triangles are N x 3 corners x 3."""

import numpy as np

_BATCH = 20_000  # triangles that are split at once, which bounds the memory

# In units of the points' spacing.
_MAX_EDGE = 1.5  # a triangle with a longer one is split
_CELL = 0.75  # one point is kept in each cube of this size
_CORNER_CELL = 0.4  # and one of the mesh's own corners in each of this size


def area_of(triangles: np.ndarray) -> float:
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    return 0.5 * float(np.linalg.norm(normals, axis=1).sum())


def edge_lengths(triangles: np.ndarray) -> np.ndarray:
    """N x 3: from each corner to the next."""
    edges = triangles[:, [1, 2, 0]] - triangles
    return np.sqrt(np.einsum("nei,nei->ne", edges, edges))


def halved(triangles: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Each triangle as two, split across the longest of its `edge_lengths`."""
    rows = np.arange(len(triangles))
    longest = lengths.argmax(axis=1)
    start = triangles[rows, longest]
    end = triangles[rows, (longest + 1) % 3]
    apex = triangles[rows, (longest + 2) % 3]
    middle = 0.5 * (start + end)
    return np.concatenate([np.stack([middle, apex, start], axis=1), np.stack([middle, end, apex], axis=1)])


def surface_points(triangles: np.ndarray, spacing: float) -> np.ndarray:
    """M x 3 points on the triangles, about `spacing` apart. The mesh's own corners are preferred."""
    found = [triangles.reshape(-1, 3)]
    waiting = [triangles]
    while waiting:
        batch = waiting.pop()
        if len(batch) > _BATCH:
            waiting += np.array_split(batch, 2)
            continue
        lengths = edge_lengths(batch)
        is_long = lengths.max(axis=1) > _MAX_EDGE * spacing
        if is_long.any():
            halves = halved(batch[is_long], lengths[is_long])
            found.append(halves[: len(halves) // 2, 0])
            waiting.append(halves)
    points = np.concatenate(found)
    kept = thinned(points, _CELL * spacing)
    return points[np.union1d(kept, thinned(found[0], _CORNER_CELL * spacing))]


def thinned(points: np.ndarray, cell: float) -> np.ndarray:
    """The index of the first point in each cube of a grid."""
    cells = ((points - points.min(axis=0)) / cell).astype(np.int64)
    _, first = np.unique(np.ravel_multi_index(tuple(cells.T), tuple(cells.max(axis=0) + 1)), return_index=True)
    return first

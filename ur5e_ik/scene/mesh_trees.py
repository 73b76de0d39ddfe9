"""The trees of mesh obstacles, which take long to build, and so are kept by their content. Any thread may ask."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from pathlib import Path

import numpy as np

from ur5e_ik.collision.primitives.obb_tree import ObbTree
from ur5e_ik.formats.meshes import MAX_TRIANGLES, parse_triangles, read_mesh_bytes

_MAX_TREES_KEPT = 1000
_MAX_TRIANGLES_KEPT = MAX_TRIANGLES  # in all; a tree that is in use lives on without the cache

_trees: OrderedDict[Hashable, ObbTree] = OrderedDict()  # the last used is last
_lock = threading.Lock()


def tree_of_file(path: Path, scale: tuple[float, ...]) -> ObbTree:
    """Of a mesh file, scaled along x, y and z. Raises ModelError if it cannot be read."""
    content = read_mesh_bytes(path)
    key = (hashlib.sha256(content).digest(), path.suffix.lower(), scale)
    return _cached(key, lambda: parse_triangles(content, path) * scale)


def tree_of_triangles(triangles: np.ndarray) -> ObbTree:
    """Of N x 3 x 3 finite corners, in m."""
    corners = np.ascontiguousarray(triangles, float)
    return _cached(hashlib.sha256(corners.data).digest(), lambda: corners)


def _cached(key: Hashable, make_triangles: Callable[[], np.ndarray]) -> ObbTree:
    with _lock:
        if key in _trees:
            _trees.move_to_end(key)
            return _trees[key]
    tree = ObbTree(make_triangles())
    with _lock:
        _trees[key] = tree
        triangle_count = sum(len(kept.elements) for kept in _trees.values())
        while triangle_count > _MAX_TRIANGLES_KEPT or len(_trees) > _MAX_TREES_KEPT:
            _, oldest = _trees.popitem(last=False)
            triangle_count -= len(oldest.elements)
    return tree

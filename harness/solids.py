"""How a link's capsules and boxes lie about its mesh, by means that share no code with the fitting."""

import numpy as np
from oracle import xyz_rpy
from scipy.spatial import KDTree

POINTS_PER_PRIMITIVE = 400
MESH_POINTS = 60_000
BATCH = 50


def points_on_mesh(triangles, rng, count=MESH_POINTS):
    """Its corners, points on its edges, and points spread over its faces."""
    areas = np.linalg.norm(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]), axis=1)
    chosen = triangles[rng.choice(len(triangles), count, p=areas / areas.sum())]
    weights = np.r_[rng.dirichlet([1, 1, 1], count - count // 4), rng.dirichlet([0.05, 1, 1], count // 4)]
    return np.r_[triangles.reshape(-1, 3), np.einsum("nc,ncx->nx", weights, chosen)]


def points_on_shape(shape, rng):
    """On a `LinkShape`'s surface: on one of its primitives, and within no other."""
    points = []
    for capsule in shape.capsules:
        axis = capsule[3:6] - capsule[:3]
        ways = rng.normal(size=(POINTS_PER_PRIMITIVE, 3))
        along = (ways @ axis > 0).astype(float)
        sides = slice(POINTS_PER_PRIMITIVE // 2)
        ways[sides] -= np.outer(ways[sides] @ axis, axis) / (axis @ axis + 1e-30)
        along[sides] = rng.uniform(size=POINTS_PER_PRIMITIVE // 2)
        points.append(capsule[:3] + np.outer(along, axis) + capsule[6] * ways / np.linalg.norm(ways, axis=1)[:, None])
    for box in shape.boxes:
        X = xyz_rpy([*box[:3], *box[6:]])
        points.append(
            (rng.uniform(-1, 1, (POINTS_PER_PRIMITIVE, 3)).clip(-0.5, 0.5) * box[3:6]) @ X[:3, :3].T + box[:3]
        )
    points = np.concatenate(points)
    return points[to_shape(points, shape) > -1e-9]


def to_shape(points, shape):
    """For each point, positive if it is outside all of a `LinkShape`'s primitives, and negative if it is in one."""
    distances = [to_segment(points, capsule[:3], capsule[3:6]) - capsule[6] for capsule in shape.capsules]
    for box in shape.boxes:
        X = xyz_rpy([*box[:3], *box[6:]])
        distances.append((abs((points - box[:3]) @ X[:3, :3]) - box[3:6] / 2).max(axis=1))
    return np.min(distances, axis=0)


def proudness(points, triangles):
    """How far the furthest of the points is outside the solid that a mesh bounds."""
    bounds = KDTree(points_on_mesh(triangles, np.random.default_rng(0))).query(points)[0]
    order = np.argsort(-bounds)
    furthest = 0.0
    for first in range(0, len(order), BATCH):
        batch = order[first : first + BATCH]
        if bounds[batch[0]] <= furthest:
            break
        furthest = max(furthest, depth_outside(points[batch], triangles))
    return furthest


def depth_outside(points, triangles):
    """`proudness`, by looking at every triangle for every point. It is 0 if they are all inside."""
    return max((0.0 if is_inside(point, triangles) else to_triangles(point, triangles)) for point in points)


def is_inside(point, triangles):
    """By the winding number, which puts up with small holes."""
    a, b, c = (triangles - point).transpose(1, 0, 2)
    A, B, C = (np.sqrt(dot(corner, corner)) for corner in (a, b, c))
    angles = np.arctan2(dot(a, np.cross(b, c)), A * B * C + dot(a, b) * C + dot(b, c) * A + dot(c, a) * B)
    return abs(angles.sum()) > np.pi


def to_triangles(point, triangles):
    starts = triangles.reshape(-1, 3)
    ends = np.roll(triangles, -1, axis=1).reshape(-1, 3)
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    is_over = (dot(np.cross(ends - starts, point - starts), normals.repeat(3, axis=0)) > 0).reshape(-1, 3).all(axis=1)
    heights = abs(dot(point - triangles[is_over, 0], normals[is_over])) / np.linalg.norm(normals[is_over], axis=1)
    return min(to_segment(point, starts, ends).min(), heights.min(initial=np.inf))


def to_segment(points, start, end):
    along = end - start
    share = (dot(points - start, along) / (dot(along, along) + 1e-30)).clip(0, 1)
    return np.linalg.norm(points - start - share[..., None] * along, axis=-1)


def dot(one, other):
    return np.einsum("...i,...i->...", one, other)

"""A second judge of the storm among fixed geometry: it measures from dense points of the obstacles, with no search."""

import numpy as np
from arm_gaps import World
from oracle import xyz_rpy
from scipy.linalg import null_space
from scipy.spatial import KDTree
from storms.fixed_geometry import CARTON
from surfaces import points_on

SPACING = 0.006  # m between the points
NEAR = 0.02  # m; a greater gap is not measured


def least_gaps(storm):
    """From the arm's shapes and the carton to the obstacles, in m: at the ticks, and half way between them."""
    bin_, post, screen = (storm.objects[name] for name in ("bin", "post", "screen"))
    surfaces = KDTree(np.vstack([points_on(bin_.corners, SPACING), _points_around(post)]))
    trees = [(surfaces, 0.0), (KDTree(screen.corners[:, 0]), screen.radius)]
    world = World(storm.calm)
    gaps = []
    for postures in storm.distinct_commands():
        frames = world.arm.frames(postures)
        gaps.append(
            min(gap(world, frames, tree) - radius for tree, radius in trees for gap in (_capsules_gap, _cartons_gap))
        )
    return gaps


def _points_around(cylinder):
    bottom, top = cylinder.corners[0]
    angles = np.arange(0, 2 * np.pi, SPACING / cylinder.disc)
    circle = cylinder.disc * np.column_stack([np.cos(angles), np.sin(angles)]) @ null_space([top - bottom]).T
    axis = np.linspace(bottom, top, int(np.linalg.norm(top - bottom) / SPACING))
    return (axis[:, None] + circle).reshape(-1, 3)


def _capsules_gap(world, frames, tree):
    least = np.inf
    for capsule in world.moving_solids:
        if capsule.corners.shape[1] == 2:
            start, end = capsule.corners[0]
            axis = np.linspace(start, end, 2 + int(np.linalg.norm(end - start) / (0.5 * capsule.radius)))
            poses = frames[capsule.body]
            points = axis @ poses[:, :3, :3].transpose(0, 2, 1) + poses[:, None, :3, 3]
            distances, _ = tree.query(points, distance_upper_bound=capsule.radius + NEAR)
            least = min(least, distances.min() - capsule.radius)
    return least


def _cartons_gap(world, frames, tree):
    half_size = np.array(CARTON[3:]) / 2
    body, tool = world.arm.attachment("tcp")
    poses = frames[body] @ tool @ xyz_rpy((*CARTON[:3], 0, 0, 0))
    least = np.inf
    for pose in poses:
        near = tree.data[tree.query_ball_point(pose[:3, 3], np.linalg.norm(half_size) + NEAR)]
        beyond = np.abs((near - pose[:3, 3]) @ pose[:3, :3]) - half_size
        gaps = np.linalg.norm(np.maximum(beyond, 0), axis=1) + np.minimum(beyond.max(axis=1), 0)
        least = gaps.min(initial=least)
    return least

"""The storm among a mesh, a cylinder and a cloud, with coal on the UR5e's real meshes as the judge.

It needs Universal Robots' description and meshes, which `official` in harness/support.py looks for.
"""

import logging
import os
import re
import sys

import coal
import numpy as np
from link_shapes import RealArm, distance_of, is_within
from oracle import xyz_rpy
from report import publish
from scipy.spatial.transform import Rotation
from storms.fixed_geometry import CARTON, CLOUD_RADIUS, fixed_geometry_storm
from support import official

STORMS = int(os.environ.get("STORMS", 40))
NEAR = 0.02  # m; a greater distance is not measured


def as_mesh(triangles):
    mesh = coal.BVHModelOBBRSS()
    mesh.beginModel(len(triangles), 3 * len(triangles))
    mesh.addVertices(triangles.reshape(-1, 3))
    mesh.addTriangles(np.arange(3 * len(triangles)).reshape(-1, 3))
    mesh.endModel()
    return mesh


def as_cylinder(solid):
    """With its pose."""
    bottom, top = solid.corners[0]
    pose = np.eye(4)
    pose[:3, :3] = Rotation.align_vectors([top - bottom], [(0, 0, 1)])[0].as_matrix()
    pose[:3, 3] = (bottom + top) / 2
    return coal.Cylinder(solid.disc, np.linalg.norm(top - bottom)), pose


def specks(points):
    """A tiny triangle at each point."""
    return points[:, None] + 1e-6 * np.eye(3)


def least_distance(real, storm):
    """Of the moving links and the carton from the obstacles, at the commands and half way between them, in m."""
    bin_, post, screen = (storm.objects[name] for name in ("bin", "post", "screen"))
    obstacles = [
        (as_mesh(bin_.corners), np.eye(4), 0.0),
        (*as_cylinder(post), 0.0),
        (as_mesh(specks(screen.corners[:, 0])), np.eye(4), CLOUD_RADIUS),
    ]
    names = storm.controller.robot.joint_names
    rows = np.vstack(storm.distinct_commands())
    least = NEAR
    for (link, geometry, _), poses in zip(real.parts, real.poses(dict(zip(names, rows.T, strict=True))), strict=True):
        for pose in poses if real.depth(link, names) else ():
            for obstacle, place, radius in obstacles:
                if is_within(geometry, pose, obstacle, place, max(least, 0.0) + radius):
                    least = min(least, distance_of(geometry, pose, obstacle, place) - radius)
    return least


if __name__ == "__main__":
    logging.disable()
    urdf = official("ur5e.urdf")
    real = RealArm(re.sub(r'package://[^"]*/', "ur5e_collision/", urdf.read_text()), urdf.parent)
    real.parts.append(("tool0", coal.Box(*CARTON[3:]), xyz_rpy((*CARTON[:3], 0, 0, 0))))
    ticks, distances = 0, []
    for seed in range(STORMS):
        storm = fixed_geometry_storm(seed)
        ticks += storm.run()
        distances.append(least_distance(real, storm))
    touches = sum(distance <= 0 for distance in distances)
    header = ["Storms", "Ticks", "Storms with a touch", "Least distance, mm", "Median storm's least, mm"]
    figures = (1e3 * min(distances), 1e3 * np.median(distances))
    publish("mesh storm", header, [[STORMS, f"{ticks:,}", touches, *(f"{figure:.1f}" for figure in figures)]])
    sys.exit(touches)

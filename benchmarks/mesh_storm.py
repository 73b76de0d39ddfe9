"""The storm among a mesh, a cylinder and a cloud, with coal on the UR5e's real meshes as the judge.

It needs Universal Robots' description and meshes, which `official` in harness/support.py looks for.
"""

import logging
import os
import re
import sys

import coal
import numpy as np
from geometry_storm import CARTON, CLOUD_RADIUS, GeometryStorm
from link_shapes import RealArm, distance_of, is_within
from oracle import xyz_rpy
from report import publish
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


def specks(points):
    """A tiny triangle at each point."""
    return points[:, None] + 1e-6 * np.eye(3)


def least_distance(real, storm):
    """Of the moving links and the carton from the obstacles, at the commands and half way between them, in m."""
    obstacles = [(as_mesh(np.concatenate(storm.surfaces)), 0.0), (as_mesh(specks(storm.cloud)), CLOUD_RADIUS)]
    names = storm.robot.joint_names
    rows = np.vstack([rows for run in storm.runs_of_commands() for rows in run])
    least = NEAR
    for (link, geometry, _), poses in zip(real.parts, real.poses(dict(zip(names, rows.T, strict=True))), strict=True):
        for pose in poses if real.depth(link, names) else ():
            for mesh, radius in obstacles:
                if is_within(geometry, pose, mesh, np.eye(4), max(least, 0.0) + radius):
                    least = min(least, distance_of(geometry, pose, mesh, np.eye(4)) - radius)
    return least


if __name__ == "__main__":
    logging.disable()
    urdf = official("ur5e.urdf")
    real = RealArm(re.sub(r'package://[^"]*/', "ur5e_collision/", urdf.read_text()), urdf.parent)
    real.parts.append(("tool0", coal.Box(*CARTON[3:]), xyz_rpy((*CARTON[:3], 0, 0, 0))))
    ticks, distances = 0, []
    for seed in range(STORMS):
        storm = GeometryStorm(seed)
        ticks += storm.run()
        distances.append(least_distance(real, storm))
    touches = sum(distance <= 0 for distance in distances)
    header = ["Storms", "Ticks", "Storms with a touch", "Least distance, mm", "Median storm's least, mm"]
    figures = (1e3 * min(distances), 1e3 * np.median(distances))
    publish("mesh storm", header, [[STORMS, f"{ticks:,}", touches, *(f"{figure:.1f}" for figure in figures)]])
    sys.exit(touches)

"""The shapes that are fitted to links, against coal on the real meshes. It needs example-robot-data.

With `--shipped FOLDER`, it checks the shipped shapes instead, against the packages that harness/ship_shapes.py takes.
"""

import argparse
import importlib.metadata
import itertools
import logging
import os
import tempfile
import time
from pathlib import Path
from xml.etree import ElementTree

import coal
import numpy as np
from oracle import Oracle, xyz_rpy
from report import publish
from ship_shapes import ARMS, ur_urdf
from solids import is_inside, points_on_shape, proudness

from ur5e_ik import Robot
from ur5e_ik.collision.link_geometry import LinkGeometry
from ur5e_ik.formats.meshes import find_mesh
from ur5e_ik.planning import Scene
from ur5e_ik.scene.scene import workcell_of

POSTURES = 500
SURVEYED_POSTURES = 15
SPARE = 0.025  # m
BALL_RADIUS = 0.02  # m
OTHER_MAKERS = {
    "Franka Panda": ("panda_description/urdf/panda.urdf", "panda_link0", "panda_hand"),
    "UFactory xArm 7": ("xarm_description/urdf/xarm7.urdf", "link_base", "link7"),
    "Kinova Jaco 2": ("kinova_description/robots/kinova.urdf", "base", "j2s6s200_end_effector"),
    "SO-101": ("so_arm_description/urdf/so101.urdf", "base_link", "gripper_frame_link"),
}


def numbers(element, attribute, default):
    return np.array((default if element is None else element.get(attribute, default)).split(), float)


class RealArm:
    """A URDF's collision geometry, as coal reads and measures it."""

    def __init__(self, urdf, folder):
        self.oracle = Oracle(urdf)
        self.parts = []  # a link, a geometry, and its pose in the link
        self.triangles = {}  # of each link that has only meshes, in its frame
        for link in ElementTree.fromstring(urdf).findall("link[collision]"):
            meshes = []
            for collision in link.findall("collision"):
                origin = collision.find("origin")
                pose = xyz_rpy([*numbers(origin, "xyz", "0 0 0"), *numbers(origin, "rpy", "0 0 0")])
                geometry = self._geometry(collision.find("geometry/*"), folder)
                self.parts.append((link.get("name"), geometry, pose))
                if hasattr(geometry, "tri_indices"):
                    faces = [[geometry.tri_indices(k)[corner] for corner in range(3)] for k in range(geometry.num_tris)]
                    meshes.append(geometry.vertices()[faces] @ pose[:3, :3].T + pose[:3, 3])
            if len(meshes) == len(link.findall("collision")):
                self.triangles[link.get("name")] = np.concatenate(meshes)

    @staticmethod
    def _geometry(shape, folder):
        if shape.tag == "mesh":
            return coal.MeshLoader().load(
                str(find_mesh(shape.get("filename"), folder)), numbers(shape, "scale", "1 1 1")
            )
        if shape.tag == "box":
            return coal.Box(*numbers(shape, "size", ""))
        if shape.tag == "cylinder":
            return coal.Cylinder(float(shape.get("radius")), float(shape.get("length")))
        return coal.Sphere(float(shape.get("radius")))

    def depth(self, link, joints):
        """How many of these joints are above a link."""
        return sum(joint.get("name") in joints for joint in self.oracle.chain(link))

    def poses(self, values):
        """Of each part, for each posture."""
        count = len(next(iter(values.values())))
        frames = (self.oracle.frames(values, link).get(link, np.eye(4)) @ pose for link, _, pose in self.parts)
        return [np.broadcast_to(frame, (count, 4, 4)) for frame in frames]


def is_within(one, pose, other, other_pose, distance):
    request = coal.CollisionRequest()
    request.security_margin = distance
    places = [coal.Transform3s(X[:3, :3], X[:3, 3]) for X in (pose, other_pose)]
    return bool(coal.collide(one, places[0], other, places[1], request, coal.CollisionResult()))


def distance_of(one, pose, other, other_pose):
    places = [coal.Transform3s(X[:3, :3], X[:3, 3]) for X in (pose, other_pose)]
    return max(coal.distance(one, places[0], other, places[1], coal.DistanceRequest(), coal.DistanceResult()), 0.0)


def verdicts(robot, real, rng, share_of_gap):
    """For random postures, each with a ball near the arm: whether it collides, has room to spare, and is refused.

    Fingers are at a random place, which the scene is not told. Links that share a joint are no pair.
    """
    joints = rng.uniform(np.maximum(robot.lower, -np.pi), np.minimum(robot.upper, np.pi), (POSTURES, len(robot.lower)))
    values = dict(zip(robot.joint_names, joints.T, strict=True))
    for joint in real.oracle.above.values():
        if joint.get("type") != "fixed" and joint.get("name") not in values:
            limits = (numbers(joint.find("limit"), end, "0")[0] for end in ("lower", "upper"))
            values[joint.get("name")] = rng.uniform(*limits, POSTURES)
    poses = real.poses(values)
    depths = [real.depth(link, robot.joint_names) for link, _, _ in real.parts]
    pairs = [(i, j) for i, j in itertools.combinations(range(len(depths)), 2) if abs(depths[i] - depths[j]) > 1]
    moving = [index for index, depth in enumerate(depths) if depth]
    meshed = {real.parts[part][0] for part in moving} & real.triangles.keys()
    frames = [(link, real.oracle.frames(values, link)[link]) for link in meshed]
    ball = coal.Sphere(BALL_RADIUS)

    def placed(row, pair):
        return [value for part in pair for value in (real.parts[part][1], poses[part][row])]

    def spare_of(pair):
        """Parts that are built closer than `SPARE` have room when they keep a share of their usual gap."""
        rows = range(SURVEYED_POSTURES)
        if np.mean([is_within(*placed(row, pair), SPARE) for row in rows]) < 0.5:
            return SPARE
        return share_of_gap and min(SPARE, share_of_gap * np.median([distance_of(*placed(row, pair)) for row in rows]))

    spares = {pair: spare_of(pair) for pair in pairs}
    scene = workcell_of(Scene(robot, keep_out_margin=0.0))
    for row, q in enumerate(joints):
        centre = np.eye(4)
        centre[:3, 3] = poses[rng.choice(moving)][row][:3, 3] + rng.normal(0.0, 0.08, 3)
        settings = scene.settings.updated({"keep_out_spheres": {"ball": [*centre[:3, 3], BALL_RADIUS]}}, "the ball")
        tests = [((*placed(row, [part]), ball, centre), SPARE) for part in moving]
        tests += [(placed(row, pair), spare) for pair, spare in spares.items()]
        collides = any(is_within(*parts, 0.0) for parts, _ in tests)
        is_near = collides or any(is_within(*parts, spare) for parts, spare in tests if spare > 0.0)
        # To coal a mesh has no inside.
        in_links = ((np.linalg.solve(frame[row], centre[:, 3])[:3], real.triangles[link]) for link, frame in frames)
        collides = collides or any(is_inside(*each) for each in in_links if is_in_bounds(*each))
        yield collides, not (collides or is_near), bool(scene.updated(settings).query.violations(q))


def is_in_bounds(point, triangles):
    return (triangles.min(axis=(0, 1)) < point).all() and (point < triangles.max(axis=(0, 1))).all()


def measured(name, urdf, folder, base, tip, share_of_gap=0.0):
    """A row of the table. The cache is empty, and without a `folder` there are no meshes."""
    with tempfile.TemporaryDirectory() as cache:
        os.environ["XDG_CACHE_HOME"] = cache
        seconds = []
        for _ in range(2):
            began = time.process_time()
            robot = Robot.from_urdf(urdf, base, tip)
            cell = workcell_of(Scene(robot))
            seconds.append(f"{time.process_time() - began:.2f}")

    rng = np.random.default_rng(0)
    real = RealArm(urdf.read_text() if isinstance(urdf, Path) else urdf, folder)
    geometry = LinkGeometry.of(cell.multibody.description)
    shapes = {link: geometry.shape_of(link) for link in real.triangles if link not in cell.furniture.frames}
    proud = max(proudness(points_on_shape(shape, rng), real.triangles[link]) for link, shape in shapes.items())
    count = sum(len(shape.capsules) + len(shape.boxes) for shape in shapes.values())
    collides, has_room, is_refused = np.array(list(verdicts(robot, real, rng, share_of_gap))).T
    missed = f"{(collides & ~is_refused).sum()} of {collides.sum()}"
    refused = f"{is_refused[has_room].mean():.1%} of {has_room.sum()}"
    return [name, count, f"{1000 * proud:.1f}", *seconds, missed, refused]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shipped", type=Path)
    folder = parser.parse_args().shipped
    logging.disable(logging.WARNING)
    header = ["Arm", "Primitives", "Proud, mm", "First start, s", "Later starts, s", "Collisions missed", "Refused"]
    if folder is not None:
        rows = [measured(f"UR{arm[2:]}", ur_urdf(folder, arm), folder, "base_link", "tool0", 0.9) for arm in ARMS]
        publish("shipped shapes", header, rows)
        return
    robots = Path(importlib.metadata.distribution("example-robot-data").locate_file("cmeel.prefix"))
    robots = robots / "share" / "example-robot-data" / "robots"
    rows = [measured(name, robots / urdf, robots, *chain) for name, (urdf, *chain) in OTHER_MAKERS.items()]
    publish("link shapes", header, rows)


if __name__ == "__main__":
    main()

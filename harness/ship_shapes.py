"""Fits the shipped shapes to the makers' meshes, and writes urdf/shapes.json. It takes some minutes.

    python ship_shapes.py FOLDER

FOLDER has the packages that `CREDITS` names. A mesh whose content has not changed keeps its shape.
"""

import hashlib
import json
import math
import os
import sys
from pathlib import Path

import numpy as np
import xacro.substitution_args
from scipy.spatial import KDTree

from ur5e_ik import Robot
from ur5e_ik.collision.fitting.capsule_fit import enclosing
from ur5e_ik.collision.fitting.mesh_fit import fit_mesh
from ur5e_ik.collision.fitting.surface import surface_points
from ur5e_ik.collision.fitting.sweeps import Sweep, can_touch
from ur5e_ik.collision.link_parts import geometry_of, read_mesh_part
from ur5e_ik.collision.link_shape import tolerance_for
from ur5e_ik.collision.link_sweeps import turnings
from ur5e_ik.formats.meshes import read_triangles
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.model.urdf import Description
from ur5e_ik.numerics.poses import to_xyz_rpy

OUTPUT = Path(__file__).resolve().parent.parent / "urdf" / "shapes.json"
CREDITS = [
    "Capsules and boxes that were fitted to the collision meshes of these packages. No mesh is included.",
    "ur_description: UniversalRobots/Universal_Robots_ROS2_Description 2221ec0, BSD-3-Clause.",
    "robotiq_description: PickNikRobotics/ros2_robotiq_gripper 3b6cf8f, (c) 2022 PickNik Robotics, BSD-3-Clause.",
    "robotiq_2f_85_gripper_visualization: ros-industrial/robotiq 45196f6, (c) 2013 ROS-Industrial, BSD-2-Clause.",
]
# Only those whose meshes are under the BSD licence. The UR8 Long's, UR15's, UR18's, UR20's and UR30's are under
# Universal Robots' terms for graphical documentation, by which that company owns what is derived from them.
ARMS = ("ur5e", "ur3e", "ur10e", "ur16e", "ur3", "ur5", "ur10")
LENGTHS = ("shoulder_link", "forearm_link", "wrist_1_link", "wrist_2_link")  # which tell the arms apart
EARLIER_2F85 = "robotiq_description/meshes/collision"  # where the same meshes were before the 2F-140 came
# Pairs that are built within two tolerances of each other, and the ranges of the joints in which they must be free.
ORDINARY = {
    ("base_link_inertia", "upper_arm_link"): {0: (-math.pi, math.pi), 1: (-math.pi - 0.5, 0.5)},
    ("forearm_link", "wrist_2_link"): {3: (-math.pi - 0.5, 0.5), 4: (-math.pi, math.pi)},
}
SPACING = 0.005  # m
NEAR = 0.035  # m
ATTEMPTS = {"ur5e": 60}
OTHER_ATTEMPTS = 20
MAX_CAPSULES = 100
DIGITS = 5


def ur_urdf(folder, arm):
    """The text of an arm's URDF, from a clone that need not be built."""
    package = Path(folder) / "ur_description"
    xacro.substitution_args._eval_find = lambda name: str(package)
    return xacro.process_file(package / "urdf" / "ur.urdf.xacro", mappings={"name": arm, "ur_type": arm}).toxml()


def add_mesh(shipped, earlier, path, names, scale=1.0, attempts=OTHER_ATTEMPTS, neighbours=None):
    """`names` are how a URI for it may end."""
    sha256 = hashlib.sha256(path.read_bytes()).hexdigest()
    known = [mesh for mesh in (*shipped["meshes"].values(), *earlier.values()) if mesh["sha256"] == sha256]
    if known:
        entry = known[0]
    else:
        entry = {"sha256": sha256, "scale": scale, **fitted(scale * read_triangles(path), attempts, neighbours)}
    shipped["meshes"] |= dict.fromkeys(names, entry)
    print(names[0], len(entry["capsules"]), "capsules", len(entry["boxes"]), "boxes", entry["proud"], flush=True)


def fitted(triangles, attempts, neighbours):
    shape = fit_mesh(triangles, attempts, MAX_CAPSULES, neighbours)
    capsules = shape.capsules.round(DIGITS)
    if len(capsules):  # rounding must not uncover anything
        unit = tolerance_for(np.ptp(triangles, axis=(0, 1)))
        capsules[:, 6] = unit * enclosing(triangles / unit, capsules / unit)[0][:, 6] + 10.0**-DIGITS
    rows = {"capsules": capsules.round(DIGITS).tolist(), "boxes": shape.boxes.round(DIGITS).tolist()}
    return {"proud": round(shape.proud, 4), **rows}


def passing_points(multibody, triangles, link, apart):
    """Points of the link that is built close to this one, in this one's frame, in ordinary postures. Or None."""
    pair = next((pair for pair in ORDINARY if link in pair and pair not in apart), None)
    if pair is None:
        return None
    other = pair[1 - pair.index(link)]
    robot = Robot(multibody)
    own = surface_points(triangles[link], SPACING)
    tree = KDTree(own)
    points = surface_points(triangles[other], SPACING)
    low, high = np.transpose([ORDINARY[pair].get(joint, (0.0, 0.0)) for joint in range(6)])
    found = []
    for q in np.random.default_rng(0).uniform(low, high, (150, 6)):
        X = np.linalg.solve(robot.fk(q, link), robot.fk(q, other))
        placed = points @ X[:3, :3].T + X[:3, 3]
        found.append(placed[tree.query(placed, distance_upper_bound=NEAR)[0] < NEAR])
    return np.concatenate(found)


def add_arm(shipped, earlier, folder, arm):
    description = Description.load(ur_urdf(folder, arm))
    links = {}
    triangles = {}
    meshes = {}
    for link in description.element.findall("link[collision]"):
        part = read_mesh_part(link.find("collision"), geometry_of(link.find("collision")))
        name = part.uri.partition("/meshes/")[2]
        path = folder / "ur_description" / "meshes" / name
        meshes[link.get("name")] = (path, name, part.pose)
        links[link.get("name")] = {"mesh": name, "origin": np.round(to_xyz_rpy(part.pose), 9).tolist()}
        triangles[link.get("name")] = read_triangles(path) @ part.pose[:3, :3].T + part.pose[:3, 3]

    multibody = Multibody(description, "base_link", "tool0")
    apart = []
    for pair in zip(links, list(links)[2:], strict=False):
        sweeps = [
            Sweep(turning.triangles(triangles[link]), turning.frame_pose, -math.pi, math.pi)
            for link, turning in zip(pair, turnings(multibody, *pair), strict=True)
        ]
        if not can_touch(*sweeps):
            apart.append(pair)
    for link, (path, name, pose) in meshes.items():
        neighbours = passing_points(multibody, triangles, link, apart)
        if neighbours is not None:
            neighbours = (neighbours - pose[:3, 3]) @ pose[:3, :3]
        add_mesh(shipped, earlier, path, [name], attempts=ATTEMPTS.get(arm, OTHER_ATTEMPTS), neighbours=neighbours)
    lengths = {link: round(math.hypot(*description.joint_above[link].origin[:3, 3]), 4) for link in LENGTHS}
    shipped["arms"][arm] = {"lengths": lengths, "links": links, "apart": apart}
    print(arm, apart)


def add_grippers(shipped, earlier, folder):
    for path in sorted((folder / "robotiq_description/meshes/collision/2f_85").iterdir()):
        add_mesh(shipped, earlier, path, [f"collision/2f_85/{path.name}", f"{EARLIER_2F85}/{path.name}"])
    for path in sorted((folder / "robotiq_2f_85_gripper_visualization/meshes/collision").iterdir()):
        is_of_this_model = "2f_85" in path.name
        name = f"collision/{path.name}" if is_of_this_model else os.path.relpath(path, folder)
        add_mesh(shipped, earlier, path, [name], scale=0.001 if path.suffix == ".dae" else 1.0)


def write(shipped):
    """A line for each arm and each mesh."""
    sections = [f'"version": 1,\n"credits": {json.dumps(CREDITS, indent=1)}']
    for section, entries in shipped.items():
        lines = ",\n".join(f" {json.dumps(name)}: {json.dumps(entry)}" for name, entry in entries.items())
        sections.append(f'"{section}": {{\n{lines}\n}}')
    OUTPUT.write_text("{\n" + ",\n".join(sections) + "\n}\n")


def main(folder):
    earlier = json.loads(OUTPUT.read_text())["meshes"] if OUTPUT.exists() else {}
    shipped = {"arms": {}, "meshes": {}}
    for arm in ARMS:
        add_arm(shipped, earlier, folder, arm)
    add_grippers(shipped, earlier, folder)
    write(shipped)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

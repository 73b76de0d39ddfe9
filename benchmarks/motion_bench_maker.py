"""MotionBenchMaker's 700 problems for a UR5, and its 40 spheres, as the source package of vamp-planner has them.

The problems are by Chamzas et al., "MotionBenchMaker" (RA-L 2022). Cylinders are taken as VAMP's own benchmark takes
them: as capsules, or as boxes in the family `box`.
"""

import tarfile
from typing import NamedTuple

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from ur5e_ik import Robot


class Problem(NamedTuple):
    family: str
    boxes: dict  # as `keep_out_boxes`
    capsules: dict
    start: np.ndarray
    goal: np.ndarray


def load_robot(source):
    """The arm, and the parameters of a scene that checks the same pairs of spheres as VAMP, with no margin."""
    folder = source / "resources" / "ur5"
    robot = Robot.from_urdf(folder / "ur5_spherized.urdf", "offset_link", "tool0")
    return robot, {"srdf": str(folder / "ur5.srdf"), "keep_out_margin": 0.0}


def load_problems(source, joint_names):
    with tarfile.open(source / "resources" / "ur5" / "problems.tar.bz2") as archive:
        texts = {member.name: archive.extractfile(member).read() for member in archive if member.isfile()}
    problems = []
    for name in sorted(name for name in texts if "/scene" in name):
        family = name.split("/")[1].removesuffix("_ur5")
        scene = yaml.load(texts[name], yaml.CSafeLoader)
        request = yaml.load(texts[name.replace("/scene", "/request")], yaml.CSafeLoader)
        state = request["start_state"]["joint_state"]
        start = dict(zip(state["name"], state["position"], strict=True))
        goal = {each["joint_name"]: each["position"] for each in request["goal_constraints"][0]["joint_constraints"]}
        ends = [np.array([joints[joint] for joint in joint_names]) for joints in (start, goal)]
        problems.append(Problem(family, *_obstacles(scene, family), *ends))
    return problems


def _obstacles(scene, family):
    boxes = {}
    capsules = {}
    for item in scene["world"]["collision_objects"]:
        shape = item["primitives"][0]
        centre = np.array(item["primitive_poses"][0]["position"])
        turn = Rotation.from_quat(item["primitive_poses"][0]["orientation"])
        if "pose" in item:
            outer = Rotation.from_quat(item["pose"]["orientation"])
            centre = outer.apply(centre) + item["pose"]["position"]
            turn = outer * turn
        size = shape["dimensions"]
        if shape["type"] == "cylinder":
            length, radius = size
            if family != "box":
                half_axis = turn.apply([0, 0, length / 2])
                capsules[item["id"]] = np.r_[centre - half_axis, centre + half_axis, radius].tolist()
                continue
            size = [2 * radius, 2 * radius, length]
        boxes[item["id"]] = np.r_[centre, size, turn.as_euler("xyz")].tolist()
    return boxes, capsules

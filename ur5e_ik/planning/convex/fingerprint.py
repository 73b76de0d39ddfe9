"""Tells whether a saved roadmap was made for a workcell: by its joints' names, and by a hash of its free space."""

import hashlib
import json
from typing import Any

import numpy as np

from ur5e_ik.errors import InputError
from ur5e_ik.formats.files import PathLike
from ur5e_ik.scene.obstacles import Cloud, Mesh
from ur5e_ik.scene.workcell import Workcell

_DECIMALS = 6  # of m and rad; rounding differs between computers
# The parameters that count. Saved roadmaps depend on this very list: a longer one needs a new version of their format.
_PARAMETERS = (
    "link_capsules",
    "held_objects",
    "held_boxes",
    "allowed_contacts",
    "keep_out_margin",
    "keep_out_margins",
    "whole_body_planes",
    "self_collision",
    "arm_margin",
    "workpieces",
    "tool",
    "tools",
)


def check_joint_names(path: PathLike, saved_names: list[str], cell: Workcell) -> None:
    """Raises InputError if the roadmap at `path`, which has these joints, is for another robot."""
    if saved_names != cell.robot.joint_names:
        raise InputError(f"{path}: is for a robot with the joints {', '.join(saved_names):.300}")


def fingerprint(cell: Workcell) -> str:
    """Of the robot's joints and collision geometry, the obstacles in any order, and the rules between them."""
    description = cell.multibody.description
    joints = {name: [joint.parent, joint.child, joint.origin, joint.axis] for name, joint in description.joints.items()}
    shapes = {
        link.get("name"): [
            [part.tag, part.attrib] for collision in link.findall("collision") for part in collision.iter()
        ]
        for link in description.element.findall("link")
    }
    obstacles = {
        f"{obstacle.kind} {obstacle.name}": [obstacle.values, _surface_of(obstacle)] for obstacle in cell.world
    }
    rules = {name: getattr(cell.settings, name) for name in _PARAMETERS}
    kinematics = [cell.multibody.base_link, cell.multibody.tip_link, cell.robot.lower, cell.robot.upper]
    text = json.dumps(_rounded([joints, shapes, obstacles, rules, kinematics]), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def _surface_of(obstacle: object) -> list | None:
    """The count and the mean of a mesh's triangles or a cloud's points, which do not depend on their order."""
    if not isinstance(obstacle, Mesh | Cloud):
        return None
    points = np.reshape(obstacle.tree.elements, (-1, 3))
    return [len(points), points.mean(axis=0), points.std(axis=0)]


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _rounded(member) for name, member in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_rounded(member) for member in value]
    if isinstance(value, float | int):
        return round(float(value), _DECIMALS) + 0.0  # adding zero turns -0.0 into 0.0
    return value

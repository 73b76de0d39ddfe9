"""Edits that mount a description: fixed links such as `world` and `tcp`, and several arms in one model.

A fixed pose is six numbers, as in a URDF's <origin>: x, y, z in m, and roll, pitch, yaw in rad.
"""

import contextlib
import copy
from collections.abc import Collection, Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement

from ur5e_ik.errors import ModelError
from ur5e_ik.formats.meshes import find_mesh
from ur5e_ik.model.mimic_joints import leader_of
from ur5e_ik.model.urdf import Description, add_origin

WORLD = "world"
TCP = "tcp"
ADDED_JOINT_PREFIX = "ur5e_ik/"  # of the name of each fixed joint that is added here


def with_fixed_link(description: Description, parent: str, child: str, xyz_rpy: Sequence[float]) -> Description:
    """The description with a new link fixed to an old one. Either may be the parent."""
    robot = copy.copy(description.element)
    new_link = child if parent in description.links else parent
    SubElement(robot, "link", name=new_link)
    _add_fixed_joint(robot, f"{ADDED_JOINT_PREFIX}{new_link}", parent, child, xyz_rpy)
    return description.rewritten(robot)


def with_link_moved(description: Description, link: str, xyz_rpy: Sequence[float]) -> Description:
    """The description with another pose of a link that `with_fixed_link` added below an old one."""
    added = description.joints[f"{ADDED_JOINT_PREFIX}{link}"]
    robot = copy.copy(description.element)
    robot.remove(next(joint for joint in robot.findall("joint") if joint.get("name") == added.name))
    _add_fixed_joint(robot, added.name, added.parent, link, xyz_rpy)
    moved = description.rewritten(robot)
    moved.memo.update(description.memo)  # nothing in it depends on where this link is
    return moved


def hand_frame(hand: str) -> str:
    """The link that the controller adds for the tool point of a hand."""
    return f"{TCP}/{hand}"


def added_hands(description: Description) -> dict[str, str]:
    """The `hand_frame` of each hand that was added to a description, by its name. The one at `tcp` is first."""
    prefix = ADDED_JOINT_PREFIX + hand_frame("")
    joints = [joint for joint in description.joints.values() if joint.name.startswith(prefix)]
    joints.sort(key=lambda joint: joint.parent != TCP)
    return {joint.child.removeprefix(hand_frame("")): joint.child for joint in joints}


def side_by_side(arms: Mapping[str, tuple[Description, Sequence[float], Collection[str]]]) -> Description:
    """One description of several arms in `world`, in which each link and joint is called `<arm>/<name>`.

    `arms` has, by each arm's name: its description, its root's pose in `world`, and the joints that are to move.
    Joints that mimic those move too, and the others become fixed.
    """
    robot = Element("robot", name="+".join(arms))
    SubElement(robot, "link", name=WORLD)
    labels = []
    warnings = []
    for name, (description, mount, moving_joints) in arms.items():
        arm = _with_others_fixed(description, moving_joints)
        _make_mesh_paths_absolute(arm, description.folder)  # each arm's start at its own file
        for material in arm.findall(".//material[@name]"):  # the arms may mean different colours by one name
            material.set("name", f"{name}/{material.attrib['name']}" if material.attrib["name"] else "")
        robot.extend(arm.findall("material"))
        for element in [*arm.findall("link"), *arm.findall("joint")]:
            _add_prefix(element, f"{name}/")
            robot.append(element)
        _add_fixed_joint(robot, f"{ADDED_JOINT_PREFIX}{name}", WORLD, f"{name}/{description.root}", mount)
        labels.append(description.label)
        warnings += description.warnings
    distinct_warnings = dict.fromkeys(warnings)
    return Description(robot, " and ".join(labels), distinct_warnings)


def with_moving_joints(description: Description, moving_joints: Collection[str]) -> Description:
    """The description in which only these joints move, and those that mimic them. The others are fixed at zero."""
    return description.rewritten(_with_others_fixed(description, moving_joints))


def portable_xml(description: Description) -> str:
    """The URDF as text that finds its collision meshes from any working directory."""
    robot = copy.deepcopy(description.element)
    _make_mesh_paths_absolute(robot, description.folder)
    return description.rewritten(robot).xml()


def _make_mesh_paths_absolute(robot: Element, folder: str | None) -> None:
    for mesh in robot.findall("link/collision/geometry/mesh"):
        with contextlib.suppress(ModelError):
            mesh.set("filename", str(find_mesh(mesh.get("filename", ""), folder)))


def _with_others_fixed(description: Description, moving_joints: Collection[str]) -> Element:
    robot = copy.deepcopy(description.element)
    for joint in robot.findall("joint"):
        leader = leader_of(description, description.joints[joint.attrib["name"].strip()])
        if leader.joint not in moving_joints:
            joint.set("type", "fixed")
    return robot


def _add_prefix(element: Element, prefix: str) -> None:
    """Put a prefix before the name of a <link> or a <joint>, and before the names that it refers to."""
    element.set("name", prefix + element.attrib["name"].strip())
    for child in element:
        if "link" in child.attrib:
            child.set("link", prefix + child.attrib["link"].strip())
        if child.tag == "mimic":
            child.set("joint", prefix + child.get("joint", "").strip())


def _add_fixed_joint(robot: Element, name: str, parent: str, child: str, xyz_rpy: Sequence[float]) -> None:
    joint = SubElement(robot, "joint", name=name, type="fixed")
    SubElement(joint, "parent", link=parent)
    SubElement(joint, "child", link=child)
    add_origin(joint, xyz_rpy)

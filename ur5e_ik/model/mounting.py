"""Places descriptions in `world`, and adds the frame `tcp`."""

import copy
from collections.abc import Collection, Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement

from ur5e_ik.model.urdf import Description

WORLD = "world"
TCP = "tcp"


def with_fixed_link(description: Description, parent: str, child: str, xyz_rpy: Sequence[float]) -> Description:
    """Join a new link to an old one; either may be the parent."""
    robot = copy.copy(description.element)
    new = child if parent in description.links else parent
    SubElement(robot, "link", name=new)
    _add_fixed_joint(robot, f"ur5e_ik/{new}", parent, child, xyz_rpy)
    return description.rewritten(robot)


def side_by_side(arms: Mapping[str, tuple[Description, Sequence[float], Collection[str]]]) -> Description:
    """Each description, prefixed by its name, with its root's xyz and rpy in `world`, and the joints that move."""
    robot = Element("robot", name="+".join(arms))
    SubElement(robot, "link", name=WORLD)
    for name, (description, mount, moving) in arms.items():
        own = copy.deepcopy(description.element)
        for element in [*own.findall("link"), *own.findall("joint")]:
            if element.tag == "joint" and element.get("name", "").strip() not in moving:
                element.set("type", "fixed")
            for named, key in ((element, "name"), *((child, "link") for child in element if "link" in child.attrib)):
                named.set(key, f"{name}/{named.attrib[key].strip()}")
            robot.append(element)
        _add_fixed_joint(robot, f"ur5e_ik/{name}", WORLD, f"{name}/{description.root}", mount)
    descriptions = [description for description, _, _ in arms.values()]
    warnings = dict.fromkeys(warning for description in descriptions for warning in description.warnings)
    return Description(robot, " and ".join(description.label for description in descriptions), warnings)


def _add_fixed_joint(robot: Element, name: str, parent: str, child: str, xyz_rpy: Sequence[float]) -> None:
    joint = SubElement(robot, "joint", name=name, type="fixed")
    SubElement(joint, "parent", link=parent)
    SubElement(joint, "child", link=child)
    SubElement(joint, "origin", xyz=" ".join(map(repr, xyz_rpy[:3])), rpy=" ".join(map(repr, xyz_rpy[3:])))

"""Adds the frames `world` and `tcp` to a description."""

import copy
from collections.abc import Sequence
from xml.etree.ElementTree import SubElement

from ur5e_ik.model.urdf import Description

WORLD = "world"
TCP = "tcp"


def with_fixed_link(description: Description, parent: str, child: str, xyz_rpy: Sequence[float]) -> Description:
    """Join a new link to an old one; either may be the parent."""
    robot = copy.copy(description.element)
    new = child if parent in description.links else parent
    SubElement(robot, "link", name=new)
    joint = SubElement(robot, "joint", name=f"ur5e_ik/{new}", type="fixed")
    SubElement(joint, "parent", link=parent)
    SubElement(joint, "child", link=child)
    SubElement(joint, "origin", xyz=" ".join(map(repr, xyz_rpy[:3])), rpy=" ".join(map(repr, xyz_rpy[3:])))
    return Description(robot, description.label)

"""A rewrite of a URDF for RViz, which paints all of a link's visuals with the material of the first."""

import copy
import itertools
from xml.etree.ElementTree import Element, SubElement, tostring

from ur5e_ik.model.urdf import Description

_INFIX = "_visual_"  # in a new link's name, between its parent's and a number


def with_one_material_per_link(description: Description) -> Description:
    """The same robot, in which the visuals of each further material of a link are on a new link that is fixed to it."""
    robot = copy.deepcopy(description.element)
    taken = {*description.links, *description.joints}
    parts = []
    for part in robot:
        parts.append(part)
        if part.tag != "link":
            continue
        parent = part.attrib["name"]
        candidates = (f"{parent.strip()}{_INFIX}{number}" for number in itertools.count(1))
        for visuals in _visuals_of_other_materials(part):
            name = next(name for name in candidates if name not in taken)
            taken.add(name)
            child = Element("link", name=name)
            for visual in visuals:
                part.remove(visual)
                child.append(visual)
            joint = Element("joint", name=name, type="fixed")
            SubElement(joint, "parent", link=parent)
            SubElement(joint, "child", link=name)
            parts += [child, joint]  # here, since later links may use a material that these visuals define
    robot[:] = parts
    return description.rewritten(robot)


def is_visual_link(description: Description, link: str) -> bool:
    """Whether `with_one_material_per_link` made this link, which then only shows a part of its parent."""
    joint = description.joint_above.get(link)
    return joint is not None and joint.name == link and link.startswith(joint.parent + _INFIX)


def _visuals_of_other_materials(link: Element) -> list[list[Element]]:
    """The visuals that have a material unlike that of the link's first visual, in a group for each material."""
    groups: dict[str, list[Element]] = {}
    for visual in link.findall("visual"):
        groups.setdefault(_material_of(visual), []).append(visual)
    return [visuals for material, visuals in list(groups.items())[1:] if material]


def _material_of(visual: Element) -> str:
    """Its name, or the XML of one that has no name. Empty if there is none."""
    material = visual.find("material")
    if material is None:
        return ""
    return material.get("name") or tostring(material, encoding="unicode").strip()

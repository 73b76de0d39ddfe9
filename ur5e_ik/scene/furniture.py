"""Furniture: the links of a URDF that are fixed to the world. They are obstacles, with their exact shapes.

The link that carries the arm's first joint is the arm's own, and so is no furniture.
"""

from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from ur5e_ik.collision.shapes import CAPSULE_ROW_SIZE
from ur5e_ik.errors import ModelError
from ur5e_ik.formats.meshes import find_mesh
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.model.urdf import Description, number, numbers, origin_of
from ur5e_ik.model.urdf_spelling import SHAPES
from ur5e_ik.numerics.poses import to_xyz_rpy
from ur5e_ik.scene.mesh_trees import tree_of_file
from ur5e_ik.scene.obstacles import Box, Capsule, Cylinder, Mesh, Obstacle, Sphere, box_values
from ur5e_ik.scene.tools import moved_capsules
from ur5e_ik.settings import Settings


def furniture_links(multibody: Multibody) -> dict[str, np.ndarray]:
    """The 4x4 pose in the base of each link that is furniture, whether or not it has a shape."""
    description = multibody.description
    bases = {description.joints[joint].parent for joint in multibody.joint_frames}
    # A UR's first joint is on `base_link_inertia`, which stands in for its `base_link`.
    bases |= {link.removesuffix("_inertia") for link in bases}
    return {link: frame.offset for link, frame in multibody.links.items() if frame.body == 0 and link not in bases}


class Furniture:
    """The fixed links of one robot, as obstacles in its base. It never changes.

    Attributes:
        frames: Its `furniture_links`.
        unread: For each link with a mesh that could not be read, why. Its other shapes are guarded.
    """

    def __init__(self, multibody: Multibody) -> None:
        description = multibody.description
        self.frames = furniture_links(multibody)
        self.unread: dict[str, str] = {}
        self._shapes: dict[str, list[Obstacle]] = {}
        self._faults: dict[str, str] = {}  # raised only if `link_capsules` does not replace that link's shapes
        for element in description.element.findall("link"):
            link = element.get("name", "").strip()
            if link in self.frames:
                try:
                    self._read_link(link, element, description)
                except ModelError as error:
                    self._faults[link] = f"{description.label}: link '{link}': {error}"

    def obstacles(self, settings: Settings) -> list[Obstacle]:
        """Each shape of each link: those of `link_capsules`, or else the URDF's. The `group` of each is its link."""
        given = {link: capsules for link, capsules in settings.link_capsules.items() if link in self.frames}
        for link, fault in self._faults.items():
            if link not in given:
                raise ModelError(fault)
        shapes = self._shapes | {link: self._capsules(link, capsules) for link, capsules in given.items()}
        return [shape for of_a_link in shapes.values() for shape in of_a_link]

    def _read_link(self, link: str, element: Element, description: Description) -> None:
        for index, collision in enumerate(element.findall("collision")):
            shape = next((shape for shape in collision.iterfind("geometry/*") if shape.tag in SHAPES), None)
            if shape is None:
                continue
            pose = self.frames[link] @ origin_of(collision)
            if shape.tag == "mesh":
                scale = numbers(shape, "scale", (1.0, 1.0, 1.0))
                try:
                    tree = tree_of_file(find_mesh(shape.get("filename", ""), description.folder), scale)
                except ModelError as error:
                    self.unread.setdefault(link, str(error))
                    continue
                obstacle: Obstacle = Mesh(values=to_xyz_rpy(pose), tree=tree, **_naming(link, index))
            else:
                kind, values = _primitive(shape, pose)
                obstacle = kind(values=values, **_naming(link, index))
            self._shapes.setdefault(link, []).append(obstacle)

    def _capsules(self, link: str, capsules: Sequence[float]) -> list[Obstacle]:
        rows = np.reshape(moved_capsules(self.frames[link], capsules), (-1, CAPSULE_ROW_SIZE))
        return [Capsule(values=tuple(row), **_naming(link, index)) for index, row in enumerate(rows.tolist())]


def _naming(link: str, index: int) -> dict[str, Any]:
    return {"name": f"{link}, shape {index}", "group": link, "label": f"the link '{link}'"}


def _primitive(shape: Element, pose: np.ndarray) -> tuple[type[Obstacle], tuple[float, ...]]:
    """The kind and the numbers of the obstacle for a <box>, <sphere>, <cylinder> or <capsule> at a 4x4 pose."""
    radius = number(shape, "radius", 0.0)
    length = number(shape, "length", 0.0)
    size = numbers(shape, "size", (0.0, 0.0, 0.0))
    if min(radius, length, *size) < 0.0:
        raise ModelError(f"a collision <{shape.tag}> has a negative size")
    xyz_rpy = to_xyz_rpy(pose)
    if shape.tag == "box":
        return Box, box_values(pose, size)
    if shape.tag == "sphere":
        return Sphere, (*xyz_rpy[:3], radius)
    if shape.tag == "cylinder":
        return Cylinder, (*xyz_rpy, radius, length)
    half_axis = 0.5 * length * pose[:3, 2]
    return Capsule, (*(pose[:3, 3] - half_axis).tolist(), *(pose[:3, 3] + half_axis).tolist(), radius)

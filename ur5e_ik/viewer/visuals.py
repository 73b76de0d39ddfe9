"""What a robot is drawn with: its URDF's primitives and meshes, and the shapes at its tool."""

import functools
import importlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from ur5e_ik.collision.shapes import CollisionBody
from ur5e_ik.collision.solids import Solid, Surface, solids_of
from ur5e_ik.errors import ModelError
from ur5e_ik.formats.meshes import find_mesh, read_triangles
from ur5e_ik.ik.robot_base import kinematics_of
from ur5e_ik.model.mounting import TCP
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.model.urdf import Description, numbers, origin_of
from ur5e_ik.numerics.poses import inverse
from ur5e_ik.robot import Robot, multibody_of
from ur5e_ik.scene.arm_shapes import ArmShapes
from ur5e_ik.scene.furniture import furniture_links
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings
from ur5e_ik.viewer import colours
from ur5e_ik.viewer.colours import Colour

_CACHED_MESHES = 64


class Visual(NamedTuple):
    """Something to draw, in the frame of a `link`. `name` is what messages call it: its link, or a held object."""

    link: str
    name: str
    shape: Solid | Surface
    colour: Colour


def robot_visuals(robot: Robot) -> list[Visual]:
    """For each link, the first that it has of: its <visual> elements, its <collision> elements, and a rod."""
    multibody = multibody_of(robot)
    visuals = [visual for visual in _link_visuals(multibody.description) if visual.link in multibody.links]
    bare_links = multibody.links.keys() - {visual.link for visual in visuals} - {TCP}
    shapes = ArmShapes(kinematics_of(robot), multibody, Settings(self_collision=False), furniture_links(multibody))
    for body in shapes.solids + shapes.fallback_capsules:
        if body.name in bare_links:
            visuals += _visuals_of(body, multibody, colours.LINK)
    return visuals


def added_visuals(cell: Workcell) -> Iterator[Visual]:
    """What the parameters add to the robot's model: the tools, what they hold, and furniture of capsules."""
    arm = cell.keep_outs.arm
    tools = {TCP, *cell.multibody.hands.values()}
    for body in arm.solids + arm.fallback_capsules:
        if body in arm.held:
            yield from _visuals_of(body, cell.multibody, colours.WORKPIECE)
        elif body.name in tools:
            yield from _visuals_of(body, cell.multibody, colours.TOOL)
    for obstacle in cell.keep_outs.furniture:
        if obstacle.group in cell.settings.link_capsules:
            yield from _visuals_of(obstacle.body, cell.multibody, colours.LINK)


def _visuals_of(body: CollisionBody, multibody: Multibody, colour: Colour) -> Iterator[Visual]:
    """A collision body is in the frame of a rigid body, so it is drawn on one of that body's links."""
    link, frame = next(item for item in multibody.links.items() if item[1].body == body.body)
    for solid in solids_of(body):
        yield Visual(link, body.name, solid._replace(pose=inverse(frame.offset) @ solid.pose), colour)


def _link_visuals(description: Description) -> Iterator[Visual]:
    materials = description.element.findall(".//material[color]")
    named_colours = {material.get("name"): material.find("color") for material in materials}
    for link in description.element.findall("link"):
        name = link.get("name", "").strip()
        for tag in ("visual", "collision"):
            parts = [part for each in link.findall(tag) for part in _parts_of(each, named_colours, description.folder)]
            if parts:
                yield from (Visual(name, name, shape, colour) for shape, colour in parts)
                break


def _parts_of(
    element: Element, named_colours: Mapping[str | None, Element | None], folder: str | None
) -> list[tuple[Solid | Surface, Colour]]:
    """Of a <visual> or a <collision>. What cannot be read is left out, since only the picture suffers."""
    shape = element.find("geometry/*")
    if shape is None or shape.tag not in ("box", "sphere", "cylinder", "mesh"):
        return []
    try:
        pose = origin_of(element)
        colour = _colour_of(element, named_colours)
        if shape.tag != "mesh":
            return [(Solid(shape.tag, _size_of(shape), pose), colour)]
        scale = numbers(shape, "scale", (1.0, 1.0, 1.0))
        parts = _mesh_parts(find_mesh(shape.get("filename", ""), folder))
        return [(Surface(triangles * scale, pose), own_colour or colour) for triangles, own_colour in parts]
    except ModelError:
        return []


@functools.lru_cache(_CACHED_MESHES)
def _mesh_parts(file: Path) -> list[tuple[np.ndarray, Colour | None]]:
    """The triangles of each part of a mesh file, with its colour if the file gives one. Raises ModelError."""
    triangles = read_triangles(file)  # which also holds the file to the limits on size
    if file.suffix.lower() == ".dae":
        try:
            return list(_collada_parts(file)) or [(triangles, None)]
        except Exception:  # pycollada raises many kinds for a material that it cannot read
            return [(triangles, None)]
    return [(triangles, None)]


def _collada_parts(file: Path) -> Iterator[tuple[np.ndarray, Colour | None]]:
    collada: Any = importlib.import_module("collada")
    document = collada.Collada(str(file))
    unit = document.assetInfo.unitmeter or 1.0
    for geometry in document.scene.objects("geometry"):
        for primitive in geometry.primitives():
            faces = primitive.triangleset() if hasattr(primitive, "triangleset") else primitive
            if isinstance(faces, collada.triangleset.BoundTriangleSet) and len(faces):
                diffuse = faces.material.effect.diffuse if faces.material else None  # a colour, or a texture
                colour = Colour(diffuse[0], diffuse[1], diffuse[2], 1.0) if isinstance(diffuse, tuple) else None
                yield unit * faces.vertex[faces.vertex_index], colour


def _size_of(shape: Element) -> tuple[float, ...]:
    """The full size along x, y and z, in m, of a box by its `size`, or of the others by `radius` and any `length`."""
    (radius,) = numbers(shape, "radius", (0.0,))
    diameter = 2.0 * radius
    (length,) = numbers(shape, "length", (diameter,))
    return numbers(shape, "size", (diameter, diameter, length))


def _colour_of(visual: Element, named_colours: Mapping[str | None, Element | None]) -> Colour:
    """The colour in a visual's material, or else that of the material of the same name, or else grey."""
    material = visual.find("material")
    if material is None:
        return colours.LINK
    colour = material.find(".//color")
    if colour is None:
        colour = named_colours.get(material.get("name"))
    return Colour(*numbers(colour, "rgba", colours.LINK))

"""The primitives that a URDF's links are drawn with."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple
from xml.etree.ElementTree import Element

from ur5e_ik.collision.shapes import Solid
from ur5e_ik.errors import ModelError
from ur5e_ik.model.urdf import Description, numbers, origin_of


class Colour(NamedTuple):
    """A colour and its opacity, each part from 0 to 1."""

    red: float
    green: float
    blue: float
    alpha: float

    def rgb_bytes(self) -> tuple[int, int, int]:
        """Red, green and blue, from 0 to 255."""
        return _to_byte(self.red), _to_byte(self.green), _to_byte(self.blue)


class Visual(NamedTuple):
    """A solid to draw on a link. Its pose is in that link's frame."""

    link: str
    solid: Solid
    colour: Colour


_DEFAULT_COLOUR = Colour(0.7, 0.7, 0.7, 1.0)


def link_visuals(description: Description) -> Iterator[Visual]:
    """The boxes, spheres and cylinders among a URDF's <visual> elements.

    Meshes are left out, and so is what cannot be read, since only the picture suffers.
    """
    materials = description.element.findall(".//material[color]")
    named_colours = {material.get("name"): material.find("color") for material in materials}
    for link in description.element.findall("link"):
        name = link.get("name", "").strip()
        for visual in link.findall("visual"):
            shape = visual.find("geometry/*")
            if shape is None or shape.tag not in ("box", "sphere", "cylinder"):
                continue
            try:
                solid = Solid(shape.tag, _size_of(shape), origin_of(visual))
                colour = _colour_of(visual, named_colours)
            except ModelError:
                continue
            yield Visual(name, solid, colour)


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
        return _DEFAULT_COLOUR
    colour = material.find(".//color")
    if colour is None:
        colour = named_colours.get(material.get("name"))
    return Colour(*numbers(colour, "rgba", _DEFAULT_COLOUR))


def _to_byte(fraction: float) -> int:
    return round(255 * min(max(fraction, 0.0), 1.0))

"""The primitives that a URDF's links are drawn with."""

from collections.abc import Iterator

from ur5e_ik.collision.shapes import Solid
from ur5e_ik.errors import ModelError
from ur5e_ik.model.urdf import Description, numbers, origin_of

_GREY = (0.7, 0.7, 0.7, 1.0)


def link_visuals(description: Description) -> Iterator[tuple[str, Solid, tuple]]:
    """Each with its link and its colour. Meshes are left out, and so is what cannot be read: it is only looks."""
    colours = {each.get("name"): each.find("color") for each in description.element.findall(".//material[color]")}
    for link in description.element.findall("link"):
        for visual in link.findall("visual"):
            shape, material = visual.find("geometry/*"), visual.find("material")
            if shape is None or shape.tag not in ("box", "sphere", "cylinder"):
                continue
            colour = None if material is None else next(material.iter("color"), colours.get(material.get("name")))
            try:
                width = 2.0 * numbers(shape, "radius", (0.0,))[0]
                size = numbers(shape, "size", (width, width, *numbers(shape, "length", (width,))))
                yield (
                    link.get("name", "").strip(),
                    Solid(shape.tag, size, origin_of(visual)),
                    numbers(colour, "rgba", _GREY),
                )
            except ModelError:
                continue

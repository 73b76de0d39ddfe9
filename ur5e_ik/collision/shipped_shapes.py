"""The shapes that come with the package, so that most UR arms and Robotiq's 2F-85 need no meshes.

`urdf/shapes.json` has them, with their credits. `harness/ship_shapes.py` writes it.
"""

import functools
import json
import math
from typing import Any, NamedTuple

import numpy as np

from ur5e_ik.collision.link_parts import MeshPart
from ur5e_ik.collision.link_shape import LinkShape
from ur5e_ik.formats.files import SHIPPED
from ur5e_ik.model.urdf import Description
from ur5e_ik.numerics.poses import from_xyz_rpy

_LENGTH_TOLERANCE = 0.005  # m; more than a calibration changes


class ShippedMesh(NamedTuple):
    """The shape of a mesh in its link, and the SHA-256 of the file that it was fitted to."""

    shape: LinkShape
    sha256: str


class ShippedArms(NamedTuple):
    """The shape of each link of the UR arms in a description, and the pairs of those links that can never touch."""

    shapes: dict[str, LinkShape]
    apart: set[frozenset[str]]


def shipped_mesh(part: MeshPart) -> ShippedMesh | None:
    """Known by the end of its URI, and by its scale."""
    for name, entry in _content()["meshes"].items():
        if part.uri.endswith(f"/{name}") and np.allclose(part.scale, entry["scale"]):
            return ShippedMesh(_shape_of(entry).moved(part.pose), entry["sha256"])
    return None


def shipped_arms(description: Description) -> ShippedArms:
    """A UR arm is known by its links' names, after any prefix, and by their lengths."""

    def fits(link: str, length: float) -> bool:
        joint = description.joint_above.get(link)
        return joint is not None and abs(math.hypot(*joint.origin[:3, 3]) - length) < _LENGTH_TOLERANCE

    found = ShippedArms({}, set())
    prefixes = [link.removesuffix("shoulder_link") for link in description.links if link.endswith("shoulder_link")]
    for prefix in prefixes:
        for arm in _content()["arms"].values():
            if all(fits(prefix + link, length) for link, length in arm["lengths"].items()):
                for link, place in arm["links"].items():
                    shape = _shape_of(_content()["meshes"][place["mesh"]])
                    found.shapes[prefix + link] = shape.moved(from_xyz_rpy(*place["origin"]))
                found.apart.update(frozenset((prefix + one, prefix + other)) for one, other in arm["apart"])
    return found


def _shape_of(entry: dict[str, Any]) -> LinkShape:
    return LinkShape.of(entry["capsules"], entry["boxes"], entry["proud"])


@functools.cache
def _content() -> dict[str, Any]:
    return json.loads((SHIPPED / "urdf" / "shapes.json").read_text())

"""Capsules that enclose a robot's links: from the URDF's collision primitives, or else the UR5e's shipped set."""

import itertools
import math
from collections.abc import Container, Sequence
from xml.etree.ElementTree import Element

import numpy as np

from ur5e_ik.collision.shapes import MAX_CAPSULES
from ur5e_ik.errors import ModelError
from ur5e_ik.model.multibody import Attachment, Multibody
from ur5e_ik.model.urdf import Description, numbers, origin_of
from ur5e_ik.model.urdf_spelling import SHAPES

MIN_RADIUS = 1e-3  # m; the least radius of a link's capsule
_MAX_CAPSULES_PER_BOX = 4

# Two ends and a radius, in each link's frame. Fitted to enclose the collision meshes of Universal Robots' description.
_UR5E = {
    "base_link_inertia": [(0.0, 0.0, 0.038, 0.0, 0.0, 0.038, 0.085)],
    "shoulder_link": [(0.0, -0.01, 0.012, 0.0, -0.001, -0.019, 0.075), (0.0, -0.026, 0.0, 0.0, -0.024, 0.004, 0.077)],
    "upper_arm_link": [(0.0, 0.0, 0.115, -0.424, 0.0, 0.101, 0.072), (-0.008, 0.0, 0.153, -0.416, 0.0, 0.153, 0.073)],
    "forearm_link": [
        (0.001, 0.0, 0.037, -0.21, -0.001, 0.027, 0.064),
        (-0.033, 0.0, 0.007, -0.389, 0.0, -0.013, 0.052),
        (-0.246, 0.0, 0.043, -0.39, 0.0, 0.032, 0.051),
    ],
    "wrist_1_link": [(0.0, -0.023, -0.004, 0.0, 0.018, -0.006, 0.052), (0.0, -0.002, -0.036, 0.0, 0.0, -0.039, 0.052)],
    "wrist_2_link": [(0.0, -0.021, -0.002, 0.0, 0.025, 0.0, 0.048), (0.0, 0.006, -0.012, 0.0, -0.003, -0.013, 0.051)],
    "wrist_3_link": [(-0.001, -0.002, -0.026, 0.0, 0.001, -0.027, 0.043)],
}
# The capsules of these can meet, but the real links stay 8 mm apart or more.
_UR5E_APART = (("forearm_link", "wrist_2_link"), ("wrist_1_link", "wrist_3_link"))
# How far each link's origin is from the one before, in m. Other UR arms have the same names, but other lengths.
_UR5E_LENGTHS = {"shoulder_link": 0.1625, "forearm_link": 0.425, "wrist_1_link": 0.4142, "wrist_2_link": 0.0997}
_LENGTH_TOLERANCE = 0.005  # m; more than a calibration changes


def link_capsules(description: Description, links: Container[str] | None = None) -> dict[str, np.ndarray]:
    """The capsules of each link that has any, as rows of two ends and a radius, in m, in the link's frame.

    If `links` is given, only their <collision> elements are read.
    """
    found: dict[str, np.ndarray] = {}
    for prefix in _ur5e_prefixes(description):
        found |= {prefix + link: np.array(capsules) for link, capsules in _UR5E.items()}
    for element in description.element.findall("link"):
        link = element.get("name", "").strip()
        if links is not None and link not in links:
            continue
        try:
            capsules = _enclose_link(element)
        except ModelError as error:
            raise ModelError(f"{description.label}: link '{link}': {error}") from None
        if capsules:
            found[link] = np.array(capsules)
    return found


def links_that_never_touch(description: Description) -> set[frozenset[str]]:
    """The pairs of links that need no check against each other, although their shipped capsules can meet."""
    return {
        frozenset((prefix + one, prefix + other))
        for prefix in _ur5e_prefixes(description)
        for one, other in _UR5E_APART
    }


def link_frames(multibody: Multibody) -> dict[str, Attachment]:
    """Where each link is fixed. Links on joints outside the chain, such as fingers, are taken at those joints' zero."""
    frames = dict(multibody.links)
    for joint in multibody.description.joints.values():
        if joint.parent in frames and joint.child not in frames:
            parent = frames[joint.parent]
            frames[joint.child] = Attachment(parent.body, parent.offset @ joint.origin)
    return frames


def _ur5e_prefixes(description: Description) -> list[str]:
    """The prefix of the links' names of each UR5e in a description."""

    def fits(link: str, length: float) -> bool:
        joint = description.joint_above.get(link)
        return joint is not None and abs(math.hypot(*joint.origin[:3, 3]) - length) < _LENGTH_TOLERANCE

    prefixes = [link.removesuffix("shoulder_link") for link in description.links if link.endswith("shoulder_link")]
    return [prefix for prefix in prefixes if all(fits(prefix + link, size) for link, size in _UR5E_LENGTHS.items())]


def _enclose_link(link: Element) -> list[np.ndarray]:
    """Capsules about all of a <link>'s <collision> elements."""
    every = (capsule for collision in link.findall("collision") for capsule in _enclose_collision(collision))
    capsules = list(itertools.islice(every, MAX_CAPSULES + 1))
    if len(capsules) > MAX_CAPSULES:
        raise ModelError(
            f"its collision shapes need over {MAX_CAPSULES} capsules (a flat box takes up to four), "
            f"and at most {MAX_CAPSULES} are accepted; give its shape in link_capsules"
        )
    return capsules


def _enclose_collision(collision: Element) -> list[np.ndarray]:
    """Capsules about the sphere, cylinder or box of a <collision> element, in the link's frame. None for a mesh."""
    shape = next((shape for shape in collision.iterfind("geometry/*") if shape.tag in SHAPES), None)
    if shape is None or shape.tag == "mesh":
        return []
    (radius,) = numbers(shape, "radius", (0.0,))
    (length,) = numbers(shape, "length", (0.0,))
    size = numbers(shape, "size", (0.0, 0.0, 0.0))
    if min(radius, length, *size) < 0.0:
        raise ModelError(f"a collision <{shape.tag}> has a negative size")

    if shape.tag == "box":
        centres, half_axis, radius = _enclose_box(size)
    else:
        centres = np.zeros((1, 3))
        half_axis = np.array([0.0, 0.0, 0.5 * length])
    origin = origin_of(collision)
    ends = np.stack([centres - half_axis, centres + half_axis], axis=1) @ origin[:3, :3].T + origin[:3, 3]
    return [np.r_[pair.ravel(), max(radius, MIN_RADIUS)] for pair in ends]


def _enclose_box(size: Sequence[float]) -> tuple[np.ndarray, np.ndarray, float]:
    """Capsules along a box's longest side: their centres (N x 3), half of their axis (3), and their radius.

    A flat box gets several, side by side, each about a slice whose cross-section is roughly square.
    """
    shortest, middle, longest = np.argsort(size)
    flatness = size[middle] / max(size[shortest], MIN_RADIUS)
    count = min(max(round(flatness), 1), _MAX_CAPSULES_PER_BOX)
    offsets = ((np.arange(count) + 0.5) / count - 0.5) * size[middle]
    centres = np.outer(offsets, np.eye(3)[middle])
    half_axis = 0.5 * size[longest] * np.eye(3)[longest]
    radius = 0.5 * math.hypot(size[shortest], size[middle] / count)
    return centres, half_axis, radius

"""Where a robot's links are fixed, and their capsules by name."""

import numpy as np

from ur5e_ik.collision.link_geometry import LinkGeometry
from ur5e_ik.collision.link_parts import MIN_RADIUS
from ur5e_ik.model.side_joints import link_frames
from ur5e_ik.model.urdf import Description

__all__ = ["MIN_RADIUS", "link_capsules", "link_frames"]


def link_capsules(description: Description) -> dict[str, np.ndarray]:
    """The capsules of each link that has any, as rows of two ends and a radius, in m, in the link's frame.

    A link's shape may have boxes too, which `LinkGeometry` gives.
    """
    shapes = {link: LinkGeometry.of(description).shape_of(link) for link in description.links}
    return {link: shape.capsules for link, shape in shapes.items() if shape is not None and len(shape.capsules)}

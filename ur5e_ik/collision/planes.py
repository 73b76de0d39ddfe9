"""Keep-out planes: [a, b, c, d], safe where ax + by + cz + d <= 0."""

import math
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.collision.collision_model import Clearance
from ur5e_ik.collision.distance_query import Probe
from ur5e_ik.collision.shapes import Part, plane_part, point_part
from ur5e_ik.errors import InputError
from ur5e_ik.model.kinematics import Tree
from ur5e_ik.model.multibody import Layout
from ur5e_ik.numerics.poses import finite_vector

Planes = Mapping[str, ArrayLike] | Iterable[ArrayLike]


def unit_planes(planes: Planes) -> dict[str, np.ndarray]:
    """By name, scaled so that -(ax + by + cz + d) is a distance in metres."""
    if not isinstance(planes, Iterable):
        raise InputError(f"planes must be a list or a mapping of [a, b, c, d], not {planes!r:.60}")
    named = planes.items() if isinstance(planes, Mapping) else enumerate(planes)
    scaled = {}
    for name, coefficients in named:
        plane = finite_vector(coefficients, 4, f"the plane '{name}'")
        length = math.hypot(*plane[:3])
        if length < 1e-9:
            raise InputError(f"the plane '{name}' has no direction: a, b and c are all zero")
        scaled[str(name)] = plane / length
    return scaled


def guarded_points(layout: Layout) -> list[Part]:
    """What planes keep out: the origin of each moving joint, and the tool point."""
    frames = {**layout.centres, **({"the tool": layout.tip} if layout.tip_link is not None else {})}
    return [point_part(name, frame) for name, frame in frames.items()]


def plane_probe(tree: Tree, points: list[Part], planes: Planes) -> Probe:
    """Its pairs are each point with each plane."""
    parts = [plane_part(name, name, plane) for name, plane in unit_planes(planes).items()]
    pairs = [(point, len(points) + plane) for point in range(len(points)) for plane in range(len(parts))]
    return Probe(Clearance(tree, points, parts, pairs, np.zeros(len(pairs))))

"""Keep-out planes: [a, b, c, d], safe where ax + by + cz + d <= 0."""

import math
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.collision.collision_model import CollisionModel
from ur5e_ik.collision.distance_query import DistanceQuery
from ur5e_ik.collision.shapes import CollisionBody, plane_body, point_body
from ur5e_ik.errors import InputError
from ur5e_ik.model.kinematics import Kinematics
from ur5e_ik.model.multibody import Multibody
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


def guarded_points(multibody: Multibody) -> list[CollisionBody]:
    """What planes keep out: the origin of each moving joint, and the tool point."""
    frames = {**multibody.centres, **({"the tool": multibody.tip} if multibody.tip_link is not None else {})}
    return [point_body(name, frame) for name, frame in frames.items()]


def plane_query(kinematics: Kinematics, points: list[CollisionBody], planes: Planes) -> DistanceQuery:
    """Its pairs are each point with each plane."""
    parts = [plane_body(name, name, plane) for name, plane in unit_planes(planes).items()]
    pairs = [(point, len(points) + plane) for point in range(len(points)) for plane in range(len(parts))]
    return DistanceQuery(CollisionModel(kinematics, points, parts, pairs, np.zeros(len(pairs))))

"""Keep-out planes: [a, b, c, d], safe where ax + by + cz + d <= 0.

A plane guards the origin of each moving joint and the tool point (`guarded_points`). One that is named in the
parameter `whole_body_planes` guards the arm's capsules too. Each of those, with each plane, makes one signed distance
that must not be negative; `primitives/half_space.py` computes it.

A plane is enforced where every other constraint is: `Governor.verify`, in `safety/governor.py`, refuses a command
unless those distances hold at the command and all along the stop that follows it. The tracker and the planner avoid
planes too, but only so that the governor has nothing to refuse.

`scene/collision_pairs.py` pairs the controller's planes with the arm. `plane_query` does so for `Robot`'s methods.
"""

import math
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.collision.collision_model import CollisionModel
from ur5e_ik.collision.distance_query import DistanceQuery
from ur5e_ik.collision.primitives.half_space import HalfSpace
from ur5e_ik.collision.shapes import CollisionBody, obstacle_body, point_body
from ur5e_ik.errors import InputError
from ur5e_ik.model.kinematics import Kinematics
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.numerics.checks import finite_vector

Planes = Mapping[str, ArrayLike] | Iterable[ArrayLike]

_MIN_NORMAL_LENGTH = 1e-9


def unit_planes(planes: Planes) -> dict[str, np.ndarray]:
    """The planes by name, checked, and scaled so that -(ax + by + cz + d) is a distance in metres."""
    if not isinstance(planes, Iterable):
        raise InputError(f"planes must be a list or a mapping of [a, b, c, d], not {planes!r:.60}")
    named = planes.items() if isinstance(planes, Mapping) else enumerate(planes)
    scaled = {}
    for name, coefficients in named:
        plane = finite_vector(coefficients, 4, f"the plane '{name}'")
        length = math.hypot(*plane[:3])
        if length < _MIN_NORMAL_LENGTH:
            raise InputError(f"the plane '{name}' has no direction: a, b and c are all zero")
        scaled[str(name)] = plane / length
    return scaled


def guarded_points(multibody: Multibody) -> list[CollisionBody]:
    """What planes keep out: the origin of each moving joint, and each tool point."""
    frames = dict(multibody.joint_frames)
    if multibody.tip_link is not None:
        frames.update({f"the tool of '{hand}'": tip for hand, tip in multibody.other_tips.items()})
        frames["the tool"] = multibody.tip
    return [point_body(name, frame) for name, frame in frames.items()]


def plane_query(kinematics: Kinematics, points: list[CollisionBody], planes: Planes) -> DistanceQuery:
    """A query whose pairs are each point with each plane, point by point, with no margin."""
    obstacles = [obstacle_body(name, name, HalfSpace.from_plane(plane)) for name, plane in unit_planes(planes).items()]
    pairs = [(point, len(points) + plane) for point in range(len(points)) for plane in range(len(obstacles))]
    return DistanceQuery(CollisionModel(kinematics, points, obstacles, pairs, np.zeros(len(pairs))))

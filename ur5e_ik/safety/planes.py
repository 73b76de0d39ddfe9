"""Keep-out planes: [a, b, c, d], safe where ax + by + cz + d <= 0."""

import math
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import InputError
from ur5e_ik.model.layout import Attachment, Layout
from ur5e_ik.model.poses import finite_vector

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


def guarded_points(layout: Layout) -> dict[str, Attachment]:
    """What planes keep out: the origin of each moving joint, and the tool point."""
    return {**layout.centres, **({"the tool": layout.tip} if layout.tip_link is not None else {})}

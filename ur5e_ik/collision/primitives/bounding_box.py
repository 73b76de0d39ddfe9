"""`BoundingBox`, by which the broad phase knows a shape."""

from collections.abc import Sequence
from typing import NamedTuple


class BoundingBox(NamedTuple):
    """A box along the axes of the robot's base: x, y and z of its centre and of half its size, in m."""

    centre: Sequence[float]
    half_size: Sequence[float]

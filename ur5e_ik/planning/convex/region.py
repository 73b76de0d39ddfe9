"""`Region`: a convex polytope of coordinates."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import InputError
from ur5e_ik.numerics.checks import finite_rows, finite_vector, non_negative, shape_of

MAX_FACES = 2000
_TOLERANCE = 1e-9  # in the coordinates' units


@dataclass(frozen=True, eq=False)
class Region:
    """The points y with `A @ y <= b`. They are joints, or the coordinates of a chart.

    Attributes:
        A: A row for each face, which is its outward normal. Rows are scaled to length 1 on the way in.
        b: A number for each face.
        seed_point: A point inside.
        max_colliding: With the probability `confidence`, less than this fraction of its volume is not free.
        confidence: From 0 to 1. A region that you make yourself has 0, since nothing is known of it.
    """

    A: np.ndarray
    b: np.ndarray
    seed_point: np.ndarray
    max_colliding: float = 1.0
    confidence: float = 0.0

    def __post_init__(self) -> None:
        seed = finite_vector(self.seed_point, math.prod(shape_of(self.seed_point)), "a region's seed_point")
        normals = np.atleast_2d(finite_rows(self.A, len(seed), "a region's A"))
        offsets = finite_vector(self.b, len(normals), "a region's b")
        lengths = np.linalg.norm(normals, axis=1)
        if not len(seed) < len(normals) <= MAX_FACES or not (lengths > _TOLERANCE).all():
            raise InputError(f"a region needs from {len(seed) + 1} to {MAX_FACES} faces, and none may be all zeros")
        lengths[abs(lengths - 1.0) < _TOLERANCE] = 1.0  # so that a saved region keeps its very numbers
        for name, values in (("A", normals / lengths[:, None]), ("b", offsets / lengths), ("seed_point", seed.copy())):
            values.flags.writeable = False
            object.__setattr__(self, name, values)
        for name in ("max_colliding", "confidence"):
            object.__setattr__(self, name, non_negative(getattr(self, name), name, 1.0))
        if not self.contains(seed):
            raise InputError("a region's seed must be inside it")

    def contains(self, points: ArrayLike) -> Any:
        """For each row of `points`, whether it is inside. Or one boolean, for one point."""
        rows = finite_rows(points, len(self.seed_point), "the points")
        are_inside = (rows @ self.A.T <= self.b + _TOLERANCE).all(axis=-1)
        return are_inside if rows.ndim == 2 else bool(are_inside)

    def __repr__(self) -> str:
        size = f"{len(self.b)} faces in {len(self.seed_point)} coordinates"
        guarantee = f", under {100 * self.max_colliding:g} % colliding with {100 * self.confidence:g} % confidence"
        return f"<Region: {size}{guarantee if self.confidence else ''}>"


def span_inside(region: Region, start: np.ndarray, end: np.ndarray) -> tuple[float, float]:
    """The fractions of the line between two points at which it enters and leaves a region: in order, if it does."""
    slacks = region.b + _TOLERANCE - region.A @ start
    rates = region.A @ (end - start)
    if (slacks[rates == 0.0] < 0.0).any():
        return 1.0, 0.0
    enters = np.max(slacks[rates < 0.0] / rates[rates < 0.0], initial=0.0)
    leaves = np.min(slacks[rates > 0.0] / rates[rates > 0.0], initial=1.0)
    return float(enters), float(leaves)

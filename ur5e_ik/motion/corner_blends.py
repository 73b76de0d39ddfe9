"""Joins the paths of consecutive moves into one, rounding each corner within its blend radius.

A blend is the sum of two motions: the first path easing to a stop in the corner, and the second easing away from it.
With L the length of the first, a and b the lengths that the blend replaces of each, and u from 0 to 1,

    q(u) = before(L - a ease(1 - u)) + after(b ease(u)) - after(0)
"""

import numpy as np

from ur5e_ik.motion.path import Path
from ur5e_ik.scene.workcell import Workcell

_BLEND_KNOTS = 41
_REVERSAL_COSINE = -0.995  # of a turn so sharp that the arm must stop in it anyway
_MIN_PATH_LENGTH = 1e-3  # rad; a shorter path is not blended
_MIN_BLEND_LENGTH = 1e-4  # rad
_KNOT_CLEARANCE = 0.3  # of a span; a knot nearer than this to a blend's own would ripple the spline
_CURVATURE_RAMP = 0.3  # the fraction of a blend over which its curvature rises, and over which it falls
_EASING_OVERSAMPLING = 16  # integration steps between two knots


def _normalised_integral(values: np.ndarray) -> np.ndarray:
    """The running integral of evenly spaced values by the trapezoid rule, scaled to end at 1."""
    integral = np.r_[0.0, np.cumsum(values[1:] + values[:-1])]
    return integral / integral[-1]


def _easing() -> np.ndarray:
    """ease(u) at each knot, from 0 to 1, such that a right angle becomes an arc whose curvature ramps in and out."""
    u = np.linspace(0.0, 1.0, _EASING_OVERSAMPLING * (_BLEND_KNOTS - 1) + 1)
    curvature = np.minimum(np.minimum(u, 1.0 - u), _CURVATURE_RAMP)
    heading = 0.5 * np.pi * _normalised_integral(curvature)
    return _normalised_integral(np.sin(heading))[::_EASING_OVERSAMPLING]


_EASING = _easing()


def can_blend(before: Path, after: Path) -> bool:
    """Whether the corner between two paths can be rounded: it is no reversal, and neither path is tiny."""
    _, incoming = before.end_tangents()
    outgoing, _ = after.end_tangents()
    return float(incoming @ outgoing) > _REVERSAL_COSINE and min(before.length, after.length) > _MIN_PATH_LENGTH


def join(cell: Workcell, paths: list[Path], radii: list[float]) -> tuple[Path, np.ndarray]:
    """One path through all of these, with a blend radius in m for each corner; and its transition points.

    Those are the values of s at which each part ends: in the middle of its blend, or for the last at the very end.
    """
    pieces = []
    middle_rows = []
    row_count = 0
    begin = 0.0
    for before, after, radius in zip(paths[:-1], paths[1:], radii, strict=True):
        length_before = _blend_length(cell, before, radius, at_end=True)
        length_after = _blend_length(cell, after, radius, at_end=False)
        unblended = _rows_between(before, begin, before.length - length_before)
        pieces.append(unblended)
        pieces.append(_blend(before, length_before, after, length_after))
        middle_rows.append(row_count + len(unblended) + _BLEND_KNOTS // 2)
        row_count += len(unblended) + _BLEND_KNOTS
        begin = length_after
    pieces.append(_rows_between(paths[-1], begin, paths[-1].length))

    path = Path(np.concatenate(pieces))
    middles = path.knots[np.searchsorted(path.kept_rows, middle_rows)]
    return path, np.r_[middles, path.length]


def _blend_length(cell: Workcell, path: Path, radius: float, *, at_end: bool) -> float:
    """How much of one end of a path keeps the tool within `radius` of it. At most half, so blends never overlap."""
    tool_positions = cell.query.tool_positions(path.joints)
    lengths = path.knots
    if at_end:
        tool_positions = tool_positions[::-1]
        lengths = path.length - lengths[::-1]
    offsets = tool_positions - tool_positions[0]
    furthest_so_far = np.maximum.accumulate(np.sqrt(np.einsum("ij,ij->i", offsets, offsets)))
    length = float(np.interp(radius, furthest_so_far, lengths))
    return max(min(length, 0.5 * path.length), _MIN_BLEND_LENGTH)


def _rows_between(path: Path, begin: float, end: float) -> np.ndarray:
    """The joints at the knots from s = `begin` to `end`, less those too near to a blend at either side."""
    spans = path.knots[1:] - path.knots[:-1]
    clearances = _KNOT_CLEARANCE * np.concatenate([spans[:1], 0.5 * (spans[1:] + spans[:-1]), spans[-1:]])
    is_kept = np.ones(len(path.knots), dtype=bool)
    if begin > 0.0:
        is_kept &= path.knots > begin + clearances
    if end < path.length:
        is_kept &= path.knots < end - clearances
    return path.joints[is_kept]


def _blend(before: Path, length_before: float, after: Path, length_after: float) -> np.ndarray:
    """The joints at each knot of the blend that replaces these lengths of the two paths."""
    stopping = before.at(before.length - length_before * _EASING[::-1])
    starting = after.at(length_after * _EASING)
    return stopping + starting - after.joints[0]

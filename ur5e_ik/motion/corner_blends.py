"""Joins legs into one path, rounding each corner within its blend radius."""

import numpy as np

from ur5e_ik.motion.path import Path
from ur5e_ik.scene.workcell import Workcell

_BLEND_KNOTS = 41
_REVERSAL = -0.995  # the cosine of a turn so sharp that the arm must stop in it anyway


def _easing() -> np.ndarray:
    """From 0 to 1, such that a right angle becomes an arc whose curvature ramps in and out."""
    x = np.linspace(0.0, 1.0, 16 * (_BLEND_KNOTS - 1) + 1)

    def integral(values: np.ndarray) -> np.ndarray:
        total = np.r_[0.0, np.cumsum(values[1:] + values[:-1])]
        return total / total[-1]

    heading = 0.5 * np.pi * integral(np.minimum(np.minimum(x, 1.0 - x), 0.3))
    return integral(np.sin(heading))[::16]


_EASING = _easing()


def can_blend(before: Path, after: Path) -> bool:
    leaving, entering = before.derivatives(before.knots[-1:])[0], after.derivatives(after.knots[:1])[0]
    return float(leaving[0] @ entering[0]) > _REVERSAL and min(before.length, after.length) > 1e-3


def join(cell: Workcell, paths: list[Path], radii: list[float]) -> tuple[Path, np.ndarray]:
    """One path, and the distance along it at which each part hands over, in the middle of its blend."""
    rows, transition_points, count, begin = [], [], 0, 0.0
    for before, after, radius in zip(paths[:-1], paths[1:], radii, strict=True):
        leave, enter = _within(cell, before, radius, at_end=True), _within(cell, after, radius, at_end=False)
        rows += [_between(before, begin, before.length - leave), _blend(before, leave, after, enter)]
        count += len(rows[-2]) + len(rows[-1])
        transition_points.append(count - _BLEND_KNOTS // 2 - 1)
        begin = enter
    path = Path(np.concatenate([*rows, _between(paths[-1], begin, paths[-1].length)]))
    return path, np.r_[path.knots[np.searchsorted(path.kept, transition_points)], path.length]


def _within(cell: Workcell, path: Path, radius: float, *, at_end: bool) -> float:
    """How much of one end keeps the tool within `radius` of it. At most half, so that blends never overlap."""
    tools, distances = cell.query.tool_positions(path.joints), path.knots
    if at_end:
        tools, distances = tools[::-1], path.length - distances[::-1]
    away = np.maximum.accumulate(np.linalg.norm(tools - tools[0], axis=1))
    return max(min(float(np.interp(radius, away, distances)), 0.5 * path.length), 1e-4)


def _between(path: Path, begin: float, end: float) -> np.ndarray:
    """The knots that no blend replaces, less those so near a blend's own that they would ripple the spline."""
    spans = np.gradient(path.knots)
    after_begin = path.knots > begin + 0.3 * spans if begin > 0.0 else True
    before_end = path.knots < end - 0.3 * spans if end < path.length else True
    return path.joints[after_begin & before_end]


def _blend(before: Path, leave: float, after: Path, enter: float) -> np.ndarray:
    """The sum of both paths, as one eases to a stop in the corner and the other eases away from it."""
    return before.at(before.length - leave * _EASING[::-1]) + after.at(enter * _EASING) - after.joints[0]

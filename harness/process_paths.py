"""Process paths as CAD gives them, and what the tool made of them, measured without the package's own geometry."""

import numpy as np
from scipy.spatial import KDTree

SEMI_AXES = np.array([0.12, 0.08])  # m
RAMP = 0.04  # m at each end, in which the tool gathers or loses its speed


def ellipse(start, count=200, decimals=4):
    """Positions around a level ellipse of 240 x 160 mm, from `start` and back to it."""
    angles = np.linspace(0, 2 * np.pi, count)
    offsets = np.column_stack([SEMI_AXES * np.column_stack([np.cos(angles) - 1, np.sin(angles)]), 0 * angles])
    return start + (offsets if decimals is None else offsets.round(decimals))


def rectangle(start, per_side=1):
    """Positions around a level rectangle of 200 x 120 mm."""
    corners = start + np.array([(0, 0, 0), (0, -0.2, 0), (-0.12, -0.2, 0), (-0.12, 0, 0), (0, 0, 0)])
    return divided(corners, per_side)


def divided(points, parts):
    """The same polyline, with each side cut into so many."""
    steps = np.arange((len(points) - 1) * parts + 1) / parts
    return np.column_stack([np.interp(steps, np.arange(len(points)), column) for column in points.T])


def off_polyline(positions, points):
    """How far each position is from the polyline through the points."""
    sides = np.diff(points, axis=0)
    offsets = positions[:, None] - points[:-1]
    shares = (np.sum(offsets * sides, axis=2) / np.maximum(np.sum(sides * sides, axis=1), 1e-30)).clip(0, 1)
    return np.linalg.norm(offsets - shares[..., None] * sides, axis=2).min(axis=1)


def off_ellipse(positions, start):
    """How far each position is from the true ellipse, to 4 micrometres."""
    return KDTree(ellipse(start, 100_000, None)).query(positions)[0]


def cruise_speeds(positions, period):
    """The speeds between positions that are `period` s apart, but for the ramps."""
    steps = np.linalg.norm(np.diff(positions, axis=0), axis=1)
    way = np.cumsum(steps)
    return steps[(way - steps > RAMP) & (way < way[-1] - RAMP)] / period

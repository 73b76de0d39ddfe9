"""Smooths a chain of short blended moves, so that it holds its speed.

Each blend bends the path and straightens it again. Where they follow each other within millimetres, the jerk of that
limits the speed, though the chain as a whole is a gentle curve. So a spline with few knots is fitted to the joined
path. It may leave that path only within the blend radii, and only where there are corners to round.
"""

import numpy as np

from ur5e_ik.motion.extremes import maximum_within
from ur5e_ik.motion.moves import PATH_TOLERANCE, MoveC, MoveL
from ur5e_ik.motion.path import Path, running_sum
from ur5e_ik.motion.segments import Segment
from ur5e_ik.motion.spline_fit import fit_spline, knots_of
from ur5e_ik.motion.time_parameterisation import steady_speed_limits
from ur5e_ik.scene.workcell import Workcell

_SHORT_MOVE = 0.06  # rad of the joints; about 25 mm on a UR5e
_MIN_SHORT_MOVES = 6  # in a row

_LINE_TOLERANCE = 5e-6  # m; outside the blend radii
_MAX_TOLERANCE = 0.6 * PATH_TOLERANCE  # m; inside them
_TOLERANCE_PER_DEPTH = 0.9  # the tolerance grows by this fraction of the way into a blend radius
_TOLERANCE_PER_BULGE = 4.0  # and is at most so many times what the corners nearby stick out
_NEARBY_CORNERS = 3  # on each side
_JOINT_LEVER = 0.05  # m; a joint's error counts as the way of a point this far from its axis

_MAX_SPANS_PER_MOVE = 10  # a chain that needs more is no gentle curve, and is left as it is
_VERTICES_PER_MOVE = 8
_ROWS_PER_SPAN = 4
_ROWS_PER_MOVE = 2  # so that each move's own limits are seen
_MAX_ROW_SPACING = 0.015  # rad


def is_chain(segments: list[Segment]) -> bool:
    """Whether a blended group has several short moves of the tool in a row."""
    in_a_row = 0
    for segment in segments:
        is_short = segment.path is not None and segment.path.length < _SHORT_MOVE
        in_a_row = in_a_row + 1 if is_short and isinstance(segment.move, MoveL | MoveC) else 0
        if in_a_row >= _MIN_SHORT_MOVES:
            return True
    return False


def smoothed(
    cell: Workcell, segments: list[Segment], path: Path, transition_points: np.ndarray
) -> tuple[Path, np.ndarray]:
    """The path that `corner_blends.join` made of the segments, and its transition points, both after smoothing."""
    if _holds_speed(cell, segments, path):
        return path, transition_points
    spline = fit_spline(_Chain(cell, segments, path, transition_points), _MAX_SPANS_PER_MOVE * len(segments))
    if spline is None:
        return path, transition_points
    s = _row_places(knots_of(spline), np.r_[0.0, transition_points])
    smooth = Path(spline(s))
    return smooth, np.interp(transition_points, s[smooth.kept_rows], smooth.knots)


def _holds_speed(cell: Workcell, segments: list[Segment], path: Path) -> bool:
    """Whether the path allows the greatest of the moves' speeds all along, as it is."""
    derivatives = path.derivatives(path.knots)
    travel = np.linalg.norm(cell.query.tool_twists(path.joints, derivatives.first)[:, :3], axis=1)
    allowed = steady_speed_limits(cell.limits, derivatives) * travel[:, None]
    return bool(allowed.min() >= max(segment.tool_speed for segment in segments))


class _Chain:
    """A joined path, as a `Target` for `fit_spline`. Errors and tolerances are the tool's, in m."""

    def __init__(self, cell: Workcell, segments: list[Segment], path: Path, transition_points: np.ndarray) -> None:
        self._tool_positions = cell.query.tool_positions
        self._path = path
        # The start and the end count as corners that have no radius.
        self._places = np.r_[0.0, transition_points]
        self._corners = self._tool_positions(np.array([path.joints[0], *(segment.end for segment in segments)]))
        self._radii = np.array([0.0, *(segment.move.blend_radius for segment in segments[:-1]), 0.0])
        self._max_tolerances = np.minimum(_TOLERANCE_PER_BULGE * _nearby_bulges(self._corners), _MAX_TOLERANCE)
        steps = np.arange(len(segments) * _VERTICES_PER_MOVE + 1) / _VERTICES_PER_MOVE
        self.vertices = np.interp(steps, np.arange(len(self._places)), self._places)

    def at(self, u: np.ndarray) -> np.ndarray:
        return self._path.at(u)

    def tolerances(self, u: np.ndarray, rows: np.ndarray) -> np.ndarray:
        positions = self._tool_positions(rows)
        before = np.searchsorted(self._places[1:-1], u)
        tolerances = np.full(len(u), _LINE_TOLERANCE)
        for corner in (before, before + 1):
            depths = self._radii[corner] - np.linalg.norm(positions - self._corners[corner], axis=1)
            allowed = np.minimum(_TOLERANCE_PER_DEPTH * depths, self._max_tolerances[corner])
            tolerances = np.maximum(tolerances, allowed)
        return tolerances

    def errors(self, rows: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        by_tool = np.linalg.norm(self._tool_positions(fitted) - self._tool_positions(rows), axis=1)
        return np.maximum(by_tool, _JOINT_LEVER * np.linalg.norm(fitted - rows, axis=1))


def _nearby_bulges(corners: np.ndarray) -> np.ndarray:
    """For each corner, the furthest that one near it is from the line through its own two neighbours, in m."""
    chords = corners[2:] - corners[:-2]
    areas = np.linalg.norm(np.cross(corners[1:-1] - corners[:-2], chords), axis=1)
    bulges = areas / np.maximum(np.linalg.norm(chords, axis=1), _LINE_TOLERANCE)
    return maximum_within(np.pad(bulges, 1), _NEARBY_CORNERS)


def _row_places(knots: np.ndarray, move_ends: np.ndarray) -> np.ndarray:
    """The values of s at which to sample a spline with these knots: closely enough for each span and each move."""
    edges = np.union1d(knots, move_ends)
    middles = 0.5 * (edges[1:] + edges[:-1])
    by_span = np.diff(knots)[np.searchsorted(knots[1:-1], middles)] / _ROWS_PER_SPAN
    by_move = np.diff(move_ends)[np.searchsorted(move_ends[1:-1], middles)] / _ROWS_PER_MOVE
    counts = running_sum(np.diff(edges) / np.minimum(np.minimum(by_span, by_move), _MAX_ROW_SPACING))
    return np.interp(np.linspace(0.0, counts[-1], int(counts[-1]) + 2), counts, edges)

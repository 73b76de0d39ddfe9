"""The polyline through a process path's poses: straight from each to the next, while the tool turns evenly.

A pose is a row of x, y, z and a quaternion. Lengths count a turn too, as the way of a point on a short lever, so that
the polyline goes on where the tool turns in place, and one tolerance serves for both position and orientation.
"""

import itertools
import math

import numpy as np

from ur5e_ik.motion.path import chord_lengths, running_sum
from ur5e_ik.numerics.se3 import to_quaternion

_LEVER = 0.02  # m; so a tolerance of 0.2 mm is one of 0.01 rad
_MAX_ANGLE_TOLERANCE = 0.1  # rad
_SAME_POSE = 1e-7  # m
# The fraction of the tolerance that a fit may use. The rest is for the joints' spline, and the rounding of the poses.
_FIT_FRACTION = 0.75
# In tolerances. Over a shorter way, the rounding of the poses would pass for a length or for a direction.
_MIN_CHORD = 4.0
_CORNER_REACH = 2.0
# The tool stops at a turn that is sharper than this. Within a fine tolerance, creeping around a corner takes longer.
_MAX_TURN = math.radians(135.0)
_MAX_FINE_TURN = math.radians(55.0)
_FINE_TOLERANCE = 1e-3  # m


def pose_rows(poses: np.ndarray) -> np.ndarray:
    """N x 4 x 4 poses as N x 7 rows. Each quaternion has the sign that is nearer to the one before it."""
    quaternions = np.array([to_quaternion(pose) for pose in poses])
    flips = np.where(np.sum(quaternions[1:] * quaternions[:-1], axis=1) < 0.0, -1.0, 1.0)
    quaternions[1:] *= np.cumprod(flips)[:, None]
    return np.column_stack([poses[:, :3, 3], quaternions])


def angle_tolerance(tolerance: float) -> float:
    """By how many rad an orientation may be missed, where a position may be by `tolerance` m."""
    return min(tolerance / _LEVER, _MAX_ANGLE_TOLERANCE)


class PosePolyline:
    """A `Target` for `fit_spline`. Its parameter is its length, in m.

    Attributes:
        rows: The poses, less any that repeat the one before.
        indices: The index that each has in the whole path.
        vertices: The parameter at each.
    """

    def __init__(self, rows: np.ndarray, indices: np.ndarray, tolerance: float) -> None:
        self._tolerance = tolerance
        # A quaternion moves half as far as the tool turns.
        self._scales = np.r_[np.ones(3), np.full(4, 2.0 * tolerance / angle_tolerance(tolerance))]
        is_new = np.r_[True, chord_lengths(rows * self._scales) > _SAME_POSE]
        self.rows = rows[is_new]
        self.indices = indices[is_new]
        self.vertices = _lengths_without_jitter(self.rows * self._scales, _MIN_CHORD * tolerance)

    def at(self, u: np.ndarray) -> np.ndarray:
        """The pose at each value of the parameter. Beyond an end, it is that end's."""
        spans = np.searchsorted(self.vertices[1:-1], u, side="right")
        fractions = ((u - self.vertices[spans]) / np.diff(self.vertices)[spans]).clip(0.0, 1.0)[:, None]
        before = self.rows[spans]
        after = self.rows[spans + 1]
        positions = before[:, :3] + fractions * (after[:, :3] - before[:, :3])
        return np.column_stack([positions, _slerp(before[:, 3:], after[:, 3:], fractions)])

    def tolerances(self, u: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return np.full(len(u), _FIT_FRACTION * self._tolerance)

    def errors(self, rows: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        offsets = (fitted - rows) * self._scales
        return np.maximum(np.linalg.norm(offsets[:, :3], axis=1), np.linalg.norm(offsets[:, 3:], axis=1))

    def stretches(self) -> list[slice]:
        """The `rows` from each stop to the next: the tool stops at sharp corners. Empty if it goes nowhere."""
        if len(self.rows) < 2:
            return []
        stops = [0, *self._sharp_corners(), len(self.rows) - 1]
        return [slice(first, last + 1) for first, last in itertools.pairwise(stops)]

    def _sharp_corners(self) -> list[int]:
        """The rows at which the tool stops. Of several that are close together, the one that sticks out furthest."""
        max_turn = _MAX_FINE_TURN if self._tolerance <= _FINE_TOLERANCE else _MAX_TURN
        reach = _CORNER_REACH * self._tolerance
        inner = self.vertices[1:-1]
        incoming = (self.rows[1:-1] - self.at(inner - reach)) * self._scales
        outgoing = (self.at(inner + reach) - self.rows[1:-1]) * self._scales
        products = np.sum(incoming * outgoing, axis=1)
        norms = np.linalg.norm(incoming, axis=1) * np.linalg.norm(outgoing, axis=1)
        sharp = np.flatnonzero(products < math.cos(max_turn) * norms)
        clusters = np.split(sharp, np.flatnonzero(np.diff(inner[sharp]) > reach) + 1)
        return [int(cluster[products[cluster].argmin()]) + 1 for cluster in clusters if len(cluster)]


def _lengths_without_jitter(points: np.ndarray, min_chord: float) -> np.ndarray:
    """The way to each point, measured by chords of at least `min_chord`, which cut across the stairs of rounding."""
    listed = points.tolist()
    ends = [0]
    for index in range(1, len(listed)):
        if math.dist(listed[index], listed[ends[-1]]) >= min_chord:
            ends.append(index)
    along_all = running_sum(chord_lengths(points))
    along_chords = running_sum(chord_lengths(points[ends]))
    beyond_last_chord = np.maximum(along_all - along_all[ends[-1]], 0.0)
    return np.interp(along_all, along_all[ends], along_chords) + beyond_last_chord


def _slerp(before: np.ndarray, after: np.ndarray, fractions: np.ndarray) -> np.ndarray:
    """Rows of unit quaternions, these fractions of the way from `before` to `after`."""
    # In half turns, for sinc, with which sin(f a) / sin(a) stays exact at a = 0.
    angles = np.arccos(np.sum(before * after, axis=1, keepdims=True).clip(-1.0, 1.0)) / np.pi
    rests = 1.0 - fractions
    weighted = rests * np.sinc(rests * angles) * before + fractions * np.sinc(fractions * angles) * after
    return weighted / np.sinc(angles)

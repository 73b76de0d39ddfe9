"""A path: a curve through joint space, with continuous curvature and no time."""

from typing import NamedTuple

import numpy as np

from ur5e_ik.motion.cubic_spline import first_derivatives, second_derivatives, values_at

MIN_TRAVEL = 1e-7  # rad; a move in which no joint goes further has no path
_MIN_SPAN = 0.01 * MIN_TRAVEL  # rad; a row this near to the one before it is dropped

# A line has knots too, since that is where it is checked and timed.
_LINE_SPACING = 0.015  # rad
_MIN_LINE_KNOTS = 25
_MAX_LINE_KNOTS = 20_000
_TINY_LINE_LENGTH = 1e-3  # rad
_TINY_LINE_KNOTS = 3


class PathDerivatives(NamedTuple):
    """dq/ds, d2q/ds2 and d3q/ds3, each with a row for each value of s."""

    first: np.ndarray
    second: np.ndarray
    third: np.ndarray


class Path:
    """The cubic spline q(s) through rows of joints. Its parameter s is the distance along their chords, in rad.

    Attributes:
        joints: The rows that it passes through, less any that repeat.
        kept_rows: The index that each of those had among the given rows.
        knots: The value of s at each of them.
        length: The last knot.
        is_line: Whether it is known to be straight.
    """

    def __init__(self, joints: np.ndarray, *, is_line: bool = False) -> None:
        self.is_line = is_line
        self.kept_rows = np.flatnonzero(np.concatenate([[True], chord_lengths(joints) > _MIN_SPAN]))
        self.joints = joints.take(self.kept_rows, axis=0)
        self.joints[-1] = joints[-1]
        self.knots = running_sum(chord_lengths(self.joints))
        self.length = float(self.knots[-1])

        spans = np.diff(self.knots)[:, None]
        second = second_derivatives(self.knots, self.joints)
        first = first_derivatives(self.knots, self.joints, second)
        self._at_span_starts = PathDerivatives(first, second[:-1], np.diff(second, axis=0) / spans)

    @classmethod
    def line(cls, start: np.ndarray, end: np.ndarray) -> "Path":
        """The straight path between two sets of joints."""
        length = float(np.linalg.norm(end - start))
        if length > _TINY_LINE_LENGTH:
            count = min(max(int(length / _LINE_SPACING), _MIN_LINE_KNOTS), _MAX_LINE_KNOTS)
        else:
            count = _TINY_LINE_KNOTS
        return cls(np.linspace(start, end, count), is_line=True)

    def at(self, s: np.ndarray) -> np.ndarray:
        """A row of joints for each value of s. From `length` on, it is exactly the last row."""
        return values_at(self.knots, self.joints, *self._at_span_starts, s)

    def derivatives(self, s: np.ndarray) -> PathDerivatives:
        span, ds = self._locate(s)
        first, second, third = (rows.take(span, axis=0) for rows in self._at_span_starts)
        return PathDerivatives(first + ds * (second + 0.5 * ds * third), second + ds * third, third)

    def end_tangents(self) -> tuple[np.ndarray, np.ndarray]:
        """dq/ds at the start and at the end."""
        first, second, _ = self._at_span_starts
        return first[0], first[-1] + (self.length - self.knots[-2]) * second[-1]  # the last span is a parabola

    def _locate(self, s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The span that each value of s lies in, and as a column how far into it."""
        span = np.searchsorted(self.knots[1:-1], s, side="right")
        return span, (s - self.knots[span])[:, None]


def running_sum(steps: np.ndarray) -> np.ndarray:
    """0, and then the sum up to each of the steps."""
    sums = np.zeros(len(steps) + 1)
    np.cumsum(steps, out=sums[1:])
    return sums


def chord_lengths(rows: np.ndarray) -> np.ndarray:
    """The distance from each row to the next."""
    chords = rows[1:] - rows[:-1]
    return np.sqrt(np.einsum("ij,ij->i", chords, chords))

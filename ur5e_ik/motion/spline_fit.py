"""A cubic spline with few knots that stays near a given curve.

It is the least-squares spline, on knots that are added only where they are needed: starting from one span, each span in
which the spline strays too far is halved, and the fit is repeated. So noise that is within the tolerance gets no knots
and is smoothed away, while the knots crowd at a corner. Neighbouring spans differ by a factor of two at most.
"""

from typing import TYPE_CHECKING, Protocol

import numpy as np

if TYPE_CHECKING:
    from scipy.interpolate import BSpline

DEGREE = 3
_SAMPLES_PER_SPAN = 6
_END_WEIGHT = 1e4  # times the greatest of the others, which all but pins the ends
_MAX_SPAN_RATIO = 3.0  # spans come of halving, so this parts a ratio of 2 from one of 4


class Target(Protocol):
    """A curve to be fitted, over a parameter u."""

    vertices: np.ndarray  # the increasing values of u at which it may bend sharply, with both of its ends

    def at(self, u: np.ndarray) -> np.ndarray:
        """A row for each value of u."""

    def tolerances(self, u: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """How far the spline may be from each of the `rows`, which are the curve's at u."""

    def errors(self, rows: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        """How far each `fitted` row is from the curve's."""


def fit_spline(target: Target, max_spans: int) -> "BSpline | None":
    """The spline that has the target's ends, and is within its tolerances. None if that takes over `max_spans`."""
    knots = target.vertices[[0, -1]]
    while len(knots) - 1 <= max_spans:
        u = _sample_places(knots, target.vertices)
        rows = target.at(u)
        tolerances = target.tolerances(u, rows)
        spline = _least_squares(knots, u, rows, tolerances)
        strays = u[target.errors(rows, spline(u)) > tolerances]
        if not len(strays):
            return spline
        knots = _graded(_halved(knots, np.unique(np.searchsorted(knots[1:-1], strays))))
    return None


def knots_of(spline: "BSpline") -> np.ndarray:
    """The ends of its spans."""
    return spline.t[DEGREE:-DEGREE]


def _sample_places(knots: np.ndarray, vertices: np.ndarray) -> np.ndarray:
    steps = np.arange((len(knots) - 1) * _SAMPLES_PER_SPAN + 1) / _SAMPLES_PER_SPAN
    return np.union1d(np.interp(steps, np.arange(len(knots)), knots), vertices)


def _least_squares(knots: np.ndarray, u: np.ndarray, rows: np.ndarray, tolerances: np.ndarray) -> "BSpline":
    """Each row counts by the length that it stands for, so that it does not matter how unevenly they are spaced."""
    from scipy.interpolate import make_lsq_spline  # slow to load, and most controllers never need it

    weights = np.sqrt(np.gradient(u)) / tolerances
    weights[[0, -1]] = _END_WEIGHT * weights.max()
    spline = make_lsq_spline(u, rows, np.pad(knots, DEGREE, mode="edge"), DEGREE, weights)
    spline.c[[0, -1]] = rows[[0, -1]]
    return spline


def _halved(knots: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """The knots, and the middles of the spans with these indices."""
    return np.insert(knots, spans + 1, 0.5 * (knots[spans] + knots[spans + 1]))


def _graded(knots: np.ndarray) -> np.ndarray:
    """The knots, with spans halved until none is over twice as long as a neighbour."""
    while True:
        lengths = np.diff(knots)
        shorter_neighbours = np.minimum(np.r_[np.inf, lengths[:-1]], np.r_[lengths[1:], np.inf])
        too_long = np.flatnonzero(lengths > _MAX_SPAN_RATIO * shorter_neighbours)
        if not len(too_long):
            return knots
        knots = _halved(knots, too_long)

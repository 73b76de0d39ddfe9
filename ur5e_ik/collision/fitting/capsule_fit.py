"""The search for few capsules that contain a mesh and stay within its envelope.

Capsules are added where most is uncovered, and after each addition all are adjusted together. Then the search tries to
do with fewer. That only sees points, so `enclosing` sets the radii last, from the triangles themselves.

Capsules are K x 7: two ends and a radius. Lengths are in units of the envelope's tolerance, and near the origin.
"""

from typing import NamedTuple

import numpy as np

from ur5e_ik.collision.fitting.capsule_descent import MIN_RADIUS, descended, least_distances
from ur5e_ik.collision.fitting.envelope import Envelope
from ur5e_ik.collision.fitting.surface import edge_lengths, halved, thinned

# How proud capsules may be by the points of the envelope's boundary. The rest is for what lies between those.
ACCEPTED = 0.98
_AIM = 0.95  # likewise while searching; the rest is for what lies between the required points

# An adjustment's sharpnesses. The first lets capsules travel, and the second settles them.
_COARSE = np.geomspace(6.0, 40.0, 24)
_FINE = np.geomspace(20.0, 80.0, 12)
_WORKING_SPACING = 1.2  # of the points that adjustments begin with
_WORST_POINTS = 40  # which join those at each adjustment
_LITTLE_ROOM = 0.05  # a point that is covered by less than this counts among the worst
_PROMISING_GAP = 0.4  # a fit with a smaller gap is adjusted again before it gets another capsule
_MIN_PROGRESS = 0.15  # of the gap, for a further adjustment
_GROWTH = 0.2  # the fraction by which the number of capsules grows at once
_SETBACK = 0.08  # the mean widening of the gap that the search for fewer capsules puts up with
_CHECKS = 6  # against the triangles
_FEW_TRIANGLES = 12_000  # so many are checked whenever a capsule has been saved, and not only at the end

_CANDIDATES = 160  # for one new capsule
_POINTS_TRIED = 300
_CENTRES_TRIED = 2000
_SIZE_BONUS = 0.25  # a ball that misses a point by this fraction of its radius is as good as a tiny one about it
_AXIS_FRACTIONS = np.linspace(0.0, 1.0, 16)[:, None, None]

_SMALLEST_TRIANGLE = 0.02  # `enclosing` splits none whose edges are shorter
_EXTRA_GROWTH = 0.002  # so that a corner is not on the surface, where splitting would go on to the end
_BATCH = 4000  # triangles that are measured at once


class _Fit(NamedTuple):
    """Capsules that are as thick as they may be, and the signed distance from them of each required point."""

    capsules: np.ndarray
    distances: np.ndarray

    @property
    def gap(self) -> float:
        """Positive if a required point is outside."""
        return float(self.distances.max())


def signed_distances(points: np.ndarray, capsules: np.ndarray) -> np.ndarray:
    """K x N: from each capsule to each point."""
    rows = np.ascontiguousarray(points)
    return np.array([least_distances(rows, capsule[None]) for capsule in capsules])


def enclosing(triangles: np.ndarray, capsules: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The capsules, grown until every triangle is wholly within them, and N x 3 points that they had missed.

    A capsule is convex, so it contains a triangle whose corners it contains. A triangle that no one capsule contains is
    split, and when it is too small for that, the nearest capsule grows.
    """
    grown = capsules.copy()
    missed = [np.empty((0, 3))]
    waiting = [triangles]
    while waiting:
        batch = waiting.pop()
        if len(batch) > _BATCH:
            waiting += np.array_split(batch, 2)
            continue
        corners = batch.transpose(1, 0, 2).reshape(-1, 3)
        distances = signed_distances(corners, grown)
        excesses = distances.reshape(len(grown), 3, -1).max(axis=1)
        excess = excesses.min(axis=0)
        lengths = edge_lengths(batch)
        is_small = lengths.max(axis=1) < _SMALLEST_TRIANGLE

        # A corner that is outside all capsules needs one to grow, however its triangle is split.
        gaps = distances.min(axis=0)
        missed.append(corners[gaps > 0.0])
        growth = np.zeros(len(grown))
        np.maximum.at(growth, distances.argmin(axis=0), gaps)
        np.maximum.at(growth, excesses.argmin(axis=0)[is_small], excess[is_small])
        grown[:, 6] += np.where(growth > 0.0, growth + _EXTRA_GROWTH, 0.0)

        is_open = (excess > 0.0) & ~is_small
        if is_open.any():
            waiting.append(halved(batch[is_open], lengths[is_open]))
    return grown, np.concatenate(missed)


class CapsuleSearch:
    """A seeded search for at most `max_count` capsules about triangles, in their envelope, whose tolerance is 1."""

    def __init__(self, triangles: np.ndarray, envelope: Envelope, max_count: int) -> None:
        self._triangles = triangles
        self._envelope = envelope
        self._max_count = max_count
        self._random = np.random.default_rng(0)
        self._required = envelope.required
        self._is_required_in_use = _marked(thinned(self._required, _WORKING_SPACING), len(self._required))
        self._is_boundary_in_use = _marked(thinned(envelope.boundary, _WORKING_SPACING), len(envelope.boundary))

    def run(self, attempts: int) -> np.ndarray:
        """Capsules that contain the triangles: the fewest found within the envelope, or else the least proud.

        `attempts` is how many adjustments may go into doing with fewer.
        """
        fit = self._grown(_Fit(np.empty((0, 7)), np.ones(len(self._required))))
        if fit.gap <= 0.0:
            fit = self._reduced(fit, attempts)
        for _ in range(_CHECKS):
            # The descent leaves room on both sides, where there is any to leave.
            slim = self._descended(fit, _FINE)
            slim[:, 6] += min(least_distances(self._required, slim).max(), 0.0)
            slim, missed_by_slim = enclosing(self._triangles, slim)
            if self.proudness(slim) <= ACCEPTED:
                return slim
            thick, missed = enclosing(self._triangles, fit.capsules)
            if self.proudness(thick) <= ACCEPTED or fit.gap > 0.0:
                break
            self._require(np.concatenate([missed, missed_by_slim]))
            fit = self._grown(self._polished(self._measured(fit.capsules)))
        return min(slim, thick, key=self.proudness)

    def proudness(self, capsules: np.ndarray) -> float:
        """How far the capsules stand out from the mesh."""
        return 1.0 - float(least_distances(self._envelope.boundary, capsules).min())

    def _grown(self, fit: _Fit) -> _Fit:
        """With more capsules, until there is no gap or no more are allowed."""
        while fit.gap > 0.0 and len(fit.capsules) < self._max_count:
            for _ in range(min(1 + int(_GROWTH * len(fit.capsules)), self._max_count - len(fit.capsules))):
                fit = self._with_new_capsule(fit)
            fit = self._polished(self._adjusted(fit, _COARSE))
        return fit

    def _reduced(self, best: _Fit, attempts: int) -> _Fit:
        """Take a capsule out, and then move one at a time to where it is missed, until the rest leave no gap."""
        current = best
        for _ in range(attempts):
            if len(best.capsules) == 1:
                break
            capsules = self._without_one(current.capsules)
            trial = _Fit(capsules, least_distances(self._required, capsules))
            if current is not best:
                trial = self._with_new_capsule(trial)
            trial = self._polished(self._adjusted(trial, _COARSE))
            if len(self._triangles) <= _FEW_TRIANGLES:
                trial = self._checked(trial)
            if current is best or trial.gap < current.gap + self._random.exponential(_SETBACK):
                current = trial
            if current.gap <= 0.0:
                best = current
        return best

    def _checked(self, fit: _Fit) -> _Fit:
        """If it leaves no gap, but misses some of the triangles between the points, adjusted to those too."""
        for _ in range(_CHECKS):
            if fit.gap > 0.0:
                break
            grown, missed = enclosing(self._triangles, fit.capsules)
            if self.proudness(grown) <= ACCEPTED:
                break
            self._require(missed)
            fit = self._polished(self._measured(fit.capsules))
        return fit

    def _polished(self, fit: _Fit) -> _Fit:
        """Adjusted for as long as that may soon close the gap."""
        while 0.0 < fit.gap < _PROMISING_GAP:
            adjusted = self._adjusted(fit, _FINE)
            if adjusted.gap > (1.0 - _MIN_PROGRESS) * fit.gap:
                return min(fit, adjusted, key=lambda each: each.gap)
            fit = adjusted
        return fit

    def _without_one(self, capsules: np.ndarray) -> np.ndarray:
        """Without a random capsule, most likely one that the others nearly make up for."""
        if len(capsules) == 1:
            return capsules[:0]
        distances = signed_distances(self._required[self._is_required_in_use], capsules)
        gaps_without_nearest = np.partition(distances, 1, axis=0)[1].clip(min=0.0)
        losses = np.bincount(distances.argmin(axis=0), gaps_without_nearest**2, len(capsules))
        return np.delete(capsules, np.argmin(losses * self._random.lognormal(size=len(losses))), axis=0)

    def _with_new_capsule(self, fit: _Fit) -> _Fit:
        """With the one that covers most, of random capsules in the envelope between uncovered points."""
        envelope = self._envelope
        uncovered = self._some(np.flatnonzero(fit.distances >= min(0.0, fit.gap)), _POINTS_TRIED)
        points = self._required[uncovered]
        centres = self._some(envelope.centres, _CENTRES_TRIED)
        depths = envelope.depth_at(centres)

        # For some of the points, the centre of a large ball that comes near to containing it.
        gaps = np.linalg.norm(self._some(points, _CANDIDATES // 4)[:, None] - centres, axis=2) - depths
        covering = (gaps.clip(min=0.0) - _SIZE_BONUS * depths).argmin(axis=1)
        starts = centres[self._random.choice(covering, _CANDIDATES)]
        ends = centres[self._random.choice(covering, _CANDIDATES)]
        ends[0] = starts[0]
        radii = envelope.depth_at(starts + _AXIS_FRACTIONS * (ends - starts)).min(axis=0)
        candidates = np.column_stack([starts, ends, radii.clip(min=MIN_RADIUS)])

        gains = (fit.distances[uncovered] - signed_distances(points, candidates).clip(min=0.0)).clip(min=0.0)
        added = candidates[[np.where(radii > MIN_RADIUS, gains.sum(axis=1), -1.0).argmax()]]
        distances = np.minimum(fit.distances, least_distances(self._required, added))
        return _Fit(np.concatenate([fit.capsules, added]), distances)

    def _adjusted(self, fit: _Fit, sharpnesses: np.ndarray) -> _Fit:
        return self._measured(self._descended(fit, sharpnesses))

    def _descended(self, fit: _Fit, sharpnesses: np.ndarray) -> np.ndarray:
        """The capsules after a descent on the points in use, which the worst of each neighbourhood join first."""
        lacking = np.flatnonzero(fit.distances > fit.gap - _LITTLE_ROOM - max(fit.gap, 0.0))
        lacking = lacking[np.argsort(-fit.distances[lacking])]
        worst = np.sort(thinned(self._required[lacking], _WORKING_SPACING))[:_WORST_POINTS]
        self._is_required_in_use[lacking[worst]] = True
        required = self._required[self._is_required_in_use]
        boundary = self._envelope.boundary[self._is_boundary_in_use]
        sides = np.repeat([1.0, -1.0], [len(required), len(boundary)])
        return descended(fit.capsules, np.concatenate([required, boundary]), sides, sharpnesses)

    def _measured(self, capsules: np.ndarray) -> _Fit:
        """The fit of capsules with these axes. The boundary's points that limit their radii come into use."""
        distances = signed_distances(self._envelope.boundary, capsules)
        self._is_boundary_in_use[distances.argmin(axis=1)] = True
        radii = (capsules[:, 6] + distances.min(axis=1) - (1.0 - _AIM)).clip(min=MIN_RADIUS)
        thickest = np.column_stack([capsules[:, :6], radii])
        return _Fit(thickest, least_distances(self._required, thickest))

    def _require(self, points: np.ndarray) -> None:
        self._required = np.concatenate([self._required, points])
        self._is_required_in_use = np.append(self._is_required_in_use, np.zeros(len(points), bool))

    def _some(self, rows: np.ndarray, count: int) -> np.ndarray:
        return rows if len(rows) <= count else rows[self._random.integers(len(rows), size=count)]


def _marked(indices: np.ndarray, count: int) -> np.ndarray:
    """`count` booleans, true at the indices."""
    return np.bincount(indices, minlength=count) > 0

"""The capsules of one link along rows of joints, under one capsule about them all, so that far ones cost little."""

import functools

import numpy as np
from oracle import to_segments


class CapsuleGroup:
    """`capsules` are K x 7, in a frame whose pose in the world is each of `frames`, rows x 4 x 4."""

    def __init__(self, capsules, frames):
        capsules = np.reshape(capsules, (-1, 7))
        self._ends = capsules[:, :6].reshape(-1, 2, 3)
        self._frames = frames
        self.radii = capsules[:, 6]

        points = self._ends.reshape(-1, 3)
        middle = points.mean(axis=0)
        axis = np.linalg.svd(points - middle)[2][0]
        along = (points - middle) @ axis
        off_axis = np.linalg.norm(points - middle - np.outer(along, axis), axis=1)
        self.hull = self._placed(middle + np.outer([along.min(), along.max()], axis))  # rows x 2 x 3
        self.hull_radius = (off_axis + self.radii.repeat(2)).max()

    @functools.cached_property
    def ends(self):
        """K x rows x 2 x 3."""
        return np.array([self._placed(ends) for ends in self._ends])

    def gaps_to(self, other, exact_within):
        """For each pair of capsules that comes so near to each other: its gap in each row, and its greater radius.

        A gap beyond `exact_within` is only a lower bound. One that stands for all other pairs comes first.
        """
        count = len(self.hull)
        radii = self.hull_radius + other.hull_radius
        rows = np.flatnonzero(to_segments(self.hull, other.hull, radii + exact_within) - radii < exact_within)
        yield np.full(count, exact_within), self.radii.max()
        if not len(rows):
            return
        own_near = self._near(other, rows, exact_within)
        others_near = other._near(self, rows, exact_within)
        one, two, row = np.nonzero(own_near[:, None] & others_near[None])
        row = rows[row]
        if not len(row):
            return
        gaps = to_segments(self.ends[one, row], other.ends[two, row]) - self.radii[one] - other.radii[two]
        pairs = one * len(other.radii) + two
        for pair in np.unique(pairs[gaps < exact_within]):
            values = np.full(count, exact_within)
            values[row[pairs == pair]] = gaps[pairs == pair]
            first, second = divmod(pair, len(other.radii))
            yield values, max(self.radii[first], other.radii[second])

    def _near(self, other, rows, distance):
        """K x rows: whether each capsule is so near to the other group's hull."""
        hulls = np.tile(other.hull[rows], (len(self.radii), 1, 1))
        gaps = to_segments(self.ends[:, rows].reshape(-1, 2, 3), hulls).reshape(len(self.radii), -1)
        return gaps - self.radii[:, None] - other.hull_radius < distance

    def _placed(self, ends):
        return np.swapaxes(self._frames[:, :3, :3] @ ends.T, 1, 2) + self._frames[:, None, :3, 3]

"""The broad phase for planes: a bounding volume hierarchy over the list of pairs. `aabb_tree.py` serves the rest.

Each run of 8, 64 and 512 pairs is a group. If they all hold the same body of the arm, one test of its bounding sphere
can skip the whole group. So it is quickest when each body's obstacles are listed with neighbours side by side.
"""

import cython
from cython.cimports.libc.math import INFINITY
from cython.cimports.ur5e_ik.collision.broad_phase import (
    BRANCHING_BITS,
    LEVELS,
    AlignedBoxPointer,
    ArmSphere,
    GroupType,
    PairGroup,
    PairGroupPointer,
)
from cython.cimports.ur5e_ik.collision.primitives.half_space import HalfSpace
from cython.cimports.ur5e_ik.numerics.buffers import Workspace


class BroadPhase(Workspace):
    """The groups of `pair_count` pairs. Add each pair by one of the `add_*` methods; after that it never changes."""

    def __init__(self, pair_count: cython.int) -> None:
        level: cython.int
        i: cython.int
        self.pair_count = pair_count
        for level in range(LEVELS):
            count = (pair_count >> _size_bits(level)) + 1
            self.groups[level] = cython.cast(PairGroupPointer, self.reserve_unset(count * cython.sizeof(PairGroup)))
            for number in range(count):
                group = self.groups[level] + number
                group.type = GroupType.EMPTY
                group.sphere.body = 0
                group.sphere.radius = 0.0
                group.max_margin = 0.0
                group.max_offset = -INFINITY
                for i in range(3):
                    group.low[i] = INFINITY
                    group.high[i] = -INFINITY

    def add_bounded(
        self, pair: cython.int, sphere: ArmSphere, margin: cython.double, box: AlignedBoxPointer
    ) -> cython.void:
        """Add a pair of one of the arm's bodies with something that stays within `box`."""
        level: cython.int
        i: cython.int
        for level in range(LEVELS):
            group = self._group_of(pair, level)
            _join(group, GroupType.BOUNDED, sphere, margin)
            for i in range(3):
                group.low[i] = min(group.low[i], box.centre[i] - box.half_size[i])
                group.high[i] = max(group.high[i], box.centre[i] + box.half_size[i])

    def add_half_space(
        self, pair: cython.int, sphere: ArmSphere, margin: cython.double, half_space: HalfSpace
    ) -> cython.void:
        """Add a pair of one of the arm's bodies with a half-space."""
        level: cython.int
        i: cython.int
        for level in range(LEVELS):
            group = self._group_of(pair, level)
            _join(group, GroupType.HALF_SPACES, sphere, margin)
            group.max_offset = max(group.max_offset, half_space.offset)
            for i in range(3):
                group.low[i] = min(group.low[i], half_space.normal[i])
                group.high[i] = max(group.high[i], half_space.normal[i])

    def add_moving(self, pair: cython.int) -> cython.void:
        """Add a pair of two bodies that both move, or one with the table of obstacles. Its groups are never skipped."""
        level: cython.int
        for level in range(LEVELS):
            group = self._group_of(pair, level)
            group.type = GroupType.MIXED

    def skip_far_groups(
        self, pair: cython.int, centres: cython.p_double, within: cython.double, skipped: cython.p_longlong
    ) -> cython.int:
        """From `pair` on, pass over groups with nothing nearer than `within`, and add their number to `skipped`.

        `centres` are those of the arm's bounding spheres, 3 for each body, in the base, in m. Returns the first pair
        that is left, or the number of pairs.
        """
        while pair < self.pair_count:
            size = self._far_group_size(pair, centres, within)
            if size == 0:
                return pair
            pair += size
            skipped[0] += 1
        return self.pair_count

    def _far_group_size(self, pair: cython.int, centres: cython.p_double, within: cython.double) -> cython.int:
        """The size of the largest group that begins at `pair` and has nothing nearer than `within`, or 0."""
        level: cython.int
        for level in range(LEVELS - 1, -1, -1):
            size: cython.int = 1 << _size_bits(level)
            is_first_of_group: cython.bint = (pair & (size - 1)) == 0
            if is_first_of_group and _lower_bound(self._group_of(pair, level), centres) >= within:
                return size
        return 0

    def _group_of(self, pair: cython.int, level: cython.int) -> PairGroupPointer:
        return self.groups[level] + (pair >> _size_bits(level))


def _size_bits(level: cython.int) -> cython.int:
    """The base-2 logarithm of the number of pairs in a group at this level."""
    return BRANCHING_BITS * (level + 1)


def _join(group: PairGroupPointer, group_type: GroupType, sphere: ArmSphere, margin: cython.double) -> cython.void:
    """Count a pair into a group, which becomes MIXED unless the pair is like those that it has."""
    if group.type == GroupType.EMPTY:
        group.type = group_type
        group.sphere = sphere
    elif group.type != group_type or group.sphere.body != sphere.body:
        group.type = GroupType.MIXED
    group.max_margin = max(group.max_margin, margin)


def _lower_bound(group: PairGroupPointer, centres: cython.p_double) -> cython.double:
    """A lower bound on the distance of each of the group's pairs, beyond its margin, in m."""
    i: cython.int
    point = centres + 3 * group.sphere.body
    distance = -INFINITY
    if group.type == GroupType.BOUNDED:
        for i in range(3):
            distance = max(distance, group.low[i] - point[i], point[i] - group.high[i])
    elif group.type == GroupType.HALF_SPACES:
        # Interval arithmetic on -(normal . point + offset).
        distance = -group.max_offset
        for i in range(3):
            distance -= max(group.low[i] * point[i], group.high[i] * point[i])
    return distance - group.max_margin - group.sphere.radius

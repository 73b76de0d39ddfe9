"""Everything the arm must keep clear of, as numbered signed distances with gradients. Positive is safe.

The first numbers are each coordinate's lower and upper limit, and the rest are contacts. A contact is a shape of
each part of a pair, in one of three views: the whole of the first shape, or either of its ends. A capsule that lies
flat on a box has one distance but two ways to get worse, and the ends give the tracker both.

The broad phase is a bounding volume hierarchy over the list of pairs: each 8, 64 and 512 that follow one another
form a group, which one test passes over. It is quickest when a part's obstacles come in order of their place.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.ur5e_ik.collision.collision_model import (
    GROUP_BITS,
    GROUP_LEVELS,
    MAX_SHAPES,
    SLOTS,
    VIEWS,
    WORK_OF_A_DISTANCE,
    WORK_OF_PLACING,
    GroupKind,
    PairGroup,
    PairGroupPointer,
)
from cython.cimports.ur5e_ik.collision.primitive_distance import (
    CORE_SIZE,
    PrimitiveType,
    point_distance,
    segment_distance,
)
from cython.cimports.ur5e_ik.model.kinematics import Kinematics
from cython.cimports.ur5e_ik.numerics.buffers import Workspace
from cython.cimports.ur5e_ik.numerics.linalg import clear
from cython.cimports.ur5e_ik.numerics.se3 import transform_point


class CollisionModel(Workspace):
    """Never changes. A part is shapes on one body; where it has several, one that encloses them comes first."""

    def __init__(self, kinematics: Kinematics, parts: Any, obstacles: Any, pairs: Any, margins: Any) -> None:
        """`parts` are the arm's, and are capsules. A pair is the index of one, then of any part or obstacle."""
        self.arguments = (kinematics, parts, obstacles, pairs, margins)
        every = [*parts, *obstacles]
        self.kinematics, self.limit_count, self.pair_count = kinematics, 2 * kinematics.nq, len(pairs)
        self.part_count, self.moving_parts = len(every), len(parts)
        counts = [len(part.cores) for part in every]
        self.moving_shapes = sum(counts[: len(parts)])
        self.first_shape = self.keep_integers(np.cumsum([0, *counts]))
        self.body = self.keep_integers([part.body for part in every])
        self.kind = self.keep_integers([part.kind for part in every])
        cores = np.concatenate([np.zeros((0, CORE_SIZE)), *[part.cores for part in every]])
        self.cores, self.radii = self.keep(cores), self.keep(cores[:, CORE_SIZE - 1])
        self.spheres = self.keep([part.sphere for part in parts])
        self.extents = self.keep([part.extent for part in every])
        self.pairs, self.margins = self.keep_integers(pairs), self.keep(margins)
        self.most_contacts = np.take(counts, np.reshape(pairs, (-1, 2)).astype(int)).prod(axis=1).sum()
        level: cython.int
        for level in range(GROUP_LEVELS):
            size: cython.int = 1 << GROUP_BITS * (level + 1)
            count: cython.int = self.pair_count // size + 1
            memory = self.reserve(count * cython.sizeof(PairGroup) // cython.sizeof(cython.double))
            self.groups[level] = cython.cast(PairGroupPointer, memory)
            for number in range(count):
                self._bound_group(self.groups[level] + number, number * size, min((number + 1) * size, self.pair_count))

    def __reduce__(self) -> tuple:
        return CollisionModel, self.arguments

    def _bound_group(self, group: PairGroupPointer, first: cython.int, end: cython.int) -> cython.void:
        """Only the pairs of one part with obstacles that are all solids, or all planes, have a common bound."""
        k: cython.int
        group.kind = GroupKind.MIXED
        for k in range(4):
            group.low[k] = INFINITY
            group.high[k] = -INFINITY
        for pair in range(first, end):
            other = self.pairs[2 * pair + 1]
            kind = GroupKind.PLANES if self.kind[other] == PrimitiveType.PLANE else GroupKind.SOLIDS
            is_alike = pair == first or (kind == group.kind and self.pairs[2 * pair] == self.pairs[2 * first])
            if self.body[other] != 0 or not is_alike:
                group.kind = GroupKind.MIXED
                return
            group.kind = kind
            group.margin = max(group.margin, self.margins[pair])
            plane = self.cores + CORE_SIZE * self.first_shape[other]
            extent = self.extents + 6 * other
            for k in range(4):
                if kind == GroupKind.PLANES:
                    group.low[k] = min(group.low[k], plane[k])
                    group.high[k] = max(group.high[k], plane[k])
                elif k < 3:
                    group.low[k] = min(group.low[k], extent[k] - extent[3 + k])
                    group.high[k] = max(group.high[k], extent[k] + extent[3 + k])


class PlacedShapes(Workspace):
    """The arm's shapes at some `frames`, each moved there only when it is near something.

    `work` counts what has been computed, in broad-phase tests. A budget in it bounds a tick without reading a clock.
    """

    def __init__(self, collision_model: CollisionModel) -> None:
        self.collision_model = collision_model
        self.frames, self.scratch = (
            self.reserve(12 * collision_model.kinematics.bodies),
            self.reserve(3 * collision_model.kinematics.nv),
        )
        self.segments = self.reserve(6 * collision_model.moving_shapes)
        self.centres = self.reserve(3 * collision_model.moving_parts)
        self.is_placed = self.keep_integers(np.zeros(collision_model.moving_shapes + 1))

    def update(self) -> cython.void:
        """After `frames` has changed."""
        self.work += WORK_OF_PLACING
        for part in range(self.collision_model.moving_parts):
            frame = self.frames + 12 * self.collision_model.body[part]
            transform_point(frame, self.collision_model.spheres + 4 * part, 1, self.centres + 3 * part)
        for shape in range(self.collision_model.moving_shapes):
            self.is_placed[shape] = 0

    def next_near(self, pair: cython.int, within: cython.double) -> cython.int:
        """The first pair from this one on that is nearer than `within`, or the number of pairs."""
        pairs, count = self.collision_model.pairs, self.collision_model.pair_count
        while pair < count:
            self.work += 1
            passed = self._far_group(pair, within)
            if passed > 0:
                pair = min(pair + passed, count)
                continue
            centre, extent = self.centres + 3 * pairs[2 * pair], self.collision_model.extents + 6 * pairs[2 * pair + 1]
            reach = self.collision_model.spheres[4 * pairs[2 * pair] + 3] + self.collision_model.margins[pair] + within
            apart = max(fabs(centre[0] - extent[0]) - extent[3], fabs(centre[1] - extent[1]) - extent[4])
            apart = max(apart, fabs(centre[2] - extent[2]) - extent[5])
            if not (apart >= reach or self.pair_gap(pair, within) >= within):
                break
            pair += 1
        return pair

    def _far_group(self, pair: cython.int, within: cython.double) -> cython.int:
        """The size of the largest group that begins at this pair and is no nearer than `within`, or 0."""
        level: cython.int
        for level in range(GROUP_LEVELS - 1, -1, -1):
            bits = GROUP_BITS * (level + 1)
            if pair & ((1 << bits) - 1) == 0:
                part = self.collision_model.pairs[2 * pair]
                gap = self._group_gap(self.collision_model.groups[level] + (pair >> bits), self.centres + 3 * part)
                if gap - self.collision_model.spheres[4 * part + 3] >= within:
                    return 1 << bits
        return 0

    def _group_gap(self, group: PairGroupPointer, centre: cython.p_double) -> cython.double:
        """A lower bound on the distance from a point to each of the group's obstacles, beyond its margin."""
        k: cython.int
        gap = -INFINITY
        if group.kind == GroupKind.SOLIDS:
            for k in range(3):
                gap = max(gap, group.low[k] - centre[k], centre[k] - group.high[k])
        elif group.kind == GroupKind.PLANES:
            gap = -group.high[3]
            for k in range(3):
                gap -= max(group.low[k] * centre[k], group.high[k] * centre[k])
        return gap - group.margin

    def pair_gap(self, pair: cython.int, enough: cython.double) -> cython.double:
        """The pair's least distance, and its contact in `nearest`; or a lower bound, if one reaches `enough`."""
        witness = cython.declare(cython.double[4])
        i: cython.int
        j: cython.int
        part, party = self.collision_model.pairs[2 * pair], self.collision_model.pairs[2 * pair + 1]
        first, other = self.collision_model.first_shape[part], self.collision_model.first_shape[party]
        least = point_distance(self.centres + 3 * part, self.collision_model.kind[party], self.core(party, other))
        self.work += 1
        least -= (
            self.collision_model.spheres[4 * part + 3]
            + self.collision_model.radii[other]
            + self.collision_model.margins[pair]
        )
        if least >= enough:
            return least
        least, self.nearest = self._gap(pair, 0, 0, 0, witness), SLOTS * pair
        count, others = (
            self.collision_model.first_shape[part + 1] - first,
            self.collision_model.first_shape[party + 1] - other,
        )
        if least >= enough or count + others == 2:
            return least
        least = INFINITY
        for i in range(count > 1, count):
            for j in range(others > 1, others):
                gap = self._gap(pair, i, j, 0, witness)
                if not gap >= least:
                    least, self.nearest = gap, SLOTS * pair + VIEWS * (MAX_SHAPES * i + j)
        return least

    def contact_gap(self, contact: cython.int, gradient: cython.p_double) -> cython.double:
        """Also fills the `gradient`, unless it is NULL."""
        witness = cython.declare(cython.double[4])
        point = cython.declare(cython.double[3])
        side: cython.int
        k: cython.int
        pair: cython.int = contact // SLOTS
        shapes: cython.int = contact % SLOTS // VIEWS
        gap = self._gap(pair, shapes // MAX_SHAPES, shapes % MAX_SHAPES, contact % VIEWS, witness)
        if not gradient:
            return gap
        n, part = self.collision_model.kinematics.nv, self.collision_model.pairs[2 * pair]
        segment = self.core(part, self.collision_model.first_shape[part] + shapes // MAX_SHAPES)
        for k in range(3):
            point[k] = segment[k] + witness[0] * (segment[3 + k] - segment[k])
        clear(gradient, n)
        for side in range(2):  # one point serves both, since all on a line move alike along it
            body = self.collision_model.body[self.collision_model.pairs[2 * pair + side]]
            self.collision_model.kinematics.jacobian(self.frames, body, point, self.scratch, cython.NULL)
            for k in range(3 * n):
                gradient[k % n] += (1 - 2 * side) * witness[1 + k // n] * self.scratch[k]
        return gap

    def core(self, part: cython.int, shape: cython.int) -> cython.p_double:
        given = self.collision_model.cores + CORE_SIZE * shape
        if self.collision_model.body[part] == 0:
            return given
        placed = self.segments + 6 * shape
        if not self.is_placed[shape]:
            self.is_placed[shape] = 1
            transform_point(self.frames + 12 * self.collision_model.body[part], given, 1, placed)
            transform_point(self.frames + 12 * self.collision_model.body[part], given + 3, 1, placed + 3)
        return placed

    def _gap(
        self, pair: cython.int, shape: cython.int, other: cython.int, view: cython.int, witness: cython.p_double
    ) -> cython.double:
        end = cython.declare(cython.double[6])
        k: cython.int
        self.work += WORK_OF_A_DISTANCE
        part, party = self.collision_model.pairs[2 * pair], self.collision_model.pairs[2 * pair + 1]
        shape, other = self.collision_model.first_shape[part] + shape, self.collision_model.first_shape[party] + other
        segment = self.core(part, shape)
        if view:
            for k in range(6):
                end[k] = segment[3 * (view - 1) + k % 3]
            segment = end
        gap = segment_distance(segment, self.collision_model.kind[party], self.core(party, other), witness)
        if view:
            witness[0] = view - 1.0
        return (
            gap
            - self.collision_model.radii[shape]
            - self.collision_model.radii[other]
            - self.collision_model.margins[pair]
        )

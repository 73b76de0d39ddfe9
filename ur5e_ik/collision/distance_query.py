"""The arm at one configuration: where its tool is, and how clear it stands."""

from typing import Any

import cython
import numpy as np
from cython.cimports.ur5e_ik.collision.collision_model import MAX_SHAPES, SLOTS, VIEWS, CollisionModel, PlacedShapes
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, as_rows, as_vector, data, new_matrix, new_vector
from cython.cimports.ur5e_ik.numerics.linalg import clear, copy, dot

ROUNDING = cython.declare(cython.double, 1e-12)
NEAR = cython.declare(cython.double, 1e-4)


class DistanceQuery(Workspace):
    """`near` lists in order the distances that are all but broken. The others are worked out when asked for."""

    def __init__(self, collision_model: CollisionModel) -> None:
        self.collision_model, self.placed_shapes, self.size = (
            collision_model,
            PlacedShapes(collision_model),
            collision_model.kinematics.nq,
        )
        self.q, self.tip, self.scratch = self.reserve(self.size), self.reserve(16), self.reserve(6 * self.size)
        self.frames, self.bounds = self.placed_shapes.frames, self.reserve(collision_model.limit_count)
        for i in range(self.size):
            self.bounds[2 * i], self.bounds[2 * i + 1] = (
                collision_model.kinematics.lower[i],
                collision_model.kinematics.upper[i],
            )
        most = collision_model.limit_count + collision_model.most_contacts
        self.near = cython.cast(cython.p_int, self.reserve_unset(most * cython.sizeof(cython.int)))
        self.near_distances = cython.cast(cython.p_double, self.reserve_unset(most * cython.sizeof(cython.double)))

    def __reduce__(self) -> tuple:
        # All else is scratch memory: whoever keeps a query at a configuration puts the copy there.
        return DistanceQuery, (self.collision_model,)

    def place(self, q: cython.p_double) -> cython.void:
        """Move there without listing what is near."""
        copy(q, self.q, self.size)
        self.collision_model.kinematics.place_tip(self.q, self.frames, self.tip)
        self.placed_shapes.update()

    def move_to(self, q: cython.p_double) -> cython.void:
        i: cython.int
        j: cython.int
        self.place(q)
        self.near_count = 0
        limits, first = self.collision_model.limit_count, self.collision_model.first_shape
        for index in range(limits):
            self._note(index, self.distance(index))
        pair = self.placed_shapes.next_near(0, NEAR)
        while pair < self.collision_model.pair_count:
            part, party = self.collision_model.pairs[2 * pair], self.collision_model.pairs[2 * pair + 1]
            count, others = first[part + 1] - first[part], first[party + 1] - first[party]
            for i in range(count > 1, count):
                for j in range(others > 1, others):
                    index = limits + SLOTS * pair + VIEWS * (MAX_SHAPES * i + j)
                    self._note(index, self.distance(index))
            pair = self.placed_shapes.next_near(pair + 1, NEAR)

    def distance(self, index: cython.int) -> cython.double:
        if index >= self.collision_model.limit_count:
            return self.placed_shapes.contact_gap(index - self.collision_model.limit_count, cython.NULL)
        return self.bounds[index] - self.q[index // 2] if index % 2 else self.q[index // 2] - self.bounds[index]

    def jacobian(self, out: cython.p_double) -> cython.void:
        self.collision_model.kinematics.tip_jacobian(self.frames, self.tip, out)

    def gradient(self, index: cython.int, out: cython.p_double) -> cython.void:
        """Of one distance, for a tree without balls."""
        if index >= self.collision_model.limit_count:
            self.placed_shapes.contact_gap(index - self.collision_model.limit_count, out)
        else:
            clear(out, self.size)
            out[index // 2] = -1.0 if index % 2 else 1.0

    def is_clear(self, first: cython.int) -> cython.bint:
        """Whether no distance is broken, from the number `first` on."""
        is_clear: cython.bint = True
        for k in range(self.near_count):
            is_clear = is_clear and (self.near[k] < first or self.near_distances[k] >= -ROUNDING)
        return is_clear

    def _note(self, index: cython.int, distance: cython.double) -> cython.void:
        if not distance >= NEAR:
            self.near[self.near_count], self.near_distances[self.near_count] = index, distance
            self.near_count += 1

    def violations(self, q: Any) -> dict:
        """The distances that `q` breaks, by number."""
        joints = as_vector(q, self.size, "q")
        # Made first: a new container can start the garbage collector, which lets another thread at this probe.
        broken = {}
        self.move_to(data(joints))
        for k in range(self.near_count):
            if not self.near_distances[k] >= -ROUNDING:
                broken[self.near[k]] = self.near_distances[k]
        return broken

    def pair_distances(self, q: Any) -> Any:
        joints, out = as_vector(q, self.size, "q"), new_vector(self.collision_model.pair_count)
        self.place(data(joints))
        for pair in range(self.collision_model.pair_count):
            data(out)[pair] = self.placed_shapes.pair_gap(pair, 1e300)
        return out

    def gradient_at(self, q: Any, index: cython.int) -> Any:
        """Of one distance with respect to the joints."""
        joints = as_vector(q, self.size, "q")
        out = new_vector(self.size)
        self.place(data(joints))
        self.gradient(index, data(out))
        return out

    def part_distances(self, path: Any, far: cython.double) -> tuple:
        """For each row and part of the arm, its least distance, up to `far`; and the gradients."""
        rows, n, parts = as_rows(path, self.size, "path"), self.size, self.collision_model.moving_parts
        distances, gradients = np.full((len(rows), parts), far), np.zeros((len(rows), parts, n))
        for row in range(len(rows)):
            self.place(data(rows) + n * row)
            least, slopes = data(distances) + parts * row, data(gradients) + parts * n * row
            for pair in range(self.collision_model.pair_count):
                part = self.collision_model.pairs[2 * pair]
                if self.placed_shapes.pair_gap(pair, least[part]) < least[part]:
                    least[part] = self.placed_shapes.contact_gap(self.placed_shapes.nearest, slopes + n * part)
        return distances, gradients

    def first_violation(self, path: Any) -> Any:
        """The first (row, distance's number) at which a motion through these joints breaks the rule, or None."""
        rows, violation_bounds = as_rows(path, self.size, "path"), ViolationBounds(self.collision_model)
        for row in range(len(rows)):
            self.move_to(data(rows) + self.size * row)
            if row == 0:
                violation_bounds.start(self)
            if not violation_bounds.passes(self):
                return row, violation_bounds.index
        return None

    def tool_positions(self, path: Any) -> Any:
        rows = as_rows(path, self.size, "path")
        count: cython.Py_ssize_t = len(rows)
        positions = new_matrix(count, 3)
        joints, out = data(rows), data(positions)
        for row in range(count):
            self.collision_model.kinematics.place_tip(joints + self.size * row, self.frames, self.tip)
            out[3 * row], out[3 * row + 1], out[3 * row + 2] = self.tip[3], self.tip[7], self.tip[11]
        return positions

    def tool_twists(self, path: Any, directions: Any) -> Any:
        """The Jacobian at each row of `path`, times the same row of `directions`."""
        axis: cython.int
        n = self.size
        rows, rates = as_rows(path, n, "path"), as_rows(directions, n, "directions")
        count: cython.Py_ssize_t = min(len(rows), len(rates))
        twists = new_matrix(count, 6)
        joints, rate, out = data(rows), data(rates), data(twists)
        for row in range(count):
            self.collision_model.kinematics.place_tip(joints + n * row, self.frames, self.tip)
            self.jacobian(self.scratch)
            for axis in range(6):
                out[6 * row + axis] = dot(self.scratch + axis * n, rate + n * row, n)
        return twists


class ViolationBounds(Workspace):
    """The one rule of motion: stay safe, or, while in violation, never get worse than the best so far."""

    def __init__(self, collision_model: CollisionModel) -> None:
        most = collision_model.limit_count + collision_model.most_contacts
        self.indices = cython.cast(cython.p_int, self.reserve_unset(most * cython.sizeof(cython.int)))
        self.values = cython.cast(cython.p_double, self.reserve_unset(most * cython.sizeof(cython.double)))

    def start(self, query: DistanceQuery) -> cython.void:
        self.count = query.near_count
        for k in range(self.count):
            self.indices[k], self.values[k] = query.near[k], min(query.near_distances[k], 0.0)

    def passes(self, query: DistanceQuery) -> cython.bint:
        """Take the motion's next step. The deepest breach is left in `index`, `depth` and `floor`."""
        known: cython.int = 0
        kept: cython.int = 0
        self.index, self.depth = -1, ROUNDING
        for k in range(query.near_count):
            index, distance, floor = query.near[k], query.near_distances[k], 0.0
            while known < self.count and self.indices[known] < index:
                known += 1
            if known < self.count and self.indices[known] == index:
                floor = self.values[known]
                self.indices[kept], self.values[kept] = index, max(floor, min(distance, 0.0))
                kept, known = kept + 1, known + 1
            if not floor - distance <= self.depth:
                self.index, self.depth, self.floor = index, floor - distance, floor
        self.count = kept
        return self.index < 0

"""The collision model: the arm's bodies, the obstacles, and the pairs of them that must stay apart, as C tables."""

from collections.abc import Sequence
from typing import Any

import cython
import numpy as np
from cython.cimports.libc.string import memset
from cython.cimports.ur5e_ik.collision.broad_phase import ArmSphere, BroadPhase
from cython.cimports.ur5e_ik.collision.collision_model import (
    Body,
    BodyPointer,
    Pair,
    PairPointer,
    PrimitiveEntry,
    PrimitiveEntryPointer,
)
from cython.cimports.ur5e_ik.collision.obstacle_table import ObstacleTable
from cython.cimports.ur5e_ik.collision.primitives.box import BoxPrimitive
from cython.cimports.ur5e_ik.collision.primitives.capsule import CapsulePrimitive
from cython.cimports.ur5e_ik.collision.primitives.half_space import HalfSpace
from cython.cimports.ur5e_ik.collision.primitives.primitive import Primitive, copy3
from cython.cimports.ur5e_ik.model.kinematics import Kinematics
from cython.cimports.ur5e_ik.numerics.buffers import Workspace
from cython.cimports.ur5e_ik.numerics.linalg import euclidean_distance
from numpy.typing import ArrayLike

from ur5e_ik.collision.shapes import CollisionBody


class CollisionModel(Workspace):
    """Everything that the arm must keep clear of. It never changes, so threads can share it.

    Args:
        kinematics: The arm.
        arm: The arm's collision bodies, which are made of capsules and boxes.
        obstacles: Bodies that are fixed in the base.
        pairs: N x 2 indices into the arm's bodies, followed by the obstacles and then by one for the whole `table`. The
            first of each pair is the arm's.
        margins: The distance to keep in each of the N pairs, in m.
        table: More obstacles, of which there may be thousands.
    """

    def __init__(
        self,
        kinematics: Kinematics,
        arm: Sequence[CollisionBody],
        obstacles: Sequence[CollisionBody],
        pairs: Any,
        margins: ArrayLike,
        table: ObstacleTable = None,
    ) -> None:
        self.kinematics = kinematics
        self.arguments = (kinematics, tuple(arm), tuple(obstacles), pairs, margins)

        sources = [*arm, *obstacles]
        max_primitives = sum([len(source.primitives) + 1 for source in sources])
        self.bodies = cython.cast(BodyPointer, self.reserve_unset((len(sources) + 1) * cython.sizeof(Body)))
        self.primitives = cython.cast(
            PrimitiveEntryPointer, self.reserve_unset(max_primitives * cython.sizeof(PrimitiveEntry))
        )
        self.arm_body_count = len(arm)
        for index, source in enumerate(sources):
            self._add_body(index, source)
        table_body = self.bodies + len(sources)
        memset(table_body, 0, cython.sizeof(Body))
        table_body.index = len(sources)
        table_body.is_table = True

        self.pair_count = len(pairs)
        self.pairs = cython.cast(PairPointer, self.reserve_unset(self.pair_count * cython.sizeof(Pair)))
        self.broad_phase = BroadPhase(self.pair_count)
        self.own_constraints = 2 * kinematics.nq
        indices = self.keep_integers(pairs)
        distances = self.keep(margins)
        for pair in range(self.pair_count):
            self._add_pair(pair, indices[2 * pair], indices[2 * pair + 1], distances[pair])
        self._set_table(ObstacleTable([], np.empty(0), np.empty((0, len(arm)))) if table is None else table)

    def __reduce__(self) -> tuple:
        return CollisionModel, (*self.arguments, self.table)

    def with_table(self, table: ObstacleTable) -> "CollisionModel":
        """The same arm and pairs, with another table. It shares this model's memory."""
        model: CollisionModel = CollisionModel.__new__(CollisionModel)
        model.owner = self if self.owner is None else self.owner
        model.kinematics = self.kinematics
        model.arguments = self.arguments
        model.bodies = self.bodies
        model.arm_body_count = self.arm_body_count
        model.primitives = self.primitives
        model.primitive_count = self.primitive_count
        model.arm_primitive_count = self.arm_primitive_count
        model.pairs = self.pairs
        model.pair_count = self.pair_count
        model.broad_phase = self.broad_phase
        model.own_constraints = self.own_constraints
        model.constraints_per_obstacle = self.constraints_per_obstacle
        model._set_table(table)
        return model

    def can_replace(self, other: "CollisionModel") -> cython.bint:
        """Whether scratch memory that was made for `other` serves this model too."""
        return other is not None and self.pairs == other.pairs and self.table.count == other.table.count

    def _set_table(self, table: ObstacleTable) -> cython.void:
        self.table = table
        self.max_constraints = self.own_constraints + self.constraints_per_obstacle * table.count

    def _add_body(self, index: cython.int, source: Any) -> cython.int:
        """Fill one entry of `bodies` from a `CollisionBody`, and append its primitives."""
        body = self.bodies + index
        body.index = index
        body.frame = source.body
        body.is_half_space = isinstance(source.enclosing, HalfSpace)
        body.is_table = False
        body.sphere_centre = source.sphere[:3]
        body.sphere_radius = source.sphere.radius
        body.bounding_box.centre = source.bounding_box.centre
        body.bounding_box.half_size = source.bounding_box.half_size

        body.enclosing = self.primitive_count
        if len(source.primitives) > 1:
            self._add_primitive(body, source.enclosing)
        body.first = self.primitive_count
        for primitive in source.primitives:
            self._add_primitive(body, primitive)
        body.end = self.primitive_count
        return 0

    def _add_primitive(self, body: BodyPointer, primitive: Any) -> cython.int:
        entry = self.primitives + self.primitive_count
        entry.primitive = cython.cast(cython.p_void, primitive)
        entry.radius = cython.cast(Primitive, primitive, typecheck=True).radius
        self.primitive_count += 1
        entry.box = cython.NULL
        if body.index < self.arm_body_count:
            if isinstance(primitive, BoxPrimitive):
                entry.box = cython.address(cython.cast(BoxPrimitive, primitive).box)
                copy3(entry.box.centre, entry.axis.start)
                copy3(entry.box.centre, entry.axis.end)
            else:
                entry.axis = cython.cast(CapsulePrimitive, primitive, typecheck=True).axis
                entry.half_length = 0.5 * euclidean_distance(entry.axis.start, entry.axis.end, 3)
            self.arm_primitive_count += 1
        return 0

    def _add_pair(self, index: cython.int, body: cython.int, other: cython.int, margin: cython.double) -> cython.void:
        """Fill one entry of `pairs`, and enter it in the broad phase."""
        pair = self.pairs + index
        pair.body = self.bodies + body
        pair.other = self.bodies + other
        pair.margin = margin
        self.own_constraints += (pair.body.end - pair.body.first) * (pair.other.end - pair.other.first)
        if pair.other.is_table:
            self.constraints_per_obstacle += pair.body.end - pair.body.first

        sphere = cython.declare(ArmSphere)
        sphere.body = body
        sphere.radius = pair.body.sphere_radius
        if pair.other.frame != 0 or pair.other.is_table:
            self.broad_phase.add_moving(index)
        elif pair.other.is_half_space:
            half_space = cython.cast(HalfSpace, self.primitives[pair.other.first].primitive)
            self.broad_phase.add_half_space(index, sphere, margin, half_space)
        else:
            self.broad_phase.add_bounded(index, sphere, margin, cython.address(pair.other.bounding_box))

"""The obstacles that have bounds, as a C table under a tree. Apart from the arm's pairs, it is cheap to change."""

from collections.abc import Mapping, Sequence
from typing import Any

import cython
import numpy as np
from cython.cimports.ur5e_ik.collision.aabb_tree import AabbTree
from cython.cimports.ur5e_ik.collision.obstacle_table import TableEntry, TableEntryPointer
from cython.cimports.ur5e_ik.collision.primitives.primitive import Primitive
from cython.cimports.ur5e_ik.numerics.buffers import data

from ur5e_ik.collision.shapes import CollisionBody

MAX_MOVED_FRACTION = 0.25  # once so many moves have been made, for each obstacle, the tree is sorted again


class ObstacleTable:
    """N obstacles, each of one primitive. It never changes, so threads can share it.

    Args:
        bodies: The obstacles.
        extra_margins: By how much each one's margin exceeds that of the arm's pairs with the table, in m.
        is_exempt: N x B switches: whether each may touch each of the arm's B bodies.
        order, moves: Those of the table that this is a copy of.
    """

    def __init__(
        self,
        bodies: Sequence[CollisionBody],
        extra_margins: np.ndarray,
        is_exempt: np.ndarray,
        order: np.ndarray | None = None,
        moves: cython.int = 0,
    ) -> None:
        count = len(bodies)
        margins = np.array(extra_margins, float).reshape(count)
        exempt = np.array(is_exempt, bool, order="C")
        entries = np.empty(count * cython.sizeof(TableEntry), np.uint8)
        self._adopt(list(bodies), entries, np.empty((count, 6)), margins, exempt)
        for index in range(count):
            self._enter(index)
        self.tree = AabbTree(self.box_array, order)
        self.moves = moves

    def __reduce__(self) -> tuple:
        return ObstacleTable, (self.bodies, self.margin_array, self.exempt_array, self.tree.order, self.moves)

    def replaced(self, changes: Mapping[int, CollisionBody]) -> "ObstacleTable":
        """With other bodies at these indices, which keep their margins and exemptions."""
        table: ObstacleTable = ObstacleTable.__new__(ObstacleTable)
        entries = self.entry_array.copy()
        table._adopt(self.bodies.copy(), entries, self.box_array.copy(), self.margin_array, self.exempt_array)
        for index, body in changes.items():
            table.bodies[index] = body
            table._enter(index)
        table.moves = self.moves + len(changes)
        if table.moves > MAX_MOVED_FRACTION * self.count:
            table.moves = 0
        table.tree = AabbTree(table.box_array, self.tree.order if table.moves > 0 else None)
        return table

    def _adopt(self, bodies: list, entries: Any, boxes: Any, extra_margins: Any, is_exempt: Any) -> cython.int:
        self.bodies = bodies
        self.count = len(bodies)
        self.entry_array = entries
        self.entries = cython.cast(TableEntryPointer, data(entries))
        self.box_array = boxes
        self.margin_array = extra_margins
        self.extra_margins = data(extra_margins)
        self.exempt_array = is_exempt
        self.is_exempt = cython.cast(cython.p_uchar, data(is_exempt))
        self.arm_body_count = np.shape(is_exempt)[1]
        return 0

    def _enter(self, index: cython.int) -> cython.int:
        """Fill one body's entry and its box."""
        i: cython.int
        body = self.bodies[index]
        primitive = cython.cast(Primitive, body.enclosing, typecheck=True)
        self.entries[index].primitive = cython.cast(cython.p_void, primitive)
        self.entries[index].growth = primitive.radius + self.extra_margins[index]
        self.entries[index].is_convex = primitive.is_convex
        centre, half_size = body.bounding_box
        box = data(self.box_array) + 6 * index
        for i in range(3):
            box[i] = centre[i]
            box[3 + i] = half_size[i] + self.extra_margins[index]
        return 0

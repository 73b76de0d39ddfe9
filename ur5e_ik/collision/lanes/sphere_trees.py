"""Trees of bounding spheres over the arm's primitives: one for each frame, with a subtree for each collision body.

They are split as an `AabbTree` is, with some of its levels left out.
Each sphere is about the middle of the box that encloses its primitives.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, fabs, sqrt
from cython.cimports.ur5e_ik.collision.aabb_tree import AabbTree
from cython.cimports.ur5e_ik.collision.broad_phase import AlignedBoxPointer
from cython.cimports.ur5e_ik.collision.collision_model import BodyPointer, CollisionModel
from cython.cimports.ur5e_ik.collision.lanes.tables import (
    NO_INDEX,
    SEVERAL,
    LaneShape,
    LaneShapePointer,
    SphereNode,
    SphereNodePointer,
    fill_shape,
)
from cython.cimports.ur5e_ik.collision.primitives.primitive import Primitive
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, data, new_matrix

# An inner node is kept if it has so many leaves, and the one above it so many times as many.
MIN_LEAVES = cython.declare(cython.int, 4)
MIN_BRANCHING = cython.declare(cython.int, 3)


class SphereTrees(Workspace):
    """The shapes of a collision model's primitives, and room for the trees, which `add_tree` fills."""

    def __init__(self, model: CollisionModel) -> None:
        self.model = model
        count = model.primitive_count
        self.shapes = cython.cast(LaneShapePointer, self.reserve_unset(count * cython.sizeof(LaneShape)))
        for index in range(count):
            fill_shape(cython.cast(Primitive, model.primitives[index].primitive), self.shapes + index)
        max_nodes = 2 * model.arm_primitive_count
        self.nodes = cython.cast(SphereNodePointer, self.reserve_unset(max_nodes * cython.sizeof(SphereNode)))
        self.body_roots = self.keep_integers(np.zeros(model.arm_body_count))
        self.members = self.keep_integers(np.zeros(model.arm_body_count))

    def add_tree(self, bodies: list) -> cython.int:
        """Append the tree over these bodies of the arm, which are on one frame. Returns its root."""
        root = self.node_count
        boxes = new_matrix(len(bodies), 6)
        for member, body in enumerate(bodies):
            self.members[body] = member + 1
            enclosing: AabbTree = AabbTree(self._boxes_of(self.model.bodies + cython.cast(cython.int, body)))
            cython.cast(AlignedBoxPointer, data(boxes))[member] = enclosing.nodes.box
        self._add_bodies(AabbTree(boxes), 0, bodies, 0)
        return root

    def lowest_above(self, root: cython.int, first: cython.int, last: cython.int) -> cython.int:
        """The lowest node of a tree that has the nodes `first` and `last` in its subtree."""
        lowest = root
        for index in range(root, first + 1):
            if self.nodes[index].after > last:
                lowest = index
        return lowest

    def _add_bodies(self, splits: AabbTree, split: cython.int, bodies: list, leaves_above: cython.int) -> cython.int:
        """Append the subtree for one node of a tree over `bodies`."""
        item = splits.nodes[split].item
        if item >= 0:
            body = self.model.bodies + cython.cast(cython.int, bodies[item])
            self.body_roots[body.index] = self.node_count
            self._add_primitives(AabbTree(self._boxes_of(body)), 0, body, 0)
            return 0
        index: cython.int = NO_INDEX
        if is_worth_a_node(leaf_count(splits, split), leaves_above):
            index = self._open(SEVERAL, NO_INDEX)
            leaves_above = leaf_count(splits, split)
        self._add_bodies(splits, split + 1, bodies, leaves_above)
        self._add_bodies(splits, splits.nodes[split + 1].after, bodies, leaves_above)
        if index != NO_INDEX:
            self._close(index)
        return 0

    def _add_primitives(
        self, splits: AabbTree, split: cython.int, body: BodyPointer, leaves_above: cython.int
    ) -> cython.void:
        """Append the subtree for one node of a tree over a body's primitives."""
        member = self.members[body.index]
        item = splits.nodes[split].item
        if item >= 0:
            self._close(self._open(member, body.first + item))
            return
        index: cython.int = NO_INDEX
        if is_worth_a_node(leaf_count(splits, split), leaves_above):
            index = self._open(member, NO_INDEX)
            leaves_above = leaf_count(splits, split)
        self._add_primitives(splits, split + 1, body, leaves_above)
        self._add_primitives(splits, splits.nodes[split + 1].after, body, leaves_above)
        if index != NO_INDEX:
            self._close(index)

    def _boxes_of(self, body: BodyPointer) -> np.ndarray:
        """Rows of a centre and a half size, about each of a body's primitives, along its frame's axes."""
        low = cython.declare(cython.double[3])
        high = cython.declare(cython.double[3])
        i: cython.int
        boxes = new_matrix(body.end - body.first, 6)
        for index in range(body.first, body.end):
            low[:] = [INFINITY, INFINITY, INFINITY]
            high[:] = [-INFINITY, -INFINITY, -INFINITY]
            _include(self.shapes + index, low, high)
            box = data(boxes) + 6 * (index - body.first)
            for i in range(3):
                box[i] = 0.5 * (high[i] + low[i])
                box[3 + i] = 0.5 * (high[i] - low[i])
        return boxes

    def _open(self, member: cython.int, shape: cython.int) -> cython.int:
        """Append a node, and return its index. Append those below it next, and then `_close` it."""
        node = self.nodes + self.node_count
        node.member = member
        node.shape = shape
        self.node_count += 1
        return self.node_count - 1

    def _close(self, index: cython.int) -> cython.void:
        """Fit a node's sphere to the leaves from it up to the last node."""
        low = cython.declare(cython.double[3], [INFINITY, INFINITY, INFINITY])
        high = cython.declare(cython.double[3], [-INFINITY, -INFINITY, -INFINITY])
        i: cython.int
        node = self.nodes + index
        node.after = self.node_count
        for below in range(index, node.after):
            if self.nodes[below].shape != NO_INDEX:
                _include(self.shapes + self.nodes[below].shape, low, high)
        for i in range(3):
            node.centre[i] = 0.5 * (high[i] + low[i])

        node.radius = 0.0
        node.extent = 0.0
        for below in range(index, node.after):
            if self.nodes[below].shape != NO_INDEX:
                shape = self.shapes + self.nodes[below].shape
                extent = _furthest(shape, node.centre)
                node.extent = max(node.extent, extent)
                node.radius = max(node.radius, extent + shape.radius + shape.rounding)


def leaf_count(tree: AabbTree, index: cython.int) -> cython.int:
    """How many leaves are below a node, or 1 for a leaf."""
    return (tree.nodes[index].after - index + 1) // 2


def is_worth_a_node(leaves: cython.int, leaves_above: cython.int) -> cython.bint:
    """Whether to keep a node of a binary tree. Testing several children costs little more than testing two.

    `leaves_above` are those of the last node above it that was kept, or 0 for a root.
    """
    if leaves == 1 or leaves_above == 0:
        return True
    return leaves >= MIN_LEAVES and MIN_BRANCHING * leaves <= leaves_above


def _include(shape: LaneShapePointer, low: cython.p_double, high: cython.p_double) -> cython.void:
    """Widen the box from `low` to `high` to hold a capsule or a box."""
    i: cython.int
    k: cython.int
    for i in range(3):
        half_width: cython.double = shape.radius
        for k in range(3):
            half_width += fabs(shape.axes[k][i]) * shape.half_size[k]
        low[i] = min(low[i], shape.centre[i] - half_width)
        high[i] = max(high[i], shape.centre[i] + half_width)


def _furthest(shape: LaneShapePointer, point: cython.p_float) -> cython.double:
    """The distance from a point to the furthest corner of a box's core, or to the further end of a capsule's."""
    i: cython.int
    k: cython.int
    squared_distance = 0.0
    for i in range(3):
        offset: cython.double = shape.centre[i] - point[i]
        squared_distance += offset * offset
    for k in range(3):
        along = 0.0
        for i in range(3):
            along += shape.axes[k][i] * (shape.centre[i] - point[i])
        squared_distance += shape.half_size[k] * (shape.half_size[k] + 2.0 * fabs(along))
    return sqrt(squared_distance)

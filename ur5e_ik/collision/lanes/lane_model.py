"""A collision model as the kernel reads it. Like the model, these tables never change, so threads can share them."""

from collections import defaultdict

import cython
import numpy as np
from cython.cimports.libc.float import FLT_EPSILON
from cython.cimports.libc.math import fabs, sqrt
from cython.cimports.ur5e_ik.collision.aabb_tree import AabbTree
from cython.cimports.ur5e_ik.collision.collision_model import CollisionModel
from cython.cimports.ur5e_ik.collision.lanes.sphere_trees import SphereTrees, is_worth_a_node, leaf_count
from cython.cimports.ur5e_ik.collision.lanes.tables import (
    NO_INDEX,
    SEVERAL,
    BoxNode,
    BoxNodePointer,
    LaneFrame,
    LaneFramePointer,
    LanePairs,
    LanePairsPointer,
    LaneShape,
    LaneShapePointer,
    OtherKind,
    fill_pose,
    fill_shape,
    rounding_at,
)
from cython.cimports.ur5e_ik.collision.primitives.primitive import Primitive
from cython.cimports.ur5e_ik.model.kinematics import JointType
from cython.cimports.ur5e_ik.numerics.buffers import POSE_SIZE, Workspace


class ArmTables(Workspace):
    """All of a model but its table of obstacles: the frames, their shapes, and the pairs. No joint may be spherical."""

    def __init__(self, model: CollisionModel) -> None:
        self.model = model
        self.trees = SphereTrees(model)
        pair_bodies = self.keep_integers(np.zeros(model.pair_count + 1))
        pair_margins = self.reserve(model.pair_count)
        paired = set()  # the arm's bodies that are in some pair
        groups = defaultdict(list)  # the pairs, by their other body and the frame of their first
        for index in range(model.pair_count):
            pair = model.pairs + index
            pair_bodies[index] = pair.body.index
            pair_margins[index] = pair.margin
            paired.add(pair.body.index)
            if pair.other.index < model.arm_body_count:
                paired.add(pair.other.index)
            groups[pair.other.index, pair.body.frame].append(index)

        frame_count = model.kinematics.bodies
        bodies_on: list[list[int]] = [[] for _ in range(frame_count)]
        for body in sorted(paired):
            bodies_on[model.bodies[body].frame].append(body)
        frames = cython.cast(LaneFramePointer, self.reserve_unset(frame_count * cython.sizeof(LaneFrame)))
        for index in range(frame_count):
            self._fill_frame(frames + index, index, bodies_on[index])

        # The obstacles and the outer frames come first, since they are the likeliest to end a check.
        order = sorted(groups, reverse=True)
        entries = cython.cast(LanePairsPointer, self.reserve_unset(len(order) * cython.sizeof(LanePairs)))
        size = sum([1 + len(bodies_on[frame]) for _, frame in order])
        member_pairs = self.keep_integers(np.full(size + 1, NO_INDEX))
        self.arm.frames = frames
        first_pair: cython.int = 0
        for index in range(len(order)):
            entries[index].first_pair = first_pair
            self._fill_group(entries + index, groups[order[index]], member_pairs + first_pair)
            first_pair += 1 + len(bodies_on[entries[index].frame])

        self.arm.nq = model.kinematics.nq
        self.arm.frame_count = frame_count
        self.arm.group_count = len(order)
        self.arm.nodes = self.trees.nodes
        self.arm.shapes = self.trees.shapes
        self.arm.groups = entries
        self.arm.member_pairs = member_pairs
        self.arm.pair_bodies = pair_bodies
        self.arm.pair_margins = pair_margins

    def _fill_frame(self, frame: LaneFramePointer, index: cython.int, bodies: list) -> cython.int:
        """Fill the entry of a kinematic body, and add the tree over the collision bodies that are fixed to it."""
        kinematics = self.model.kinematics
        frame.parent = kinematics.parent[index]
        frame.coordinate = kinematics.coordinate[index]
        frame.is_prismatic = kinematics.joint_type[index] == JointType.PRISMATIC
        frame.multiplier = kinematics.multiplier[index]
        frame.offset = kinematics.offset[index]
        fill_pose(kinematics.origin + POSE_SIZE * index, frame.origin, frame.axes[0])
        frame.is_aligned = _is_identity(frame.axes[0])
        frame.length = _length(frame.origin)
        frame.root = NO_INDEX
        frame.reach = 0.0
        if bodies:
            frame.root = self.trees.add_tree(bodies)
            root = self.trees.nodes + frame.root
            frame.reach = _length(root.centre) + root.extent
        return 0

    def _fill_group(self, group: LanePairsPointer, pairs: list, member_pairs: cython.p_int) -> cython.int:
        """Fill the entry for the pairs of one frame with one other body, and that frame's `member_pairs`."""
        index: cython.int
        trees = self.trees
        first_root: cython.int = trees.node_count
        last_root: cython.int = 0
        group.margin = 0.0
        member_pairs[SEVERAL] = 0
        for index in pairs:
            pair = self.model.pairs + index
            member_pairs[trees.members[pair.body.index]] = index
            group.margin = max(group.margin, pair.margin)
            first_root = min(first_root, trees.body_roots[pair.body.index])
            last_root = max(last_root, trees.body_roots[pair.body.index])
        group.frame = pair.body.frame
        group.root = trees.lowest_above(self.arm.frames[group.frame].root, first_root, last_root)

        other = pair.other
        group.other_shape = other.enclosing
        group.other_frame = other.frame
        if other.is_table:
            group.other_kind = OtherKind.OTHER_TABLE
        elif other.index >= self.model.arm_body_count:
            group.other_kind = OtherKind.OTHER_FIXED
        else:
            group.other_kind = OtherKind.OTHER_ARM
            group.other_root = trees.body_roots[other.index]
            ancestor = group.frame
            while ancestor > other.frame:
                ancestor = self.arm.frames[ancestor].parent
            group.is_other_above = ancestor == other.frame
        return 0


class LaneModel(Workspace):
    """The tables of a whole `collision_model`. Those of the arm may be shared, if it was made by `with_table`."""

    def __init__(self, collision_model: CollisionModel, arm_tables: ArmTables | None = None) -> None:
        self.collision_model = collision_model
        self.arm_tables = ArmTables(collision_model) if arm_tables is None else arm_tables

        table = collision_model.table
        shapes = cython.cast(LaneShapePointer, self.reserve_unset(table.count * cython.sizeof(LaneShape)))
        for index in range(table.count):
            fill_shape(cython.cast(Primitive, table.entries[index].primitive), shapes + index)
            shapes[index].radius = table.entries[index].growth

        size = table.tree.node_count * cython.sizeof(BoxNode)
        self.nodes = cython.cast(BoxNodePointer, self.reserve_unset(size))
        if table.count > 0:
            self._add_nodes(table.tree, 0, 0)
        self.obstacles.arm_body_count = table.arm_body_count
        self.obstacles.nodes = self.nodes
        self.obstacles.shapes = shapes
        self.obstacles.is_exempt = table.is_exempt

    def _add_nodes(self, tree: AabbTree, index: cython.int, leaves_above: cython.int) -> cython.void:
        """Append a subtree of the table's own. `leaves_above` are those of the last node above it that was kept."""
        i: cython.int
        source = tree.nodes + index
        leaves = leaf_count(tree, index)
        node = self.nodes + self.obstacles.node_count
        is_kept = is_worth_a_node(leaves, leaves_above)
        if is_kept:
            self.obstacles.node_count += 1
            leaves_above = leaves
        if leaves > 1:
            self._add_nodes(tree, index + 1, leaves_above)
            self._add_nodes(tree, tree.nodes[index + 1].after, leaves_above)
        if is_kept:
            node.after = self.obstacles.node_count
            node.obstacle = source.item
            rounding = rounding_at(source.box.centre, source.box.half_size)
            for i in range(3):
                node.centre[i] = source.box.centre[i]
                node.half_size[i] = source.box.half_size[i] + rounding


def _is_identity(axes: cython.p_float) -> cython.bint:
    """Whether a 3 x 3 matrix is, to single precision."""
    i: cython.int
    deviation = 0.0
    for i in range(9):
        deviation += fabs(axes[i] - (1.0 if i % 4 == 0 else 0.0))
    return deviation < FLT_EPSILON


def _length(vector: cython.p_float) -> cython.double:
    return sqrt(vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2])

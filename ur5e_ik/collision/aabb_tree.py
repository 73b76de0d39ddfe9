"""The broad phase for obstacles: a balanced tree of boxes along the base's axes, searched for what is near a segment.

The tree is fixed by the order of its leaves. So one whose obstacles have moved a little is made again from the same
order, in a time of N, and only sorting takes N log N.

C. Ericson, "Real-Time Collision Detection", 2005, chapter 6, and section 5.3.3 for the separating axes.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, fabs, sqrt
from cython.cimports.libcpp.algorithm import nth_element
from cython.cimports.ur5e_ik.collision.aabb_tree import AabbNode, AabbNodePointer, TreeWalkPointer
from cython.cimports.ur5e_ik.collision.broad_phase import AlignedBoxPointer
from cython.cimports.ur5e_ik.collision.primitives.primitive import SegmentPointer
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, as_rows, data, new_vector

TINY = cython.declare(cython.double, 1e-150)  # keeps a divisor from being zero
# Each box is this much larger, in m, so that rounding cannot leave a child outside it.
ROUNDING = cython.declare(cython.double, 1e-9)


class AabbTree(Workspace):
    """Over N `boxes`, each a row of its centre and its half size, in m. `order` is that of an earlier tree, or None."""

    def __init__(self, boxes: np.ndarray, order: np.ndarray | None = None) -> None:
        rows = as_rows(boxes, 6, "boxes")
        count: cython.int = len(rows)
        aligned = cython.cast(AlignedBoxPointer, data(rows))
        self.order = np.arange(count, dtype=np.intc) if order is None else order
        items = cython.cast(cython.p_int, data(self.order))
        if order is None:
            scratch = new_vector(count)
            _sort_into_halves(aligned, items, count, data(scratch))
        self.nodes = cython.cast(AabbNodePointer, self.reserve_unset(2 * count * cython.sizeof(AabbNode)))
        if count > 0:
            self._build(aligned, items, count)

    def next_near(self, walk: TreeWalkPointer, within: cython.double) -> cython.int:
        """The next item whose box may be nearer to the walk's segment than `within`, or -1 if there is none."""
        while walk.node < self.node_count:
            node = self.nodes + walk.node
            gap = _gap(cython.address(node.box), walk, within)
            walk.tests += 1
            if gap >= within:
                walk.least_gap = min(walk.least_gap, gap)
                walk.node = node.after
            else:
                walk.node += 1
                if node.item >= 0:
                    return node.item
        return -1

    def _build(self, boxes: AlignedBoxPointer, items: cython.p_int, count: cython.int) -> cython.void:
        """Append the node of these items, and all below it."""
        i: cython.int
        node = self.nodes + self.node_count
        self.node_count += 1
        if count == 1:
            node.item = items[0]
            node.box = boxes[node.item]
        else:
            half: cython.int = count // 2
            first = cython.address(self.nodes[self.node_count].box)
            self._build(boxes, items, half)
            second = cython.address(self.nodes[self.node_count].box)
            self._build(boxes, items + half, count - half)
            node.item = -1
            for i in range(3):
                low = min(first.centre[i] - first.half_size[i], second.centre[i] - second.half_size[i])
                high = max(first.centre[i] + first.half_size[i], second.centre[i] + second.half_size[i])
                node.box.centre[i] = 0.5 * (high + low)
                node.box.half_size[i] = 0.5 * (high - low) + ROUNDING
        node.after = self.node_count


def start_walk(segment: SegmentPointer, walk: TreeWalkPointer) -> cython.void:
    """Fill `walk`, for `next_near` to go through any tree."""
    span = cython.declare(cython.double[3])
    i: cython.int
    walk.node = 0
    walk.tests = 0
    walk.least_gap = INFINITY
    for i in range(3):
        span[i] = segment.end[i] - segment.start[i]
        walk.middle[i] = segment.start[i] + 0.5 * span[i]
        walk.half_span[i] = 0.5 * fabs(span[i])
    for i in range(3):
        j: cython.int = (i + 1) % 3
        k: cython.int = (i + 2) % 3
        scale = 1.0 / (sqrt(span[j] * span[j] + span[k] * span[k]) + TINY)
        walk.across[i][0] = scale * span[k]
        walk.across[i][1] = -scale * span[j]


def _gap(box: AlignedBoxPointer, walk: TreeWalkPointer, within: cython.double) -> cython.double:
    """A lower bound on a box's distance from the segment: the widest gap on six axes, or on three if that will do."""
    offset = cython.declare(cython.double[3])
    i: cython.int
    gap = -INFINITY
    for i in range(3):
        offset[i] = walk.middle[i] - box.centre[i]
        gap = max(gap, fabs(offset[i]) - box.half_size[i] - walk.half_span[i])
    if gap >= within:
        return gap
    for i in range(3):
        j: cython.int = (i + 1) % 3
        k: cython.int = (i + 2) % 3
        normal_j = walk.across[i][0]
        normal_k = walk.across[i][1]
        half_width = fabs(normal_j) * box.half_size[j] + fabs(normal_k) * box.half_size[k]
        gap = max(gap, fabs(normal_j * offset[j] + normal_k * offset[k]) - half_width)
    return gap


def _sort_into_halves(
    boxes: AlignedBoxPointer, items: cython.p_int, count: cython.int, scratch: cython.p_double
) -> cython.void:
    """Reorder `items` so that the first half are the lower along the axis on which they spread most, and so on down."""
    index: cython.int
    i: cython.int
    if count <= 2:
        return
    axis: cython.int = 0
    widest = -1.0
    for i in range(3):
        low = INFINITY
        high = -INFINITY
        for index in range(count):
            low = min(low, boxes[items[index]].centre[i])
            high = max(high, boxes[items[index]].centre[i])
        if high - low > widest:
            widest = high - low
            axis = i

    half: cython.int = count // 2
    for index in range(count):
        scratch[index] = boxes[items[index]].centre[axis]
    nth_element(scratch, scratch + half, scratch + count)
    median = scratch[half]
    front: cython.int = 0
    for index in range(count):
        if boxes[items[index]].centre[axis] < median:
            items[index], items[front] = items[front], items[index]
            front += 1
    for index in range(front, count):
        if front < half and boxes[items[index]].centre[axis] == median:
            items[index], items[front] = items[front], items[index]
            front += 1
    _sort_into_halves(boxes, items, half, scratch)
    _sort_into_halves(boxes, items + half, count - half, scratch)

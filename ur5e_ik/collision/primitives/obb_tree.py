"""A tree of oriented bounding boxes over triangles or points, which finds the nearest of them exactly.

Each box lies along the principal axes of what it holds. So that of a flat patch has no thickness, however the patch is
tilted, and its distance is all but that of the patch: a search opens few boxes. The elements are split at their median,
along the box's longest side.

S. Gottschalk, M. C. Lin and D. Manocha, "OBBTree: A Hierarchical Structure for Rapid Interference Detection", 1996.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, NAN, copysign, fabs, isnan, sqrt
from cython.cimports.libc.string import memcpy
from cython.cimports.libcpp.algorithm import nth_element
from cython.cimports.ur5e_ik.collision.primitives.box import box_gap, segment_to_box
from cython.cimports.ur5e_ik.collision.primitives.obb_tree import ObbNode, ObbNodePointer, ProbePointer
from cython.cimports.ur5e_ik.collision.primitives.primitive import (
    WORK_OF_A_BOUND,
    WORK_OF_A_DISTANCE,
    OrientedBoxPointer,
    Witness,
    WitnessPointer,
    dot3,
)
from cython.cimports.ur5e_ik.collision.primitives.triangle import (
    box_to_point,
    box_to_triangle,
    segment_to_point,
    segment_to_triangle,
)
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, data, new_vector
from numpy.typing import ArrayLike

TRIANGLES_IN_A_LEAF = 4
POINTS_IN_A_LEAF = 16
TIE = cython.declare(cython.double, 1e-13)  # m; a box that could be nearer by no more than this is not opened
MAX_SAMPLES = cython.declare(cython.int, 64)  # about so many points give a box its axes
JACOBI_SWEEPS = cython.declare(cython.int, 4)  # any axes give a true bound, so they need not converge
NEGLIGIBLE = cython.declare(cython.double, 1e-13)  # a covariance's entry, over the sum of its two diagonal ones


class ObbTree(Workspace):
    """Over `elements`: N x 3 x 3 corners of triangles, or N x 1 x 3 points, finite and in m. N must be positive.

    It never changes. It is built without the GIL, in a time of N log N.
    """

    def __init__(self, elements: ArrayLike) -> None:
        self.elements = np.array(elements, dtype=np.float64, order="C")
        if self.elements.shape[1:] not in ((3, 3), (1, 3)) or not len(self.elements):
            raise ValueError(f"elements must be N x 3 x 3 or N x 1 x 3, not {self.elements.shape}")
        count: cython.int = len(self.elements)
        self.values = data(self.elements)
        self.element_size = self.elements[0].size
        self.leaf_size = POINTS_IN_A_LEAF if self.element_size == 3 else TRIANGLES_IN_A_LEAF
        max_nodes = 4 * (count // self.leaf_size) + 1  # a leaf is at least half full
        self.nodes = cython.cast(ObbNodePointer, self.reserve_unset(max_nodes * cython.sizeof(ObbNode)))
        keys = new_vector(count)
        scratch = new_vector(count)
        key_values = data(keys)
        scratch_values = data(scratch)
        with cython.nogil:
            self._build(0, count, key_values, scratch_values)
        self.elements.flags.writeable = False

    def __reduce__(self) -> tuple:
        # The nodes go along, or the copy would sort its elements anew, and break ties another way.
        # They are an array, which can travel outside the pickle, so that sending a large tree does not hold the GIL.
        size: cython.size_t = self.node_count * cython.sizeof(ObbNode)
        nodes = new_vector(size // cython.sizeof(cython.double))
        target = data(nodes)
        with cython.nogil:
            memcpy(target, self.nodes, size)
        return _empty_tree, (), (self.elements, self.leaf_size, nodes)

    def __setstate__(self, state: tuple) -> None:
        self.elements, self.leaf_size, nodes = state
        self.values = data(self.elements)
        self.element_size = self.elements[0].size
        self.node_count = nodes.nbytes // cython.sizeof(ObbNode)
        self.nodes = cython.cast(ObbNodePointer, self.reserve_unset(nodes.nbytes))
        memcpy(self.nodes, data(nodes), nodes.nbytes)

    def distance(self, probe: ProbePointer, witness: WitnessPointer) -> cython.double:
        """From a segment or a box to the nearest element, in m, or `witness.cutoff` if none is nearer."""
        bound = _bound(cython.address(self.nodes.box), probe, witness)
        if isnan(bound):
            return NAN
        if bound > 0.0 and bound >= witness.cutoff:
            return bound
        return self._search(0, probe, witness.cutoff, witness)

    def _search(
        self, index: cython.int, probe: ProbePointer, least: cython.double, witness: WitnessPointer
    ) -> cython.double:
        """The lesser of `least` and the distance of a node's elements. The nearer child is searched first."""
        node = self.nodes + index
        if least == -INFINITY:
            return least
        if node.second_child == 0:
            least = self._search_leaf(node, probe, least, witness)
            return -INFINITY if witness.is_any_enough and least < witness.cutoff else least
        near: cython.int = index + 1
        far: cython.int = node.second_child
        near_bound = _bound(cython.address(self.nodes[near].box), probe, witness)
        far_bound = _bound(cython.address(self.nodes[far].box), probe, witness)
        if far_bound < near_bound:
            near, far = far, near
            near_bound, far_bound = far_bound, near_bound

        # How deep a probe is in a box says nothing of how deep it is in an element, so a box that is touched is opened.
        if near_bound <= 0.0 or near_bound < least - TIE:
            least = self._search(near, probe, least, witness)
        if far_bound <= 0.0 or far_bound < least - TIE:
            least = self._search(far, probe, least, witness)
        return least

    def _search_leaf(
        self, node: ObbNodePointer, probe: ProbePointer, least: cython.double, witness: WitnessPointer
    ) -> cython.double:
        index: cython.Py_ssize_t
        for index in range(node.begin, node.end):
            element = self.values + self.element_size * index
            if self.element_size == 3:
                witness.work += WORK_OF_A_BOUND
                if probe.segment == cython.NULL:
                    least = box_to_point(probe.box, element, least, witness)
                else:
                    least = segment_to_point(probe.segment, element, least, witness)
            else:
                witness.work += WORK_OF_A_DISTANCE
                if probe.segment == cython.NULL:
                    least = box_to_triangle(probe.box, element, least, witness)
                else:
                    least = segment_to_triangle(probe.segment, element, least, witness)
        return least

    def _build(
        self, begin: cython.int, end: cython.int, keys: cython.p_double, scratch: cython.p_double
    ) -> cython.void:
        """Append the node of these elements, and all below it. `keys` and `scratch` have room for N numbers."""
        node = self.nodes + self.node_count
        self.node_count += 1
        node.begin = begin
        node.end = end
        node.second_child = 0
        first = self.values + cython.cast(cython.Py_ssize_t, self.element_size) * begin
        _fit_box(first, (end - begin) * (self.element_size // 3), cython.address(node.box))
        if end - begin > self.leaf_size:
            middle: cython.int = (begin + end) // 2
            self._split(node, middle, keys, scratch)
            self._build(begin, middle, keys, scratch)
            node.second_child = self.node_count
            self._build(middle, end, keys, scratch)

    def _split(
        self, node: ObbNodePointer, middle: cython.int, keys: cython.p_double, scratch: cython.p_double
    ) -> cython.void:
        """Reorder a node's elements, so that those before `middle` are the lower along its longest side."""
        index: cython.Py_ssize_t
        i: cython.int
        size = self.element_size
        longest: cython.int = 0
        for i in range(1, 3):
            if node.box.half_size[i] > node.box.half_size[longest]:
                longest = i
        for index in range(node.begin, node.end):
            keys[index] = 0.0
            for i in range(0, size, 3):
                keys[index] += dot3(self.values + size * index + i, node.box.axes[longest])
            scratch[index] = keys[index]
        nth_element(scratch + node.begin, scratch + middle, scratch + node.end)
        median = scratch[middle]

        # First those below the median move to the front, and then as many that equal it as there is room for.
        front: cython.Py_ssize_t = node.begin
        for index in range(node.begin, node.end):
            if keys[index] < median:
                self._swap(index, front, keys)
                front += 1
        index = front
        while front < middle:
            if keys[index] == median:
                self._swap(index, front, keys)
                front += 1
            index += 1

    def _swap(self, one: cython.Py_ssize_t, other: cython.Py_ssize_t, keys: cython.p_double) -> cython.void:
        i: cython.int
        first = self.values + self.element_size * one
        second = self.values + self.element_size * other
        keys[one], keys[other] = keys[other], keys[one]
        for i in range(self.element_size):
            first[i], second[i] = second[i], first[i]


def _empty_tree() -> ObbTree:
    """For `__setstate__` to fill."""
    return ObbTree.__new__(ObbTree)


def _bound(box: OrientedBoxPointer, probe: ProbePointer, witness: WitnessPointer) -> cython.double:
    """A lower bound on the probe's distance from what is in a box, if it is positive."""
    unused = cython.declare(Witness)
    witness.work += WORK_OF_A_DISTANCE
    if probe.segment == cython.NULL:
        return box_gap(probe.box, box)
    return segment_to_box(probe.segment, box, cython.address(unused))


def _fit_box(points: cython.p_double, count: cython.int, out: OrientedBoxPointer) -> cython.void:
    """The least box along the principal axes of `count` points that holds them all."""
    mean = cython.declare(cython.double[3])
    covariance = cython.declare(cython.double[9])
    low = cython.declare(cython.double[3])
    high = cython.declare(cython.double[3])
    index: cython.Py_ssize_t
    i: cython.int
    k: cython.int
    for i in range(3):
        mean[i] = 0.0
        low[i] = INFINITY
        high[i] = -INFINITY
        for k in range(3):
            covariance[3 * i + k] = 0.0

    # Some of the points are enough to find the axes. They are taken relative to the first, against cancellation.
    stride: cython.int = (count // MAX_SAMPLES) | 1
    samples: cython.int = (count - 1) // stride + 1
    for sample in range(samples):
        index = sample * stride
        for i in range(3):
            offset = points[3 * index + i] - points[i]
            mean[i] += offset
            for k in range(3):
                covariance[3 * i + k] += offset * (points[3 * index + k] - points[k])
    for i in range(3):
        for k in range(3):
            covariance[3 * i + k] -= mean[i] * mean[k] / samples
    _principal_axes(covariance, out)

    for index in range(count):
        for i in range(3):
            position = dot3(points + 3 * index, out.axes[i])
            low[i] = min(low[i], position)
            high[i] = max(high[i], position)
    for i in range(3):
        out.half_size[i] = 0.5 * (high[i] - low[i])
        out.centre[i] = 0.0
        for k in range(3):
            out.centre[i] += 0.5 * (high[k] + low[k]) * out.axes[k][i]


def _principal_axes(covariance: cython.p_double, out: OrientedBoxPointer) -> cython.void:
    """Set a box's axes to the eigenvectors of a 3 x 3 `covariance`, by Jacobi's rotations, which overwrite it."""
    turn: cython.int
    i: cython.int
    k: cython.int
    for i in range(3):
        for k in range(3):
            out.axes[i][k] = 1.0 if i == k else 0.0
    for turn in range(3 * JACOBI_SWEEPS):
        p: cython.int = turn % 3
        q: cython.int = (turn + 1) % 3
        off_diagonal = covariance[3 * p + q]
        if fabs(off_diagonal) <= NEGLIGIBLE * fabs(covariance[4 * p] + covariance[4 * q]):
            continue
        cotangent = (covariance[4 * q] - covariance[4 * p]) / (2.0 * off_diagonal)  # of twice the angle
        tangent = copysign(1.0, cotangent) / (fabs(cotangent) + sqrt(cotangent * cotangent + 1.0))
        cosine = 1.0 / sqrt(tangent * tangent + 1.0)
        sine = tangent * cosine
        for k in range(3):
            _rotate(covariance + 3 * k + p, covariance + 3 * k + q, cosine, sine)
        for k in range(3):
            _rotate(covariance + 3 * p + k, covariance + 3 * q + k, cosine, sine)
            _rotate(cython.address(out.axes[p][k]), cython.address(out.axes[q][k]), cosine, sine)


def _rotate(a: cython.p_double, b: cython.p_double, cosine: cython.double, sine: cython.double) -> cython.void:
    """Turn the pair of numbers at `a` and `b`."""
    first = a[0]
    a[0] = cosine * first - sine * b[0]
    b[0] = sine * first + cosine * b[0]

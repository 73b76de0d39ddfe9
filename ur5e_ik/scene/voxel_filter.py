"""Thins a point cloud to one point for each cube of a grid, and leaves out the arm's own. It runs without the GIL.

A voxel's point is the centre of the box about all the points that fell into it. That box lies within the voxel, so no
point is further from its centre than half of the voxel's diagonal: a ball of that radius covers them all.

The voxels are in a hash table, so time and memory grow with the points, and not with the volume.
"""

import math
from collections.abc import Sequence

import cython
import numpy as np
from cython.cimports import numpy as cnp
from cython.cimports.libc.math import INFINITY, isfinite, sqrt
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.ur5e_ik.collision.primitives.frame import point_into
from cython.cimports.ur5e_ik.collision.primitives.primitive import Primitive, dot3, subtract3
from cython.cimports.ur5e_ik.numerics.buffers import Workspace, as_pose, as_rows, data, new_matrix
from cython.cimports.ur5e_ik.scene.voxel_filter import (
    OFF_THE_ARM,
    ON_THE_ARM,
    PARTLY_ON_THE_ARM,
    ArmPrimitive,
    ArmPrimitivePointer,
    PlacedBody,
    PlacedBodyPointer,
    Rows,
    RowsPointer,
    Voxel,
    VoxelPointer,
)

from ur5e_ik.collision.shapes import CollisionBody

cnp.import_array()

HALF_DIAGONAL = math.sqrt(3.0) / 2.0  # of a cube with sides of 1
_HALF_DIAGONAL = cython.declare(cython.double, HALF_DIAGONAL)
# A voxel's key holds its three indices, each of so many bits. They count from `MIDDLE_INDEX` at the grid's centre.
INDEX_BITS = cython.declare(cython.int, 21)
INDEX_MASK = cython.declare(int64_t, 2**21 - 1)
MIDDLE_INDEX = cython.declare(cython.double, 2.0**20)
_SLOTS_PER_VOXEL = cython.declare(cython.int, 4)  # at least, so that few keys collide
_FIRST_SLOT_BITS = 10
HASH_MULTIPLIER = cython.declare(uint64_t, 0x9E3779B97F4A7C15)  # 2^64 over the golden ratio: Fibonacci hashing


class PlacedArm(Workspace):
    """The arm's collision `bodies`, each at one of the 4x4 `poses` of its kinematic body. One may come twice."""

    def __init__(self, bodies: Sequence[CollisionBody], poses: Sequence[np.ndarray]) -> None:
        self.shapes: list = []
        self.body_count = len(bodies)
        self.bodies = cython.cast(PlacedBodyPointer, self.reserve_unset(len(bodies) * cython.sizeof(PlacedBody)))
        size = sum([len(body.primitives) for body in bodies]) * cython.sizeof(ArmPrimitive)
        self.primitives = cython.cast(ArmPrimitivePointer, self.reserve_unset(size))
        for index in range(self.body_count):
            pose = poses[index]
            *centre, radius = bodies[index].sphere
            placed = self.bodies + index
            placed.pose = self.keep(pose)
            placed.sphere = [*(pose[:3, :3] @ centre + pose[:3, 3]), radius]
            placed.begin = len(self.shapes)
            for shape in bodies[index].primitives:
                primitive = self.primitives + len(self.shapes)
                primitive.shape = cython.cast(cython.p_void, cython.cast(Primitive, shape, typecheck=True))
                primitive.pose = placed.pose
                self.shapes.append(shape)
            placed.end = len(self.shapes)

    def distance(self, point: cython.p_double, cutoff: cython.double, nearest: cython.p_int) -> cython.double:
        """From a point in `world` to the arm, in m, or `cutoff` if that is less. Otherwise it sets `nearest`."""
        offset = cython.declare(cython.double[3])
        least = cutoff
        for index in range(self.body_count):
            body = self.bodies + index
            subtract3(point, body.sphere, offset)
            if sqrt(dot3(offset, offset)) - body.sphere[3] >= least:
                continue
            for primitive in range(body.begin, body.end):
                distance = self.distance_to(primitive, point)
                if distance < least:
                    least = distance
                    nearest[0] = primitive
        return least

    def distance_to(self, primitive: cython.int, point: cython.p_double) -> cython.double:
        """The signed distance of a point in `world` from one primitive, in m."""
        local = cython.declare(cython.double[3])
        shape = self.primitives[primitive].shape
        point_into(self.primitives[primitive].pose, point, local)
        return cython.cast(Primitive, shape).point_distance(local) - cython.cast(Primitive, shape).radius


class VoxelGrid(Workspace):
    """At most `capacity` voxels with sides of `size`, within `reach` of `centre`. Lengths are in m, in `world`.

    Points that are nearer to the `arm` than `padding` are its own.
    """

    def __init__(
        self,
        size: cython.double,
        centre: np.ndarray,
        reach: cython.double,
        arm: PlacedArm,
        padding: cython.double,
        capacity: cython.int,
    ) -> None:
        self.size = size
        self.centre = centre.tolist()
        self.reach = min(reach, size * (MIDDLE_INDEX - 2.0))  # so that a neighbour's index fits a key too
        self.arm = arm
        self.padding = padding
        self.capacity = capacity
        self.voxels = cython.cast(VoxelPointer, self.reserve_unset(capacity * cython.sizeof(Voxel)))
        max_slots = max(2 * _SLOTS_PER_VOXEL * capacity, 1 << _FIRST_SLOT_BITS)
        self.slots = cython.cast(cython.p_int, self.reserve_unset(max_slots * cython.sizeof(cython.int)))
        self._rehash(_FIRST_SLOT_BITS)

    def add(self, points: np.ndarray, pose: np.ndarray) -> bool:
        """Add N x 3 points, which are in a frame at the 4x4 `pose`. False if the voxels ran out.

        It passes over what cameras write for a pixel without a depth: numbers that are not finite, or three zeros.
        """
        # Floats are read where they are, since converting them first would take as long as all the rest.
        if points.dtype != np.float32 or np.shape(points)[1:] != (3,):
            points = as_rows(points, 3, "the points")
        rows = cython.declare(Rows)
        rows.first = cnp.PyArray_BYTES(points)
        rows.count = len(points)
        rows.row_stride = cnp.PyArray_STRIDE(points, 0)
        rows.column_stride = cnp.PyArray_STRIDE(points, 1)
        rows.is_single = points.dtype == np.float32
        matrix = as_pose(pose, "the cloud's frame")
        pose_values = data(matrix)
        with cython.nogil:
            has_room = self._add(cython.address(rows), pose_values)
        return has_room

    def centres(self, min_points: cython.int) -> np.ndarray:
        """The voxels' points, as rows, but for those with under `min_points` in them and their 26 neighbours."""
        rows = new_matrix(self.count, 3)
        out = data(rows)
        with cython.nogil:
            count = self._write_centres(min_points, out)
        return rows[:count]

    def _add(self, points: RowsPointer, pose: cython.p_double) -> cython.bint:
        given = cython.declare(cython.double[3])
        point = cython.declare(cython.double[3])
        offset = cython.declare(cython.double[3])
        i: cython.int
        key: int64_t
        voxel: VoxelPointer = cython.NULL
        per_metre = 1.0 / self.size
        for row in range(points.count):
            _read_row(points, row, given)
            squared_range = dot3(given, given)
            if squared_range == 0.0 or not isfinite(squared_range):
                continue
            self.valid_points += 1
            for i in range(3):
                point[i] = dot3(pose + 4 * i, given) + pose[4 * i + 3]
            subtract3(point, self.centre, offset)
            if not dot3(offset, offset) <= self.reach * self.reach:
                continue

            key = 0
            for i in range(3):
                key = (key << INDEX_BITS) | cython.cast(int64_t, offset[i] * per_metre + MIDDLE_INDEX)
            if voxel == cython.NULL or voxel.key != key:  # an image's next pixel is mostly in the same one
                slot = self._slot_of(key)
                if slot[0] == 0:
                    if self.count == self.capacity:
                        return False
                    self._open(self.voxels + self.count, key)
                    self.count += 1
                    slot[0] = self.count
                voxel = self.voxels + slot[0] - 1
                if _SLOTS_PER_VOXEL * self.count > 1 << self.slot_bits:
                    self._rehash(self.slot_bits + 1)

            if not self._is_on_the_arm(voxel, point):
                voxel.count += 1
                for i in range(3):
                    voxel.low[i] = min(voxel.low[i], point[i])
                    voxel.high[i] = max(voxel.high[i], point[i])
        return True

    def _slot_of(self, key: int64_t) -> cython.p_int:
        """The slot that holds this key's voxel, or else the empty one that would."""
        index: cython.int = (cython.cast(uint64_t, key) * HASH_MULTIPLIER) >> (64 - self.slot_bits)
        while self.slots[index] != 0 and self.voxels[self.slots[index] - 1].key != key:
            index = (index + 1) & ((1 << self.slot_bits) - 1)
        return self.slots + index

    def _rehash(self, slot_bits: cython.int) -> cython.void:
        """Enter the voxels in a table of another size. One that is no larger than it must be stays in the cache."""
        self.slot_bits = slot_bits
        memset(self.slots, 0, cython.sizeof(cython.int) << slot_bits)
        for index in range(self.count):
            self._slot_of(self.voxels[index].key)[0] = index + 1

    def _open(self, voxel: VoxelPointer, key: int64_t) -> cython.void:
        """Make an empty voxel. One measurement from its centre spares most of its points their own."""
        middle = cython.declare(cython.double[3])
        i: cython.int
        voxel.key = key
        voxel.count = 0
        for i in range(3):
            index = (key >> (INDEX_BITS * (2 - i))) & INDEX_MASK
            middle[i] = self.centre[i] + (index - MIDDLE_INDEX + 0.5) * self.size
            voxel.low[i] = INFINITY
            voxel.high[i] = -INFINITY
        radius = _HALF_DIAGONAL * self.size
        cutoff = self.padding + radius
        distance = self.arm.distance(middle, cutoff, cython.address(voxel.nearest))
        if distance >= cutoff:
            voxel.place = OFF_THE_ARM
        elif distance < self.padding - radius:
            voxel.place = ON_THE_ARM
        else:
            voxel.place = PARTLY_ON_THE_ARM

    def _is_on_the_arm(self, voxel: VoxelPointer, point: cython.p_double) -> cython.bint:
        unused = cython.declare(cython.int)
        if voxel.place != PARTLY_ON_THE_ARM:
            return voxel.place == ON_THE_ARM
        if self.arm.distance_to(voxel.nearest, point) < self.padding:
            return True
        return self.arm.distance(point, self.padding, cython.address(unused)) < self.padding

    def _write_centres(self, min_points: cython.int, out: cython.p_double) -> cython.int:
        """Returns how many it has written."""
        i: cython.int
        written: cython.int = 0
        for index in range(self.count):
            voxel = self.voxels + index
            if voxel.count == 0 or (voxel.count < min_points and self._points_around(voxel) < min_points):
                continue
            for i in range(3):
                out[3 * written + i] = 0.5 * (voxel.low[i] + voxel.high[i])
            written += 1
        return written

    def _points_around(self, voxel: VoxelPointer) -> cython.int:
        """How many are in the 3 x 3 x 3 voxels about this one."""
        x: int64_t
        y: int64_t
        z: int64_t
        stride: int64_t = INDEX_MASK + 1
        total: cython.int = 0
        for x in range(-1, 2):
            for y in range(-1, 2):
                for z in range(-1, 2):
                    number = self._slot_of(voxel.key + (x * stride + y) * stride + z)[0]
                    if number != 0:
                        total += self.voxels[number - 1].count
        return total


def _read_row(rows: RowsPointer, row: cython.Py_ssize_t, out: cython.p_double) -> cython.void:
    single = cython.declare(cython.float)
    i: cython.int
    for i in range(3):
        source = rows.first + row * rows.row_stride + i * rows.column_stride
        if rows.is_single:
            memcpy(cython.address(single), source, cython.sizeof(cython.float))
            out[i] = single
        else:
            memcpy(out + i, source, cython.sizeof(cython.double))

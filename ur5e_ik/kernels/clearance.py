"""Everything the arm must keep clear of, as one list of signed distances with gradients."""

from typing import Any

import cython
import numpy as np
from cython.cimports.ur5e_ik.kernels.algebra import clear, transposed_times
from cython.cimports.ur5e_ik.kernels.arrays import Workspace, as_vector, data, new_vector
from cython.cimports.ur5e_ik.kernels.spatial import transform_point
from cython.cimports.ur5e_ik.kernels.tree import Tree

ROUNDING = cython.declare(cython.double, 1e-12)


class Clearance(Workspace):
    """Positive is safe. First each coordinate's lower and upper limit, then each guarded point against each plane."""

    def __init__(self, tree: Tree, points: Any, planes: Any) -> None:
        self.tree = tree
        self.point_count, self.plane_count = len(points), len(planes)
        self.point_body = self.keep_integers([point.body for point in points])
        self.point_offset = self.keep([point.offset[:3, 3] for point in points])
        self.planes = self.keep(planes)
        self.limit_count = 2 * tree.size
        self.count = self.limit_count + self.point_count * self.plane_count

    def measure(self, q: cython.p_double, frames: cython.p_double, out: cython.p_double) -> cython.void:
        point = cython.declare(cython.double[3])
        for i in range(self.tree.size):
            out[2 * i], out[2 * i + 1] = q[i] - self.tree.lower[i], self.tree.upper[i] - q[i]
        out += self.limit_count
        for i in range(self.point_count):
            transform_point(frames + 12 * self.point_body[i], self.point_offset + 3 * i, 1, point)
            for j in range(self.plane_count):
                plane = self.planes + 4 * j
                out[j] = -(plane[0] * point[0] + plane[1] * point[1] + plane[2] * point[2] + plane[3])
            out += self.plane_count

    def gradient(
        self, frames: cython.p_double, index: cython.int, scratch: cython.p_double, out: cython.p_double
    ) -> cython.void:
        """Of one distance, for a tree without balls. `scratch` holds 3 x freedoms."""
        point = cython.declare(cython.double[3])
        n = self.tree.freedoms
        if index < self.limit_count:
            clear(out, n)
            out[index // 2] = -1.0 if index % 2 else 1.0
            return
        i, j = (index - self.limit_count) // self.plane_count, (index - self.limit_count) % self.plane_count
        transform_point(frames + 12 * self.point_body[i], self.point_offset + 3 * i, 1, point)
        self.tree.jacobian(frames, self.point_body[i], point, scratch, cython.NULL)
        transposed_times(scratch, 3, n, self.planes + 4 * j, out)
        for k in range(n):
            out[k] = -out[k]

    def is_clear(self, q: cython.p_double, frames: cython.p_double, scratch: cython.p_double) -> cython.bint:
        """Of the keep-outs, whatever the joint limits say. `scratch` holds `count`."""
        self.measure(q, frames, scratch)
        is_clear: cython.bint = True
        for i in range(self.limit_count, self.count):
            is_clear = is_clear and scratch[i] >= -ROUNDING
        return is_clear

    def distances(self, q: object) -> Any:
        joints = as_vector(q, self.tree.size, "q")
        frames, out = new_vector(12 * self.tree.bodies), new_vector(self.count)
        self.tree.place(data(joints), data(frames))
        self.measure(data(joints), data(frames), data(out))
        return out

    def violated(self, q: object) -> Any:
        """The indices of the distances that `q` breaks."""
        return np.flatnonzero(~(self.distances(q) >= -ROUNDING))


def shortfall(distance: cython.p_double, floor: cython.p_double) -> cython.double:
    """The one rule of motion: stay safe, or, while in violation, never get worse than the best so far.

    Returns how far `distance` falls below `floor`, and raises `floor`, which starts at min(distance, 0).
    """
    missing = floor[0] - distance[0]
    floor[0] = max(floor[0], min(distance[0], 0.0))
    return missing if missing > ROUNDING else 0.0

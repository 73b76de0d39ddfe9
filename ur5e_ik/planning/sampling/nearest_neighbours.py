"""A growing set of points that finds the one nearest to another, in vector lanes of single precision."""

import cython
from cython.cimports.ur5e_ik.numerics.buffers import Workspace
from cython.cimports.ur5e_ik.numerics.lanes.instruction_sets import instruction_set
from cython.cimports.ur5e_ik.planning.sampling.nearest_neighbours import BLOCK_POINTS, neighbour_kernels


class NearestNeighbours(Workspace):
    """Room for `capacity` points of `dimension` coordinates. Its owner may set `periodic`."""

    def __init__(self, dimension: cython.int, capacity: cython.int) -> None:
        self.kernels = neighbour_kernels(instruction_set())
        self.dimension = dimension
        size = (capacity + BLOCK_POINTS) * dimension * cython.sizeof(cython.float)
        self.blocks = cython.cast(cython.p_float, self.reserve_unset(size))

    def add(self, point: cython.p_double) -> cython.void:
        """There must be room for it."""
        within_block: cython.int = self.count % BLOCK_POINTS
        block = self.blocks + (self.count - within_block) * self.dimension
        for i in range(self.dimension):
            values = block + BLOCK_POINTS * i
            values[within_block] = point[i]
            if within_block == 0:
                for spare in range(1, BLOCK_POINTS):
                    values[spare] = values[0]
        self.count += 1

    def nearest(self, point: cython.p_double) -> cython.int:
        """The index of the nearest point, in the order of their adding. There must be one."""
        return self.kernels.nearest(self.blocks, self.count, self.dimension, self.periodic, point)

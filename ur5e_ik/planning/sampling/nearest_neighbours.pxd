cimport cython

from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.numerics.lanes.instruction_sets cimport InstructionSet

cdef extern from "ur5e_ik/planning/sampling/nearest_neighbours.h" nogil:
    enum:
        BLOCK_POINTS

    ctypedef struct NeighbourKernels:
        int (*nearest)(const float* blocks, int count, int dimension, const int* periodic, const double* point) noexcept nogil

    const NeighbourKernels* neighbour_kernels(InstructionSet instruction_set)

@cython.final
cdef class NearestNeighbours(Workspace):
    cdef const NeighbourKernels* kernels
    cdef int dimension
    cdef int* periodic  # whether each coordinate is an angle without bounds; NULL if none is
    cdef float* blocks  # the points, as the header lays them out
    cdef int count

    cdef void add(self, double* point) noexcept
    cdef int nearest(self, double* point) noexcept

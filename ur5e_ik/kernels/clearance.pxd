from ur5e_ik.kernels.arrays cimport Workspace
from ur5e_ik.kernels.tree cimport Tree

cpdef enum:
    MOST_SHAPES = 32
    VIEWS = 3
    SLOTS = MOST_SHAPES * MOST_SHAPES * VIEWS

cdef class Clearance(Workspace):
    cdef readonly Tree tree
    cdef readonly int limit_count, pair_count
    cdef int part_count, moving_parts, moving_shapes, most_contacts
    cdef bint has_solids
    cdef int* body
    cdef int* first_shape
    cdef int* kind
    cdef int* pairs
    cdef double* cores
    cdef double* radii
    cdef double* spheres
    cdef double* margins
    cdef double* extents

cdef class Placement(Workspace):
    cdef Clearance clearance
    cdef double* frames
    cdef double* segments
    cdef double* centres
    cdef double* scratch
    cdef int* is_placed
    cdef int nearest

    cdef void update(self) noexcept nogil
    cdef int next_near(self, int pair, double within) noexcept nogil
    cdef double pair_gap(self, int pair, double enough) noexcept nogil
    cdef double contact_gap(self, int contact, double* gradient) noexcept nogil
    cdef double* core(self, int part, int shape) noexcept nogil
    cdef double _gap(self, int pair, int shape, int other, int view, double* witness) noexcept nogil

from ur5e_ik.kernels.arrays cimport Workspace
from ur5e_ik.kernels.tree cimport Tree

cdef class Clearance(Workspace):
    cdef Tree tree
    cdef readonly int count, limit_count
    cdef int point_count, plane_count
    cdef int* point_body
    cdef double* point_offset
    cdef double* planes

    cdef void measure(self, double* q, double* frames, double* out) noexcept nogil
    cdef void gradient(self, double* frames, int index, double* scratch, double* out) noexcept nogil
    cdef bint is_clear(self, double* q, double* frames, double* scratch) noexcept nogil

cdef double shortfall(double* distance, double* floor) noexcept nogil

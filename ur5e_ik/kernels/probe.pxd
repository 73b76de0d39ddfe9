from ur5e_ik.kernels.arrays cimport Workspace
from ur5e_ik.kernels.clearance cimport Clearance

cdef class Probe(Workspace):
    cdef Clearance clearance
    cdef int size
    cdef double* q
    cdef double* frames
    cdef double* tip
    cdef double* distances
    cdef double* scratch

    cdef void move_to(self, double* q) noexcept nogil
    cdef void jacobian(self, double* out) noexcept nogil
    cdef void gradient(self, int index, double* out) noexcept nogil
    cdef void start_floors(self, double* floors) noexcept nogil

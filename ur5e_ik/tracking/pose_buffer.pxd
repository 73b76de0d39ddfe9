from ur5e_ik.numerics.buffers cimport Workspace

cdef class PoseBuffer(Workspace):
    cdef int capacity
    cdef readonly int count
    cdef double* times
    cdef double* poses
    cdef double* twists

    cdef void _push(self, double time, double* pose) noexcept nogil
    cdef void _interpolate(self, double time, double* out) noexcept nogil

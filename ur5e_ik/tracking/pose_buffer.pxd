from ur5e_ik.numerics.buffers cimport Workspace

cdef class PoseBuffer(Workspace):
    cdef int capacity
    cdef readonly int count
    cdef double* times  # capacity; s, rising
    cdef double* poses  # capacity x 12
    cdef double* twists  # capacity x 6; from each pose to the next, in m and rad

    cdef void _push(self, double time, double* pose) noexcept nogil
    cdef void _drop_oldest(self) noexcept nogil
    cdef void _interpolate(self, double time, double* out) noexcept nogil

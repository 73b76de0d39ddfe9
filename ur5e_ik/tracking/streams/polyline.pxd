cimport cython

from ur5e_ik.numerics.buffers cimport Workspace

@cython.final
cdef class Polyline(Workspace):
    cdef int capacity
    cdef int size  # of each vector
    cdef int count
    cdef double* times  # capacity; s, rising
    cdef double* values  # capacity x size
    cdef double* played  # size; where the last tick's playing ended
    cdef bint is_playing  # whether there was such a tick

    cdef void _mean(self, double time, double window, double* out) noexcept

cdef void _add_weighted(double* values, double weight, double* total, int size) noexcept

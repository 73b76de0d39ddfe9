cimport cython

from ur5e_ik.numerics.buffers cimport Workspace

@cython.final
cdef class RecentJoints(Workspace):
    cdef int nq
    cdef int capacity
    cdef int count
    cdef int newest  # its row in `rows`
    cdef double* rows  # capacity x nq; a ring, of which the first `count` are in use
    cdef double* lowest  # nq; scratch, left by `_find_range`
    cdef double* highest  # nq; likewise

    cdef void _find_range(self) noexcept

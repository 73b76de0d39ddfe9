cimport cython

from ur5e_ik.numerics.buffers cimport Workspace

@cython.final
cdef class _Reachability(Workspace):
    cdef int count  # grid points
    cdef int columns  # constraints at each
    cdef double* s  # the grid, count
    cdef double* a  # count x columns
    cdef double* b  # count x columns
    cdef double* limits  # count x columns
    cdef double* x  # the squared speeds, count: their bounds, until the forward pass makes them the answer
    cdef int band_count  # of the present span
    cdef double* slopes  # of its bands, up to 2 x columns
    cdef double* half_widths  # of its bands, up to 2 x columns

    cdef void backward_pass(self) noexcept nogil
    cdef void forward_pass(self) noexcept nogil
    cdef void _find_bands(self, int k) noexcept nogil

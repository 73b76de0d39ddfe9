cimport cython
from libc.stdint cimport int64_t

from ur5e_ik.numerics.buffers cimport Workspace

@cython.final
cdef class Window:
    cdef readonly double period  # s
    cdef readonly int64_t newest  # the number of the last command that was issued
    cdef readonly int64_t stop_begins  # the number of the last row before the stop
    cdef readonly object numbers  # (rows,) of int64; consecutive, unless the window has been thinned
    cdef readonly object nominal_times  # (rows,), s
    cdef readonly object scalings  # (rows,)
    cdef readonly object positions  # (rows, joints), rad
    cdef int row_count
    cdef int64_t* row_numbers  # the memory of `numbers`

    cdef double _seconds_per_command(self, int row, double scaling, double max_rate) noexcept
    cdef object _subsample(self, int start, int max_rows)

@cython.final
cdef class CommandHistory(Workspace):
    cdef readonly int64_t newest  # the number of the last command
    cdef readonly double scaling  # the speed scaling that it was made for
    cdef double period  # s
    cdef int nq
    cdef int capacity
    cdef int count  # of the commands that are kept, oldest first
    cdef double* nominal_times  # capacity; s
    cdef double* scalings  # capacity
    cdef double* positions  # capacity x nq

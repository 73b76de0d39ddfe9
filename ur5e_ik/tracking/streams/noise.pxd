# distutils: language = c++

cdef enum:
    POINTS = 5  # of a fourth difference
    HISTORY = 48  # products, of which the median counts

ctypedef double PerPoint[POINTS]
ctypedef double History[HISTORY]

cdef void _fourth_difference(double* times, double* values, int size, double* out) noexcept nogil
cdef double _median(double* history, int count) noexcept nogil

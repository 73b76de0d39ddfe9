cdef void _add_weighted(double* values, double weight, double* total, int size) noexcept nogil

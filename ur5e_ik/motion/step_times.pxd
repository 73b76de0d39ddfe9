cdef double _greatest_ratio(double* differences, double* inverse_limits, int n) noexcept

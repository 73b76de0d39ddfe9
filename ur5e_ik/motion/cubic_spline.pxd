cdef void evaluate_b_spline(double* points, Py_ssize_t count, int size, double knot, int order, double* out) noexcept nogil

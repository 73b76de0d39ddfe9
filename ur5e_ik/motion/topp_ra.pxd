cdef int _bounds(double* a, double* b, double* limit, int rows, double length, double* room, double* slope, double* cap) noexcept nogil

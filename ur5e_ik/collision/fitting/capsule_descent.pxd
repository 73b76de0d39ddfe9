cdef double _distance(double* point, double* capsule, double* gradient) noexcept nogil
cdef void _find_least(double* points, int count, double* capsules, int capsule_count, double* distances) noexcept nogil
cdef void _descend(double* points, int count, double* capsule, double* velocity, double sharpness) noexcept nogil

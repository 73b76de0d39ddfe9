cdef void compose(double* a, double* b, double* out) noexcept nogil
cdef void transform_point(double* pose, double* point, int stride, double* out) noexcept nogil
cdef double distance(double* a, double* b) noexcept nogil
cdef void rotation_between(double* start, double* end, double* out) noexcept nogil
cdef void pose_error(double* pose, double* goal, double* out) noexcept nogil
cdef void displace(double* pose, double* twist, double scale, double* out) noexcept nogil
cdef void quaternion_from_vector(double* vector, double scale, double* out) noexcept nogil
cdef void quaternion_product(double* a, double* b, double* out) noexcept nogil
cdef void pose_from_quaternion(double* quaternion, double* out) noexcept nogil
cdef void quaternion_from_pose(double* pose, double* out) noexcept nogil
cdef void vector_from_quaternion(double* quaternion, double* out) noexcept nogil

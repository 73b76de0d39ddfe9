# Poses: 12 doubles each. A twist is 6 doubles, and a point or a rotation vector is 3.
cdef void compose(double* X_AB, double* X_BC, double* X_AC) noexcept nogil
cdef void transform_point(double* X_AB, double* p_BP, int stride, double* p_AP) noexcept nogil
cdef double distance(double* a, double* b) noexcept nogil
cdef void rotation_between(double* start, double* end, double* out) noexcept nogil
cdef void pose_error(double* pose, double* goal, double* out) noexcept nogil
cdef void displace(double* pose, double* twist, double scale, double* out) noexcept nogil

# Quaternions: 4 doubles each, xyzw.
cdef void quaternion_exp(double* rotation_vector, double scale, double* out) noexcept nogil
cdef void quaternion_log(double* quaternion, double* out) noexcept nogil
cdef void _log(double x, double y, double z, double w, double* out) noexcept nogil
cdef void quaternion_product(double* a, double* b, double* out) noexcept nogil
cdef void pose_from_quaternion(double* quaternion, double* out) noexcept nogil
cdef void quaternion_from_pose(double* pose, double* out) noexcept nogil

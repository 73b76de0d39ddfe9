from ur5e_ik.collision.primitives.primitive cimport OrientedBox, Segment, Witness

cdef void point_into(double* pose, double* point, double* out) noexcept nogil
cdef void segment_into(double* pose, Segment* segment, Segment* out) noexcept nogil
cdef void box_into(double* pose, OrientedBox* box, OrientedBox* out) noexcept nogil
cdef void box_out_of(double* pose, OrientedBox* box, OrientedBox* out) noexcept nogil
cdef void direction_out_of(double* pose, double* direction) noexcept nogil
cdef void point_out_of(double* pose, double* point) noexcept nogil

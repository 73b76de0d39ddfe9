cpdef enum PrimitiveType:
    SEGMENT
    BOX
    PLANE

cdef enum:
    CORE_SIZE = 16

cdef double segment_distance(double* segment, int kind, double* core, double* witness) noexcept nogil
cdef double point_distance(double* point, int kind, double* core) noexcept nogil
cdef double _to_segment(double* segment, double* other, double* witness) noexcept nogil
cdef double _to_box(double* segment, double* box, double* witness) noexcept nogil
cdef double _nearest_to_box(double* start, double* along, double* half) noexcept nogil
cdef double _slope(double* start, double* along, double* half, double share) noexcept nogil
cdef double _inside_box(double* start, double* along, double* half, double* witness) noexcept nogil

from ur5e_ik.collision.primitives.primitive cimport Primitive, Segment, Witness

cdef class BoxPrimitive(Primitive):
    cdef double centre[3]  # m
    cdef double axes[3][3]  # each row is one of its unit axes
    cdef double half_size[3]  # m, along each of its axes

    cdef double segment_distance(self, Segment* segment, Witness* witness) noexcept nogil
    cdef double point_distance(self, double* point) noexcept nogil

cdef double _nearest_fraction(double* start, double* along, double* half_size) noexcept nogil
cdef double _slope(double* start, double* along, double* half_size, double fraction) noexcept nogil
cdef double _penetration(double* start, double* along, double* half_size, Witness* witness) noexcept nogil

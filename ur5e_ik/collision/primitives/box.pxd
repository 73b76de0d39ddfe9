from ur5e_ik.collision.primitives.primitive cimport OrientedBox, Primitive, Segment, Witness

cdef class BoxPrimitive(Primitive):
    cdef OrientedBox box  # its core

    cdef double segment_distance(self, Segment* segment, Witness* witness) noexcept nogil
    cdef double box_distance(self, OrientedBox* box, Witness* witness) noexcept nogil
    cdef double point_distance(self, double* point) noexcept nogil

cdef double segment_to_box(Segment* segment, OrientedBox* box, Witness* witness) noexcept nogil
cdef double box_to_segment(OrientedBox* box, Segment* segment, double least, Witness* witness) noexcept nogil
cdef double point_to_box(double* point, OrientedBox* box) noexcept nogil
cdef double box_gap(OrientedBox* one, OrientedBox* other) noexcept nogil
cdef void box_edge(OrientedBox* box, int number, Segment* out) noexcept nogil
cdef double _nearest_fraction(double* start, double* along, double* half_size) noexcept nogil
cdef double _slope(double* start, double* along, double* half_size, double fraction) noexcept nogil
cdef double _penetration(double* start, double* along, double* half_size, Witness* witness) noexcept nogil

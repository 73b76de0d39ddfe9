from ur5e_ik.collision.primitives.primitive cimport OrientedBox, Primitive, Segment, Witness

cdef class CapsulePrimitive(Primitive):
    cdef Segment axis  # its core

    cdef double segment_distance(self, Segment* segment, Witness* witness) noexcept nogil
    cdef double box_distance(self, OrientedBox* box, Witness* witness) noexcept nogil
    cdef double point_distance(self, double* point) noexcept nogil

cdef double point_to_segment(double* point, Segment* segment) noexcept nogil
cdef double segment_to_segment(Segment* segment, Segment* other, Witness* witness) noexcept nogil

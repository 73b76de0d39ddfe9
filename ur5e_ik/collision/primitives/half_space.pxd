from ur5e_ik.collision.primitives.primitive cimport OrientedBox, Primitive, Segment, Witness

cdef class HalfSpace(Primitive):
    cdef readonly double normal[3]  # a unit vector, into the forbidden side
    cdef readonly double offset  # m

    cdef double segment_distance(self, Segment* segment, Witness* witness) noexcept nogil
    cdef double box_distance(self, OrientedBox* box, Witness* witness) noexcept nogil
    cdef double point_distance(self, double* point) noexcept nogil

from ur5e_ik.collision.primitives.primitive cimport OrientedBox, Segment, Witness

cdef double segment_to_triangle(Segment* segment, double* corners, double least, Witness* witness) noexcept nogil
cdef double box_to_triangle(OrientedBox* box, double* corners, double least, Witness* witness) noexcept nogil
cdef double segment_to_point(Segment* segment, double* point, double least, Witness* witness) noexcept nogil
cdef double box_to_point(OrientedBox* box, double* point, double least, Witness* witness) noexcept nogil
cdef inline void _edge(double* corners, int number, Segment* out) noexcept nogil
cdef inline double _keep_lesser(double distance, double least, double fraction, double side, double* direction, Witness* witness) noexcept nogil
cdef bint _find_normal(double* corners, double* normal) noexcept nogil
cdef bint _pierces(Segment* segment, double crossing, double* corners, double* normal) noexcept nogil
cdef bint _is_over_face(double* point, double* corners, double* normal) noexcept nogil

from ur5e_ik.collision.primitives.mesh cimport MeshPrimitive
from ur5e_ik.collision.primitives.primitive cimport OrientedBox, Primitive, Segment, Witness

cdef class CylinderPrimitive(Primitive):
    cdef double pose[12]  # of its centre in the base, with its axis along z
    cdef object matrix  # the same, as a 4x4 array
    cdef double half_width  # m; its radius
    cdef double half_length  # m
    cdef MeshPrimitive prism  # about it, which a box is measured against

    cdef double segment_distance(self, Segment* segment, Witness* witness) noexcept nogil
    cdef double box_distance(self, OrientedBox* box, Witness* witness) noexcept nogil
    cdef double point_distance(self, double* point) noexcept nogil
    cdef double _distance_at(self, Segment* segment, double fraction, double* direction) noexcept nogil

from ur5e_ik.collision.primitives.obb_tree cimport ObbTree
from ur5e_ik.collision.primitives.primitive cimport OrientedBox, Primitive, Segment, Witness

cdef class MeshPrimitive(Primitive):
    cdef readonly ObbTree tree
    cdef double pose[12]  # of the tree's frame in the base
    cdef object matrix  # the same, as a 4x4 array
    cdef OrientedBox bounds  # the tree's outermost box, in the base

    cdef double segment_distance(self, Segment* segment, Witness* witness) noexcept nogil
    cdef double box_distance(self, OrientedBox* box, Witness* witness) noexcept nogil
    cdef double point_distance(self, double* point) noexcept nogil

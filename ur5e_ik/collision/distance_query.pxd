from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.collision.collision_model cimport CollisionModel, PlacedShapes

cdef class DistanceQuery(Workspace):
    cdef CollisionModel collision_model
    cdef PlacedShapes placed_shapes
    cdef int size, near_count
    cdef double* q
    cdef double* frames
    cdef double* tip
    cdef double* bounds
    cdef double* scratch
    cdef int* near
    cdef double* near_distances

    cdef void place(self, double* q) noexcept nogil
    cdef void move_to(self, double* q) noexcept nogil
    cdef double distance(self, int index) noexcept nogil
    cdef void jacobian(self, double* out) noexcept nogil
    cdef void gradient(self, int index, double* out) noexcept nogil
    cdef bint is_clear(self, int first) noexcept nogil
    cdef void _note(self, int index, double distance) noexcept nogil

cdef class ViolationBounds(Workspace):
    cdef int count, index
    cdef double depth, floor
    cdef int* indices
    cdef double* values

    cdef void start(self, DistanceQuery query) noexcept nogil
    cdef bint passes(self, DistanceQuery query) noexcept nogil

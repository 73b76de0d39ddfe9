cimport cython

from ur5e_ik.collision.collision_model cimport CollisionModel
from ur5e_ik.collision.constraint cimport ConstraintId, ConstraintList
from ur5e_ik.collision.placed_shapes cimport PlacedShapes
from ur5e_ik.numerics.buffers cimport Workspace

@cython.final
cdef class DistanceQuery(Workspace):
    cdef CollisionModel collision_model
    cdef PlacedShapes placed_shapes
    cdef int nq
    cdef double* q  # nq; the configuration
    cdef double* tip  # 12; the tool's pose there
    cdef double* lower  # nq; the joint limits, which the query's owner may tighten
    cdef double* upper  # nq
    cdef ConstraintList near  # left by `move_to`
    cdef double* tool_jacobian  # 6 x nq; scratch

    cdef void use(self, CollisionModel collision_model) noexcept
    cdef void set_configuration(self, double* q) noexcept nogil
    cdef void move_to(self, double* q) noexcept nogil
    cdef double distance(self, ConstraintId constraint) noexcept nogil
    cdef void gradient(self, ConstraintId constraint, double* out) noexcept nogil
    cdef void jacobian(self, double* out) noexcept nogil
    cdef bint is_collision_free(self) noexcept nogil
    cdef void _list_near_limits(self) noexcept nogil
    cdef void list_contacts(self, double within, ConstraintList* found) noexcept nogil
    cdef void _append_near(self, ConstraintId constraint, double distance) noexcept nogil

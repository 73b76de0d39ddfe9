from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.collision.collision_model cimport CollisionModel
from ur5e_ik.collision.distance_query cimport DistanceQuery

cdef class ContinuousCheck(Workspace):
    cdef CollisionModel collision_model
    cdef DistanceQuery query
    cdef int size, active_constraint
    cdef double cleared, standoff, turning
    cdef int* shared_body
    cdef double* levers
    cdef double* speeds
    cdef double* needs
    cdef double* due
    cdef double* bluntness
    cdef double* rates
    cdef double* q

    cdef void _find_levers(self) noexcept
    cdef bint is_free(self, double* q) noexcept nogil
    cdef bint is_clear(self, double* rows, int count) noexcept nogil
    cdef void _bound_speeds(self, double* rows, int count) noexcept nogil
    cdef double _pair_speed(self, int pair) noexcept nogil
    cdef double _next_look(self, double now, double end) noexcept nogil

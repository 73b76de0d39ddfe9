from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.collision.collision_model cimport CollisionModel
from ur5e_ik.collision.distance_query cimport DistanceQuery
from ur5e_ik.numerics.active_set_qp cimport ActiveSetQp

cdef class DlsRollout(Workspace):
    cdef CollisionModel collision_model
    cdef DistanceQuery here, there
    cdef ActiveSetQp qp
    cdef int size, rows, elbow_row, active_constraint
    cdef double damping, length, elbow_bound, cost, travel
    cdef double* goal
    cdef double* error
    cdef double* next_error
    cdef double* jacobian
    cdef double* next_jacobian
    cdef double* stride
    cdef double* curve
    cdef double* forces
    cdef double* row
    cdef int* touched

    cdef void start(self, double* q) noexcept
    cdef long long work(self) noexcept
    cdef bint advance(self) noexcept
    cdef void feed_forward(self, double* upcoming, double damping, double* out) noexcept
    cdef double _place(self, DistanceQuery query, double* q, double* error) noexcept
    cdef void _head_for(self, double* error, double* out) noexcept
    cdef bint _is_touched(self, int index) noexcept
    cdef bint _touch_nearest(self) noexcept
    cdef double _try_stride(self) noexcept
    cdef double _descent(self) noexcept
    cdef bint _would_turn_back(self) noexcept
    cdef void _straighten(self, double* moved) noexcept

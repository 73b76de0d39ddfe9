from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.collision.collision_model cimport CollisionModel
from ur5e_ik.collision.distance_query cimport ViolationBounds, DistanceQuery
from ur5e_ik.numerics.active_set_qp cimport ActiveSetQp
from ur5e_ik.collision.step_check cimport StepCheck

cdef class Governor(Workspace):
    cdef CollisionModel collision_model
    cdef DistanceQuery here, query, last
    cdef StepCheck step_check
    cdef object limits
    cdef ViolationBounds violation_bounds
    cdef ActiveSetQp qp
    cdef int size, capacity, stop_length, stop_next
    cdef int breach_row, breach_index
    cdef int active_index
    cdef long long work_limit
    cdef double period, max_tool_step, breach_depth, breach_floor
    cdef readonly double tool_step
    cdef double* max_step
    cdef double* max_change
    cdef double* step
    cdef double* change
    cdef double* stop
    cdef double* proposal
    cdef double* candidate
    cdef double* repaired
    cdef double* row
    cdef double* jacobian

    cpdef bint is_at_rest(self) noexcept
    cpdef void brake(self) noexcept
    cdef void filter_step(self, double* wanted, bint may_swerve) noexcept
    cdef bint submit(self, int length) noexcept
    cdef double speed_scale(self, double* step) noexcept
    cdef long long _work(self) noexcept
    cdef void _shape(self, double* wanted) noexcept
    cdef int _propose(self, double* step) noexcept
    cdef int _propose_at(self, int first, double* step) noexcept
    cdef bint verify(self, int length) noexcept
    cdef bint _within_joint_rates(self, int length) noexcept
    cdef bint _swerve(self) noexcept
    cdef bint _hold_back(self) noexcept
    cdef void _slow_stop(self, double rate) noexcept
    cdef void accept(self, int length) noexcept
    cdef void _command(self, double* q) noexcept

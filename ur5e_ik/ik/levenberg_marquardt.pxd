from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.ik.goal_errors cimport GoalErrors
from ur5e_ik.collision.distance_query cimport DistanceQuery
from ur5e_ik.model.kinematics cimport Kinematics

cdef struct Options:
    double tolerance, damping, min_damping, max_damping, step_scale
    int iterations, restarts
    bint limits

cdef class LevenbergMarquardt(Workspace):
    cdef Kinematics kinematics
    cdef GoalErrors goals
    cdef DistanceQuery guard
    cdef Options options
    cdef bint has_rest
    cdef int iterations
    cdef double cost, residual, damping
    cdef unsigned long long random_state
    cdef double* q
    cdef double* trial
    cdef double* best
    cdef double* from_seed
    cdef double* rest
    cdef double* frames
    cdef double* error
    cdef double* trial_error
    cdef double* jacobian
    cdef double* free_jacobian
    cdef double* normal
    cdef double* right_side
    cdef double* step
    cdef double* bias
    cdef int* locked
    cdef int* held

    cdef bint solve(self, double* seed) noexcept nogil
    cdef bint descend(self, bint patient) noexcept nogil
    cdef void evaluate(self) noexcept nogil
    cdef bint _search(self, double* seed) noexcept nogil
    cdef bint _find_step(self, double damping, double* bias) noexcept nogil
    cdef bint _hold_at_limits(self) noexcept nogil
    cdef void _bring_within_limits(self, double* q) noexcept nogil
    cdef void _unwind(self, double* seed) noexcept nogil
    cdef void _approach(self, double* posture, int rounds) noexcept nogil
    cdef bint _is_clear(self) noexcept nogil
    cdef void _scatter(self, double* seed) noexcept nogil
    cdef double _random(self) noexcept nogil
    cdef void _wind_unbounded(self, double* q, double* near) noexcept nogil

cdef Options local_options(double tolerance, int iterations) noexcept nogil

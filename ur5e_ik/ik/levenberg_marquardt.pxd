cimport cython

from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.ik.goal_errors cimport GoalErrors
from ur5e_ik.collision.distance_query cimport DistanceQuery
from ur5e_ik.model.kinematics cimport Kinematics

cdef struct Options:
    double tolerance  # the largest residual that counts as converged, in m or rad
    double damping  # at the start of an attempt; 0 sets it from the cost
    double min_damping  # the damping's floor
    double max_damping  # its ceiling
    double step_scale  # the fraction of each step that is taken
    int iterations  # the most for one attempt
    int restarts  # how many more attempts may follow the one from the seed
    bint limits  # whether the joint limits hold

@cython.final
cdef class LevenbergMarquardt(Workspace):
    # The problem.
    cdef Kinematics kinematics  # of the robot
    cdef GoalErrors goals  # what to solve for
    cdef Options options  # how
    cdef DistanceQuery keep_out  # what a solution must be clear of, or None
    cdef int* locked  # nv: whether each dof keeps the seed's value
    cdef bint has_rest  # whether `rest` is set
    cdef double* rest  # nq: the posture that spare joints move toward

    # The iterate, which is the answer in the end.
    cdef double* q  # nq: the configuration
    cdef double* error  # rows: e at q
    cdef double cost  # e' e / 2
    cdef double residual  # the largest unweighted component of e, in m or rad
    cdef int iterations  # how many were made, over all attempts
    cdef double damping  # that of the last iteration

    # One step.
    cdef double* frames  # bodies x 12: the bodies' poses at the configuration last measured
    cdef double* jacobian  # rows x nv: J at q
    cdef int* held  # nv: whether each dof is left out of this step, being locked or at a limit
    cdef double* free_jacobian  # rows x nv: J with zeros in the held columns
    cdef double* normal_matrix  # min(rows, nv) squared: room for J J' or J' J
    cdef double* right_side  # rows: e - J bias
    cdef double* bias  # nv: the step from q to a preferred posture
    cdef double* step  # nv: dq
    cdef double* trial  # nq: q after the step
    cdef double* trial_error  # rows: e there

    # Restarts.
    cdef unsigned long long random_state  # of the generator that samples their seeds
    cdef double* best  # nq: where the best attempt ended; after the search, the solution to fall back on
    cdef double best_cost  # the cost there
    cdef double* first_result  # nq: where the attempt from the seed ended

    cdef bint solve(self, double* seed) noexcept nogil
    cdef void evaluate(self) noexcept nogil
    cdef bint descend(self, bint patient) noexcept nogil

    cdef bint _solve_with_restarts(self, double* seed) noexcept nogil
    cdef bint _finish_best_attempt(self, double* seed) noexcept nogil
    cdef bint _resume_attempt(self, double* q) noexcept nogil
    cdef void _sample_restart(self, double* seed) noexcept nogil
    cdef void _sample_quaternion(self, double* out) noexcept nogil
    cdef inline double _random(self) noexcept nogil
    cdef bint _is_clear(self) noexcept nogil
    cdef void _approach_in_null_space(self, double* posture, int max_steps) noexcept nogil

    cdef inline double _try_step(self) noexcept nogil
    cdef inline void _accept_step(self, double cost) noexcept nogil
    cdef bint _find_step(self, double damping, double* bias) noexcept nogil
    cdef inline void _fill_free_jacobian(self) noexcept nogil

    cdef bint _hold_at_limits(self) noexcept nogil
    cdef void _bring_within_limits(self, double* q) noexcept nogil
    cdef void _wrap_toward_seed(self, double* seed) noexcept nogil
    cdef void _wrap_unbounded(self, double* q, double* near) noexcept nogil
    cdef inline bint _is_within_limits(self, int coordinate, double value) noexcept nogil
    cdef inline double _clamp_to_limits(self, int coordinate, double value) noexcept nogil

cdef Options default_options(double tolerance) noexcept nogil
cdef Options local_options(double tolerance, int iterations) noexcept nogil
cdef int check_options(Options options) except -1

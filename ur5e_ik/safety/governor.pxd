cimport cython

from ur5e_ik.collision.collision_model cimport CollisionModel
from ur5e_ik.collision.constraint cimport ConstraintId
from ur5e_ik.collision.distance_query cimport DistanceQuery
from ur5e_ik.collision.step_check cimport StepCheck
from ur5e_ik.collision.violation_bounds cimport Shortfall, ViolationBounds
from ur5e_ik.numerics.buffers cimport Workspace

# A jerk limit is a fraction of the acceleration limit, for one tick. With this one, any reversal is within it.
cdef enum:
    NO_JERK_LIMIT = 4

@cython.final
cdef class Governor(Workspace):
    cdef int nq
    cdef CollisionModel collision_model

    # The tools of the other hands, which never change:
    cdef int other_tool_count
    cdef int* other_tool_bodies  # the kinematic body that carries each
    cdef double* other_tool_points  # other_tool_count x 3; in m, in that body

    # The limits, for one tick:
    cdef object limits  # the `Limits` that they come from
    cdef double period  # s
    cdef double* max_dq  # nq
    cdef double* max_ddq  # nq
    cdef double max_jerk  # the most that ddq changes, as a fraction of max_ddq; the least of the joints'
    cdef double max_tool_step  # m
    cdef double* force_direction  # 3; a unit vector while the force on the tool is too high, and otherwise zeros

    # The state, which is all that one tick hands to the next:
    cdef DistanceQuery current  # at the last command
    cdef double* dq  # nq; the step that led to it
    cdef double* ddq  # nq; how that differs from the step before
    cdef readonly double tool_step  # m; how far that step took the tool
    cdef int capacity  # the most rows that `backup` and `candidate` can have
    cdef double* backup  # capacity x nq; verified commands that end at rest
    cdef int backup_length  # rows
    cdef int backup_next  # the first row that has not been issued
    cdef ConstraintId active  # what altered the last command, if anything

    # Left by `verify`:
    cdef Shortfall violation  # the constraint that failed, if it was a constraint
    cdef int violation_row  # of the candidate

    # Scratch:
    cdef double* candidate  # capacity x nq; a command and its stop, to be verified
    cdef double* trial_q  # nq
    cdef DistanceQuery query  # at one row of the candidate
    cdef DistanceQuery previous_query  # at the row before
    cdef ViolationBounds violation_bounds
    cdef StepCheck step_check

    cpdef bint is_at_rest(self) noexcept
    cdef bint submit(self, int length) noexcept
    cdef void accept(self, int length) noexcept
    cpdef void brake(self) noexcept
    cdef bint verify(self, int length) noexcept
    cdef bint has_violation(self) noexcept
    cdef long long work(self) noexcept
    cdef double fraction_within_speed_limits(self, double* dq) noexcept
    cdef inline double relative_size(self, double* values) noexcept
    cdef double* row_before(self, double* rows, int row) noexcept
    cdef void _issue_from_backup(self) noexcept
    cdef void _keep_as_backup(self, int length) noexcept
    cdef void _issue(self, double* q) noexcept
    cdef bint _verify(self, int length, double allowed_pressing) noexcept
    cdef bint _within_joint_rates(self, int length) noexcept
    cdef double _tool_travel(self, DistanceQuery start, DistanceQuery end) noexcept
    cdef double _pressing(self, double* tip) noexcept
    cdef double _pressing_of_backup(self) noexcept
    cdef void _slow_backup(self, double rate) noexcept

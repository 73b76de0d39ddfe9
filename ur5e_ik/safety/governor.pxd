cimport cython

from ur5e_ik.collision.collision_model cimport CollisionModel
from ur5e_ik.collision.constraint cimport ConstraintId
from ur5e_ik.collision.distance_query cimport DistanceQuery
from ur5e_ik.collision.step_check cimport StepCheck
from ur5e_ik.collision.violation_bounds cimport Shortfall, ViolationBounds
from ur5e_ik.numerics.active_set_qp cimport ActiveSetQp
from ur5e_ik.numerics.buffers cimport Workspace

@cython.final
cdef class Governor(Workspace):
    cdef int nq
    cdef CollisionModel collision_model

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
    cdef double* clamped_dq  # nq; the wanted step, within the limits
    cdef double* trial_dq  # nq; an alternative to it
    cdef double* braking_dq  # nq; the backup's next step
    cdef double* stop_dq  # nq; the step, while a stop is written
    cdef double* stop_ddq  # nq; likewise
    cdef double* change  # nq; a change of dq or ddq, before it is scaled
    cdef double* correction  # nq; the QP's answer
    cdef double* gradient  # nq; a row for the QP
    cdef double* trial_q  # nq
    cdef double* jacobian  # 6 x nq
    cdef DistanceQuery query  # at one row of the candidate
    cdef DistanceQuery previous_query  # at the row before
    cdef ViolationBounds violation_bounds
    cdef StepCheck step_check
    cdef ActiveSetQp qp
    cdef long long work_limit  # the value of `_work` at which this tick's repairs give up

    cpdef bint is_at_rest(self) noexcept
    cpdef void brake(self) noexcept
    cdef void filter_step(self, double* wanted_dq, double* planned_ddq, bint may_slide) noexcept
    cdef bint submit(self, int length) noexcept
    cdef bint verify(self, int length) noexcept
    cdef void accept(self, int length) noexcept
    cdef double fraction_within_speed_limits(self, double* dq) noexcept
    cdef inline double relative_size(self, double* values) noexcept
    cdef bint _within_joint_rates(self, int length) noexcept
    cdef void _clamp_to_limits(self, double* wanted_dq, double* planned_ddq) noexcept
    cdef int _append_braking(self, int first, double* dq) noexcept
    cdef bint _project_onto_constraints(self) noexcept
    cdef void _start_projection(self) noexcept
    cdef void _keep_braking(self) noexcept
    cdef void _add_violated_constraint(self) noexcept
    cdef bint _bisect_toward_braking(self) noexcept
    cdef int _write_partial_braking(self, double fraction) noexcept
    cdef int _write_coasting(self, int count, double fade) noexcept
    cdef void _slow_backup(self, double rate) noexcept
    cdef double* _row_before(self, double* rows, int row) noexcept
    cdef void _keep_as_backup(self, int length) noexcept
    cdef void _issue_from_backup(self) noexcept
    cdef void _issue(self, double* q) noexcept
    cdef double _pressing(self, double* tip) noexcept
    cdef bint _has_violation(self) noexcept
    cdef long long _work(self) noexcept

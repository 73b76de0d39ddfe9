cimport cython

from ur5e_ik.numerics.active_set_qp cimport ActiveSetQp
from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.safety.governor cimport Governor

cdef double ramp_step(double total, double decrement) noexcept nogil

@cython.final
cdef class StepFilter(Workspace):
    cdef Governor governor
    cdef int nq
    cdef double* steady_ddq  # nq; zeros

    # Scratch for one call:
    cdef double max_jerk  # the governor's, or NO_JERK_LIMIT
    cdef long long work_limit  # the value of `governor.work()` at which repairs give up
    cdef double* clamped_dq  # nq; the wanted step, within the limits
    cdef double* trial_dq  # nq; an alternative to it
    cdef double* braking_dq  # nq; the backup's next step
    cdef double* stop_dq  # nq; the step, while a stop is written
    cdef double* stop_ddq  # nq; likewise
    cdef double* change  # nq; a change of dq or ddq, before it is scaled
    cdef double* correction  # nq; the QP's answer
    cdef double* gradient  # nq; a row for the QP
    cdef double* jacobian  # 6 x nq
    cdef ActiveSetQp qp

    cdef void filter_step(self, double* wanted_dq, double* planned_ddq, bint may_slide) noexcept
    cdef void _issue_nearest(self, double* wanted_dq, double* planned_ddq, bint may_slide) noexcept
    cdef void _clamp_to_limits(self, double* wanted_dq, double* planned_ddq) noexcept
    cdef int _append_braking(self, int first, double* dq) noexcept
    cdef bint _project_onto_constraints(self) noexcept
    cdef void _start_projection(self) noexcept
    cdef void _keep_braking(self) noexcept
    cdef void _add_violated_constraint(self) noexcept
    cdef bint _bisect_toward_braking(self) noexcept
    cdef int _write_partial_braking(self, double fraction) noexcept
    cdef int _write_coasting(self, int count, double fade) noexcept

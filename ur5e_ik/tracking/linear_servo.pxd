cimport cython

from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.safety.governor cimport Governor
from ur5e_ik.tracking.look_ahead cimport LookAheadPath

@cython.final
cdef class LinearServo(Workspace):
    cdef Governor governor
    cdef int nq
    cdef bint is_on
    cdef double* feed_forward  # nq; of the last tick
    cdef double* goal_ddq  # nq; the running mean of how that changes in a tick
    cdef double* change  # nq; scratch

    cdef void forget_goal(self) noexcept
    cdef bint takes_over(self, double* feed_forward) noexcept
    cdef void step_along(self, LookAheadPath path, double* dq, double* planned_ddq) noexcept
    cdef void step_toward(self, double* q, double scale, double max_step, double* dq, double* planned_ddq) noexcept
    cdef double _closing_speed(self, double length) noexcept
    cdef void _accelerate_toward(self, double* dq, double max_step, double* planned_ddq) noexcept
    cdef double _ramp_ticks(self) noexcept

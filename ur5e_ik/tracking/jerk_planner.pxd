cimport cython

from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.safety.governor cimport Governor

@cython.final
cdef class JerkPlanner(Workspace):
    cdef Governor governor
    cdef int nq

    # The state, which is all that one tick hands to the next:
    cdef double* feed_forward  # nq

    # Scratch for one tick:
    cdef double* goal_ddq  # nq; the change of the feed-forward, or zero after a jump
    cdef double* planned_ddq  # nq; for the step filter
    cdef double* direction  # nq; of the path, with a length of 1, or zero if there is none
    cdef double* vector  # nq

    cdef void begin(self, double* feed_forward) noexcept
    cdef void ignore_goal_acceleration(self) noexcept
    cdef double step_length(self, double* direction, double length, double max_speed, double braking) noexcept
    cdef void finish(self, double* wanted_dq) noexcept
    cdef double along(self, double* vector) noexcept

cdef double _choose_acceleration(double speed, double acceleration, double length, double max_speed, double braking, double jerk) noexcept
cdef double _stopping_length(double speed, double acceleration, double braking, double jerk) noexcept

cimport cython

from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.safety.governor cimport Governor

@cython.final
cdef class Playback(Workspace):
    cdef Governor governor
    cdef int nq
    cdef object jerk  # nq; the limits, in rad/s^3
    cdef double* max_dddq  # nq; the same, for one tick

    # The trajectory:
    cdef object point_array  # owns `points`
    cdef double* points  # point_count x nq
    cdef Py_ssize_t point_count
    cdef double spacing  # s, between knots
    cdef readonly double duration  # s

    # How far it has been played:
    cdef readonly double time  # s, of the trajectory
    cdef readonly double rate  # s of the trajectory in each s

    # Left by `_linearise`:
    cdef double* steady_dq  # nq; the next step, at the same rate
    cdef double* dq_per_rate  # nq; its derivative with respect to the rate

    # Scratch:
    cdef double* braking_dq  # nq
    cdef double* preview_dq  # nq
    cdef double* preview_ddq  # nq

    cdef void _linearise(self, double time, double rate, double* q) noexcept
    cdef double _rate_within_jerk(self, double rate, double target, double* dq, double* ddq) noexcept
    cdef double _rate_within_acceleration(self, double time, double rate, double wanted, double* q, double* dq, double* out) noexcept
    cdef bint _keeps_acceleration(self, double* q, double* dq, double* next_q) noexcept
    cdef int _append_braking(self, double time, double rate, int row) noexcept
    cdef void _position(self, double time, double* out) noexcept

from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.safety.governor cimport Governor

cdef class Playback(Workspace):
    cdef Governor governor
    cdef object jerk
    cdef object point_array
    cdef int size
    cdef Py_ssize_t count
    cdef double spacing
    cdef readonly double time, rate, duration
    cdef double* points
    cdef double* max_jolt
    cdef double* steady
    cdef double* slope
    cdef double* last_step
    cdef double* preview_step
    cdef double* preview_change

    cdef double _next_rate(self, double target, double time, double rate, double* q, double* step, double* last_change) noexcept
    cdef int _write_stop(self, double time, double rate, int row) noexcept
    cdef void _linearise(self, double time, double rate, double* q) noexcept
    cdef double _within_acceleration(self, double time, double rate, double wanted, double* q, double* step, double* out) noexcept
    cdef void _position(self, double time, double* out) noexcept

cdef void evaluate(double* points, Py_ssize_t count, int size, double knot, int order, double* out) noexcept nogil

from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.ik.levenberg_marquardt cimport LevenbergMarquardt

cdef class UrClosedForm(Workspace):
    cdef double a2, a3, d4, d5, slack, singular
    cdef bint exact, clips
    cdef double* from_base
    cdef double* to_wrist
    cdef double* sign
    cdef double* zero

    cdef int solve(self, double* pose, double* seed, LevenbergMarquardt solver, int wanted, double* out) noexcept nogil
    cdef int _solve_ideal(self, double* pose, double* seed, double* out) noexcept nogil
    cdef int _solve_at_edge(
        self, double* wrist, int side, double tolerance, double* seed, int found, double* out
    ) noexcept nogil
    cdef int _solve_side(
        self, double* wrist, int side, double offset, double slack, double* seed, double* out, double* miss
    ) noexcept nogil
    cdef double _beyond_reach(self, double x, double y) noexcept nogil
    cdef double _turn_into_reach(self, double x, double y, double pitch) noexcept nogil
    cdef void _solve_elbow(self, double x, double y, double pitch, double* out) noexcept nogil
    cdef bint _polish(self, LevenbergMarquardt solver, double* q) noexcept nogil
    cdef int _solve_from_seed(self, double* seed, LevenbergMarquardt solver, int found, double* out) noexcept nogil
    cdef int branch_of(self, double* q) noexcept nogil

cdef double wrap(double angle) noexcept nogil
cdef bint _is_float32(double* pose) noexcept nogil
cdef double _largest_turn(double* start, double* end) noexcept nogil
cdef int without_repeats(double* branches, int found) noexcept nogil

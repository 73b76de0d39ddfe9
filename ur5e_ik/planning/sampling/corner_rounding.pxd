from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.planning.sampling.local_planner cimport LocalPlanner

cdef class CornerRounder(Workspace):
    cdef LocalPlanner local_planner
    cdef object row_array, y_array
    cdef int corners, count
    cdef double* states
    cdef double* along
    cdef double* turns
    cdef double* widths
    cdef int* is_pinned
    cdef double* places
    cdef double* rows
    cdef double* ys

    cdef double _advance(self) except -2.0
    cdef bint _tighten(self, double place) noexcept
    cdef double _offset(self, int corner, double place) noexcept
    cdef double _evaluate(self, double place, double* y) noexcept

cdef double _bump(double away, double width) noexcept

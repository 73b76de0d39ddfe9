cimport cython

from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.planning.sampling.local_planner cimport LocalPlanner

@cython.final
cdef class CornerRounder(Workspace):
    cdef LocalPlanner local_planner
    cdef int dimension  # of the chart
    cdef int nq  # joints

    # The path. Its two ends count as corners, and are never rounded.
    cdef int corner_count
    cdef double length  # in the chart's coordinates
    cdef double* states  # corner_count x state size
    cdef double* corner_s  # the distance of each along the path, corner_count
    cdef double* turns  # the change of the unit direction at each, corner_count x dimension
    cdef double* widths  # how far along the path each rounding extends, either way, corner_count
    cdef int* is_pinned  # whether the curve passes through each, corner_count

    # The curve, as far as it has been checked.
    cdef int row_count
    cdef double* row_s  # MAX_ROWS
    cdef double* coordinates  # MAX_ROWS x dimension
    cdef double* joints  # MAX_ROWS x nq
    cdef object coordinate_array  # owns `coordinates`
    cdef object joint_array  # owns `joints`
    cdef double blocked_s  # where the last batch failed

    cdef bint _add_batch(self) except -1
    cdef double _next_s(self, double max_step) noexcept
    cdef bint _tighten(self, double s) noexcept
    cdef void _evaluate(self, double s, double* y) noexcept
    cdef double _max_step(self, double s) noexcept
    cdef double* _state(self, int corner) noexcept
    cdef double* _joints_of(self, int row) noexcept

cdef double _bump(double distance, double width) noexcept
cdef double _pinned_bump(double distance, double width) noexcept

from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.collision.continuous_check cimport ContinuousCheck

cdef class CompiledChart(Workspace):
    cdef readonly int dimension
    cdef bint is_flat, is_explicit
    cdef double* lower
    cdef double* upper
    cdef int* periodic

    cdef bint place(self, double* y, double* q) except -1
    cdef void improve(self, double* y) noexcept

cdef class LocalPlanner(Workspace):
    cdef readonly CompiledChart compiled_chart
    cdef readonly ContinuousCheck continuous_check
    cdef int dimension, size, width
    cdef unsigned long long random_state
    cdef double* rows
    cdef double* shares
    cdef double* y
    cdef double* end

    cdef double random(self) noexcept
    cdef bint place(self, double* y, double* near, double* q) except -1
    cdef double go(self, double* start, double* end) except -1.0
    cdef bint joins(self, double* start, double* end) except -1
    cdef bint between(self, double* start, double* end, double share, double* out) except -1

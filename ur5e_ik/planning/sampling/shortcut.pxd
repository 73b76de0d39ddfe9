from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.planning.sampling.local_planner cimport LocalPlanner

cdef class Shortcutter(Workspace):
    cdef LocalPlanner local_planner
    cdef int count, width
    cdef double* states
    cdef double* trial
    cdef double* along

    cdef void _measure(self) noexcept
    cdef int _prune(self) except -1
    cdef int _cut(self, int only) except -1
    cdef void _splice(self, int first, int last, int count) noexcept

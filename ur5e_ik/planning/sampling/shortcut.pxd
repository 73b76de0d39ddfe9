from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.planning.sampling.local_planner cimport Walk

cdef class Shortener(Workspace):
    cdef Walk walk
    cdef int count, width
    cdef double* states
    cdef double* trial
    cdef double* along

    cdef void _measure(self) noexcept
    cdef int _prune(self) except -1
    cdef int _cut(self, int only) except -1
    cdef void _splice(self, int first, int last, int count) noexcept

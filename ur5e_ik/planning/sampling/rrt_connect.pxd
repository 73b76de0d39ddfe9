from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.planning.sampling.local_planner cimport Walk

cdef class Growth(Workspace):
    cdef int count, width, dimension
    cdef double gap
    cdef double* states
    cdef double* reach
    cdef int* parent
    cdef int* periodic

    cdef int add(self, double* state, int parent) noexcept
    cdef int nearest(self, double* state, bint by_joints) noexcept
    cdef list way_home(self, int node)

cdef class Search(Workspace):
    cdef Walk walk
    cdef Growth forward, backward
    cdef readonly long draws
    cdef double* target
    cdef double* stopped
    cdef double* centre

    cdef void _draw(self, Growth growth) noexcept
    cdef int _extend(self, Growth growth) except -2
    cdef int _connect(self, Growth growth, double* state) except -2
    cdef int _add_part(self, Growth growth, int node, double share) except -2
    cdef void _wind(self, double* y, double* near) noexcept

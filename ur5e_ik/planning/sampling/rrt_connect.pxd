from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.planning.sampling.local_planner cimport LocalPlanner

cdef class RrtTree(Workspace):
    cdef int count, width, dimension
    cdef double gap
    cdef double* states
    cdef double* reach
    cdef int* parent
    cdef int* periodic

    cdef int add(self, double* state, int parent) noexcept
    cdef int nearest(self, double* state, bint by_joints) noexcept
    cdef list path_to_root(self, int node)

cdef class RrtConnect(Workspace):
    cdef LocalPlanner local_planner
    cdef RrtTree forward, backward
    cdef readonly long draws
    cdef double* target
    cdef double* stopped
    cdef double* centre

    cdef void _draw(self, RrtTree growth) noexcept
    cdef int _extend(self, RrtTree growth) except -2
    cdef int _connect(self, RrtTree growth, double* state) except -2
    cdef int _add_part(self, RrtTree growth, int node, double share) except -2
    cdef void _wind(self, double* y, double* near) noexcept

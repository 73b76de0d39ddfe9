cimport cython

from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.planning.sampling.local_planner cimport LocalPlanner

cdef enum:
    NO_NODE = -1

@cython.final
cdef class RrtTree(Workspace):
    cdef int count  # nodes
    cdef int state_size
    cdef int dimension  # of the chart
    cdef int* periodic  # whether each coordinate is an angle without bounds, dimension
    cdef bint has_periodic  # whether any is
    cdef double* states  # MAX_NODES x state_size
    cdef double* domain_radii  # how far from each node a sample may be, MAX_NODES
    cdef int* parents  # NO_NODE for a root, MAX_NODES
    cdef double nearest_distance  # of the node that the last search for a nearest one found

    cdef double* state(self, int node) noexcept
    cdef int add(self, double* state, int parent) noexcept
    cdef int nearest_by_coordinates(self, double* state) noexcept
    cdef int nearest_by_joints(self, double* state) noexcept
    cdef list path_to_root(self, int node)
    cdef int _nearest(self, double* state, int first, int end, bint wraps) noexcept

@cython.final
cdef class RrtConnect(Workspace):
    cdef LocalPlanner local_planner
    cdef RrtTree start_tree
    cdef RrtTree goal_tree
    cdef double* target  # what a tree grows toward, state_size
    cdef double* partial  # where a blocked motion stops, state_size
    cdef double* centre  # midway between the start and the first goal, dimension

    cdef object _path(self, int start_node, int goal_node)
    cdef void _sample(self, RrtTree tree, long samples_drawn) noexcept
    cdef int _extend(self, RrtTree tree) except -2
    cdef int _connect(self, RrtTree tree, double* state) except -2
    cdef int _add_partial_motion(self, RrtTree tree, int node, double clear_fraction) except -2
    cdef void _wrap_toward(self, double* y, double* near) noexcept

cimport cython

from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.planning.sampling.local_planner cimport CompiledChart, LocalPlanner
from ur5e_ik.planning.sampling.nearest_neighbours cimport NearestNeighbours
from ur5e_ik.planning.sampling.retreat cimport Retreat

cdef enum:
    NO_NODE = -1

@cython.final
cdef class RrtTree:
    cdef CompiledChart chart
    cdef int count  # nodes
    cdef int capacity
    cdef object memory  # of the three arrays below
    cdef int state_size
    cdef int dimension  # of the chart
    cdef double* states  # capacity x state_size
    cdef double* domain_radii  # how far from each node a sample may be, capacity
    cdef int* parents  # NO_NODE for a root, capacity
    cdef NearestNeighbours coordinates  # of each node
    cdef NearestNeighbours joints  # likewise; the same object, if the coordinates are the joints

    cdef int reset(self, double* roots, int count) except -1
    cdef int reallocate(self, int capacity) except -1
    cdef double* state(self, int node) noexcept
    cdef int add(self, double* state, int parent) noexcept
    cdef int nearest_by_coordinates(self, double* state) noexcept
    cdef int nearest_by_joints(self, double* state) noexcept
    cdef int depth(self, int node) noexcept
    cdef void write_path(self, int node, double* out, int direction) noexcept

@cython.final
cdef class RrtConnect(Workspace):
    cdef LocalPlanner local_planner
    cdef Retreat retreat
    cdef RrtTree start_tree
    cdef RrtTree goal_tree
    cdef double* target  # what a tree grows toward, state_size
    cdef double* centre  # midway between the start and the first goal, dimension

    cdef object _grow(self, RrtTree tree, long samples_drawn)
    cdef object _path(self, int start_node, int goal_node)
    cdef void _sample(self, RrtTree tree, long samples_drawn) noexcept
    cdef int _extend(self, RrtTree tree, int node) except -2
    cdef int _connect(self, RrtTree tree, double* state) except -2
    cdef void _wrap_toward(self, double* y, double* near) noexcept

cimport cython

from ur5e_ik.collision.aabb_tree cimport AabbTree
from ur5e_ik.collision.collision_model cimport Body, CollisionModel
from ur5e_ik.collision.lanes.tables cimport LaneShape, SphereNode
from ur5e_ik.numerics.buffers cimport Workspace

@cython.final
cdef class SphereTrees(Workspace):
    cdef CollisionModel model
    cdef LaneShape* shapes  # one for each of the model's primitives
    cdef SphereNode* nodes  # the trees, one after another
    cdef int node_count
    cdef int* body_roots  # for each of the arm's bodies that has been added, the node about its primitives
    cdef int* members  # likewise, its number among those of its frame

    cdef int add_tree(self, list bodies) except -1
    cdef int lowest_above(self, int root, int first, int last) noexcept
    cdef int _add_bodies(self, AabbTree splits, int split, list bodies, int leaves_above) except -1
    cdef void _add_primitives(self, AabbTree splits, int split, Body* body, int leaves_above) noexcept
    cdef object _boxes_of(self, Body* body)
    cdef int _open(self, int member, int shape) noexcept
    cdef void _close(self, int index) noexcept

cdef int leaf_count(AabbTree tree, int index) noexcept
cdef bint is_worth_a_node(int leaves, int leaves_above) noexcept
cdef void _include(LaneShape* shape, double* low, double* high) noexcept
cdef double _furthest(LaneShape* shape, float* point) noexcept

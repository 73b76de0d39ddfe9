# distutils: language = c++
cimport cython

from ur5e_ik.collision.broad_phase cimport AlignedBox
from ur5e_ik.collision.primitives.primitive cimport Segment
from ur5e_ik.numerics.buffers cimport Workspace

cdef struct AabbNode:
    AlignedBox box
    int item  # for a leaf; otherwise -1
    int after  # the first node that is not below this one

# One walk of the tree, for what is near a segment.
cdef struct TreeWalk:
    int node  # the next to test
    long long tests  # how many have been
    double least_gap  # m; a lower bound on the distance of all that has been passed over
    double middle[3]  # of the segment
    double half_span[3]  # the absolute values of half of it
    double across[3][2]  # for each axis of the base: the other two parts of the unit normal to it and to the segment

ctypedef AabbNode* AabbNodePointer
ctypedef TreeWalk* TreeWalkPointer

@cython.final
cdef class AabbTree(Workspace):
    cdef readonly object order  # the items, as the leaves have them
    cdef AabbNode* nodes  # depth first
    cdef int node_count

    cdef int next_near(self, TreeWalk* walk, double within) noexcept nogil
    cdef void _build(self, AlignedBox* boxes, int* items, int count) noexcept nogil

cdef void start_walk(Segment* segment, TreeWalk* walk) noexcept nogil
cdef inline double _gap(AlignedBox* box, TreeWalk* walk, double within) noexcept nogil
cdef void _sort_into_halves(AlignedBox* boxes, int* items, int count, double* scratch) noexcept nogil

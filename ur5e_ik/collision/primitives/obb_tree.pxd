# distutils: language = c++
cimport cython

from ur5e_ik.collision.primitives.primitive cimport OrientedBox, Segment, Witness
from ur5e_ik.numerics.buffers cimport Workspace

cdef struct ObbNode:
    OrientedBox box
    int begin  # its elements are those from here up to `end`
    int end
    int second_child  # the first is the next node; 0 for a leaf

# What is being measured from: a segment, or else a box.
cdef struct Probe:
    Segment* segment
    OrientedBox* box

ctypedef ObbNode* ObbNodePointer
ctypedef Probe* ProbePointer

@cython.final
cdef class ObbTree(Workspace):
    cdef readonly object elements  # N x corners x 3, in the order of the leaves
    cdef double* values  # their memory
    cdef int element_size  # 9 for a triangle, or 3 for a point
    cdef int leaf_size
    cdef ObbNode* nodes  # depth first
    cdef int node_count

    cdef double distance(self, Probe* probe, Witness* witness) noexcept nogil
    cdef double _search(self, int index, Probe* probe, double least, Witness* witness) noexcept nogil
    cdef double _search_leaf(self, ObbNode* node, Probe* probe, double least, Witness* witness) noexcept nogil
    cdef void _build(self, int begin, int end, double* keys, double* scratch) noexcept nogil
    cdef void _split(self, ObbNode* node, int middle, double* keys, double* scratch) noexcept nogil
    cdef inline void _swap(self, Py_ssize_t one, Py_ssize_t other, double* keys) noexcept nogil

cdef double _bound(OrientedBox* box, Probe* probe, Witness* witness) noexcept nogil
cdef void _fit_box(double* points, int count, OrientedBox* out) noexcept nogil
cdef void _principal_axes(double* covariance, OrientedBox* out) noexcept nogil
cdef inline void _rotate(double* a, double* b, double cosine, double sine) noexcept nogil

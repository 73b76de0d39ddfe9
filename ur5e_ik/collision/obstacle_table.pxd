cimport cython

from ur5e_ik.collision.aabb_tree cimport AabbTree

cdef struct TableEntry:
    void* primitive  # the `Primitive`, which `bodies` keeps alive
    double growth  # m; its radius, and its extra margin
    bint is_convex

ctypedef TableEntry* TableEntryPointer

@cython.final
cdef class ObstacleTable:
    cdef readonly list bodies
    cdef readonly int count
    cdef TableEntry* entries  # count
    cdef double* extra_margins  # count; m
    cdef unsigned char* is_exempt  # count x arm_body_count
    cdef int arm_body_count
    cdef AabbTree tree
    cdef int moves  # since the tree was last sorted

    # The arrays that own that memory:
    cdef object entry_array
    cdef object box_array  # count x 6, for the tree
    cdef object margin_array
    cdef object exempt_array

    cdef int _adopt(self, list bodies, object entries, object boxes, object extra_margins, object is_exempt) except -1
    cdef int _enter(self, int index) except -1

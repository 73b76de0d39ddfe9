cimport cython

from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.model.kinematics cimport Kinematics

cpdef enum:
    MAX_SHAPES = 32
    VIEWS = 3
    SLOTS = MAX_SHAPES * MAX_SHAPES * VIEWS

cdef enum:
    GROUP_LEVELS = 3
    GROUP_BITS = 3
    # In broad-phase tests.
    WORK_OF_PLACING = 100
    WORK_OF_A_DISTANCE = 8

cdef enum GroupKind:
    MIXED
    SOLIDS
    PLANES

# The ranges of x, y and z that solids cover, or of the a, b, c and d of planes.
cdef struct PairGroup:
    GroupKind kind
    double margin
    double low[4]
    double high[4]

ctypedef PairGroup* PairGroupPointer

cdef class CollisionModel(Workspace):
    cdef readonly Kinematics kinematics
    cdef tuple arguments
    cdef readonly int limit_count, pair_count
    cdef int part_count, moving_parts, moving_shapes, most_contacts
    cdef int* body
    cdef int* first_shape
    cdef int* kind
    cdef int* pairs
    cdef double* cores
    cdef double* radii
    cdef double* spheres
    cdef double* margins
    cdef double* extents
    cdef PairGroup* groups[GROUP_LEVELS]

    cdef void _bound_group(self, PairGroup* group, int first, int end) noexcept

@cython.final
cdef class PlacedShapes(Workspace):
    cdef CollisionModel collision_model
    cdef double* frames
    cdef double* segments
    cdef double* centres
    cdef double* scratch
    cdef int* is_placed
    cdef int nearest
    cdef long long work

    cdef void update(self) noexcept nogil
    cdef int next_near(self, int pair, double within) noexcept nogil
    cdef inline int _far_group(self, int pair, double within) noexcept nogil
    cdef inline double _group_gap(self, PairGroup* group, double* centre) noexcept nogil
    cdef double pair_gap(self, int pair, double enough) noexcept nogil
    cdef double contact_gap(self, int contact, double* gradient) noexcept nogil
    cdef double* core(self, int part, int shape) noexcept nogil
    cdef double _gap(self, int pair, int shape, int other, int view, double* witness) noexcept nogil

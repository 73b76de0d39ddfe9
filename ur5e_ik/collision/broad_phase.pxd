cimport cython

from ur5e_ik.collision.primitives.half_space cimport HalfSpace
from ur5e_ik.numerics.buffers cimport Workspace

cdef enum:
    LEVELS = 3
    BRANCHING_BITS = 3  # a group holds 2^3 groups of the level below
    MIN_GROUP_SIZE = 1 << BRANCHING_BITS

# A box along the axes of the robot's base.
cdef struct AlignedBox:
    double centre[3]  # m
    double half_size[3]  # m

# The bounding sphere of one of the arm's bodies.
cdef struct ArmSphere:
    int body  # its index; where the sphere is depends on the configuration
    double radius  # m

cdef enum GroupType:
    EMPTY
    BOUNDED  # one body of the arm, against fixed bodies that have bounding boxes
    HALF_SPACES  # one body of the arm, against half-spaces
    MIXED  # anything else: its pairs have no common bound

cdef struct PairGroup:
    GroupType type
    ArmSphere sphere  # of the body that all its pairs share
    double max_margin  # m
    double low[3]  # the least x, y and z of the bounding boxes, in m, or of the half-spaces' normals
    double high[3]  # the greatest
    double max_offset  # m; of the half-spaces

ctypedef AlignedBox* AlignedBoxPointer
ctypedef PairGroup* PairGroupPointer

@cython.final
cdef class BroadPhase(Workspace):
    cdef int pair_count
    cdef PairGroup* groups[LEVELS]  # each level's groups, in the order of their pairs

    cdef void add_bounded(self, int pair, ArmSphere sphere, double margin, AlignedBox* box) noexcept
    cdef void add_half_space(self, int pair, ArmSphere sphere, double margin, HalfSpace half_space) noexcept
    cdef void add_moving(self, int pair) noexcept
    cdef int skip_far_groups(self, int pair, double* centres, double within, long long* skipped) noexcept nogil
    cdef inline int _far_group_size(self, int pair, double* centres, double within) noexcept nogil
    cdef inline PairGroup* _group_of(self, int pair, int level) noexcept nogil

cdef inline int _size_bits(int level) noexcept nogil
cdef void _join(PairGroup* group, GroupType group_type, ArmSphere sphere, double margin) noexcept
cdef inline double _lower_bound(PairGroup* group, double* centres) noexcept nogil

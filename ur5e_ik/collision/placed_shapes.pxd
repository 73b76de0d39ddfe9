cimport cython

from ur5e_ik.collision.collision_model cimport Body, CollisionModel, Pair
from ur5e_ik.collision.constraint cimport ContactId
from ur5e_ik.collision.primitives.primitive cimport Segment, Witness
from ur5e_ik.numerics.buffers cimport Workspace

# What each operation adds to `PlacedShapes.work`: roughly its time, in broad-phase tests.
cdef enum:
    WORK_OF_A_BOUND = 1
    WORK_OF_A_DISTANCE = 8
    WORK_OF_PLACING = 100

# One of the arm's capsules, in the base.
cdef struct PlacedAxis:
    Segment axis
    bint is_current  # whether `axis` has been computed for the present frames

ctypedef PlacedAxis* PlacedAxisPointer

@cython.final
cdef class PlacedShapes(Workspace):
    cdef CollisionModel model
    cdef double* frames  # a pose of 12 doubles for each kinematic body
    cdef double* sphere_centres  # 3 for each of the arm's bodies, in the base
    cdef PlacedAxis* axes  # one for each of the arm's primitives
    cdef double* point_jacobian  # 3 x nv; scratch
    cdef ContactId nearest  # left by `pair_distance`
    cdef long long work

    cdef void update(self) noexcept nogil
    cdef int next_near_pair(self, int index, double within) noexcept nogil
    cdef double pair_distance(self, int index, double enough) noexcept nogil
    cdef double contact_distance(self, ContactId* contact) noexcept nogil
    cdef double contact_gradient(self, ContactId* contact, double* gradient) noexcept nogil
    cdef inline bint _is_outside_box(self, Pair* pair, double within) noexcept nogil
    cdef inline double _sphere_distance(self, Pair* pair) noexcept nogil
    cdef double _measure(self, ContactId* contact, Witness* witness) noexcept nogil
    cdef void _add_point_gradient(self, int frame, double* point, double sign, Witness* witness, double* gradient) noexcept nogil
    cdef inline Segment* _placed_axis(self, Body* body, int primitive) noexcept nogil

cimport cython

from ur5e_ik.collision.clearance_memory cimport KnownClearance
from ur5e_ik.collision.collision_model cimport Body, CollisionModel, Pair
from ur5e_ik.collision.constraint cimport ConstraintList, ContactId
from ur5e_ik.collision.primitives.primitive cimport OrientedBox, Segment, Witness
from ur5e_ik.numerics.buffers cimport Workspace

# One of the arm's primitives, in the base.
cdef struct PlacedPrimitive:
    Segment axis  # of a capsule
    OrientedBox box  # of a box
    long long placing  # the value of `PlacedShapes.placing` for which it was computed

# An amount that is added to the distance of one pair from one obstacle of the table.
cdef struct Allowance:
    int pair
    int obstacle
    double amount  # m

# The exact answer for one contact.
cdef struct Measurement:
    long long placing
    ContactId contact
    double distance
    Witness witness

ctypedef Measurement* MeasurementPointer
ctypedef PlacedPrimitive* PlacedPrimitivePointer
ctypedef Allowance* AllowancePointer

@cython.final
cdef class PlacedShapes(Workspace):
    cdef CollisionModel model
    cdef double* frames  # a pose of 12 doubles for each kinematic body
    cdef double* sphere_centres  # 3 for each of the arm's bodies, in the base
    cdef PlacedPrimitive* placed  # one for each of the arm's primitives
    cdef long long placing  # how often the frames have changed
    cdef Measurement* measurements  # recent ones, of meshes and clouds
    cdef KnownClearance* clearances  # recent ones, of pairs of the arm's own bodies
    cdef double* point_jacobian  # 3 x nv; scratch
    cdef ContactId nearest  # left by `pair_distance`
    cdef Allowance* allowances  # for `pair_distance`; the owner may set them, and keeps their memory
    cdef int allowance_count
    cdef long long work

    cdef void update(self) noexcept nogil
    cdef int next_candidate(self, int index, double within) noexcept nogil
    cdef double pair_distance(self, int index, double enough) noexcept nogil
    cdef void list_contacts(self, int index, double within, ConstraintList* found) noexcept nogil
    cdef double contact_distance(self, ContactId* contact) noexcept nogil
    cdef double contact_bound(self, ContactId* contact, double enough) noexcept nogil
    cdef double contact_witness(self, ContactId* contact, Witness* witness) noexcept nogil
    cdef double contact_gradient(self, ContactId* contact, double* gradient) noexcept nogil
    cdef double contact_margin(self, ContactId* contact) noexcept nogil
    cdef bint is_convex(self, ContactId* contact) noexcept nogil
    cdef bint is_bumpy(self, ContactId* contact) noexcept nogil
    cdef void add_point_gradient(self, int frame, double* point, double sign, double* direction, double* gradient) noexcept nogil

    cdef inline bint _is_outside_box(self, Pair* pair, double within) noexcept nogil
    cdef double _search_body(self, int index, double enough, ConstraintList* found) noexcept nogil
    cdef double _search_table(self, int index, double enough, ConstraintList* found) noexcept nogil
    cdef double _search_members(self, ContactId* contact, double enough, double least, ConstraintList* found) noexcept nogil
    cdef bint _is_clear(self, int index, double within) noexcept nogil
    cdef double _search_both(self, int index, double enough, ConstraintList* found) noexcept nogil
    cdef double _search_others(self, ContactId* contact, double enough, double least, ConstraintList* found) noexcept nogil
    cdef inline double _take_contact(self, ContactId* contact, double enough, double least, ConstraintList* found) noexcept nogil
    cdef inline double _ball_distance(self, Pair* pair, int primitive, int other_primitive) noexcept nogil
    cdef inline double _allowance(self, int pair, int obstacle) noexcept nogil
    cdef inline double _sphere_distance(self, Pair* pair, int other_primitive) noexcept nogil
    cdef double _measure(self, ContactId* contact, double enough, Witness* witness) noexcept nogil
    cdef inline Measurement* _slot_of(self, Pair* pair, ContactId* contact) noexcept nogil
    cdef inline double _measure_segment(self, Pair* pair, int other_primitive, Segment* segment, Witness* witness) noexcept nogil
    cdef double _measure_box(self, Pair* pair, ContactId* contact, Witness* witness) noexcept nogil
    cdef inline void* _fixed_primitive(self, Pair* pair, int other_primitive) noexcept nogil
    cdef inline double _growth(self, Pair* pair, int other_primitive) noexcept nogil
    cdef inline Segment* _placed_axis(self, Body* body, int primitive) noexcept nogil
    cdef inline OrientedBox* _placed_box(self, Body* body, int primitive) noexcept nogil

cdef inline bint _is_same(Measurement* remembered, ContactId* contact) noexcept nogil

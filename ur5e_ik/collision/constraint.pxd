# The part of a capsule from which a distance is measured.
cdef enum Feature:
    WHOLE_AXIS
    AXIS_START
    AXIS_END

cdef struct ContactId:
    int pair  # in `CollisionModel.pairs`
    int primitive  # of the pair's body, in `CollisionModel.primitives`
    int other_primitive  # of the pair's other body, likewise; or of the obstacle, in `CollisionModel.table`
    Feature feature  # of `primitive`

cdef enum ConstraintType:
    NO_CONSTRAINT
    LOWER_LIMIT
    UPPER_LIMIT
    CONTACT

cdef struct ConstraintId:
    ConstraintType type
    int joint  # only for a limit
    ContactId contact  # only for a contact

cdef struct ConstraintValue:
    ConstraintId constraint
    double distance  # m or rad

# Constraints with their distances, in the order of `precedes`.
cdef struct ConstraintList:
    ConstraintValue* values
    int count

ctypedef ConstraintList* ConstraintListPointer
ctypedef const void* ConstVoidPointer
ctypedef ContactId* ContactIdPointer
ctypedef ConstraintValue* ConstraintValuePointer

cdef ConstraintId no_constraint() noexcept nogil
cdef ConstraintId limit_constraint(ConstraintType side, int joint) noexcept nogil
cdef ConstraintId contact_constraint(int pair, int primitive, int other_primitive) noexcept nogil
cdef bint is_same(ConstraintId a, ConstraintId b) noexcept nogil
cdef bint precedes(ConstraintId a, ConstraintId b) noexcept nogil
cdef void sort_constraints(ConstraintValue* values, int count) noexcept nogil
cdef int _compare(const void* a, const void* b) noexcept nogil
cdef object constraint_to_python(ConstraintId constraint)
cdef ConstraintId constraint_from_python(object constraint) except *

cimport cython

from ur5e_ik.collision.constraint cimport ConstraintId, ConstraintList
from ur5e_ik.numerics.buffers cimport Workspace

# A constraint whose distance is below its lower bound.
cdef struct Shortfall:
    ConstraintId constraint
    double depth  # m or rad; how far below
    double lower_bound  # m or rad; 0, or negative if the motion began in violation

@cython.final
cdef class ViolationBounds(Workspace):
    cdef ConstraintList bounds  # each `distance` is a lower bound; a constraint that is not listed has the bound 0
    cdef Shortfall deepest  # left by `passes`

    cdef void start(self, ConstraintList near) noexcept nogil
    cdef bint passes(self, ConstraintList near) noexcept nogil

cdef bint is_violated(double distance) noexcept nogil

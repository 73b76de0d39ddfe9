cimport cython

from ur5e_ik.collision.collision_model cimport CollisionModel
from ur5e_ik.collision.constraint cimport ConstraintId
from ur5e_ik.collision.distance_query cimport DistanceQuery
from ur5e_ik.collision.motion_bounds cimport MotionBounds
from ur5e_ik.numerics.buffers cimport Workspace

cdef double MIN_SLACK
cdef double SLACK_FRACTION
cdef double END_FRACTION

@cython.final
cdef class ContinuousCheck(Workspace):
    cdef CollisionModel collision_model
    cdef DistanceQuery query
    cdef MotionBounds motion_bounds
    cdef int size  # nq
    cdef double padding  # m; the most clearance that any pair requires
    cdef double* required  # for each pair, its required clearance, in m
    cdef double* least_required  # likewise, less its largest allowance
    cdef object allowance_memory  # of the query's `allowances`
    cdef double* next_checks  # for each pair, when it must be measured again, in rows
    cdef double* q  # nq; scratch

    # Left by `is_clear`:
    cdef double cleared  # how far the motion is known to be clear, in rows
    cdef ConstraintId violated  # what stopped it

    cdef bint is_free(self, double* q) noexcept nogil
    cdef bint is_clear(self, double* rows, int count) noexcept nogil
    cdef bint _check_pair(self, int pair, double now, double end) noexcept nogil
    cdef double _safe_until(self, int pair, double now, double spare, double speed) noexcept nogil

cdef double _on_grid(double time, double now) noexcept nogil

cimport cython

from ur5e_ik.collision.collision_model cimport CollisionModel
from ur5e_ik.collision.constraint cimport ConstraintId
from ur5e_ik.collision.distance_query cimport DistanceQuery
from ur5e_ik.collision.motion_bounds cimport MotionBounds
from ur5e_ik.collision.violation_bounds cimport Shortfall, ViolationBounds
from ur5e_ik.numerics.buffers cimport Workspace

@cython.final
cdef class StepCheck(Workspace):
    cdef CollisionModel model
    cdef MotionBounds motion_bounds
    cdef int nq
    cdef double max_cut  # m; the most that any shape may cut into a margin
    cdef double min_radius  # m; the least of `motion_bounds.min_radii`
    cdef double relative_speed_factor  # bounds one body's speed as seen from another, by the fastest in the base
    cdef double* ends  # 2 x nq; the step's start and end
    cdef double* q  # nq; a substep
    cdef DistanceQuery substep  # at `q`
    cdef Shortfall cut  # left by `tunnels`

    # Scratch for `tick_violations`:
    cdef DistanceQuery before
    cdef DistanceQuery after
    cdef ViolationBounds violation_bounds

    cdef void use(self, CollisionModel model) noexcept
    cdef long long work(self) noexcept nogil
    cdef bint tunnels(self, DistanceQuery start, DistanceQuery end) noexcept nogil
    cdef bint _pair_tunnels(self, int index, DistanceQuery start, DistanceQuery end) noexcept nogil
    cdef bint _contact_tunnels(self, ConstraintId contact, double radius, double speed, double distance) noexcept nogil
    cdef bint _is_too_short(self, double speed, double radius, DistanceQuery start) noexcept nogil
    cdef double _allowed_cut(self, double radius) noexcept nogil

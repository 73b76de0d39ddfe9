cimport cython

from ur5e_ik.collision.collision_model cimport CollisionModel
from ur5e_ik.collision.continuous_check cimport ContinuousCheck
from ur5e_ik.collision.lanes.lane_model cimport LaneModel
from ur5e_ik.collision.lanes.tables cimport CollisionKernels, LaneProblem
from ur5e_ik.numerics.buffers cimport Workspace

@cython.final
cdef class LaneCheck(Workspace):
    cdef LaneModel lane_model
    cdef CollisionModel collision_model
    cdef int size  # nq
    cdef const CollisionKernels* kernels
    cdef LaneProblem problem
    cdef ContinuousCheck exact  # made when it is first needed
    cdef bint is_exact_current  # whether it requires the same clearances
    cdef unsigned long long revision  # changes whenever the required clearances are set
    cdef object allowance_memory  # of the problem's `allowances`
    cdef double blocked_at  # left by `is_clear`: a place at or just after which the motion is blocked, in rows

    cdef bint is_within_limits(self, double* q) noexcept
    cdef bint is_free(self, double* q) except -1
    cdef bint is_clear(self, double* rows, int count) except -1
    cdef void _require_of_all(self, double padding) noexcept
    cdef bint _are_all_free(self, object rows) except -1
    cdef ContinuousCheck _exact_check(self)

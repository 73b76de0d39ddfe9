from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.tracking.dls_rollout cimport DlsRollout
from ur5e_ik.safety.governor cimport Governor

cdef class Tracker(Workspace):
    cdef Governor governor
    cdef DlsRollout rollout
    cdef int size, elbow, legs, escapes_left, escape_ticks, next_nudge
    cdef long long work_limit
    cdef double straight, side, scale, reach, first_damping
    cdef int active_index
    cdef readonly bint settled
    cdef double* centre
    cdef double* goal
    cdef double* upcoming
    cdef double* stuck_on
    cdef double* way
    cdef double* lengths
    cdef double* top_speeds
    cdef double* first_stride
    cdef double* first_curve
    cdef double* wanted
    cdef double* ahead
    cdef double* escape

    cdef void _take_goal(self, double* pose, double* out) noexcept
    cdef void _keep_elbow_side(self) noexcept
    cdef void _look_ahead(self) noexcept
    cdef double _add_leg(self, double travel, int merged) noexcept
    cdef double _speed(self, double end_speed) noexcept
    cdef double _bend(self, int node) noexcept
    cdef void _feed_forward(self) noexcept
    cdef void _pursue(self) noexcept
    cdef double _slope(self, int leg, int joint, double share) noexcept
    cdef double _reachable_share(self, int leg, double most) noexcept
    cdef bint _escaping(self) noexcept
    cdef bint _find_escape(self) noexcept
    cdef void _approach(self, double* q) noexcept

cdef double braking_speed(double length, double end_speed, double braking) noexcept nogil

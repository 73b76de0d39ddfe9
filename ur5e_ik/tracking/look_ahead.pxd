cimport cython

from ur5e_ik.collision.constraint cimport ConstraintId
from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.safety.governor cimport Governor
from ur5e_ik.tracking.dls_rollout cimport DlsRollout
from ur5e_ik.tracking.jerk_planner cimport JerkPlanner

@cython.final
cdef class LookAheadPath(Workspace):
    cdef Governor governor
    cdef int nq
    cdef int segment_count
    cdef double* nodes  # (segment_count + 1) x nq; the first is the last command
    cdef double* lengths  # of each segment
    cdef double* max_speeds  # on each segment, under the speed limits

    # From the rollout's first step:
    cdef double* first_step  # nq; the first segment is this plus `first_correction`
    cdef double* first_correction  # nq
    cdef double first_damping
    cdef ConstraintId first_constraint  # the active one, if any
    cdef bint is_on_bumps  # whether that is a contact with a cloud

    cdef void trace(self, DlsRollout rollout, double scale, long long work_limit) noexcept
    cdef double length(self) noexcept
    cdef void choose_step(self, JerkPlanner jerk_planner, double* feed_forward, double* out) noexcept
    cdef double max_catch_up_speed(self, double* feed_forward) noexcept
    cdef double _safe_length(self, JerkPlanner jerk_planner, double* feed_forward) noexcept
    cdef double _backward_pass(self, double end_speed, double* first_braking) noexcept
    cdef double _distance_from_end(self, double* q) noexcept
    cdef void _add_segment(self, double* q, double tool_travel, int step_count, double scale) noexcept
    cdef double _max_start_speed(self, double end_speed) noexcept
    cdef double _curvature(self, int node) noexcept
    cdef double _reachable_fraction(self, int segment, double max_fraction, double* feed_forward) noexcept
    cdef double _chord_slope(self, int segment, int joint, double fraction) noexcept

cdef double braking_speed(double length, double end_speed, double braking) noexcept nogil
cdef void straight_step(Governor governor, JerkPlanner jerk_planner, double* q, double scale, double max_step, double* out) noexcept

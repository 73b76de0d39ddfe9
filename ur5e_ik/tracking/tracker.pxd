cimport cython

from ur5e_ik.collision.constraint cimport ConstraintId
from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.safety.governor cimport Governor
from ur5e_ik.safety.step_filter cimport StepFilter
from ur5e_ik.tracking.dls_rollout cimport DlsRollout
from ur5e_ik.tracking.jerk_planner cimport JerkPlanner
from ur5e_ik.tracking.linear_servo cimport LinearServo
from ur5e_ik.tracking.look_ahead cimport LookAheadPath

@cython.final
cdef class Tracker(Workspace):
    cdef Governor governor
    cdef int nq
    cdef int elbow  # the joint, or -1 if the arm has none
    cdef double straight_angle  # rad; of the elbow, with the arm stretched out
    cdef double* centre  # 12; a pose, of which only the position counts
    cdef double max_goal_distance  # m, from `centre`
    cdef double lever_arm  # m
    cdef bint orientation_yields

    # The state, which is all that one tick hands to the next:
    cdef DlsRollout rollout  # only its collision model
    cdef JerkPlanner jerk_planner  # only its last feed-forward
    cdef LinearServo servo
    cdef double elbow_side  # 1 or -1: the sign of the elbow's angle from straight
    cdef readonly bint settled
    cdef ConstraintId active
    cdef double* escape_goal  # 12; the goal for which the escapes are counted
    cdef int escapes_left
    cdef int next_nudge  # where the search for an escape goes on
    cdef double* escape_q  # nq; where the present escape leads
    cdef int escape_ticks  # how long it may still take; 0 if there is none

    # Scratch for one tick:
    cdef LookAheadPath path
    cdef StepFilter step_filter
    cdef double scale  # the fraction of the speed limits to use
    cdef long long work_limit  # the value of `rollout.work()` at which searches give up
    cdef double* next_goal  # 12
    cdef double* feed_forward  # nq
    cdef double* unscaled_feed_forward  # nq
    cdef double* position_feed_forward  # nq
    cdef double* wanted_dq  # nq; for the step filter

    cdef void _choose_step(self, bint is_goal_moving) noexcept
    cdef void _step_toward(self, double* q, double max_step) noexcept
    cdef void _clamp_goal(self, double* pose, double* out) noexcept
    cdef void _bound_elbow(self) noexcept
    cdef double _reach_fraction(self) noexcept
    cdef void _find_feed_forward(self) noexcept
    cdef void _feed_position_forward(self, double share, double goal_travel) noexcept
    cdef double _lessen(self, double* feed_forward, double goal_travel) noexcept
    cdef double _max_elbow_step(self) noexcept
    cdef void _reset_escapes_if_goal_moved(self) noexcept
    cdef void _continue_escape(self) noexcept
    cdef bint _find_escape(self) noexcept
    cdef bint _descends_from_nudge(self, int nudge, double error) noexcept
    cdef bint _is_line_open(self, double* q) noexcept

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
cdef class PostureTracker(Workspace):
    cdef Governor governor
    cdef int nq

    # The state, which is all that one tick hands to the next:
    cdef JerkPlanner jerk_planner  # only its last feed-forward
    cdef LinearServo servo
    cdef readonly bint settled
    cdef ConstraintId active

    # Scratch for one tick:
    cdef DlsRollout rollout
    cdef LookAheadPath path
    cdef StepFilter step_filter
    cdef double* next_goal  # nq
    cdef double* feed_forward  # nq
    cdef double* wanted_dq  # nq; for the step filter

    cdef void _clamp_goal(self, double* joints, double* out) noexcept
    cdef void _find_feed_forward(self, double scale) noexcept

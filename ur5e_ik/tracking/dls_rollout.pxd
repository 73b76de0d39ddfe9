cimport cython

from ur5e_ik.collision.collision_model cimport CollisionModel
from ur5e_ik.collision.constraint cimport ConstraintId
from ur5e_ik.collision.distance_query cimport DistanceQuery
from ur5e_ik.collision.tangent_planes cimport TangentPlane
from ur5e_ik.numerics.active_set_qp cimport ActiveSetQp
from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.tracking.rest_pull cimport RestPull

ctypedef ConstraintId* ConstraintIdPointer

cdef enum StepOutcome:
    GOOD_STEP
    POOR_STEP  # it needs more damping
    NO_DESCENT  # there is none to be had: the path has ended

@cython.final
cdef class DlsRollout(Workspace):
    cdef CollisionModel collision_model
    cdef int nq
    cdef double* thicknesses  # m, for each of the arm's bodies: its greatest radius and its margin
    cdef bint is_in_joints  # then the goal, and each error, is nq joints, and a Jacobian nq x nq

    # Set by the owner, before `start`:
    cdef double* goal  # 12; a pose
    cdef int task_rows  # 6, or 3 to leave the orientation free
    cdef double orientation_weight  # m/rad; what the last three rows of the error and the Jacobian are multiplied by
    cdef RestPull rest_pull  # its `rest` and `is_on`
    cdef ConstraintId elbow_limit  # the joint limit that `elbow_bound` tightens, if any
    cdef double elbow_bound  # rad

    cdef long long work_limit  # the value of `work()` at which a step is given up; `start` lifts it

    # How far it has come:
    cdef DistanceQuery current
    cdef double* error  # 6; from the tool there to the goal
    cdef double cost  # half of the squared error
    cdef double damping
    cdef double max_step  # rad; for any one joint
    cdef double longest_step  # rad; the most that `max_step` may grow back to

    # Left by `advance`:
    cdef double* step  # nq; the DLS step
    cdef double* correction  # nq; its second-order correction
    cdef double tool_travel  # m
    cdef ConstraintId active  # the constraint with the largest multiplier, if any

    # Scratch:
    cdef double* jacobian  # 6 x nq; at `current`
    cdef DistanceQuery trial  # at the end of the step that is being tried
    cdef double* trial_q  # nq
    cdef double* trial_error  # 6
    cdef double* next_error  # 6; to the next goal
    cdef double* predicted_motion  # 6; of the tool, by the Jacobian
    cdef double* missed_motion  # 6; what the step falls short of that
    cdef double* trial_jacobian  # 6 x nq
    cdef double* next_step  # nq; the one that would follow
    cdef double* gradient  # nq
    cdef ActiveSetQp qp
    cdef ConstraintId* working_set  # the constraint of each of the QP's rows
    cdef TangentPlane* tangents  # for each of those rows, the plane that stands in for its constraint, if any
    cdef int last_row_count  # of the QP, for the last step that was tried on this path
    cdef double* multipliers  # of each of those rows, for `step`

    cdef void start(self, double* q) noexcept
    cdef bint advance(self) noexcept
    cdef void feed_forward(self, double* next_goal, double damping, double* out) noexcept
    cdef long long work(self) noexcept
    cdef StepOutcome _try_step(self) noexcept
    cdef void _restart_qp(self) noexcept
    cdef void _solve_step(self, double* error, double* out) noexcept
    cdef bint _shorten_for_thin_bodies(self, double step_size) noexcept
    cdef void _find_thicknesses(self) noexcept
    cdef bint _solve_qp(self, double* error, bint restore_padding, double* out) noexcept
    cdef bint _add_nearest_constraint(self) noexcept
    cdef bint _add_second_wall(self) noexcept
    cdef bint _is_new_wall(self, ConstraintId constraint, TangentPlane* tangent) noexcept
    cdef int _add_row(self, ConstraintId constraint) noexcept
    cdef double _row_distance(self, DistanceQuery query, int row) noexcept
    cdef void _row_gradient(self, DistanceQuery query, int row) noexcept
    cdef bint _can_add(self, ConstraintId constraint) noexcept
    cdef double _predicted_descent(self, double* twist) noexcept
    cdef void _find_active_constraint(self) noexcept
    cdef void _add_correction(self, double* twist) noexcept
    cdef double _actual_descent(self) noexcept
    cdef bint _would_turn_back(self) noexcept
    cdef void _linearise(self) noexcept
    cdef void _find_error(self, DistanceQuery query, double* goal, double* out) noexcept
    cdef void _find_jacobian(self, DistanceQuery query, double* out) noexcept
    cdef void _weigh_orientation(self, double* rows, int columns) noexcept
    cdef void _move(self, DistanceQuery query, double* q, double* error) noexcept
    cdef double _cost_of(self, double* error) noexcept

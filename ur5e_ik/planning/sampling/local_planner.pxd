from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.collision.lanes.lane_check cimport LaneCheck
from ur5e_ik.model.kinematics cimport Kinematics

cdef class CompiledChart(Workspace):
    cdef readonly int dimension  # how many coordinates it has
    cdef bint coordinates_are_joints  # so that the joints need no 2π wrap
    cdef bint is_joint_space  # and every point within the bounds is in its domain
    cdef double* lower  # the coordinates' bounds, dimension
    cdef double* upper  # dimension
    cdef int* periodic  # whether each coordinate is an angle without bounds, dimension

    cdef bint to_joints(self, double* y, double* q) except -1
    cdef void refine_sample(self, double* y) noexcept

cdef CompiledChart joint_space(Kinematics kinematics)

cdef class LocalPlanner(Workspace):
    cdef readonly CompiledChart chart
    cdef readonly LaneCheck lane_check
    cdef int dimension  # of the chart
    cdef int nq  # joints
    cdef int state_size  # dimension + nq
    cdef unsigned long long random_state
    cdef double* rows  # a batch of joints along a motion, BATCH_ROWS x nq
    cdef double fraction  # of the motion, at the last of those
    cdef double step  # the fraction of the motion from the last row to the next
    cdef double* y  # scratch, dimension
    cdef double* reached  # scratch, state_size

    cdef double random(self) noexcept
    cdef bint find_joints(self, double* y, double* near, double* q) except -1
    cdef bint is_state_free(self, double* state, double* near) except -1
    cdef bint follow(self, double* start, double* end) except -1
    cdef bint check_motion(self, double* start, double* end) except -1
    cdef bint check_joint_path(self, double* states, int count) except -1
    cdef bint has_same_joints(self, double* state, double* other) noexcept
    cdef bint interpolate(self, double* start, double* end, double fraction, double* out) except -1
    cdef int _fill_batch(self, double* start, double* end, double length) except -1

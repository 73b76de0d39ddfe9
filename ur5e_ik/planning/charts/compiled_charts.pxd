from ur5e_ik.ik.robot_base cimport RobotBase
from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.ik.ur_closed_form cimport UrClosedForm
from ur5e_ik.ik.levenberg_marquardt cimport LevenbergMarquardt
from ur5e_ik.model.kinematics cimport Kinematics
from ur5e_ik.planning.sampling.local_planner cimport CompiledChart

# The indices of the upright chart's coordinates.
cpdef enum:
    TOOL_X
    TOOL_Y
    TOOL_Z
    SPIN
    TILT_X
    TILT_Y

cdef class BranchSolver(Workspace):
    cdef UrClosedForm closed_form
    cdef LevenbergMarquardt solver  # polishes the closed form's answer on a calibrated arm
    cdef int branch_index
    cdef double* seed  # zeros, 6

    cdef bint solve(self, double* pose, double* q) noexcept

cdef class CallbackChart(CompiledChart):
    cdef object joints  # a Python function of the coordinates
    cdef int nq  # joints

cdef class UprightChart(CompiledChart):
    cdef BranchSolver solver
    cdef double* level_pose  # the tool's, without spin or tilt, 4 x 4

    cdef void _pose(self, double* y, double* out) noexcept

cdef class ConeChart(CompiledChart):
    cdef LevenbergMarquardt solver  # for the axis goal
    cdef double min_cosine  # of the tilt

cdef class TwoArmChart(CompiledChart):
    cdef Kinematics leader
    cdef BranchSolver follower
    cdef double* X_LF  # the follower's tip in the leader's, 4 x 4
    cdef double* frames  # scratch, a pose for each of the leader's bodies

from ur5e_ik.ik.robot_base cimport RobotBase
from ur5e_ik.ik.levenberg_marquardt cimport LevenbergMarquardt
from ur5e_ik.model.kinematics cimport Kinematics
from ur5e_ik.planning.charts.arm_solvers cimport ArmSolver
from ur5e_ik.planning.sampling.local_planner cimport CompiledChart

# The indices of the upright chart's coordinates.
cpdef enum:
    TOOL_X
    TOOL_Y
    TOOL_Z
    SPIN
    TILT_X
    TILT_Y

cdef class CallbackChart(CompiledChart):
    cdef object joints  # a Python function of the coordinates
    cdef int nq  # joints

cdef class UprightChart(CompiledChart):
    cdef ArmSolver solver
    cdef double* level_pose  # the tool's, without spin or tilt, 4 x 4

    cdef void _pose(self, double* y, double* out) noexcept

cdef class ConeChart(CompiledChart):
    cdef LevenbergMarquardt solver  # for the axis goal
    cdef double min_cosine  # of the tilt

cdef class TwoArmChart(CompiledChart):
    cdef Kinematics leader  # from the link that both arms hang on
    cdef int shared_count  # how many joints move that link
    cdef ArmSolver follower
    cdef double* X_LF  # the follower's tip in the leader's, 4 x 4
    cdef double* frames  # scratch, a pose for each of the leader's bodies

cdef class StableChart(CompiledChart):
    cdef CompiledChart chart  # the one that is restricted
    cdef Kinematics kinematics
    cdef double* shares  # each body's part of the whole mass
    cdef double* centres  # each body's centre of mass in its own frame, bodies x 3
    cdef int edge_count
    cdef double* edges  # edge_count x 3: a point is stable where a x + b y + c >= 0 for each row
    cdef double* frames  # scratch, a pose for each body

from ur5e_ik.ik.robot_base cimport RobotBase
from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.ik.ur_closed_form cimport UrClosedForm
from ur5e_ik.ik.levenberg_marquardt cimport LevenbergMarquardt
from ur5e_ik.model.kinematics cimport Kinematics
from ur5e_ik.planning.sampling.local_planner cimport CompiledChart

cdef class BranchSolver(Workspace):
    cdef UrClosedForm closed_form
    cdef LevenbergMarquardt solver
    cdef int slot
    cdef double* seed

    cdef bint solve(self, double* pose, double* q) noexcept

cdef class CallbackChart(CompiledChart):
    cdef object joints
    cdef int size

cdef class UprightChart(CompiledChart):
    cdef BranchSolver solver
    cdef double* level

    cdef void _pose(self, double* y, double* out) noexcept

cdef class ConeChart(CompiledChart):
    cdef LevenbergMarquardt solver
    cdef double cosine

cdef class TwoArmChart(CompiledChart):
    cdef Kinematics leader
    cdef BranchSolver follower
    cdef double* grip
    cdef double* frames

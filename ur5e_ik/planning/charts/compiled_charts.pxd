from ur5e_ik.ik.robot_base cimport Arm
from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.ik.ur_closed_form cimport ClosedForm
from ur5e_ik.ik.levenberg_marquardt cimport Solver
from ur5e_ik.model.kinematics cimport Tree
from ur5e_ik.planning.sampling.local_planner cimport Mapping

cdef class BranchSolver(Workspace):
    cdef ClosedForm closed_form
    cdef Solver solver
    cdef int slot
    cdef double* seed

    cdef bint solve(self, double* pose, double* q) noexcept

cdef class CalledMapping(Mapping):
    cdef object joints
    cdef int size

cdef class UprightMapping(Mapping):
    cdef BranchSolver solver
    cdef double* level

    cdef void _pose(self, double* y, double* out) noexcept

cdef class ConeMapping(Mapping):
    cdef Solver solver
    cdef double cosine

cdef class TwoArmMapping(Mapping):
    cdef Tree leader
    cdef BranchSolver follower
    cdef double* grip
    cdef double* frames

from ur5e_ik.kernels.arm cimport Arm
from ur5e_ik.kernels.arrays cimport Workspace
from ur5e_ik.kernels.closed_form cimport ClosedForm
from ur5e_ik.kernels.solver cimport Solver
from ur5e_ik.kernels.tree cimport Tree
from ur5e_ik.kernels.walk cimport Mapping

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

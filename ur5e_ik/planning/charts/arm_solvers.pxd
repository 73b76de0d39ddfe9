from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.ik.levenberg_marquardt cimport LevenbergMarquardt
from ur5e_ik.ik.srs_closed_form cimport SrsClosedForm
from ur5e_ik.ik.ur_closed_form cimport UrClosedForm

cdef class ArmSolver(Workspace):
    cdef int nq  # joints
    cdef double* seed  # nq: where a descent starts, or else the free angles at a singularity
    cdef tuple arguments  # of the constructor, for pickling

    cdef bint solve(self, double* pose, double psi, double* q) noexcept

cdef class UrBranchSolver(ArmSolver):
    cdef UrClosedForm closed_form
    cdef LevenbergMarquardt solver  # polishes the closed form's answer on a calibrated arm
    cdef int branch_index

cdef class SrsBranchSolver(ArmSolver):
    cdef SrsClosedForm closed_form
    cdef int branch_index

cdef class SeededSolver(ArmSolver):
    cdef LevenbergMarquardt solver
    cdef int held_joint  # the index of the joint whose value is psi, or NO_JOINT
    cdef bint clips  # whether a pose out of reach gets the least-squares compromise

from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.ik.ur_closed_form cimport ClosedForm
from ur5e_ik.ik.levenberg_marquardt cimport Options, Solver
from ur5e_ik.model.kinematics cimport Tree

cdef class Solution:
    cdef readonly object q
    cdef readonly bint converged
    cdef readonly double residual, damping
    cdef readonly int iterations

cdef class Arm(Workspace):
    cdef readonly Tree _tree
    cdef Solver _tip_solver
    cdef ClosedForm _closed_form
    cdef bint _has_tip
    cdef double* _frames
    cdef double* _neutral

    cdef int _need_tip(self) except -1
    cdef Solver _new_tip_solver(self)
    cdef ClosedForm _ur(self)
    cdef int _branches(self, object pose, object seed, double* out) except -1
    cdef int _configure(self, Solver solver, Options options, object locked, object rest, object keep_out) except -1

cdef int _check_magnitude(double* joints, Py_ssize_t count, str name) except -1
cdef object _as_joints(object values, int size, str name)
cdef Solution _solution(Solver solver, bint converged)

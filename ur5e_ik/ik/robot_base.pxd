from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.ik.ur_closed_form cimport UrClosedForm
from ur5e_ik.ik.levenberg_marquardt cimport Options, LevenbergMarquardt
from ur5e_ik.model.kinematics cimport Kinematics

cdef class Solution:
    cdef readonly object q
    cdef readonly bint converged
    cdef readonly double residual, damping
    cdef readonly int iterations

cdef class RobotBase(Workspace):
    cdef Kinematics kinematics
    cdef LevenbergMarquardt _tip_solver
    cdef UrClosedForm _closed_form
    cdef bint _has_tip
    cdef double* _frames
    cdef double* _neutral

    cdef int _need_tip(self) except -1
    cdef LevenbergMarquardt new_tip_solver(self)
    cdef UrClosedForm _ur(self)
    cdef int _branches(self, object pose, object seed, double* out) except -1
    cdef int _configure(self, LevenbergMarquardt solver, Options options, object locked, object rest, object keep_out) except -1

cdef int _check_magnitude(double* joints, Py_ssize_t count, str name) except -1
cdef object _as_joints(object values, int size, str name)
cdef Solution _solution(LevenbergMarquardt solver, bint converged)

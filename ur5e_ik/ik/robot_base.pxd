from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.ik.ur_closed_form cimport UrClosedForm
from ur5e_ik.ik.levenberg_marquardt cimport Options, LevenbergMarquardt
from ur5e_ik.model.kinematics cimport Kinematics

cdef class Solution:
    cdef readonly object q  # an array of nq joints
    cdef readonly bint converged  # whether they are a solution
    cdef readonly double residual  # the largest unweighted error component, in m or rad
    cdef readonly int iterations  # over all attempts
    cdef readonly double damping  # that of the last iteration

cdef class RobotBase(Workspace):
    cdef Kinematics kinematics  # the compiled tree
    cdef bint _has_tip  # false for a whole tree
    cdef double* _neutral  # nq: the default seed
    cdef list _tip_goals  # the tip's position and orientation, with targets that each solve replaces
    cdef double* _frames  # bodies x 12: scratch for calls that hold the GIL
    cdef LevenbergMarquardt _tip_solver  # likewise shared by calls that hold the GIL
    cdef UrClosedForm _closed_form  # None until it is first needed

    cdef LevenbergMarquardt new_tip_solver(self)
    cdef int _require_tip(self) except -1
    cdef UrClosedForm _require_closed_form(self)
    cdef int _solve_closed_form(self, object pose, object seed, double* out) except -1
    cdef int _configure(
        self, LevenbergMarquardt solver, Options options, object locked, object rest, object keep_out
    ) except -1

cdef Solution _solution(LevenbergMarquardt solver, bint converged)

cimport cython

from ur5e_ik.model.kinematics cimport Kinematics
from ur5e_ik.numerics.buffers cimport Workspace

@cython.final
cdef class RestPull(Workspace):
    cdef Kinematics kinematics
    cdef int nq
    cdef bint is_on  # whether there is a rest posture
    cdef double* rest  # nq
    cdef double* direction  # nq; left by `aim`: n
    cdef double distance  # rad; its length

    cdef void aim(self, double* q, double* jacobian, int rows) noexcept
    cdef double fraction_for(self, double* step, double max_step) noexcept

from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.model.kinematics cimport Kinematics

cpdef enum GoalType:
    POSITION
    ORIENTATION
    AXIS

cdef class GoalErrors(Workspace):
    cdef Kinematics kinematics
    cdef int count, rows
    cdef int* aim
    cdef int* body
    cdef double* weight
    cdef double* offset
    cdef double* target
    cdef double* placed
    cdef double worst

    cdef void aim_tip(self, double* pose, double position_weight, double orientation_weight) noexcept nogil
    cdef double measure(self, double* frames, double* error) noexcept nogil
    cdef void jacobian(self, double* frames, double* out) noexcept nogil

cdef void _axis_error(double* pose, double* target, double* out) noexcept nogil

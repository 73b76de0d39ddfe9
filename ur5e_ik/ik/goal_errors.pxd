cimport cython

from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.model.kinematics cimport Kinematics

# What part of a frame must match its target.
cpdef enum GoalType:
    POSITION  # its origin
    ORIENTATION  # its rotation
    AXIS  # its z axis

@cython.final
cdef class GoalErrors(Workspace):
    cdef Kinematics kinematics  # of the robot that the goals are for
    cdef int count  # how many goals there are
    cdef int rows  # 3 * count: the size of the error
    cdef double residual  # the largest unweighted component of the error last measured, in m or rad

    # One for each goal.
    cdef int* goal_type  # its GoalType
    cdef int* body  # the body that its frame is fixed to
    cdef double* offset  # 12 doubles: its frame's pose in that body
    cdef double* target  # 12 doubles: the pose in the base that its frame should match
    cdef double* weight  # what its error is multiplied by
    cdef int* frame  # the first of the consecutive goals that have its frame
    cdef double* placed  # 12 doubles: its frame's pose in the base as last measured, if it is that first goal

    cdef void set_tip_target(self, double* pose, double position_weight, double orientation_weight) noexcept nogil
    cdef double measure(self, double* frames, double* error) noexcept nogil
    cdef void jacobian(self, double* frames, double* out) noexcept nogil
    cdef inline bint _turns_with_previous(self, int goal) noexcept nogil
    cdef inline void _unweighted_error(self, int goal, double* out) noexcept nogil

cdef void _axis_error(double* pose, double* target, double* out) noexcept nogil
cdef void _remove_spin(double* pose, double* angular, int columns) noexcept nogil

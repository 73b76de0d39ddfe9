from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.numerics.lanes.instruction_sets cimport InstructionSet

cdef extern from "ur5e_ik/model/kinematics.h" nogil:
    ctypedef struct JointTables:
        int bodies
        int nq
        int* joint_type
        int* parent
        double* origin
        int* coordinate
        double* multiplier
        double* offset
        double* tip_offset
        int* chain
        int chain_length

    ctypedef struct ForwardKinematicsKernels:
        void (*body_poses)(JointTables* tables, double* q, double* frames) noexcept nogil
        void (*tip_poses)(JointTables* tables, double* q, long count, double* poses) noexcept nogil

    const ForwardKinematicsKernels* forward_kinematics_kernels(InstructionSet instruction_set)

cpdef enum JointType:
    REVOLUTE  # turns about the body's z axis
    PRISMATIC  # slides along the body's z axis
    SPHERICAL  # turns freely, by an xyzw quaternion

cdef class Kinematics(Workspace):
    cdef readonly int bodies  # how many bodies there are, with the base
    cdef readonly int nq  # how many coordinates a configuration has
    cdef readonly int nv  # how many degrees of freedom (dofs) there are
    cdef object multibody  # what this was built from, for pickling

    # One for each body.
    cdef int* joint_type  # a JointType
    cdef int* parent  # the body that it hangs on
    cdef double* origin  # 12 doubles: its pose in its parent when its joint's value is zero
    cdef int* coordinate  # its joint's first index in q
    cdef int* dof  # its joint's first index in a velocity
    cdef double* multiplier  # its joint's value is multiplier * q[coordinate] + offset
    cdef double* offset  # rad or m

    # One for each coordinate.
    cdef double* lower  # its limit, in rad or m; may be infinite
    cdef double* upper  # likewise
    cdef int* periodic  # whether adding a whole turn leaves every body where it is

    cdef int* coordinate_of_dof  # nv: each dof's index in q, or -1 for those of a spherical joint
    cdef int tip_body  # the body that the tip is fixed to
    cdef double* tip_offset  # 4x4: the tip's pose in that body
    cdef JointTables tables  # all this, as the kernels read it

    cdef void forward_kinematics(self, double* q, double* frames) noexcept nogil
    cdef void write_tip_pose(self, double* q, double* frames, double* tip) noexcept nogil
    cdef void jacobian(self, double* frames, int body, double* point, double* linear, double* angular) noexcept nogil
    cdef void tip_jacobian(self, double* frames, double* tip, double* out) noexcept nogil
    cdef void integrate(self, double* q, double* step, double* out) noexcept nogil
    cdef void difference(self, double* start, double* end, double* out) noexcept nogil
    cdef double nearest_wrap(self, int coordinate, double angle, double near, bint limited) noexcept nogil
    cdef void write_tip_poses(self, double* q, Py_ssize_t count, double* poses) noexcept nogil

cdef inline void _add_turn(
    double* frame, int axis, double rate, double* point, double* linear, double* angular, int column, int nv
) noexcept nogil
cdef inline void _add_to_column(double* column, int stride, double x, double y, double z) noexcept nogil

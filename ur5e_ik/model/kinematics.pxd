from ur5e_ik.numerics.buffers cimport Workspace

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

    cdef void forward_kinematics(self, double* q, double* frames) noexcept nogil
    cdef void write_tip_pose(self, double* q, double* frames, double* tip) noexcept nogil
    cdef void jacobian(self, double* frames, int body, double* point, double* linear, double* angular) noexcept nogil
    cdef void tip_jacobian(self, double* frames, double* tip, double* out) noexcept nogil
    cdef void integrate(self, double* q, double* step, double* out) noexcept nogil
    cdef void difference(self, double* start, double* end, double* out) noexcept nogil
    cdef double nearest_wrap(self, int coordinate, double angle, double near, bint limited) noexcept nogil

cdef void _turn_about_z(double* frame, double angle) noexcept nogil
cdef void _slide_along_z(double* frame, double distance) noexcept nogil
cdef void _add_to_column(double* column, int stride, double x, double y, double z) noexcept nogil

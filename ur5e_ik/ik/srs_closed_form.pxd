from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.model.kinematics cimport Kinematics

# The joints, from the base to the tip. A spherical joint's three start at its index, and the middle one bends it.
cdef enum:
    SRS_SHOULDER = 0
    SRS_ELBOW = 3
    SRS_WRIST = 4
    SRS_JOINT_COUNT = 7

cdef struct Vector:
    double x
    double y
    double z

cdef class SrsClosedForm(Workspace):
    cdef Kinematics kinematics  # of the real arm
    cdef double a  # the upper arm's length, in m
    cdef double b  # the forearm's length, in m
    cdef double d  # the wrist centre's offset along the elbow's axis, in m
    cdef double* X_SB  # 4x4: the base's pose in the shoulder frame
    cdef double* R_EU  # 4x4: the upper arm's axes in the elbow's
    cdef double* R_EF  # 4x4: the forearm's axes in the elbow's, when that is straight
    cdef double* X_TW  # 4x4: the wrist frame's pose in the tip
    cdef double* zero  # 7, in rad: an angle t is q + zero
    cdef bint is_exact  # whether the arm is the ideal one, so that no solution needs refining
    cdef double tolerance  # how far out of reach a pose is still solved, in m
    cdef double min_distance  # from the shoulder to the wrist of a pose that is tried, in m
    cdef double max_distance  # likewise

    cdef int solve(self, double* pose, double psi, double* seed, int wanted, double* out) noexcept nogil

    cdef int _solve_ideal(self, double* pose, double psi, double* seed, int wanted, double* out) noexcept nogil
    cdef bint _refine(self, double* pose, double psi, double* seed, int index, double* q) noexcept nogil
    cdef void _solve_spherical(self, double* rotation, int first, double* seed, double* out) noexcept nogil
    cdef void _elbow_axes(self, double* q, double* R_SU, double* R_SE) noexcept nogil
    cdef Vector _wrist_in_elbow(self, double cosine, double sine) noexcept nogil
    cdef bint _is_bent_back(self, double* q, int joint) noexcept nogil

cdef void _reference_axes(Vector wrist, double* out) noexcept nogil
cdef double _roll_rate(Vector line, Vector line_rate, Vector vector, Vector vector_rate) noexcept nogil
cdef void _axes_along(Vector z_axis, Vector toward_x, double* out) noexcept nogil
cdef void _about_y(double cosine, double sine, double* out) noexcept nogil
cdef void _about_z(double angle, double* out) noexcept nogil
cdef void _transpose(double* rotation, double* out) noexcept nogil
cdef inline Vector _column(double* pose, int index) noexcept nogil
cdef inline void _set_column(double* pose, int index, Vector vector) noexcept nogil
cdef inline Vector _rotated(double* rotation, Vector vector) noexcept nogil
cdef inline Vector _cross(Vector u, Vector v) noexcept nogil
cdef inline double _dot(Vector u, Vector v) noexcept nogil
cdef inline Vector _unit(Vector vector) noexcept nogil

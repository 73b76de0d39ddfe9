from libc.math cimport M_PI, copysign, fabs, rint

from ur5e_ik.model.kinematics cimport Kinematics

cdef enum:
    BRANCH_COUNT = 8
    ALL_BRANCHES = 0b11111111  # as a set

    # What each label of a `Branch` adds to the branch index when it is -1.
    OTHER_SHOULDER = 4
    OTHER_ELBOW = 2
    OTHER_WRIST = 1

cdef object distinct_rows(double* rows, int joint_count, int found, bint labels)
cdef dict rows_within_limits(Kinematics kinematics, double* rows, int found, double* seed)
cdef void blank_missing_rows(double* rows, int joint_count, int found) noexcept nogil

cdef inline bint _is_repeat(double* q, double* rows, int count, int joint_count) noexcept nogil
cdef bint _wrap_within_limits(Kinematics kinematics, double* q, double* seed) noexcept nogil

# These are defined here so that both closed forms can inline them.

cdef inline bint has_branch(int branches, int index) noexcept nogil:
    """Whether a set of branches has the one with this index."""
    return branches & (1 << index) != 0

cdef inline double wrap(double angle) noexcept nogil:
    """The same angle from -pi to pi."""
    if fabs(angle) <= M_PI:
        return angle
    if fabs(angle) <= 3.0 * M_PI:  # one turn out, which needs no division
        return angle - copysign(2.0 * M_PI, angle)
    return angle - 2.0 * M_PI * rint(angle / (2.0 * M_PI))

from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.ik.levenberg_marquardt cimport LevenbergMarquardt
from ur5e_ik.numerics.lanes.instruction_sets cimport InstructionSet

cdef extern from "ur5e_ik/ik/ur_closed_form.h" nogil:
    ctypedef struct IdealArm:
        double a2
        double a3
        double d4
        double d5
        double* X_SB
        double* X_TW
        double* sign
        double* zero
        double reach_tolerance
        double min_squared_radial
        double min_bend_sine
        double max_rounding

    enum:
        IRREGULAR_POSE

    ctypedef struct ClosedFormKernels:
        void (*solve_regular)(IdealArm* arm, double* poses, long count, double* joints, int* found) noexcept nogil

    const ClosedFormKernels* closed_form_kernels(InstructionSet instruction_set)

# The joints, from the base to the tip.
cdef enum:
    PAN = 0
    LIFT = 1
    ELBOW = 2
    WRIST_1 = 3
    WRIST_2 = 4
    WRIST_3 = 5
    JOINT_COUNT = 6

cdef enum:
    BRANCHES_PER_SHOULDER = 4

    # Sets of branches.
    WHOLE_SHOULDER = 0b1111  # the four of the first shoulder
    BOTH_ELBOWS = 0b101  # the two of the first shoulder and the first wrist

cdef struct Angle:
    double value  # rad
    double cosine
    double sine

# The wrist's frame, seen in the plane of the arm, for the first of the two wrist solutions.
cdef struct PlanarWrist:
    double r  # the centre's horizontal position in the plane, in m
    double z  # its height above the shoulder, in m
    Angle pitch  # t2 + t3 + t4
    Angle bend  # t5, from 0 to pi
    double spin  # t6, in rad

# The outcome for one shoulder.
cdef struct ShoulderResult:
    int found  # the set of its branches that have a solution, counted from its first
    double shortfall  # the least distance by which one is out of reach, in m, times the sine of the bend

cdef class UrClosedForm(Workspace):
    cdef double a2  # the upper arm's length, in m; negative
    cdef double a3  # the forearm's length, in m; negative
    cdef double d4  # the wrist centre's offset from the plane of the arm, in m
    cdef double d5  # its offset from the forearm's end, within that plane, in m
    cdef double* X_SB  # 4x4: the base's pose in the shoulder frame
    cdef double* X_TW  # 4x4: the wrist frame's pose in the tip
    cdef double* sign  # 6: a Denavit-Hartenberg angle is sign * q + zero
    cdef double* zero  # 6, in rad
    cdef bint is_exact  # whether the arm is the ideal one, so that no solution needs refining
    cdef bint clips  # whether a pose out of reach gets an answer too
    cdef double reach_tolerance  # how far out of the ideal arm's reach a pose is still solved, in m
    cdef double singular_sine  # at or below this sine of the bend, the wrist counts as singular
    cdef IdealArm ideal_arm  # all this, as the kernel reads it

    cdef int solve(self, double* pose, double* seed, LevenbergMarquardt solver, int wanted, double* out) noexcept nogil
    cdef void solve_batch(
        self, double* poses, double* seeds, int seed_stride, Py_ssize_t count, LevenbergMarquardt solver, double* out
    ) noexcept nogil
    cdef int branch_of(self, double* q) noexcept nogil

    cdef inline void _solve_regular(self, double* poses, int count, double* out, int* found) noexcept nogil
    cdef int _solve_irregular(
        self, double* pose, double* seed, LevenbergMarquardt solver, int wanted, double* out
    ) noexcept nogil

    cdef int _solve_ideal(self, double* pose, double* seed, double* out) noexcept nogil
    cdef inline bint _may_be_rounding(self, ShoulderResult result, double radial) noexcept nogil
    cdef int _solve_at_boundary(
        self, double* X_SW, int shoulder, double tolerance, double* seed, int found, double* out
    ) noexcept nogil
    cdef ShoulderResult _solve_shoulder(
        self, double* X_SW, int shoulder, double d4, double tolerance, double* seed, double* out
    ) noexcept nogil
    cdef inline Angle _solve_pan(self, double* X_SW, int shoulder, double d4, double* seed) noexcept nogil
    cdef inline PlanarWrist _solve_wrist(self, double* X_SW, Angle pan, double* seed) noexcept nogil
    cdef inline void _solve_elbow(self, double r, double z, double pitch, double* first, double* second) noexcept nogil
    cdef inline double _distance_out_of_reach(self, double r, double z) noexcept nogil
    cdef double _pitch_change_into_reach(self, double r, double z, double pitch) noexcept nogil
    cdef inline double _dh_angle(self, double* q, int joint) noexcept nogil

    cdef bint _refine(self, LevenbergMarquardt solver, double* q) noexcept nogil
    cdef int _solve_from_seed(self, double* seed, LevenbergMarquardt solver, int found, double* out) noexcept nogil

cdef double _largest_turn(double* start, double* end) noexcept nogil
cdef bint _is_float32(double* pose) noexcept nogil
cdef double _clamp(double value, double lower, double upper) noexcept nogil

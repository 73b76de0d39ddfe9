from ur5e_ik.collision.primitives.mesh cimport MeshPrimitive
from ur5e_ik.collision.primitives.primitive cimport OrientedBox, Primitive, Segment
from ur5e_ik.numerics.lanes.instruction_sets cimport InstructionSet

# The header says what each field is.
cdef extern from "ur5e_ik/collision/lanes/tables.h" nogil:
    enum:
        NO_INDEX
        SEVERAL

    cdef enum ShapeKind:
        CAPSULE
        BOX
        CYLINDER
        HALF_SPACE
        MESH

    ctypedef struct MeshNode:
        pass

    ctypedef struct LaneMesh:
        const MeshNode* nodes
        const double* elements
        int element_size
        float origin[3]
        float axes[3][3]

    ctypedef struct LaneShape:
        ShapeKind kind
        float centre[3]
        float axes[3][3]
        float half_size[3]
        float radius
        float rounding
        LaneMesh mesh

    ctypedef struct LaneFrame:
        int parent
        int coordinate
        int is_prismatic
        float multiplier
        float offset
        float origin[3]
        float axes[3][3]
        int is_aligned
        float length
        int root
        float reach

    ctypedef struct SphereNode:
        float centre[3]
        float radius
        float extent
        int after
        int member
        int shape

    cdef enum OtherKind:
        OTHER_TABLE
        OTHER_FIXED
        OTHER_ARM

    ctypedef struct LanePairs:
        int frame
        int root
        int first_pair
        float margin
        OtherKind other_kind
        int other_shape
        int other_frame
        int other_root
        int is_other_above

    ctypedef struct LaneArm:
        int nq
        int frame_count
        int group_count
        const LaneFrame* frames
        const SphereNode* nodes
        const LaneShape* shapes
        const LanePairs* groups
        const int* member_pairs
        const int* pair_bodies
        const double* pair_margins

    ctypedef struct BoxNode:
        float centre[3]
        float half_size[3]
        int after
        int obstacle

    ctypedef struct LaneObstacles:
        int node_count
        int arm_body_count
        const BoxNode* nodes
        const LaneShape* shapes
        const unsigned char* is_exempt

    ctypedef struct LaneAllowance:
        int pair
        int obstacle
        double amount

    ctypedef struct LaneProblem:
        LaneArm arm
        LaneObstacles obstacles
        double padding
        const double* required
        const LaneAllowance* allowances
        int allowance_count
        double slack_fraction
        double min_slack
        void* scratch

    cdef enum Verdict:
        BLOCKED
        CLEAR
        DOUBTFUL

    ctypedef struct CollisionKernels:
        size_t (*scratch_size)(const LaneArm* arm) noexcept nogil
        void (*prepare)(const LaneProblem* problem) noexcept nogil
        void (*check_rows)(const LaneProblem* problem, const double* rows, size_t count, unsigned char* verdicts) noexcept nogil
        Verdict (*check_motion)(const LaneProblem* problem, const double* rows, int count, double* blocked_at) noexcept nogil

    const CollisionKernels* collision_kernels(InstructionSet instruction_set)

ctypedef const MeshNode* MeshNodePointer
ctypedef LaneShape* LaneShapePointer
ctypedef LaneFrame* LaneFramePointer
ctypedef SphereNode* SphereNodePointer
ctypedef LanePairs* LanePairsPointer
ctypedef BoxNode* BoxNodePointer
ctypedef LaneAllowance* LaneAllowancePointer

cdef int fill_shape(Primitive primitive, LaneShape* shape) except -1
cdef void fill_pose(double* pose, float* origin, float* axes) noexcept
cdef double rounding_at(double* centre, double* half_size) noexcept
cdef void _fill_capsule(Segment* axis, OrientedBox* core) noexcept
cdef double _fill_mesh(MeshPrimitive primitive, LaneShape* shape) noexcept

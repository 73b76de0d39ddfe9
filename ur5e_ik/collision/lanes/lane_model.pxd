cimport cython

from ur5e_ik.collision.aabb_tree cimport AabbTree
from ur5e_ik.collision.collision_model cimport CollisionModel
from ur5e_ik.collision.lanes.sphere_trees cimport SphereTrees
from ur5e_ik.collision.lanes.tables cimport BoxNode, LaneArm, LaneFrame, LaneObstacles, LanePairs
from ur5e_ik.numerics.buffers cimport Workspace

@cython.final
cdef class ArmTables(Workspace):
    cdef CollisionModel model
    cdef SphereTrees trees
    cdef LaneArm arm

    cdef int _fill_frame(self, LaneFrame* frame, int index, list bodies) except -1
    cdef int _fill_group(self, LanePairs* group, list pairs, int* member_pairs) except -1

@cython.final
cdef class LaneModel(Workspace):
    cdef readonly CollisionModel collision_model
    cdef readonly ArmTables arm_tables
    cdef LaneObstacles obstacles
    cdef BoxNode* nodes  # its own

    cdef void _add_nodes(self, AabbTree tree, int index, int leaves_above) noexcept

cdef bint _is_identity(float* axes) noexcept
cdef double _length(float* vector) noexcept

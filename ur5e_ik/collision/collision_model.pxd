cimport cython

from ur5e_ik.collision.broad_phase cimport AlignedBox, BroadPhase
from ur5e_ik.collision.obstacle_table cimport ObstacleTable
from ur5e_ik.collision.primitives.primitive cimport OrientedBox, Segment
from ur5e_ik.model.kinematics cimport Kinematics
from ur5e_ik.numerics.buffers cimport Workspace

cdef struct PrimitiveEntry:
    void* primitive  # the `Primitive`, which `CollisionModel.arguments` keeps alive
    double radius  # m
    Segment axis  # only for the arm's capsules; in their body's frame
    double half_length  # m; of that axis
    OrientedBox* box  # only for the arm's boxes, likewise; otherwise NULL

# A `CollisionBody`. Its primitives are those from `first` up to `end` in `CollisionModel.primitives`.
cdef struct Body:
    int index  # in `CollisionModel.bodies`
    int frame  # the kinematic body to which it is fixed; 0 is the base
    int enclosing  # the primitive that contains them all; it is `first` if there is only one
    int first
    int end
    bint is_half_space
    bint is_table  # it stands for all the obstacles of `CollisionModel.table`, and has no primitives of its own
    double sphere_centre[3]  # m, in its frame; only for the arm's bodies
    double sphere_radius  # m
    AlignedBox bounding_box  # infinite if it moves

# Two bodies that must stay apart.
cdef struct Pair:
    Body* body  # one of the arm's
    Body* other  # another of the arm's, or an obstacle
    double margin  # m

ctypedef PrimitiveEntry* PrimitiveEntryPointer
ctypedef Body* BodyPointer
ctypedef Pair* PairPointer

@cython.final
cdef class CollisionModel(Workspace):
    cdef readonly Kinematics kinematics
    cdef tuple arguments  # those of the constructor
    cdef Body* bodies  # the arm's, then the obstacles, and last the one for the table
    cdef int arm_body_count
    cdef PrimitiveEntry* primitives  # those of each body in turn
    cdef int primitive_count
    cdef int arm_primitive_count
    cdef Pair* pairs  # pair_count
    cdef readonly int pair_count
    cdef Py_ssize_t max_constraints  # the most that a `ConstraintList` can have to hold
    cdef BroadPhase broad_phase
    cdef readonly ObstacleTable table
    cdef CollisionModel owner  # of the memory, if that is another model
    cdef Py_ssize_t own_constraints  # `max_constraints` without the table's
    cdef Py_ssize_t constraints_per_obstacle  # of the table

    cdef bint can_replace(self, CollisionModel other) noexcept
    cdef void _set_table(self, ObstacleTable table) noexcept
    cdef int _add_body(self, int index, object source) except -1
    cdef int _add_primitive(self, Body* body, object primitive) except -1
    cdef void _add_pair(self, int index, int body, int other, double margin) noexcept

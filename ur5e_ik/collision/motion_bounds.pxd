cimport cython

from ur5e_ik.collision.collision_model cimport Body, CollisionModel, Pair
from ur5e_ik.numerics.buffers cimport Workspace

@cython.final
cdef class MotionBounds(Workspace):
    cdef CollisionModel model
    cdef int frame_count  # the number of kinematic bodies
    cdef double* lever_arms  # the arm's bodies x frames; m for each unit of the coordinate that moves that frame
    cdef int* common_frames  # for each pair, the nearest frame above both of its bodies
    cdef double* min_radii  # for each pair, the radius of its body's thinnest capsule plus its margin, in m

    # Of the motion last given to `set_motion`:
    cdef double* joint_speeds  # nq; the most that each coordinate changes from one row to the next
    cdef double* speeds  # (the arm's bodies + 1) x frames; m a row, as seen from that frame
    cdef double angular_speed  # rad a row, of all joints together

    cdef void set_motion(self, double* rows, int count) noexcept nogil
    cdef double body_speed(self, int body) noexcept nogil
    cdef double pair_speed(self, int index) noexcept nogil
    cdef double max_dip(self, double speed, double radius) noexcept nogil
    cdef void _find_lever_arms(self, Body* body) noexcept
    cdef int _common_frame(self, Pair* pair) noexcept
    cdef double _min_radius(self, Pair* pair) noexcept

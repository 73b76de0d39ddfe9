cimport cython

from ur5e_ik.model.kinematics cimport Kinematics
from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.planning.sampling.local_planner cimport LocalPlanner

@cython.final
cdef class Retreat(Workspace):
    cdef LocalPlanner local_planner
    cdef Kinematics kinematics
    cdef bint is_possible  # whether the coordinates are the joints, and the robot has a tip
    cdef double* frames  # scratch, a pose for each body
    cdef double* jacobian  # scratch, 6 x nq

    cdef void draw(self, double* q, double* out) noexcept
    cdef void _draw_twist(self, double* tip, double* twist) noexcept
    cdef double _signed_random(self) noexcept

cimport cython

from ur5e_ik.numerics.buffers cimport Workspace
from ur5e_ik.planning.sampling.local_planner cimport LocalPlanner

cdef enum:
    ALL_COORDINATES = -1

# A point on the path.
cdef struct PathPoint:
    double distance  # along the path
    int edge  # it lies between this state and the next
    double fraction  # of that edge

@cython.final
cdef class Shortcutter(Workspace):
    cdef LocalPlanner local_planner
    cdef int state_size
    cdef int count  # states in the path
    cdef double* states  # count x state_size, with room to grow
    cdef double* distances  # of each state along the path, count
    cdef int candidate_count  # states in the shortcut that is being tried
    cdef double* candidate  # candidate_count x state_size, with room for one more

    cdef double* _state(self, int index) noexcept
    cdef double* _candidate_state(self, int index) noexcept
    cdef void _measure(self) noexcept
    cdef int _prune(self) except -1
    cdef bint _try_shortcut(self, int coordinate) except -1
    cdef double _random_distance(self) noexcept
    cdef PathPoint _point_on(self, int edge, double distance) noexcept
    cdef double _build_candidate(self, PathPoint begin, PathPoint end, int coordinate) noexcept
    cdef bint _is_candidate_clear(self, PathPoint begin, PathPoint end) except -1
    cdef void _splice(self, PathPoint begin, PathPoint end) noexcept

from ur5e_ik.collision.distance_query cimport Floors, Probe
from ur5e_ik.collision.continuous_check cimport Sweep

cdef class StepCheck(Sweep):
    cdef Probe before, after
    cdef Floors floors
    cdef double deepest_cut, thinnest, relative_speed, depth
    cdef double* ends

    cdef bint cuts(self, Probe start, Probe end) noexcept nogil
    cdef bint _pair_cuts(self, int pair, Probe start) noexcept nogil
    cdef bint _contact_cuts(self, int index, double thickness, double speed, double gap) noexcept nogil
    cdef double _allowed_cut(self, double thickness) noexcept nogil
    cdef double _possible_cut(self, double speed, double thickness) noexcept nogil

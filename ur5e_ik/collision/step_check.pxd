from ur5e_ik.collision.distance_query cimport ViolationBounds, DistanceQuery
from ur5e_ik.collision.continuous_check cimport ContinuousCheck

cdef class StepCheck(ContinuousCheck):
    cdef DistanceQuery before, after
    cdef ViolationBounds violation_bounds
    cdef double deepest_cut, thinnest, relative_speed, depth
    cdef double* ends

    cdef bint cuts(self, DistanceQuery start, DistanceQuery end) noexcept nogil
    cdef bint _pair_cuts(self, int pair, DistanceQuery start) noexcept nogil
    cdef bint _contact_cuts(self, int index, double thickness, double speed, double gap) noexcept nogil
    cdef double _allowed_cut(self, double thickness) noexcept nogil
    cdef double _possible_cut(self, double speed, double thickness) noexcept nogil

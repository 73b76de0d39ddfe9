# A lower bound on a pair's distance, and how one of its bodies lay in the other's frame at the time.
cdef struct KnownClearance:
    int pair
    double clearance  # m
    double placement[12]  # the rotation, and the centre of the bounding sphere, as a pose

ctypedef KnownClearance* KnownClearancePointer

cdef void find_placement(double* frame, double* other_frame, double* other_centre, double* out) noexcept nogil
cdef double greatest_shift(double* placement, double* earlier, double radius) noexcept nogil

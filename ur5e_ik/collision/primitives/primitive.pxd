cdef struct Segment:
    double start[3]  # m
    double end[3]  # m

# Where a segment is nearest to a primitive.
cdef struct Witness:
    double fraction  # of the segment, from 0 at its start to 1 at its end
    double direction[3]  # the unit vector along which that point gains distance fastest

ctypedef Segment* SegmentPointer
ctypedef Witness* WitnessPointer

cdef class Primitive:
    cdef readonly double radius  # m; the primitive is its core, grown by this much

    cdef double segment_distance(self, Segment* segment, Witness* witness) noexcept nogil
    cdef double point_distance(self, double* point) noexcept nogil

# These are defined here so that every primitive's module can inline them.

cdef inline double dot3(double* a, double* b) noexcept nogil:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]

cdef inline void subtract3(double* a, double* b, double* out) noexcept nogil:
    out[0] = a[0] - b[0]
    out[1] = a[1] - b[1]
    out[2] = a[2] - b[2]

cdef inline double clamp(double value, double low, double high) noexcept nogil:
    return min(max(value, low), high)

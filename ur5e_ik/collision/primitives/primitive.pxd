# What each operation adds to `PlacedShapes.work`: roughly its time, in broad-phase tests.
cdef enum:
    WORK_OF_A_BOUND = 1
    WORK_OF_A_DISTANCE = 8
    WORK_OF_PLACING = 100

cdef struct Segment:
    double start[3]  # m
    double end[3]  # m

cdef struct OrientedBox:
    double centre[3]  # m
    double axes[3][3]  # each row is one of its unit axes
    double half_size[3]  # m, along each of its axes

# One measurement from a segment or a box of the arm's to a primitive.
cdef struct Witness:
    # Set by the caller:
    double cutoff  # m; a distance that is at least this may be answered by any lower bound that is too
    bint is_any_enough  # whether it is only asked if the distance is below `cutoff`; if so, -INFINITY is an answer
    long long work  # a primitive that searches adds to it, as `PlacedShapes.work` counts

    # The answer:
    double fraction  # for a segment: where it is nearest, from 0 at its start to 1 at its end
    double point[3]  # for a box: a point on the shortest line between the two
    double direction[3]  # the unit vector along which the segment or the box gains distance fastest

ctypedef Segment* SegmentPointer
ctypedef OrientedBox* OrientedBoxPointer
ctypedef Witness* WitnessPointer

cdef class Primitive:
    cdef readonly double radius  # m; the primitive is its core, grown by this much
    cdef readonly bint is_convex
    cdef readonly bint is_bumpy  # as a cloud is, whose balls have dimples between them

    cdef double segment_distance(self, Segment* segment, Witness* witness) noexcept nogil
    cdef double box_distance(self, OrientedBox* box, Witness* witness) noexcept nogil
    cdef double point_distance(self, double* point) noexcept nogil

# These are defined here so that every primitive's module can inline them.

cdef inline double dot3(double* a, double* b) noexcept nogil:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]

cdef inline void subtract3(double* a, double* b, double* out) noexcept nogil:
    out[0] = a[0] - b[0]
    out[1] = a[1] - b[1]
    out[2] = a[2] - b[2]

cdef inline void cross3(double* a, double* b, double* out) noexcept nogil:
    out[0] = a[1] * b[2] - a[2] * b[1]
    out[1] = a[2] * b[0] - a[0] * b[2]
    out[2] = a[0] * b[1] - a[1] * b[0]

cdef inline void copy3(double* source, double* out) noexcept nogil:
    out[0] = source[0]
    out[1] = source[1]
    out[2] = source[2]

cdef inline double clamp(double value, double low, double high) noexcept nogil:
    return min(max(value, low), high)

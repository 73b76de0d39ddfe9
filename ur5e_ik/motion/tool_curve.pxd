from ur5e_ik.numerics.buffers cimport Workspace

cdef class ToolCurve(Workspace):
    cdef double* start  # the tool's pose at the start, 4 x 4
    cdef double* twist  # the whole shift in m and turn in rad, 6
    cdef double* radial  # from the arc's centre to its start, in m, 3
    cdef double* tangential  # `radial`, a quarter turn further along the arc, 3
    cdef readonly double arc_angle  # rad; 0 for a line
    cdef readonly int max_knots  # the most that a trace of it may have

    cdef void pose_at(self, double fraction, double* out) noexcept nogil
    cdef double longest_step(self, double fraction) noexcept nogil

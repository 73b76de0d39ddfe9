from ur5e_ik.motion.tool_curve cimport ToolCurve

cdef class SplineCurve(ToolCurve):
    cdef int span_count
    cdef double* knots  # the fraction at which each span starts, and then 1
    cdef double* coefficients  # spans x 4 x 7: each span's polynomials, from the constant term up
    cdef readonly double length  # m, of the tool point's way, at most
    cdef readonly double turn_rate  # rad for the whole curve, at the rate at which the tool turns fastest

    cdef void pose_at(self, double fraction, double* out) noexcept nogil
    cdef double longest_step(self, double fraction) noexcept nogil
    cdef int _span_at(self, double fraction) noexcept nogil

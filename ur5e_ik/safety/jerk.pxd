cdef double ramp_step(double total, double decrement) noexcept nogil

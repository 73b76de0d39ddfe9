from ur5e_ik.numerics.buffers cimport Workspace

cdef class ActiveSetQp(Workspace):
    cdef int size, count, capacity, active_count
    cdef double* metric
    cdef double* rows
    cdef double* bounds
    cdef double* forces
    cdef double* gram
    cdef double* shares
    cdef double* direction
    cdef int* active

    cdef bint reset(self, double* jacobian, int rows, double damping) noexcept nogil
    cdef int add(self, double* gradient, double bound) noexcept nogil
    cdef bint solve(self, double* x) noexcept nogil
    cdef int _most_violated(self, double* y) noexcept nogil
    cdef bint _activate(self, int index, double* y) noexcept nogil
    cdef bint _split(self, double* row) noexcept nogil

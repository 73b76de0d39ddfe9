from ur5e_ik.numerics.buffers cimport Workspace

cdef class ActiveSetQp(Workspace):
    cdef int size  # how many variables there are
    cdef int capacity  # how many constraints fit
    cdef int count  # how many constraints were added
    cdef double* hessian_factor  # size x size: L, as `cholesky` leaves it
    cdef double* normals  # capacity x size: each constraint's n
    cdef double* bounds  # capacity: each constraint's b
    cdef double* multipliers  # capacity: each constraint's Lagrange multiplier, zero unless it is active

    cdef int active_count  # how many constraints are in the active set
    cdef int* active  # size + 1: their indices
    cdef double* gram  # size x size: scratch for N N'
    cdef double* primal_direction  # size: z
    cdef double* dual_direction  # size: r, in the order of `active`

    cdef bint reset(self, double* jacobian, int rows, double damping) noexcept nogil
    cdef int add(self, double* gradient, double bound) noexcept nogil
    cdef bint solve(self, double* x) noexcept nogil
    cdef inline double* _normal(self, int index) noexcept nogil
    cdef int _most_violated(self, double* y) noexcept nogil
    cdef bint _activate(self, int index, double* y) noexcept nogil
    cdef bint _find_directions(self, double* normal) noexcept nogil
    cdef inline double _full_step_length(self, int index, double* y) noexcept nogil
    cdef inline void _take_step(self, int index, double length, double* y) noexcept nogil
    cdef inline void _deactivate(self, int position) noexcept nogil

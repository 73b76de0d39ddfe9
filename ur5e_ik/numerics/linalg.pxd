cdef void copy(double* source, double* out, int size) noexcept nogil
cdef void clear(double* out, int size) noexcept nogil
cdef double dot(double* a, double* b, int size) noexcept nogil
cdef double largest(double* values, int size) noexcept nogil
cdef bint all_finite(double* values, int size) noexcept nogil
cdef void row_products(double* matrix, int rows, int columns, double diagonal, double* out) noexcept nogil
cdef void column_products(double* matrix, int rows, int columns, double diagonal, double* out) noexcept nogil
cdef void transposed_times(double* matrix, int rows, int columns, double* vector, double* out) noexcept nogil
cdef bint factor(double* matrix, int size) noexcept nogil
cdef void solve_lower(double* factored, double* vector, int size) noexcept nogil
cdef void solve_upper(double* factored, double* vector, int size) noexcept nogil
cdef double uniform(unsigned long long* state) noexcept nogil
cdef double separation(double* a, double* b, int size) noexcept nogil
cdef void lerp(double* a, double* b, double share, double* out, int size) noexcept nogil

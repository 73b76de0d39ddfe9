# Vectors of `size` numbers.
cdef void copy(double* source, double* out, int size) noexcept nogil
cdef void clear(double* out, int size) noexcept nogil
cdef double dot(double* a, double* b, int size) noexcept nogil
cdef double max_abs(double* values, int size) noexcept nogil
cdef bint all_finite(double* values, int size) noexcept nogil
cdef double euclidean_distance(double* a, double* b, int size) noexcept nogil
cdef void lerp(double* a, double* b, double fraction, double* out, int size) noexcept nogil

# Products with a rows x columns matrix.
cdef void row_gram(double* matrix, int rows, int columns, double diagonal, double* out) noexcept nogil
cdef void column_gram(double* matrix, int rows, int columns, double diagonal, double* out) noexcept nogil
cdef void transposed_times(double* matrix, int rows, int columns, double* vector, double* out) noexcept nogil

# Positive definite systems, size x size.
cdef bint cholesky(double* matrix, int size) noexcept nogil
cdef void solve_lower(double* factor, double* vector, int size) noexcept nogil
cdef void solve_upper(double* factor, double* vector, int size) noexcept nogil
cdef void cholesky_solve(double* factor, double* vector, int size) noexcept nogil

# Random numbers.
cdef double uniform(unsigned long long* state) noexcept nogil

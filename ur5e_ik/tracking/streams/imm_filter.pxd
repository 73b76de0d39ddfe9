cdef enum:
    MODELS = 5
    ORDER = 3  # a state is a position, a velocity and an acceleration
    ENTRIES = 9  # of an ORDER x ORDER matrix

ctypedef double PerModel[MODELS]
ctypedef double StateMatrix[ENTRIES]
ctypedef double StateVector[ORDER]

cdef void _mix(double* weights, double* states, double* covariances, int size, double variance, double* state, double* covariance) noexcept nogil
cdef void _predict(double bandwidth, bint is_still, double interval, int size, double* state, double* covariance) noexcept nogil
cdef double _correct(double* measured, int size, double variance, double* state, double* covariance) noexcept nogil

from ur5e_ik.ik.levenberg_marquardt cimport LevenbergMarquardt

cdef void _predict(double* last, int nq, double step, double last_step, double* out) noexcept nogil
cdef bint _solve(LevenbergMarquardt solver, double* seed) noexcept nogil
cdef bint _solve_with_nudges(LevenbergMarquardt solver, double* seed) noexcept nogil
cdef double _step_ratio(double* q, double* last, double* predicted, int nq, bint is_first) noexcept nogil

from ur5e_ik.ik.levenberg_marquardt cimport LevenbergMarquardt

cdef void _pose_on_curve(double* start, double* curve, double share, double* out) noexcept nogil
cdef bint _reach(LevenbergMarquardt solver, double* seed, bint nudge) noexcept nogil

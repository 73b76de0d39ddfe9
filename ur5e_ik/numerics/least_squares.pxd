from ur5e_ik.numerics.lanes.instruction_sets cimport InstructionSet

cdef extern from "ur5e_ik/numerics/least_squares.h" nogil:
    enum:
        TWIST_ROWS

    ctypedef struct LeastSquaresKernels:
        bint (*solve_for_twist)(double* matrix, int columns, double damping, double* vector, double* out) noexcept nogil

    const LeastSquaresKernels* least_squares_kernels(InstructionSet instruction_set)

cdef bint damped_least_squares(
    double* matrix, int rows, int columns, double damping, double* vector, double* scratch, double* out
) noexcept nogil

/* The kernel of damped least squares. `least_squares.py` has the notation. */
#pragma once

#include "ur5e_ik/numerics/lanes/instruction_sets.h"

enum { TWIST_ROWS = 6 }; /* those of one frame's Jacobian */

typedef struct {
  /* Fills `out` with x for a matrix of TWIST_ROWS x `columns`. Returns 0 unless its system is positive definite. */
  int (*solve_for_twist)(const double* matrix, int columns, double damping, const double* vector, double* out);
} LeastSquaresKernels;

DECLARE_KERNELS(LeastSquaresKernels, least_squares_kernels)

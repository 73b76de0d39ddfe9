// Damped least squares for six rows, which is where IK spends most of its time.
//
// With the loops unrolled the whole system stays in registers, and the wider instruction sets bring more of those, and
// fused multiply-adds.

#include "ur5e_ik/numerics/least_squares.h"

#define UNROLLED _Pragma("GCC unroll 6")

namespace {

// Solves (M M' + damping I) y = v by symmetric Gaussian elimination on the lower triangle, and gives x = M' y. That is
// as stable as Cholesky's method, and waits for no square root.
int solve_for_twist(const double* matrix, int columns, double damping, const double* vector, double* out) {
  double system[TWIST_ROWS][TWIST_ROWS];
  double y[TWIST_ROWS];
  UNROLLED for (int i = 0; i < TWIST_ROWS; ++i) {
    y[i] = vector[i];
    UNROLLED for (int j = 0; j <= i; ++j) { system[i][j] = i == j ? damping : 0.0; }
  }
  for (int column = 0; column < columns; ++column) {
    UNROLLED for (int i = 0; i < TWIST_ROWS; ++i) {
      UNROLLED for (int j = 0; j <= i; ++j) {
        system[i][j] += matrix[i * columns + column] * matrix[j * columns + column];
      }
    }
  }

  // Eliminate below each pivot. That leaves L D L', with L's factors in place of what they eliminated.
  UNROLLED for (int pivot = 0; pivot < TWIST_ROWS; ++pivot) {
    if (!(system[pivot][pivot] > 0.0)) {
      return 0;
    }
    const double reciprocal = 1.0 / system[pivot][pivot];
    UNROLLED for (int i = TWIST_ROWS - 1; i > pivot; --i) {  // upward, since a row needs those above it as they were
      const double factor = system[i][pivot] * reciprocal;
      UNROLLED for (int j = pivot + 1; j <= i; ++j) { system[i][j] -= factor * system[j][pivot]; }
      y[i] -= factor * y[pivot];
      system[i][pivot] = factor;
    }
    y[pivot] *= reciprocal;
  }

  // Substitute back.
  UNROLLED for (int i = TWIST_ROWS - 1; i > 0; --i) {
    UNROLLED for (int j = 0; j < i; ++j) { y[j] -= system[i][j] * y[i]; }
  }

  for (int column = 0; column < columns; ++column) {
    double total = 0.0;
    UNROLLED for (int i = TWIST_ROWS - 1; i >= 0; --i) { total += matrix[i * columns + column] * y[i]; }
    out[column] = total;
  }
  return 1;
}

}  // namespace

const LeastSquaresKernels KERNELS(least_squares_kernels) = {solve_for_twist};

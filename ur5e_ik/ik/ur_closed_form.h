/* The kernel of the closed form. `ur_closed_form.py` has the notation and the formulas. */
#pragma once

#include "ur5e_ik/numerics/lanes/instruction_sets.h"

/* An ideal UR arm, and how near to a singularity or to the edge of reach a pose still counts as regular. */
typedef struct {
  /* As in `UrClosedForm`, whose declaration explains them. */
  double a2;
  double a3;
  double d4;
  double d5;
  double* X_SB;
  double* X_TW;
  double* sign;
  double* zero;
  double reach_tolerance;

  double min_squared_radial; /* the least r^2, in m^2 */
  double min_bend_sine;      /* the least sine of the bend */
  double max_rounding;       /* in m: a branch is out of reach only if no such error of the pose could bring it back */
} IdealArm;

/* In place of a set of branches, for a pose that is left to `UrClosedForm`'s own methods. */
enum { IRREGULAR_POSE = -1 };

typedef struct {
  /* Solves `count` poses of the tip, each 16 doubles after the last. Fills `joints`, count x 8 x 6, with NaN where a
     branch has no solution, and `found` with each pose's set of branches. An irregular pose's joints mean nothing. */
  void (*solve_regular)(const IdealArm* arm, const double* poses, long count, double* joints, int* found);
} ClosedFormKernels;

DECLARE_KERNELS(ClosedFormKernels, closed_form_kernels)

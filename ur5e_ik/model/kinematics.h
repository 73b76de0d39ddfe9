/* The kernels of forward kinematics. `kinematics.py` has the notation. */
#pragma once

#include "ur5e_ik/numerics/lanes/instruction_sets.h"

/* What the kernels read of a `Kinematics`, whose declaration explains each field. */
typedef struct {
  int bodies;
  int nq;
  int* joint_type;
  int* parent;
  double* origin;
  int* coordinate;
  double* multiplier;
  double* offset;
  double* tip_offset;
  int* chain;       /* the bodies that move the tip, in order from the base */
  int chain_length; /* how many there are */
} JointTables;

typedef struct {
  /* Fills `frames`, bodies x 12, with the pose of each body in the base. */
  void (*body_poses)(const JointTables* tables, const double* q, double* frames);

  /* Fills `poses`, count x 4 x 4, with the tip's pose in the base for each row of `q`, count x nq. */
  void (*tip_poses)(const JointTables* tables, const double* q, long count, double* poses);
} ForwardKinematicsKernels;

DECLARE_KERNELS(ForwardKinematicsKernels, forward_kinematics_kernels)

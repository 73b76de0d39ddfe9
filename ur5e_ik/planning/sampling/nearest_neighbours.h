/* The search for the nearest of many points, in vector lanes. */
#pragma once

#include "ur5e_ik/numerics/lanes/instruction_sets.h"

/* Points are stored in blocks of so many: the first coordinate of each, then the second, and so on. */
enum { BLOCK_POINTS = 16 };

typedef struct {
  /* The index of the nearest of `count` points. The rest of the last block must repeat its first. `periodic` says
     which coordinates are angles that are taken the short way round, or is NULL if none is. */
  int (*nearest)(const float* blocks, int count, int dimension, const int* periodic, const double* point);
} NeighbourKernels;

DECLARE_KERNELS(NeighbourKernels, neighbour_kernels)

// A linear search. In lanes it is quicker than a tree for the few thousand points that a search makes.

#include "ur5e_ik/planning/sampling/nearest_neighbours.h"

#include "ur5e_ik/numerics/lanes/floats.hpp"

namespace {

template <bool HAS_PERIODIC>
int search(const float* blocks, int count, int dimension, const int* periodic, const double* point) {
  Floats least = spread(__builtin_inff());
  Floats where = spread(0);  // the index of the first lane, when each lane had its least
  for (int first = 0; first < count; first += LANES) {
    const int within_block = first % BLOCK_POINTS;
    const float* values = blocks + (first - within_block) * dimension + within_block;
    Floats squared_distance = spread(0);
    for (int i = 0; i < dimension; ++i) {
      Floats difference = load(values + BLOCK_POINTS * i) - float(point[i]);
      if (HAS_PERIODIC && periodic[i]) {
        difference -= 2 * PI * round(difference * (0.5f / PI));
      }
      squared_distance += difference * difference;
    }
    where = squared_distance < least ? spread(first) : where;
    least = min(squared_distance, least);
  }

  float least_of_all = least[0];
  for (int lane = 1; lane < LANES; ++lane) {
    least_of_all = least[lane] < least_of_all ? least[lane] : least_of_all;
  }
  const int lane = first_lane(at_least(spread(least_of_all), least));
  const int index = int(where[lane]) + lane;
  // The spare places of the last block hold copies of its first point.
  return index < count ? index : count - 1 - (count - 1) % BLOCK_POINTS;
}

int nearest(const float* blocks, int count, int dimension, const int* periodic, const double* point) {
  return periodic ? search<true>(blocks, count, dimension, periodic, point)
                  : search<false>(blocks, count, dimension, periodic, point);
}

}  // namespace

const NeighbourKernels KERNELS(neighbour_kernels) = {nearest};

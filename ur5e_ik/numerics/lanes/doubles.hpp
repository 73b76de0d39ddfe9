// Lanes of double precision: 8 with AVX-512, 4 with AVX2, and otherwise 2, which the compiler maps to NEON or SSE.
//
// What `floats.hpp` says of lanes and of headers holds here too.
#pragma once

#include "ur5e_ik/numerics/lanes/floats.hpp"

namespace {

constexpr int DOUBLE_LANES = LANES / 2;
constexpr LaneSet ALL_DOUBLE_LANES = (1u << DOUBLE_LANES) - 1;

using Doubles = double __attribute__((vector_size(DOUBLE_LANES * sizeof(double))));
using DoubleBits = unsigned long long __attribute__((vector_size(sizeof(Doubles))));

// Each instruction set has its own `sqrt` and `at_least`. The last gives the lanes in which a >= b, which a NaN
// never is.
#if defined(__AVX512F__)

ALWAYS_INLINE Doubles sqrt(Doubles a) { return _mm512_maskz_sqrt_pd(ALL_DOUBLE_LANES, a); }
ALWAYS_INLINE LaneSet at_least(Doubles a, Doubles b) { return _mm512_cmp_pd_mask(a, b, _CMP_GE_OQ); }

#elif defined(__AVX2__)

ALWAYS_INLINE Doubles sqrt(Doubles a) { return _mm256_sqrt_pd(a); }
ALWAYS_INLINE LaneSet at_least(Doubles a, Doubles b) { return _mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_GE_OQ)); }

#else

ALWAYS_INLINE Doubles sqrt(Doubles a) { return Doubles{__builtin_sqrt(a[0]), __builtin_sqrt(a[1])}; }
ALWAYS_INLINE LaneSet at_least(Doubles a, Doubles b) { return (a[0] >= b[0]) | (a[1] >= b[1]) << 1; }

#endif

// The same number in every lane.
ALWAYS_INLINE Doubles doubles(double value) { return value - Doubles{}; }

// What a function gives for each lane's number. The lanes are put together in registers, which is quicker than
// writing them to memory one by one and reading them back as a whole.
template <class Function>
ALWAYS_INLINE Doubles gather(Function value_of) {
#if defined(__AVX512F__)
  return Doubles{value_of(0), value_of(1), value_of(2), value_of(3),
                 value_of(4), value_of(5), value_of(6), value_of(7)};
#elif defined(__AVX2__)
  return Doubles{value_of(0), value_of(1), value_of(2), value_of(3)};
#else
  return Doubles{value_of(0), value_of(1)};
#endif
}

ALWAYS_INLINE bool has_lane(LaneSet lanes, int lane) { return (lanes >> lane) & 1; }

// As many consecutive rows of a row-major table as fit in the lanes, or as are left. Spare lanes repeat the last row.
struct RowsInLanes {
  const double* first_row;
  long row_size;
  int count;

  RowsInLanes(const double* table, long row_size, long first, long end)
      : first_row(table + row_size * first),
        row_size(row_size),
        count(end - first < DOUBLE_LANES ? end - first : DOUBLE_LANES) {}

  ALWAYS_INLINE Doubles operator[](int column) const {
    return gather([&](int lane) { return first_row[row_size * (lane < count ? lane : count - 1) + column]; });
  }
};

constexpr int DOUBLE_SIGN_BIT = 63;
constexpr unsigned long long DOUBLE_SIGN = 1ull << DOUBLE_SIGN_BIT;

ALWAYS_INLINE Doubles abs(Doubles a) { return (Doubles)((DoubleBits)a & ~DOUBLE_SIGN); }

// The size of one number, with the sign of another.
ALWAYS_INLINE Doubles copysign(Doubles size, Doubles sign) {
  return (Doubles)((DoubleBits)abs(size) | ((DoubleBits)sign & DOUBLE_SIGN));
}

// If either is NaN, these give `b`.
ALWAYS_INLINE Doubles min(Doubles a, Doubles b) { return a < b ? a : b; }
ALWAYS_INLINE Doubles max(Doubles a, Doubles b) { return a > b ? a : b; }

}  // namespace

// Lanes of single precision: 16 with AVX-512, 8 with AVX2, and otherwise 4, which the compiler maps to NEON or SSE.
//
// Arithmetic, comparisons and `?:` work lane by lane, and a plain float stands for the same number in every lane.
//
// Headers of kernels keep everything in an unnamed namespace, and use nothing of the standard library. Otherwise the
// linker could take an inline function from the AVX-512 build for the portable one.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#define ALWAYS_INLINE inline __attribute__((always_inline))

namespace {

#if defined(__AVX512F__)
constexpr int LANES = 16;
#elif defined(__AVX2__)
constexpr int LANES = 8;
#else
constexpr int LANES = 4;
#endif

using Floats = float __attribute__((vector_size(LANES * sizeof(float))));
using Integers = int __attribute__((vector_size(LANES * sizeof(int))));
using LaneSet = unsigned;  // bit i stands for lane i

constexpr LaneSet ALL_LANES = (1u << LANES) - 1;
constexpr float EPSILON = 1.1920929e-7f;  // the spacing of floats just above 1

// Each instruction set has its own `min`, `max`, `sqrt` and `at_least`. The last gives the lanes in which a >= b,
// which a NaN never is.
#if defined(__AVX512F__)

// The masked forms, since GCC 12 warns falsely of an uninitialised value in the plain ones.
ALWAYS_INLINE Floats min(Floats a, Floats b) { return _mm512_maskz_min_ps(ALL_LANES, a, b); }
ALWAYS_INLINE Floats max(Floats a, Floats b) { return _mm512_maskz_max_ps(ALL_LANES, a, b); }
ALWAYS_INLINE Floats sqrt(Floats a) { return _mm512_maskz_sqrt_ps(ALL_LANES, a); }
ALWAYS_INLINE LaneSet at_least(Floats a, Floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_GE_OQ); }

#elif defined(__AVX2__)

ALWAYS_INLINE Floats min(Floats a, Floats b) { return _mm256_min_ps(a, b); }
ALWAYS_INLINE Floats max(Floats a, Floats b) { return _mm256_max_ps(a, b); }
ALWAYS_INLINE Floats sqrt(Floats a) { return _mm256_sqrt_ps(a); }
ALWAYS_INLINE LaneSet at_least(Floats a, Floats b) { return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_GE_OQ)); }

#else

ALWAYS_INLINE Floats min(Floats a, Floats b) { return a < b ? a : b; }
ALWAYS_INLINE Floats max(Floats a, Floats b) { return a > b ? a : b; }

ALWAYS_INLINE Floats sqrt(Floats a) {
  return Floats{__builtin_sqrtf(a[0]), __builtin_sqrtf(a[1]), __builtin_sqrtf(a[2]), __builtin_sqrtf(a[3])};
}

ALWAYS_INLINE LaneSet at_least(Floats a, Floats b) {
  const Integers bits = (a >= b) & Integers{1, 2, 4, 8};
  return bits[0] | bits[1] | bits[2] | bits[3];
}

#endif

// The same number in every lane.
ALWAYS_INLINE Floats spread(float value) { return value - Floats{}; }

// From LANES floats in memory, which need not be aligned.
ALWAYS_INLINE Floats load(const float* values) {
  Floats lanes;
  __builtin_memcpy(&lanes, values, sizeof lanes);
  return lanes;
}

// 0, 1, 2 and so on.
ALWAYS_INLINE Floats lane_numbers() {
  constexpr float NUMBERS[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load(NUMBERS);
}

// The lowest lane of a set that is not empty.
ALWAYS_INLINE int first_lane(LaneSet lanes) { return __builtin_ctz(lanes); }

ALWAYS_INLINE Floats abs(Floats a) {
  constexpr int ALL_BUT_THE_SIGN = 0x7fffffff;
  return (Floats)((Integers)a & ALL_BUT_THE_SIGN);
}

ALWAYS_INLINE Floats max(Floats a, float b) { return max(a, spread(b)); }
ALWAYS_INLINE Floats min(Floats a, float b) { return min(a, spread(b)); }

// The nearest value from -bound to bound.
ALWAYS_INLINE Floats clamp_about_zero(Floats a, float bound) { return min(max(a, -bound), bound); }

// A sum with this has no bits left for a fraction, so it is rounded to a whole number, which its last bits then hold.
constexpr float WHOLE_NUMBER_SHIFT = 1.5f * (1 << 23);

// The nearest whole number, for |a| < 2^22.
ALWAYS_INLINE Floats round(Floats a) { return (a + WHOLE_NUMBER_SHIFT) - WHOLE_NUMBER_SHIFT; }

constexpr float PI = 3.14159265f;

struct SineAndCosine {
  Floats sine;
  Floats cosine;
};

// Within 2 EPSILON, for angles of up to 10,000 rad: Taylor's series, after whole half turns have been taken off.
ALWAYS_INLINE SineAndCosine sine_and_cosine(Floats angle) {
  // Pi in two parts, of which the first is so short that its multiples are exact (Cody and Waite).
  constexpr float PI_HEAD = 3.140625f;
  constexpr float PI_TAIL = 9.67653590e-4f;
  constexpr int SIGN_BIT = 31;

  const Floats shifted = angle * (1 / PI) + WHOLE_NUMBER_SHIFT;
  const Floats half_turns = shifted - WHOLE_NUMBER_SHIFT;
  const Integers sign = (Integers)shifted << SIGN_BIT;  // set if their number is odd
  const Floats x = (angle - half_turns * PI_HEAD) - half_turns * PI_TAIL;
  const Floats xx = x * x;

  Floats sine = 1.0f / 362880 - xx * (1.0f / 39916800);
  sine = sine * xx - 1.0f / 5040;
  sine = sine * xx + 1.0f / 120;
  sine = sine * xx - 1.0f / 6;
  sine = sine * xx * x + x;

  Floats cosine = xx * (1.0f / 479001600) - 1.0f / 3628800;
  cosine = cosine * xx + 1.0f / 40320;
  cosine = cosine * xx - 1.0f / 720;
  cosine = cosine * xx + 1.0f / 24;
  cosine = cosine * xx - 1.0f / 2;
  cosine = cosine * xx + 1.0f;
  return {(Floats)((Integers)sine ^ sign), (Floats)((Integers)cosine ^ sign)};
}

}  // namespace

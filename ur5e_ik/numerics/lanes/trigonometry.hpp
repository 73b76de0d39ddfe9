// Sines, cosines and arc tangents in lanes of double precision, to within a few units in the last place.
//
// Each reduces its argument to a short range about zero, and sums Taylor's series there.
#pragma once

#include "ur5e_ik/numerics/lanes/doubles.hpp"

namespace {

constexpr double HALF_TURN = 3.14159265358979323846;
constexpr double QUARTER_TURN = HALF_TURN / 2;
constexpr double WHOLE_TURN = 2 * HALF_TURN;

// A sum with this has no bits left for a fraction, so it is rounded to a whole number, which its last bits then hold.
constexpr double DOUBLE_WHOLE_NUMBER_SHIFT = 1.5 * (1ull << 52);

// c[0] + c[1] x + c[2] x^2 and so on. Even and odd powers are summed apart, so that neither waits for the other.
template <int COUNT>
ALWAYS_INLINE Doubles polynomial(const double (&c)[COUNT], Doubles x) {
  static_assert(COUNT % 2 == 0);
  const Doubles xx = x * x;
  Doubles even = doubles(c[COUNT - 2]);
  Doubles odd = doubles(c[COUNT - 1]);
  for (int power = COUNT - 4; power >= 0; power -= 2) {
    even = even * xx + c[power];
    odd = odd * xx + c[power + 1];
  }
  return even + odd * x;
}

constexpr double over_factorial(int n) {
  double factorial = 1;
  for (int factor = 2; factor <= n; ++factor) {
    factorial *= factor;
  }
  return 1 / factorial;
}

// An angle, as the point of the unit circle that it leads to.
template <class Number>
struct Direction {
  Number cosine;
  Number sine;
};

// For angles within an eighth of a turn of zero.
ALWAYS_INLINE Direction<Doubles> direction_of_small(Doubles x) {
  // What follows the first term of each series, in powers of x^2.
  constexpr double COSINE_SERIES[] = {-over_factorial(2),  over_factorial(4),  -over_factorial(6),  over_factorial(8),
                                      -over_factorial(10), over_factorial(12), -over_factorial(14), over_factorial(16)};
  constexpr double SINE_SERIES[] = {-over_factorial(3),  over_factorial(5),  -over_factorial(7),  over_factorial(9),
                                    -over_factorial(11), over_factorial(13), -over_factorial(15), over_factorial(17)};
  const Doubles xx = x * x;
  return {1.0 + xx * polynomial(COSINE_SERIES, xx), x + x * xx * polynomial(SINE_SERIES, xx)};
}

// The cosine and sine of any angle. Those of infinity and NaN are NaN.
ALWAYS_INLINE Direction<Doubles> direction_of(Doubles angle) {
  // A quarter turn in three parts (Cody and Waite). The first two have 27 bits, so 2^26 multiples of them are exact.
  constexpr double HEAD = 0x1.921fb54p+0;
  constexpr double MIDDLE = 0x1.10b461p-30;
  constexpr double TAIL = 0x1.a62633145c06ep-58;
  constexpr double MAX_REDUCIBLE = (1 << 26) * 1.5;  // rad

  const Doubles shifted = angle * (1 / QUARTER_TURN) + DOUBLE_WHOLE_NUMBER_SHIFT;
  const Doubles quarters = shifted - DOUBLE_WHOLE_NUMBER_SHIFT;
  const Direction<Doubles> rest = direction_of_small(angle - quarters * HEAD - quarters * MIDDLE - quarters * TAIL);

  // The last bit of their number adds a quarter turn, and the one before it a half turn.
  const DoubleBits is_odd = -((DoubleBits)shifted & 1);  // all ones or all zeros
  const DoubleBits cosine = (is_odd & (DoubleBits)-rest.sine) | (~is_odd & (DoubleBits)rest.cosine);
  const DoubleBits sine = (is_odd & (DoubleBits)rest.cosine) | (~is_odd & (DoubleBits)rest.sine);
  const DoubleBits sign = (DoubleBits)shifted >> 1 << DOUBLE_SIGN_BIT;
  const Direction<Doubles> reduced = {(Doubles)(cosine ^ sign), (Doubles)(sine ^ sign)};

  const LaneSet huge = at_least(abs(angle), doubles(MAX_REDUCIBLE));
  if (__builtin_expect(huge == 0, true)) {
    return reduced;
  }
  return {gather([&](int lane) { return has_lane(huge, lane) ? __builtin_cos(angle[lane]) : reduced.cosine[lane]; }),
          gather([&](int lane) { return has_lane(huge, lane) ? __builtin_sin(angle[lane]) : reduced.sine[lane]; })};
}

// The angle of the finite point (x, y), from -pi to pi. That of the origin is zero.
ALWAYS_INLINE Doubles atan2(Doubles y, Doubles x) {
  constexpr double TAN_PI_OVER_16 = 0.19891236737965800691;
  constexpr double TAN_PI_OVER_8 = 0.41421356237309504880;
  constexpr double TAN_3_PI_OVER_16 = 0.66817863791929891999;
  // What follows the first term of the series, in powers of t^2.
  constexpr double SERIES[] = {-1.0 / 3, 1.0 / 5,   -1.0 / 7, 1.0 / 9,   -1.0 / 11,
                               1.0 / 13, -1.0 / 15, 1.0 / 17, -1.0 / 19, 1.0 / 21};

  // Mirror the point into the first eighth of a turn.
  const Doubles rise = min(abs(x), abs(y));
  const Doubles run = max(max(abs(x), abs(y)), doubles(__DBL_MIN__));

  // Turn it back by the nearest of 0, pi/8 and pi/4, which leaves at most pi/16.
  const auto is_low = rise < run * TAN_PI_OVER_16;
  const auto is_high = rise > run * TAN_3_PI_OVER_16;
  const Doubles nearest = is_low ? doubles(0) : is_high ? doubles(HALF_TURN / 4) : doubles(HALF_TURN / 8);
  const Doubles slope = is_low ? doubles(0) : is_high ? doubles(1) : doubles(TAN_PI_OVER_8);
  const Doubles t = (rise - slope * run) / (run + slope * rise);
  const Doubles tt = t * t;
  Doubles angle = nearest + (t + t * tt * polynomial(SERIES, tt));

  // Undo the mirroring.
  angle = abs(y) > abs(x) ? QUARTER_TURN - angle : angle;
  angle = x < 0.0 ? HALF_TURN - angle : angle;
  return copysign(angle, y);
}

// The same angle from -pi to pi, for one of a few turns at most.
ALWAYS_INLINE Doubles wrap(Doubles angle) {
  const Doubles turns = (angle * (1 / WHOLE_TURN) + DOUBLE_WHOLE_NUMBER_SHIFT) - DOUBLE_WHOLE_NUMBER_SHIFT;
  const Doubles wrapped = angle - turns * WHOLE_TURN;
  return min(doubles(HALF_TURN), max(doubles(-HALF_TURN), wrapped));  // against rounding
}

}  // namespace

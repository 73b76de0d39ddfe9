#include "hop.hpp"

#include <algorithm>
#include <cstddef>

#include "calls.hpp"

namespace ur5e_ik
{
namespace
{

// The first of each quantity's three channels.
constexpr std::size_t POSITION = 0;
constexpr std::size_t ANGLES = 3;
constexpr std::size_t FOOT = 6;
constexpr std::size_t FORCE = 9;
constexpr std::size_t CHANNELS = 12;
constexpr std::size_t SEGMENT_SIZE = 4 * CHANNELS;

// `c` points at a channel's constant term, and `s` is the time since the segment's start.
double value_of(const double * c, double s)
{
  return c[0] + s * (c[CHANNELS] + s * (c[2 * CHANNELS] + s * c[3 * CHANNELS]));
}

double rate_of(const double * c, double s)
{
  return c[CHANNELS] + s * (2.0 * c[2 * CHANNELS] + s * 3.0 * c[3 * CHANNELS]);
}

}  // namespace

Hop::Hop(const std::vector<double> & numbers)
{
  const auto segments = static_cast<std::size_t>(numbers.at(0));
  if (segments == 0 || numbers.size() != 1 + (segments + 1) + segments * SEGMENT_SIZE + segments) {
    throw Error("the solver's answer has the wrong size");
  }
  const auto times = numbers.begin() + 1;
  const auto coefficients = times + segments + 1;
  const auto contacts = coefficients + segments * SEGMENT_SIZE;
  times_.assign(times, coefficients);
  coefficients_.assign(coefficients, contacts);
  contacts_.assign(contacts, numbers.end());
}

Solution Hop::sample(double t) const
{
  const double time = std::clamp(t, times_.front(), times_.back());
  // A knot belongs to the later segment, but for the last.
  const auto inner_knots = times_.begin() + 1;
  const std::size_t segment = std::upper_bound(inner_knots, times_.end() - 1, time) - inner_knots;
  const double s = time - times_[segment];

  Solution solution{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double * c = &coefficients_[segment * SEGMENT_SIZE + axis];
    solution.linear_position[axis] = value_of(c + POSITION, s);
    solution.linear_velocity[axis] = rate_of(c + POSITION, s);
    solution.angular_position[axis] = value_of(c + ANGLES, s);
    solution.angular_velocity[axis] = rate_of(c + ANGLES, s);
    solution.foot_position[axis] = value_of(c + FOOT, s);
    solution.foot_force[axis] = value_of(c + FORCE, s);
  }
  solution.contact = contacts_[segment] != 0.0;
  return solution;
}

}  // namespace ur5e_ik

// What is known of a block of lanes, as the gaps between pairs of shapes come in.
//
// Each lane is a sample of a motion, and stands for some time before and after it. A pair must have its required
// clearance at the sample, and may come down to a floor in between. If it is `spare` above that floor along a fixed
// direction, in which it closes at the speed v, then it stays above it for as long as
//
//     s v + s^2 bend <= spare
//
// Only the speed along that direction counts, so a shape that slides past another is proven in long steps too.
#pragma once

#include "ur5e_ik/collision/lanes/probes.hpp"

namespace {

// A sample with less than this fraction of its slack to spare would advance the proof too slowly.
constexpr float LEAST_SPARE_FRACTION = 0.25f;

// What one pair of primitives must keep between their cores, in m.
struct Clearance {
  float required;    // at a sample
  float floor;       // at any time
  float rounding;    // of their own numbers
  float excess = 0;  // by how much what is measured may stand proud of the true shape
};

class Proof {
 public:
  // For a batch, whose lanes have nothing to do with each other.
  explicit Proof(LaneSet lanes) : live(lanes), proven(spread(0)), is_motion_(false) {}

  // For a motion, which ends at its first hit. Each lane stands for this `time` to either side.
  explicit Proof(Floats time) : live(ALL_LANES), proven(time), is_motion_(true) {}

  LaneSet live;          // still being checked
  LaneSet hit = 0;       // certainly lack some clearance
  LaneSet doubtful = 0;  // too close to call; they stay live, since a hit elsewhere would settle them
  Floats proven;         // for how long, to either side, the live lanes are clear of all that was measured

  bool is_motion() const { return is_motion_; }

  // Whether, in some live lane, a shape with this motion could get within `distance` of what it is so far from now.
  ALWAYS_INLINE bool is_near(Floats squared_distance, float distance, const Motion& motion) const {
    return is_within(squared_distance, motion.reach_within(proven) + distance);
  }

  ALWAYS_INLINE bool is_within(Floats squared_distance, Floats distance) const {
    return (live & ~at_least(squared_distance, distance * distance)) != 0;
  }

  // Measure a capsule from a convex shape.
  template <class Shape>
  void measure(const CapsuleProbe& probe, const Shape& shape, const Clearance& clearance) {
    take(probe, separate_finely(probe.core, shape, probe.motion, clearance), clearance);
  }

  // Measure a box from the edges of a shape. The box's own edges are capsules of the arm, which covers the rest.
  template <class Shape>
  void measure(const BoxProbe& probe, const Shape& shape, const Clearance& clearance) {
    for (int number = 0; number < Shape::EDGE_COUNT && live; ++number) {
      const Segment<float> edge = shape.edge(number);
      const Segment<Floats> segment{spread(edge.centre), spread(edge.direction), edge.half_length};
      take(probe, separate_finely(segment, probe.core, probe.motion, clearance), clearance);
    }
  }

  void measure(const CapsuleProbe& probe, const HalfSpace& half_space, const Clearance& clearance) {
    take(probe, separate(probe.core, half_space), clearance);
  }

  void measure(const BoxProbe& probe, const HalfSpace& half_space, const Clearance& clearance) {
    take(probe, separate(probe.core, half_space), clearance);
  }

  // Whether a box about many elements, with half sides of up to `size`, can stand for them all. If so, it is taken in.
  // It can in each lane in which it leaves the proof as it is, or is further off than it is large.
  template <class Probe>
  ALWAYS_INLINE bool accepts_bound(const Probe& probe, const Separation& separation, float size,
                                   const Clearance& clearance) {
    const Floats lower = separation.lower - (probe.motion.rounding + clearance.rounding);
    const Floats spare = lower - clearance.floor;
    const Floats speed = probe.closing_speed(separation.direction);
    const Floats loss = proven * (speed + proven * probe.motion.bend);
    const LaneSet unaffected = at_least(lower, spread(clearance.required)) & at_least(spare, loss);
    if ((live & ~unaffected) == 0) {
      return true;
    }
    if ((live & ~unaffected & ~at_least(lower, spread(clearance.required + size))) != 0) {
      return false;
    }
    shorten(spare, speed, probe.motion.bend);
    return true;
  }

 private:
  template <class Shape>
  ALWAYS_INLINE Separation separate_finely(const Segment<Floats>& segment, const Shape& shape, const Motion& motion,
                                           const Clearance& clearance) const {
    const Floats too_near = clearance.required - clearance.rounding - motion.rounding;
    const Floats far_enough = clearance.required + clearance.rounding + motion.reach_within(proven);
    return separate(segment, shape, too_near, far_enough, live);
  }

  template <class Probe>
  ALWAYS_INLINE void take(const Probe& probe, const Separation& separation, const Clearance& clearance) {
    const Floats rounding = probe.motion.rounding + clearance.rounding;
    const LaneSet now_hit = live & at_least(spread(clearance.required - clearance.excess), separation.upper + rounding);
    hit |= now_hit;
    if (now_hit && is_motion_) {
      live = 0;
      return;
    }
    const Floats spare = separation.lower - rounding - clearance.floor;
    const float least_spare = LEAST_SPARE_FRACTION * (clearance.required - clearance.floor);
    live &= ~now_hit;
    doubtful |= live & ~at_least(spare, spread(least_spare));
    if (is_motion_) {
      shorten(spare, probe.closing_speed(separation.direction), probe.motion.bend);
    }
  }

  // Cut `proven` down to the positive root of the equation above.
  ALWAYS_INLINE void shorten(Floats spare, Floats speed, Floats bend) {
    const Floats twice_spare = 2 * max(spare, 0.0f);
    proven = min(proven, twice_spare / (speed + sqrt(speed * speed + 2 * bend * twice_spare) + TINY));
  }

  bool is_motion_;
};

}  // namespace

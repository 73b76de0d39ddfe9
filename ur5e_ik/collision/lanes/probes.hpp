// A probe is one of the arm's primitives, placed in the frame of whatever it is measured against.
#pragma once

#include "ur5e_ik/collision/lanes/convex.hpp"

namespace {

// Each kind has its `core`, and `closing_speed(n)`: the most speed that a point of the core has along a unit vector.

struct CapsuleProbe {
  CapsuleProbe(const Motion& frame, const LaneShape& shape)
      : motion(frame),
        core{frame.place(shape.centre), frame.axes.out_of(point_from(shape.axes[2])), shape.half_size[2]},
        velocity(frame.velocity_at(core.centre)),
        swing(cross(frame.spin, core.direction) * core.half_length) {}

  ALWAYS_INLINE Floats closing_speed(const Points& n) const { return abs(dot(n, velocity)) + abs(dot(n, swing)); }

  const Motion& motion;
  Segment<Floats> core;
  Points velocity;  // of its centre
  Points swing;     // of one end, less that
};

struct BoxProbe {
  BoxProbe(const Motion& frame, const LaneShape& shape)
      : motion(frame),
        core{frame.place(shape.centre), frame.axes.out_of(axes_from(shape.axes)), point_from(shape.half_size)},
        velocity(frame.velocity_at(core.centre)) {}

  ALWAYS_INLINE Floats closing_speed(const Points& n) const {
    return abs(dot(n, velocity)) + core.half_width(cross(n, motion.spin));
  }

  const Motion& motion;
  Box<Floats> core;
  Points velocity;  // of its centre
};

// Call `use` with the probe of one of the arm's shapes.
template <class Use>
ALWAYS_INLINE void with_probe(const Motion& motion, const LaneShape& shape, Use use) {
  if (shape.kind == BOX) {
    use(BoxProbe(motion, shape));
  } else {
    use(CapsuleProbe(motion, shape));
  }
}

}  // namespace

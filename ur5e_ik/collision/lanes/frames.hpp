// Forward kinematics in lanes, with bounds on how each frame's shapes move.
//
// Each lane is a configuration q on a straight line, with the joints' rates dq. Time is counted in rows, so dq is the
// step from one row to the next. After a time s, a point that had the velocity v is within
//
//     s v + s^2 bend
//
// of where it was, where `bend` bounds half its acceleration at any time. A link of the length l, behind joints whose
// rates add up to w, adds at most l w^2 to the acceleration. If it also slides at the rate u, it adds 2 u w.
#pragma once

#include "ur5e_ik/collision/lanes/tables.h"
#include "ur5e_ik/numerics/lanes/vector3.hpp"

namespace {

using Point = Vector3<float>;
using Points = Vector3<Floats>;

// A position is off by at most EPSILON, times the length of the chain, times a sum of these.
constexpr float ROUNDINGS_PER_FRAME = 8;   // its origin, a product of rotations, a sine and a cosine
constexpr float ROUNDINGS_PER_RADIAN = 2;  // a joint's value, and the half turns that are taken off it
constexpr float ROUNDINGS_OF_A_GAP = 16;   // placing a shape, and measuring from it
constexpr float LEAST_LENGTH = 0.1f;       // m; stands for the radii and margins, which are rounded too
constexpr float MAX_ANGLE = 1e7f;          // rad; keeps a sine finite. By then the rounding exceeds the arm's size.

ALWAYS_INLINE Point point_from(const float* values) { return {values[0], values[1], values[2]}; }

ALWAYS_INLINE Axes<float> axes_from(const float (*rows)[3]) {
  return {point_from(rows[0]), point_from(rows[1]), point_from(rows[2])};
}

ALWAYS_INLINE Points spread(const Point& point) { return {spread(point.x), spread(point.y), spread(point.z)}; }

// One frame as it is seen from another: its pose, and how its shapes move.
struct Motion {
  Axes<Floats> axes;
  Points origin;
  Points velocity;  // of the origin
  Points spin;      // the angular velocity
  Floats speed;     // no point of the shapes' cores is faster
  Floats bend;
  Floats rounding;  // m; bounds the error of a distance from the shapes

  ALWAYS_INLINE Points place(const float* point) const {
    return origin + axes.x * point[0] + axes.y * point[1] + axes.z * point[2];
  }

  ALWAYS_INLINE Points velocity_at(const Points& point) const { return velocity + cross(spin, point - origin); }

  // A bound on the speed of the cores below a node.
  ALWAYS_INLINE Floats speed_of(const SphereNode& node) const {
    return norm(velocity_at(place(node.centre))) + norm(spin) * node.extent;
  }

  // How far from where they seem to be the cores can get within a time.
  ALWAYS_INLINE Floats reach_within(Floats time) const { return rounding + time * (speed + time * bend); }

  // The same motion, seen from a frame that is at rest.
  Motion seen_from(const Point& other_origin, const Axes<float>& other_axes) const {
    return {other_axes.into(axes), other_axes.into(origin - other_origin), other_axes.into(velocity),
            other_axes.into(spin), speed, bend, rounding};
  }
};

// A frame's motion in the base, with sums over the chain that leads to it.
struct Frame : Motion {
  Points centre;        // of the sphere about all its shapes
  Floats acceleration;  // bounds that of the origin
  Floats turn_rate;     // of the revolute joints
  Floats slide_rate;    // of the prismatic joints
  Floats length;        // m
  Floats roundings;
};

// Fill the base's frame, which never changes.
void place_base(const LaneArm& arm, Frame& base) {
  base = Frame{};
  base.axes.x.x = spread(1);
  base.axes.y.y = spread(1);
  base.axes.z.z = spread(1);
  base.length = spread(LEAST_LENGTH);
  base.roundings = spread(ROUNDINGS_OF_A_GAP);
  base.rounding = EPSILON * base.roundings * (base.length + arm.frames[0].reach);
  if (arm.frames[0].root != NO_INDEX) {
    base.centre = base.place(arm.nodes[arm.frames[0].root].centre);
  }
}

// Fill a frame's pose, velocity and sums, from those of its parent and from its joint's coordinate and rate.
ALWAYS_INLINE void place_frame(const LaneFrame& joint, const Frame& parent, Floats q, Floats dq, Frame& frame) {
  const Floats value = q * joint.multiplier + joint.offset;
  const Floats rate = dq * joint.multiplier;
  const Floats largest_value = abs(q * joint.multiplier) + __builtin_fabsf(joint.offset) + abs(rate);
  const Axes<Floats> axes = joint.is_aligned ? parent.axes : parent.axes.out_of(axes_from(joint.axes));
  Points link = parent.axes.out_of(point_from(joint.origin));
  Floats link_length = spread(joint.length);

  if (joint.is_prismatic) {
    link = link + axes.z * value;
    link_length += largest_value;
    frame.axes = axes;
    frame.velocity = parent.velocity + axes.z * rate + cross(parent.spin, link);
    frame.spin = parent.spin;
    frame.acceleration = parent.acceleration + 2 * abs(rate) * parent.turn_rate;
    frame.turn_rate = parent.turn_rate;
    frame.slide_rate = parent.slide_rate + abs(rate);
    frame.roundings = parent.roundings + ROUNDINGS_PER_FRAME;
  } else {
    const auto [sine, cosine] = sine_and_cosine(clamp_about_zero(value, MAX_ANGLE));
    frame.axes = {axes.x * cosine + axes.y * sine, axes.y * cosine - axes.x * sine, axes.z};
    frame.velocity = parent.velocity + cross(parent.spin, link);
    frame.spin = parent.spin + axes.z * rate;
    frame.acceleration = parent.acceleration;
    frame.turn_rate = parent.turn_rate + abs(rate);
    frame.slide_rate = parent.slide_rate;
    frame.roundings = parent.roundings + ROUNDINGS_PER_FRAME + ROUNDINGS_PER_RADIAN * largest_value;
  }
  frame.origin = parent.origin + link;
  frame.acceleration += link_length * parent.turn_rate * parent.turn_rate;
  frame.length = parent.length + link_length;
}

// Fill every frame but the base's, from nq coordinates and rates. The bounds hold for up to `time` before and after.
void place_frames(const LaneArm& arm, const Floats* q, const Floats* dq, Floats time, Frame* frames) {
  for (int index = 1; index < arm.frame_count; ++index) {
    const LaneFrame& joint = arm.frames[index];
    Frame& frame = frames[index];
    place_frame(joint, frames[joint.parent], q[joint.coordinate], dq[joint.coordinate], frame);
    if (joint.root != NO_INDEX) {
      frame.centre = frame.place(arm.nodes[joint.root].centre);
      frame.speed = frame.speed_of(arm.nodes[joint.root]);
      frame.bend = 0.5f * (frame.acceleration + joint.reach * frame.turn_rate * frame.turn_rate);
      // Velocities are rounded too, which adds to the error as the joints turn.
      frame.rounding = EPSILON * frame.roundings * (frame.length + joint.reach) * (1 + time * frame.turn_rate);
    }
  }
}

// The motion of a group's frame, seen from that of its other body.
Motion relative_motion(const LaneArm& arm, const LanePairs& group, const Frame& frame, const Frame& other) {
  Motion motion;
  motion.axes = other.axes.into(frame.axes);
  motion.origin = other.axes.into(frame.origin - other.origin);
  motion.velocity = other.axes.into(frame.velocity - other.velocity_at(frame.origin));
  motion.spin = other.axes.into(frame.spin - other.spin);
  motion.speed = motion.speed_of(arm.nodes[group.root]);
  motion.rounding = frame.rounding + other.rounding;

  // Below an ancestor, the chain between them is part of that from the base. Otherwise it goes up one and down another.
  motion.bend = frame.bend;
  if (!group.is_other_above) {
    const Floats turn_rate = frame.turn_rate + other.turn_rate;
    const Floats length = frame.length + other.length + arm.frames[group.frame].reach;
    motion.bend = turn_rate * (0.5f * length * turn_rate + frame.slide_rate + other.slide_rate);
    motion.rounding *= 2;
  }
  return motion;
}

}  // namespace

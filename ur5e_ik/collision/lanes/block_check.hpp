// One block of configurations against every pair: finds the primitives that are near each other, and measures those.
//
// A node of a tree is passed over if it is far enough in every live lane, for all the time that the lane stands for.
#pragma once

#include "ur5e_ik/collision/lanes/mesh_check.hpp"
#include "ur5e_ik/collision/lanes/tree_search.hpp"

namespace {

class BlockCheck {
 public:
  // The `frames` have been placed. What is found goes into the `proof`.
  BlockCheck(const LaneProblem& problem, const Frame* frames, Proof& proof)
      : problem_(problem), arm_(problem.arm), frames_(frames), proof_(proof), padding_(problem.padding) {}

  void run() {
    for (int index = 0; index < arm_.group_count && proof_.live; ++index) {
      const LanePairs& group = arm_.groups[index];
      if (group.other_kind == OTHER_TABLE) {
        check_table(group);
      } else if (group.other_kind == OTHER_FIXED) {
        check_obstacle(group, arm_.shapes[group.other_shape], NO_INDEX);
      } else {
        check_own_body(group);
      }
    }
  }

 private:
  void check_table(const LanePairs& group) {
    const LaneObstacles& obstacles = problem_.obstacles;
    if (obstacles.node_count == 0) {
      return;
    }
    const Frame& frame = frames_[group.frame];
    const Points centre = frame.centre;
    const float radius = arm_.nodes[arm_.frames[group.frame].root].radius;
    const Floats distance = frame.reach_within(proof_.proven) + (radius + group.margin + padding_);
    const auto is_near = [&](const BoxNode& node) {
      const Points offset = centre - point_from(node.centre);
      const Floats gap = max(max(abs(offset.x) - node.half_size[0], abs(offset.y) - node.half_size[1]),
                             abs(offset.z) - node.half_size[2]);
      return (proof_.live & ~at_least(gap, distance)) != 0;
    };
    search_tree(obstacles.nodes, 0, proof_, is_near,
                [&](const BoxNode& leaf) { check_obstacle(group, obstacles.shapes[leaf.obstacle], leaf.obstacle); });
  }

  // `obstacle` is its index in the table, if it is there.
  void check_obstacle(const LanePairs& group, const LaneShape& other, int obstacle) {
    const Frame& frame = frames_[group.frame];
    const auto check_convex = [&](const auto& core) {
      for_near_shapes(group, frame, core, other, obstacle, [&](const LaneShape& shape, int pair) {
        const Clearance clearance = clearance_of(pair, obstacle, shape, other);
        with_probe(frame, shape, [&](const auto& probe) { proof_.measure(probe, core, clearance); });
      });
    };
    switch (other.kind) {
      case CAPSULE:
        return check_convex(segment_of(other));
      case BOX:
        return check_convex(box_of(other));
      case HALF_SPACE:
        return check_convex(half_space_of(other));
      case CYLINDER:
        return check_cylinder(group, other, obstacle);
      case MESH:
        return for_near_shapes(group, frame, box_of(other), other, obstacle, [&](const LaneShape& shape, int pair) {
          check_mesh(frame, shape, other.mesh, clearance_of(pair, obstacle, shape, other), proof_);
        });
    }
  }

  void check_cylinder(const LanePairs& group, const LaneShape& other, int obstacle) {
    const Frame& frame = frames_[group.frame];
    const Cylinder cylinder = cylinder_of(other);
    Cylinder about_prism = cylinder;
    about_prism.radius = other.half_size[1];
    for_near_shapes(group, frame, about_prism, other, obstacle, [&](const LaneShape& shape, int pair) {
      Clearance clearance = clearance_of(pair, obstacle, shape, other);
      if (shape.kind == BOX) {
        // A box needs edges, which the prism has. The exact check may pass what hits only the prism, so that is no hit.
        clearance.excess = about_prism.radius - cylinder.radius;
        check_mesh(frame, shape, other.mesh, clearance, proof_);
      } else {
        proof_.measure(CapsuleProbe(frame, shape), cylinder, clearance);
      }
    });
  }

  // A frame against another of the arm's bodies, in that body's frame.
  void check_own_body(const LanePairs& group) {
    const Frame& frame = frames_[group.frame];
    const Frame& other_frame = frames_[group.other_frame];
    const LaneShape& enclosing = arm_.shapes[group.other_shape];
    const Segment<float> axis = segment_of(enclosing);

    const Points centre = other_frame.axes.into(frame.centre - other_frame.origin);
    const float radii = arm_.nodes[arm_.frames[group.frame].root].radius + enclosing.radius + enclosing.rounding;
    const Floats reaches = frame.reach_within(proof_.proven) + other_frame.reach_within(proof_.proven);
    if (!proof_.is_within(squared_distance(axis, centre), reaches + (radii + group.margin + padding_))) {
      return;
    }

    const Motion motion = relative_motion(arm_, group, frame, other_frame);
    for_near_shapes(group, motion, axis, enclosing, NO_INDEX, [&](const LaneShape& shape, int pair) {
      with_probe(motion, shape, [&](const auto& probe) { check_own_shapes(probe, shape, pair, group); });
    });
  }

  // One primitive against those of the group's other body.
  template <class Probe>
  void check_own_shapes(const Probe& probe, const LaneShape& shape, int pair, const LanePairs& group) {
    const Floats distance =
        probe.motion.reach_within(proof_.proven) + (shape.radius + shape.rounding + group.margin + padding_);
    const auto is_near = [&](const SphereNode& node) {
      return proof_.is_within(squared_distance(probe.core, point_from(node.centre)), distance + node.radius);
    };
    search_tree(arm_.nodes, group.other_root, proof_, is_near, [&](const SphereNode& leaf) {
      const LaneShape& other = arm_.shapes[leaf.shape];
      const Clearance clearance = clearance_of(pair, NO_INDEX, shape, other);
      if (other.kind == BOX) {
        proof_.measure(probe, box_of(other), clearance);
      } else {
        proof_.measure(probe, segment_of(other), clearance);
      }
    });
  }

  // Call `visit` with each of a group's primitives whose sphere is near `other`, and with its pair. `core` is that of
  // `other`, or encloses it.
  template <class Core, class Visit>
  ALWAYS_INLINE void for_near_shapes(const LanePairs& group, const Motion& motion, const Core& core,
                                     const LaneShape& other, int obstacle, Visit visit) {
    const Floats distance =
        motion.reach_within(proof_.proven) + (other.radius + other.rounding + group.margin + padding_);
    const int* pairs = arm_.member_pairs + group.first_pair;
    const auto is_near = [&](const SphereNode& node) {
      const bool is_paired = pairs[node.member] != NO_INDEX;
      return is_paired & proof_.is_within(squared_distance(core, motion.place(node.centre)), distance + node.radius);
    };
    search_tree(arm_.nodes, group.root, proof_, is_near, [&](const SphereNode& leaf) {
      if (!is_exempt(pairs[leaf.member], obstacle)) {
        visit(arm_.shapes[leaf.shape], pairs[leaf.member]);
      }
    });
  }

  bool is_exempt(int pair, int obstacle) const {
    const LaneObstacles& obstacles = problem_.obstacles;
    return obstacle != NO_INDEX &&
           obstacles.is_exempt[size_t(obstacles.arm_body_count) * obstacle + arm_.pair_bodies[pair]];
  }

  Clearance clearance_of(int pair, int obstacle, const LaneShape& shape, const LaneShape& other) const {
    double required = problem_.required ? problem_.required[pair] : problem_.padding;
    for (int index = 0; index < problem_.allowance_count; ++index) {
      const LaneAllowance& allowance = problem_.allowances[index];
      if (allowance.pair == pair && allowance.obstacle == obstacle) {
        required -= allowance.amount;
      }
    }
    double slack = 0;
    if (proof_.is_motion()) {
      slack = problem_.slack_fraction * required;
      slack = slack > problem_.min_slack ? slack : problem_.min_slack;
    }
    const double between_cores = required + arm_.pair_margins[pair] + shape.radius + other.radius;
    return {float(between_cores), float(between_cores - slack), shape.rounding + other.rounding};
  }

  const LaneProblem& problem_;
  const LaneArm& arm_;
  const Frame* frames_;
  Proof& proof_;
  const float padding_;
};

}  // namespace

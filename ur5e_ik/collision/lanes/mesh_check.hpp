// A probe against a mesh or a point cloud, down its tree of oriented boxes.
#pragma once

#include "ur5e_ik/collision/lanes/proof.hpp"

namespace {

constexpr int POINT_SIZE = 3;  // a mesh's `element_size`, if it is a cloud

ALWAYS_INLINE Point point_from(const double* values) { return {float(values[0]), float(values[1]), float(values[2])}; }

ALWAYS_INLINE Box<float> box_of(const MeshNode& node) {
  const Axes<float> axes{point_from(node.axes[0]), point_from(node.axes[1]), point_from(node.axes[2])};
  return {point_from(node.centre), axes, point_from(node.half_size)};
}

template <class Probe>
void check_elements(const Probe& probe, const LaneMesh& mesh, const MeshNode& leaf, const Clearance& clearance,
                    Proof& proof) {
  for (int index = leaf.begin; index < leaf.end && proof.live; ++index) {
    const double* element = mesh.elements + size_t(mesh.element_size) * index;
    if (mesh.element_size != POINT_SIZE) {
      proof.measure(probe, Triangle(element), clearance);
      continue;
    }
    const Point point = point_from(element);
    const float distance = __builtin_fabsf(clearance.required) + clearance.rounding;
    if (proof.is_near(squared_distance(probe.core, point), distance, probe.motion)) {
      proof.measure(probe, Segment<float>{point, {}, 0}, clearance);
    }
  }
}

// Check the elements below one node. The probe is in the mesh's frame.
template <class Probe>
void check_mesh_node(const Probe& probe, const LaneMesh& mesh, int index, const Clearance& clearance, Proof& proof) {
  const MeshNode& node = mesh.nodes[index];
  const Box<float> box = box_of(node);
  const Points nearest_to_centre = box.centre - probe.core.away(box.centre);
  const Separation separation = separate_along(box.away(nearest_to_centre), probe.core, box);
  const float size = __builtin_sqrtf(squared_norm(box.half_size));
  if (proof.accepts_bound(probe, separation, size, clearance)) {
    return;
  }
  if (node.second_child == 0) {
    check_elements(probe, mesh, node, clearance, proof);
  } else {
    check_mesh_node(probe, mesh, index + 1, clearance, proof);
    check_mesh_node(probe, mesh, node.second_child, clearance, proof);
  }
}

// Check one of the arm's shapes, whose frame has this motion in the base.
void check_mesh(const Motion& motion, const LaneShape& shape, const LaneMesh& mesh, const Clearance& clearance,
                Proof& proof) {
  const Motion in_mesh = motion.seen_from(point_from(mesh.origin), axes_from(mesh.axes));
  with_probe(in_mesh, shape, [&](const auto& probe) { check_mesh_node(probe, mesh, 0, clearance, proof); });
}

}  // namespace

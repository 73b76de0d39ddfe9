// Forward kinematics. For one configuration the lanes hold its joints, and for many they hold the configurations.

#include "ur5e_ik/model/kinematics.h"

#include "ur5e_ik/numerics/lanes/rigid_motion.hpp"
#include "ur5e_ik/numerics/lanes/trigonometry.hpp"

namespace {

enum JointType { REVOLUTE, PRISMATIC, SPHERICAL };  // as in kinematics.pxd

// The angle or the distance of a body's joint. `q` is one configuration, or a `RowsInLanes` of them.
template <class Configuration>
ALWAYS_INLINE auto joint_value(const JointTables& tables, int body, const Configuration& q) {
  return tables.multiplier[body] * q[tables.coordinate[body]] + tables.offset[body];
}

// X_WB = X_WP X_PJ X_JB(q). `turn` is the cosine and sine of the joint's value.
template <class Column, class Configuration, class Number>
ALWAYS_INLINE RigidMotion<Column> body_pose(const JointTables& tables, int body, const RigidMotion<Column>& X_WP,
                                            const Configuration& q, const Direction<Number>& turn) {
  RigidMotion<Column> X_WJ = X_WP * read_pose<double>(tables.origin + POSE_SIZE * body);
  if (tables.joint_type[body] == REVOLUTE) {
    return {X_WJ.x_axis * turn.cosine + X_WJ.y_axis * turn.sine, X_WJ.y_axis * turn.cosine - X_WJ.x_axis * turn.sine,
            X_WJ.z_axis, X_WJ.origin};
  }
  if (tables.joint_type[body] == PRISMATIC) {
    return {X_WJ.x_axis, X_WJ.y_axis, X_WJ.z_axis, X_WJ.origin + X_WJ.z_axis * joint_value(tables, body, q)};
  }
  const int first = tables.coordinate[body];
  return X_WJ * pose_from_quaternion(q[first], q[first + 1], q[first + 2], q[first + 3]);
}

void body_poses(const JointTables* joint_tables, const double* q, double* frames) {
  const JointTables tables = *joint_tables;  // a copy, which no write to `frames` can be suspected of changing
  const int last_body = tables.bodies - 1;
  RigidMotion<PackedVector> pose = read_packed_pose(tables.origin);
  write_pose(pose, frames);
  for (int first = 1; first <= last_body; first += DOUBLE_LANES) {
    const Direction<Doubles> turns = direction_of(
        gather([&](int lane) { return first + lane <= last_body ? joint_value(tables, first + lane, q) : 0.0; }));
    for (int lane = 0; lane < DOUBLE_LANES && first + lane <= last_body; ++lane) {
      const int body = first + lane;
      if (tables.parent[body] != body - 1) {  // along a chain, `pose` is the parent's already
        pose = read_packed_pose(frames + POSE_SIZE * tables.parent[body]);
      }
      pose = body_pose(tables, body, pose, q, Direction<double>{turns.cosine[lane], turns.sine[lane]});
      write_pose(pose, frames + POSE_SIZE * body);
    }
  }
}

void tip_poses(const JointTables* tables, const double* q, long count, double* poses) {
  constexpr int JOINTS_AT_ONCE = 8;  // whose sines and cosines the processor can work on side by side
  constexpr double BOTTOM_ROW[] = {0, 0, 0, 1};
  for (long first = 0; first < count; first += DOUBLE_LANES) {
    const RowsInLanes rows(q, tables->nq, first, count);
    PoseOf<Doubles> pose = read_pose_into_lanes(tables->origin);
    for (int done = 0; done < tables->chain_length; done += JOINTS_AT_ONCE) {
      const int* bodies = tables->chain + done;
      const int left = tables->chain_length - done;
      const int joints = left < JOINTS_AT_ONCE ? left : JOINTS_AT_ONCE;
      Direction<Doubles> turns[JOINTS_AT_ONCE];
      for (int joint = 0; joint < joints; ++joint) {
        turns[joint] = direction_of(joint_value(*tables, bodies[joint], rows));
      }
      for (int joint = 0; joint < joints; ++joint) {
        pose = body_pose(*tables, bodies[joint], pose, rows, turns[joint]);
      }
    }

    Doubles entries[POSE_SIZE];
    write_pose(pose * read_pose<double>(tables->tip_offset), entries);
    for (int lane = 0; lane < rows.count; ++lane) {
      double* out = poses + FULL_POSE_SIZE * (first + lane);
      for (int entry = 0; entry < POSE_SIZE; ++entry) {
        out[entry] = entries[entry][lane];
      }
      __builtin_memcpy(out + POSE_SIZE, BOTTOM_ROW, sizeof BOTTOM_ROW);
    }
  }
}

}  // namespace

const ForwardKinematicsKernels KERNELS(forward_kinematics_kernels) = {body_poses, tip_poses};

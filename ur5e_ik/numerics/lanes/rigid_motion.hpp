// Poses in double precision: one of plain numbers, or one in each lane. The notation is that of `se3.py`.
#pragma once

#include "ur5e_ik/numerics/lanes/doubles.hpp"
#include "ur5e_ik/numerics/lanes/vector3.hpp"

namespace {

constexpr int POSE_SIZE = 12;       // doubles in the top three rows of a pose
constexpr int FULL_POSE_SIZE = 16;  // doubles in a 4x4 pose

// The columns of a pose. Each is a `Vector3`, or a `PackedVector`.
template <class Column>
struct RigidMotion {
  Column x_axis;
  Column y_axis;
  Column z_axis;
  Column origin;

  // A vector that is given along these axes, in the outer frame.
  template <class Number>
  ALWAYS_INLINE auto rotate(const Vector3<Number>& a) const {
    return x_axis * a.x + y_axis * a.y + z_axis * a.z;
  }
};

template <class Number>
using PoseOf = RigidMotion<Vector3<Number>>;

// X_AC = X_AB X_BC.
template <class Column, class Number>
ALWAYS_INLINE auto operator*(const RigidMotion<Column>& X_AB, const PoseOf<Number>& X_BC) {
  using Product = decltype(X_AB.rotate(X_BC.origin));
  return RigidMotion<Product>{X_AB.rotate(X_BC.x_axis), X_AB.rotate(X_BC.y_axis), X_AB.rotate(X_BC.z_axis),
                              X_AB.origin + X_AB.rotate(X_BC.origin)};
}

// From the top three rows of a row-major matrix: one in memory, or a `RowsInLanes` of them.
template <class Number, class Matrix>
ALWAYS_INLINE PoseOf<Number> read_pose(const Matrix& m) {
  return {{m[0], m[4], m[8]}, {m[1], m[5], m[9]}, {m[2], m[6], m[10]}, {m[3], m[7], m[11]}};
}

// Into the top three rows of a row-major matrix.
template <class Number>
ALWAYS_INLINE void write_pose(const PoseOf<Number>& pose, Number* out) {
  const Vector3<Number> columns[] = {pose.x_axis, pose.y_axis, pose.z_axis, pose.origin};
  for (int column = 0; column < 4; ++column) {
    out[column] = columns[column].x;
    out[4 + column] = columns[column].y;
    out[8 + column] = columns[column].z;
  }
}

// The same pose in every lane.
ALWAYS_INLINE PoseOf<Doubles> read_pose_into_lanes(const double* matrix) {
  Doubles entries[POSE_SIZE];
  for (int entry = 0; entry < POSE_SIZE; ++entry) {
    entries[entry] = doubles(matrix[entry]);
  }
  return read_pose<Doubles>(entries);
}

// A single vector in space, which has one register to itself where registers are wide enough.
#ifdef __AVX2__

using PackedVector = double __attribute__((vector_size(4 * sizeof(double))));

ALWAYS_INLINE RigidMotion<PackedVector> read_packed_pose(const double* m) {
  const auto column = [m](int index) { return PackedVector{m[index], m[4 + index], m[8 + index], 0.0}; };
  return {column(0), column(1), column(2), column(3)};
}

// Transposes the columns into rows, by pairs of numbers and then by halves of registers.
ALWAYS_INLINE void write_pose(const RigidMotion<PackedVector>& pose, double* out) {
  constexpr int LOW_HALVES = 0x20;
  constexpr int HIGH_HALVES = 0x31;
  const PackedVector left_of_even_rows = _mm256_unpacklo_pd(pose.x_axis, pose.y_axis);
  const PackedVector left_of_odd_rows = _mm256_unpackhi_pd(pose.x_axis, pose.y_axis);
  const PackedVector right_of_even_rows = _mm256_unpacklo_pd(pose.z_axis, pose.origin);
  const PackedVector right_of_odd_rows = _mm256_unpackhi_pd(pose.z_axis, pose.origin);
  _mm256_storeu_pd(out, _mm256_permute2f128_pd(left_of_even_rows, right_of_even_rows, LOW_HALVES));
  _mm256_storeu_pd(out + 4, _mm256_permute2f128_pd(left_of_odd_rows, right_of_odd_rows, LOW_HALVES));
  _mm256_storeu_pd(out + 8, _mm256_permute2f128_pd(left_of_even_rows, right_of_even_rows, HIGH_HALVES));
}

#else

using PackedVector = Vector3<double>;

ALWAYS_INLINE RigidMotion<PackedVector> read_packed_pose(const double* m) { return read_pose<double>(m); }

#endif

// The pose at the origin with the rotation of a quaternion, which may have any length but zero.
template <class Number>
ALWAYS_INLINE PoseOf<Number> pose_from_quaternion(Number x, Number y, Number z, Number w) {
  const Number scale = 2.0 / (x * x + y * y + z * z + w * w);
  return {{1.0 - scale * (y * y + z * z), scale * (x * y + z * w), scale * (x * z - y * w)},
          {scale * (x * y - z * w), 1.0 - scale * (x * x + z * z), scale * (y * z + x * w)},
          {scale * (x * z + y * w), scale * (y * z - x * w), 1.0 - scale * (x * x + y * y)},
          {Number{}, Number{}, Number{}}};
}

}  // namespace

// Vectors and poses in space. Their numbers are plain or lanes, and an operation on both kinds gives lanes.
#pragma once

#include "ur5e_ik/numerics/lanes/floats.hpp"

namespace {

template <class Number>
struct Vector3 {
  Number x;
  Number y;
  Number z;
};

template <class Number>
ALWAYS_INLINE Vector3<Number> vector3(Number x, Number y, Number z) {
  return {x, y, z};
}

template <class A, class B>
ALWAYS_INLINE auto operator+(const Vector3<A>& a, const Vector3<B>& b) {
  return vector3(a.x + b.x, a.y + b.y, a.z + b.z);
}

template <class A, class B>
ALWAYS_INLINE auto operator-(const Vector3<A>& a, const Vector3<B>& b) {
  return vector3(a.x - b.x, a.y - b.y, a.z - b.z);
}

template <class A>
ALWAYS_INLINE auto operator-(const Vector3<A>& a) {
  return vector3(-a.x, -a.y, -a.z);
}

template <class A, class Scale>
ALWAYS_INLINE auto operator*(const Vector3<A>& a, Scale scale) {
  return vector3(a.x * scale, a.y * scale, a.z * scale);
}

template <class A, class B>
ALWAYS_INLINE auto dot(const Vector3<A>& a, const Vector3<B>& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

template <class A, class B>
ALWAYS_INLINE auto cross(const Vector3<A>& a, const Vector3<B>& b) {
  return vector3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

template <class A>
ALWAYS_INLINE A squared_norm(const Vector3<A>& a) {
  return dot(a, a);
}

template <class A>
ALWAYS_INLINE A norm(const Vector3<A>& a) {
  return sqrt(dot(a, a));
}

// In each lane, `a` where a comparison holds, and otherwise `b`.
template <class Comparison, class A>
ALWAYS_INLINE Vector3<A> select(Comparison holds, const Vector3<A>& a, const Vector3<A>& b) {
  return {holds ? a.x : b.x, holds ? a.y : b.y, holds ? a.z : b.z};
}

// A rotation, as the three unit axes of one frame in another.
template <class Number>
struct Axes {
  Vector3<Number> x;
  Vector3<Number> y;
  Vector3<Number> z;

  // A vector that is given along these axes, in the outer frame.
  template <class A>
  ALWAYS_INLINE auto out_of(const Vector3<A>& a) const {
    return x * a.x + y * a.y + z * a.z;
  }

  // A vector of the outer frame, along these axes.
  template <class A>
  ALWAYS_INLINE auto into(const Vector3<A>& a) const {
    return vector3(dot(x, a), dot(y, a), dot(z, a));
  }

  template <class A>
  ALWAYS_INLINE auto out_of(const Axes<A>& a) const {
    return Axes<decltype(x.x * a.x.x)>{out_of(a.x), out_of(a.y), out_of(a.z)};
  }

  template <class A>
  ALWAYS_INLINE auto into(const Axes<A>& a) const {
    return Axes<decltype(x.x * a.x.x)>{into(a.x), into(a.y), into(a.z)};
  }
};

}  // namespace

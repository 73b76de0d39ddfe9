// The cores of convex shapes, and the gap between one and a segment.
//
// Each shape has two methods:
//
//     away(p)      the vector to the point p from the nearest point of the shape
//     support(n)   the most that n . x is for a point x of the shape
//
// Those with corners also list their edges.
//
// Nearest points are ill-conditioned, as for segments that are nearly parallel. So they only suggest a direction. The
// gap between the two shapes along it is a lower bound on their distance, however poor that direction is.
#pragma once

#include "ur5e_ik/collision/lanes/frames.hpp"

namespace {

constexpr float TINY = 1e-30f;      // keeps a divisor from being zero
constexpr float NO_GAP = -1e6f;     // m; the lower bound for cores that touch, and so may overlap by any amount
constexpr int MAX_BISECTIONS = 14;  // of a segment
// Bisection ends when the two bounds differ by this fraction of what there is to spare, or by this many m.
constexpr float RELATIVE_TOLERANCE = 0.1f;
constexpr float TOLERANCE = 1e-5f;

// Bounds on the distance between two cores, in m.
struct Separation {
  Floats lower;
  Floats upper;
  Points direction;  // the unit vector along which they are `lower` apart
};

template <class Number>
struct Segment {
  Vector3<Number> centre;
  Vector3<Number> direction;  // a unit vector, or zero for a point
  float half_length;

  static constexpr int EDGE_COUNT = 1;
  Segment edge(int) const { return *this; }

  template <class A>
  ALWAYS_INLINE Points away(const Vector3<A>& point) const {
    const Points offset = point - centre;
    return offset - direction * clamp_about_zero(dot(offset, direction), half_length);
  }

  // How far it extends to either side of its centre along a unit vector.
  ALWAYS_INLINE Floats half_width(const Points& n) const { return abs(dot(n, direction)) * half_length; }
  ALWAYS_INLINE Floats support(const Points& n) const { return dot(n, centre) + half_width(n); }
};

template <class Number>
struct Box {
  Vector3<Number> centre;
  Axes<Number> axes;
  Point half_size;

  // Four run along each axis in turn.
  static constexpr int EDGE_COUNT = 12;
  Segment<Number> edge(int number) const {
    const Vector3<Number> directions[] = {axes.x, axes.y, axes.z};
    const float half_lengths[] = {half_size.x, half_size.y, half_size.z};
    const int along = number / 4;
    const int across = (along + 1) % 3;
    const int up = (along + 2) % 3;
    const float across_offset = number % 2 == 0 ? half_lengths[across] : -half_lengths[across];
    const float up_offset = number % 4 < 2 ? half_lengths[up] : -half_lengths[up];
    return {centre + directions[across] * across_offset + directions[up] * up_offset, directions[along],
            half_lengths[along]};
  }

  // As `away`, but along its own axes.
  template <class A>
  ALWAYS_INLINE Points outside(const Vector3<A>& point) const {
    const Points local = axes.into(point - centre);
    return {local.x - clamp_about_zero(local.x, half_size.x), local.y - clamp_about_zero(local.y, half_size.y),
            local.z - clamp_about_zero(local.z, half_size.z)};
  }

  template <class A>
  ALWAYS_INLINE Points away(const Vector3<A>& point) const {
    return axes.out_of(outside(point));
  }

  ALWAYS_INLINE Floats half_width(const Points& n) const {
    const Points local = axes.into(n);
    return abs(local.x) * half_size.x + abs(local.y) * half_size.y + abs(local.z) * half_size.z;
  }

  ALWAYS_INLINE Floats support(const Points& n) const { return dot(n, centre) + half_width(n); }
};

struct Cylinder {
  Point centre;
  Point axis;
  float radius;
  float half_length;

  ALWAYS_INLINE Points away(const Points& point) const {
    const Points offset = point - centre;
    const Floats along = dot(offset, axis);
    const Points radial = offset - axis * along;
    const Floats beyond_side = max(1 - radius / (norm(radial) + TINY), 0.0f);  // as a fraction of `radial`
    return radial * beyond_side + axis * (along - clamp_about_zero(along, half_length));
  }

  ALWAYS_INLINE Floats support(const Points& n) const {
    const Floats along = dot(n, axis);
    return dot(n, centre) + abs(along) * half_length + norm(n - axis * along) * radius;
  }
};

// It has no bounds, so it needs no `support`: `separate` has a case of its own for it.
struct HalfSpace {
  Point on_plane;
  Point outward;

  ALWAYS_INLINE Floats height(const Points& point) const { return dot(point - on_plane, outward); }
  ALWAYS_INLINE Points away(const Points& point) const { return outward * max(height(point), 0.0f); }
};

class Triangle {
 public:
  // From three corners. What is ill-conditioned in a sliver is worked out in double precision.
  explicit Triangle(const double* values) {
    const Vector3<double> corners[] = {
        {values[0], values[1], values[2]}, {values[3], values[4], values[5]}, {values[6], values[7], values[8]}};
    for (int k = 0; k < EDGE_COUNT; ++k) {
      const Vector3<double> span = corners[(k + 1) % 3] - corners[k];
      const double length = __builtin_sqrt(squared_norm(span));
      corners_[k] = rounded(corners[k]);
      edges_[k] = {rounded(corners[k] + span * 0.5), rounded(span * (1 / (length + TINY))), float(0.5 * length)};
    }
    const Vector3<double> first_side = corners[1] - corners[0];
    const Vector3<double> second_side = corners[2] - corners[0];
    const Vector3<double> normal = cross(first_side, second_side);
    const double scale = 1 / (squared_norm(normal) + TINY);
    first_side_ = rounded(first_side);
    second_side_ = rounded(second_side);
    first_dual_ = rounded(cross(second_side, normal) * scale);
    second_dual_ = rounded(cross(normal, first_side) * scale);
  }

  static constexpr int EDGE_COUNT = 3;
  Segment<float> edge(int number) const { return edges_[number]; }

  // From the nearest of four points that are all in the triangle: one on each edge, and one below `point`.
  ALWAYS_INLINE Points away(const Points& point) const {
    const Points offset = point - corners_[0];
    const Floats first_weight = min(max(dot(offset, first_dual_), 0.0f), 1.0f);
    const Floats second_weight = min(max(dot(offset, second_dual_), 0.0f), 1 - first_weight);
    Points shortest = offset - first_side_ * first_weight - second_side_ * second_weight;
    for (const Segment<float>& edge : edges_) {
      const Points from_edge = edge.away(point);
      shortest = select(squared_norm(from_edge) < squared_norm(shortest), from_edge, shortest);
    }
    return shortest;
  }

  ALWAYS_INLINE Floats support(const Points& n) const {
    return max(max(dot(n, corners_[0]), dot(n, corners_[1])), dot(n, corners_[2]));
  }

 private:
  static Point rounded(const Vector3<double>& a) { return {float(a.x), float(a.y), float(a.z)}; }

  Point corners_[3];
  Segment<float> edges_[3];
  Point first_side_;
  Point second_side_;
  Point first_dual_;  // its product with an offset from the first corner is the weight of the first side
  Point second_dual_;
};

template <class Shape, class A>
ALWAYS_INLINE Floats squared_distance(const Shape& shape, const Vector3<A>& point) {
  return squared_norm(shape.away(point));
}

template <class Number, class A>
ALWAYS_INLINE Floats squared_distance(const Box<Number>& box, const Vector3<A>& point) {
  return squared_norm(box.outside(point));
}

// The separation of two shapes along `away`, which leads to a point of the first from a point of the other.
template <class Shape, class Other>
ALWAYS_INLINE Separation separate_along(const Points& away, const Shape& shape, const Other& other) {
  const Floats squared_length = squared_norm(away);
  const Floats length = sqrt(squared_length);
  const Points n = away * (1 / (length + TINY));
  const Floats gap = dot(n, shape.centre) - shape.half_width(n) - other.support(n);
  return {squared_length > TINY ? gap : spread(NO_GAP), length, n};
}

// The separation of a segment from a shape. It is refined in the lanes that are `live`, until it shows the distance to
// be under `too_near` or over `far_enough`, or is close to exact.
//
// The squared distance is convex along the segment, so bisection on its slope brackets the least. The mix of the
// bracket's two `away` vectors that has no slope is exact once both are from the same face, edge or corner.
template <class Shape>
Separation separate(const Segment<Floats>& segment, const Shape& shape, Floats too_near, Floats far_enough,
                    LaneSet live) {
  if (segment.half_length == 0) {
    return separate_along(shape.away(segment.centre), segment, shape);
  }
  Floats middle = spread(0);
  float half_width = segment.half_length;
  Points low_away = shape.away(segment.centre - segment.direction * half_width);
  Points high_away = shape.away(segment.centre + segment.direction * half_width);
  for (int bisections = 0;; ++bisections) {
    const Floats low_slope = min(dot(low_away, segment.direction), 0.0f);
    const Floats high_slope = max(dot(high_away, segment.direction), 0.0f);
    const Floats weight = low_slope / (low_slope - high_slope - TINY);
    const Separation separation = separate_along(low_away + (high_away - low_away) * weight, segment, shape);

    const Floats tolerance = max(RELATIVE_TOLERANCE * (separation.lower - too_near), TOLERANCE);
    const LaneSet settled = at_least(separation.lower, far_enough) | at_least(too_near, separation.upper) |
                            at_least(separation.lower + tolerance, separation.upper);
    if ((live & ~settled) == 0 || bisections == MAX_BISECTIONS) {
      return separation;
    }

    const Points middle_away = shape.away(segment.centre + segment.direction * middle);
    const Integers is_falling = dot(middle_away, segment.direction) < 0;
    low_away = select(is_falling, middle_away, low_away);
    high_away = select(is_falling, high_away, middle_away);
    half_width *= 0.5f;
    middle += is_falling ? spread(half_width) : spread(-half_width);
  }
}

// The signed separation of a segment or a box from a half-space.
template <class Shape>
ALWAYS_INLINE Separation separate(const Shape& shape, const HalfSpace& half_space) {
  const Points n = spread(half_space.outward);
  const Floats distance = half_space.height(shape.centre) - shape.half_width(n);
  return {distance, distance, n};
}

// The cores of the tables' shapes.

ALWAYS_INLINE Segment<float> segment_of(const LaneShape& shape) {
  return {point_from(shape.centre), point_from(shape.axes[2]), shape.half_size[2]};
}

ALWAYS_INLINE Box<float> box_of(const LaneShape& shape) {
  return {point_from(shape.centre), axes_from(shape.axes), point_from(shape.half_size)};
}

ALWAYS_INLINE Cylinder cylinder_of(const LaneShape& shape) {
  return {point_from(shape.centre), point_from(shape.axes[2]), shape.half_size[0], shape.half_size[2]};
}

ALWAYS_INLINE HalfSpace half_space_of(const LaneShape& shape) {
  return {point_from(shape.centre), point_from(shape.axes[2])};
}

}  // namespace

// Distances between solids that move with the bodies of an arm, by the algorithm of Gilbert, Johnson and Keerthi.
// It is the checker's, and shares no code with the package. convex_gaps.py compiles and calls it.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

namespace {

constexpr double TOLERANCE = 1e-10;  // m, between the bounds on a distance at which the search ends
constexpr int MAX_ITERATIONS = 100;  // only a cylinder's rim needs more than a few
constexpr double FLATNESS = 1e-24;   // the squared sine of an angle at which a simplex counts as degenerate
constexpr double INFINITE = std::numeric_limits<double>::infinity();

struct Vector {
  double x, y, z;
};
Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
Vector operator-(Vector a, Vector b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
Vector operator*(double factor, Vector a) { return {factor * a.x, factor * a.y, factor * a.z}; }
double dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
Vector cross(Vector a, Vector b) { return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }
double squared(Vector a) { return dot(a, a); }
double length(Vector a) { return std::sqrt(squared(a)); }

struct Pose {
  Vector axes[3];
  Vector origin;

  static Pose of_matrix(const double* m) {
    return {{{m[0], m[4], m[8]}, {m[1], m[5], m[9]}, {m[2], m[6], m[10]}}, {m[3], m[7], m[11]}};
  }
  Vector placed(Vector p) const { return origin + p.x * axes[0] + p.y * axes[1] + p.z * axes[2]; }
  Vector unturned(Vector v) const { return {dot(axes[0], v), dot(axes[1], v), dot(axes[2], v)}; }
  Pose seen_from(const Pose& other) const {
    return {{other.unturned(axes[0]), other.unturned(axes[1]), other.unturned(axes[2])},
            other.unturned(origin - other.origin)};
  }
};

// The convex hull of some corners. With a `disc`, it is the cylinder of that radius between two corners.
struct Piece {
  const Vector* corners;
  int64_t count;
  double disc;

  Vector furthest(Vector direction) const {
    const Vector best = *std::max_element(corners, corners + count, [&](Vector a, Vector b) {
      return dot(a, direction) < dot(b, direction);
    });
    if (disc == 0.0) return best;
    const Vector axis = corners[1] - corners[0];
    const Vector outward = cross(axis, cross(direction, axis));
    return squared(outward) == 0.0 ? best : best + (disc / length(outward)) * outward;
  }
};

// Up to four points. `reduce` keeps those that span the part of their hull which is nearest to the origin.
struct Simplex {
  Vector points[4];
  int count;

  Vector reduce() {
    Vector nearest;
    if (has_foot(nearest)) return nearest;
    const Simplex whole = *this;
    double least = INFINITE;
    for (int omitted = 0; omitted < whole.count; omitted++) {
      Simplex face = whole;
      face.points[omitted] = face.points[--face.count];
      const Vector candidate = face.reduce();
      if (squared(candidate) < least) {
        least = squared(candidate);
        nearest = candidate;
        *this = face;
      }
    }
    return nearest;
  }

  // Whether the perpendicular from the origin meets the simplex, and if so where.
  bool has_foot(Vector& foot) const {
    const Vector a = points[0];
    foot = a;
    if (count == 1) return true;
    const Vector u = points[1] - a;
    if (count == 2) {
      const double share = -dot(a, u) / squared(u);
      foot = a + share * u;
      return share > 0.0 && share < 1.0;
    }
    const Vector v = points[2] - a;
    const Vector normal = cross(u, v);
    if (count == 3) {
      if (squared(normal) <= FLATNESS * squared(u) * squared(v)) return false;
      const double along_u = dot(cross(v, a), normal) / squared(normal);
      const double along_v = dot(cross(a, u), normal) / squared(normal);
      foot = a + along_u * u + along_v * v;
      return along_u > 0.0 && along_v > 0.0 && along_u + along_v < 1.0;
    }
    const Vector w = points[3] - a;
    const double volume = dot(normal, w);
    if (volume * volume <= FLATNESS * squared(u) * squared(v) * squared(w)) return false;
    const double along_u = -dot(cross(v, w), a) / volume;
    const double along_v = -dot(cross(w, u), a) / volume;
    const double along_w = -dot(normal, a) / volume;
    foot = {0.0, 0.0, 0.0};
    return along_u >= 0.0 && along_v >= 0.0 && along_w >= 0.0 && along_u + along_v + along_w <= 1.0;
  }
};

// Between two pieces, of which the second is at `pose`. It is 0 if they overlap, and a lower bound beyond `far`.
double distance(const Piece& fixed, const Piece& moving, const Pose& pose, double far) {
  Vector nearest = fixed.corners[0] - pose.placed(moving.corners[0]);
  Simplex simplex{{nearest}, 1};
  for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
    const double upper = length(nearest);
    if (upper < TOLERANCE) return 0.0;
    const Vector support = fixed.furthest(-1.0 * nearest) - pose.placed(moving.furthest(pose.unturned(nearest)));
    const double lower = dot(support, nearest) / upper;
    if (upper - lower < TOLERANCE) return upper;
    if (lower > far && lower > 0.5 * upper) return lower;
    simplex.points[simplex.count++] = support;
    const Vector nearer = simplex.reduce();
    if (squared(nearer) >= squared(nearest)) break;  // by rounding
    nearest = nearer;
  }
  return length(nearest);
}

// The layout of `_SOLID` in convex_gaps.py.
struct Solid {
  int64_t body;
  int64_t first_corner;
  int64_t pieces;
  int64_t corners_in_piece;
  double disc;
};

// How one body moves in the frame of another, with the running sums of its shifts in m and its turns in rad.
struct Motion {
  std::vector<Pose> poses;
  std::vector<double> shifts;
  std::vector<double> turns;

  Motion(const double* fixed_frames, const double* moving_frames, int64_t rows)
      : poses(rows), shifts(rows), turns(rows) {
    for (int64_t row = 0; row < rows; row++) {
      poses[row] = Pose::of_matrix(moving_frames + 16 * row).seen_from(Pose::of_matrix(fixed_frames + 16 * row));
      if (row == 0) continue;
      const Pose& before = poses[row - 1];
      double change = 0.0;
      for (int axis = 0; axis < 3; axis++) change += squared(poses[row].axes[axis] - before.axes[axis]);
      shifts[row] = shifts[row - 1] + length(poses[row].origin - before.origin);
      turns[row] = turns[row - 1] + std::sqrt(0.5 * change);
    }
  }

  // The first row after `row` by which a point within `reach` of the body's origin may have gone over `room`.
  int64_t next_row(int64_t row, double reach, double room) const {
    int64_t low = row + 1;
    int64_t high = poses.size();
    while (low < high) {
      const int64_t middle = (low + high) / 2;
      if (shifts[middle] - shifts[row] + reach * (turns[middle] - turns[row]) > room) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }
};

// The greatest distance of a piece from a point.
double extent(const Piece& piece, Vector from) {
  double most = 0.0;
  for (int64_t index = 0; index < piece.count; index++) most = std::max(most, squared(piece.corners[index] - from));
  return std::sqrt(most) + piece.disc;
}

// A solid of many pieces, with a ball about the first corner of each, by which most are passed over.
struct Pieces {
  std::vector<Piece> pieces;
  std::vector<double> radii;

  Pieces(const Solid& solid, const Vector* corners) {
    for (int64_t index = 0; index < solid.pieces; index++) {
      pieces.push_back({corners + solid.first_corner + index * solid.corners_in_piece, solid.corners_in_piece, solid.disc});
      radii.push_back(extent(pieces.back(), pieces.back().corners[0]));
    }
  }

  double distance_to(const Piece& moving, const Pose& pose, double far) const {
    const Vector centre = 0.5 * (moving.corners[0] + moving.corners[moving.count - 1]);
    const double radius = extent(moving, centre);
    const Vector placed_centre = pose.placed(centre);
    double least = INFINITE;
    for (size_t index = 0; index < pieces.size(); index++) {
      const double bound = length(pieces[index].corners[0] - placed_centre) - radii[index] - radius;
      if (bound >= least) continue;
      least = std::min(least, bound > 2.0 * far ? bound : distance(pieces[index], moving, pose, std::min(far, least)));
    }
    return least;
  }
};

}  // namespace

// For each pair of indices into `solids`, its `least` distance over all the rows of `frames`, bodies x rows x 4 x 4.
// The second solid of a pair has one piece. A distance beyond the pair's `far` is given as that. If there is `each`,
// pairs x rows, it gets the distances themselves. It is quickest if the pairs are sorted by their bodies.
extern "C" void distances(const double* frames, int64_t rows, const Solid* solids, const Vector* corners,
                          const int64_t* pairs, const double* far, int64_t pair_count, double* least, double* each) {
  Motion motion(frames, frames, 0);
  for (int64_t pair = 0; pair < pair_count; pair++) {
    const Solid& fixed = solids[pairs[2 * pair]];
    const Solid& moving = solids[pairs[2 * pair + 1]];
    if (pair == 0 || fixed.body != solids[pairs[2 * pair - 2]].body || moving.body != solids[pairs[2 * pair - 1]].body) {
      motion = Motion(frames + 16 * rows * fixed.body, frames + 16 * rows * moving.body, rows);
    }
    const Pieces obstacle(fixed, corners);
    const Piece piece{corners + moving.first_corner, moving.corners_in_piece, moving.disc};
    const double reach = extent(piece, {0.0, 0.0, 0.0});
    least[pair] = far[pair];
    if (each != nullptr) std::fill_n(each + pair * rows, rows, far[pair]);
    for (int64_t row = 0; row < rows;) {
      const double apart = obstacle.distance_to(piece, motion.poses[row], far[pair]);
      least[pair] = std::min(least[pair], apart);
      if (each != nullptr) each[pair * rows + row] = std::min(apart, far[pair]);
      row = motion.next_row(row, reach, apart - far[pair]);
    }
  }
}

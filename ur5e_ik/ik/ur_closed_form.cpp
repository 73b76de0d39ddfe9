// The closed form of an ideal UR arm, with a pose in each lane. `ur_closed_form.py` has the notation and the formulas.
//
// This settles the regular poses: those at no singularity, of which each branch is within reach or clearly out of it.

#include "ur5e_ik/ik/ur_closed_form.h"

#include "ur5e_ik/numerics/lanes/rigid_motion.hpp"
#include "ur5e_ik/numerics/lanes/trigonometry.hpp"

namespace {

// As in ur_closed_form.pxd and branch_rows.pxd.
enum Joint { PAN, LIFT, ELBOW, WRIST_1, WRIST_2, WRIST_3, JOINT_COUNT };
constexpr int BRANCH_COUNT = 8;
constexpr int OTHER_SHOULDER = 4;
constexpr int OTHER_ELBOW = 2;
constexpr int OTHER_WRIST = 1;

// A vector in the plane of the arm.
struct Planar {
  Doubles r;
  Doubles z;
};

// One shoulder and one wrist. That settles where the forearm ends, and leaves the choice of the elbow.
struct Forearm {
  Planar end;
  Doubles elbow_cosine;
  Doubles excess;  // how far out of reach it is, in m
  LaneSet in_reach;
};

// One shoulder: the plane of the arm, and the wrist's frame as it is seen there.
struct Shoulder {
  Direction<Doubles> pan;    // t1
  Direction<Doubles> pitch;  // t2 + t3 + t4, for the first wrist
  Direction<Doubles> bend;   // t5, likewise
  Direction<Doubles> spin;   // t6, likewise
  Forearm forearms[2];       // for each wrist
  LaneSet regular;
};

ALWAYS_INLINE Doubles angle_of(const Direction<Doubles>& direction) { return atan2(direction.sine, direction.cosine); }

// All that needs no arc tangent. `r` is how far the wrist's centre is along the plane of the arm.
ALWAYS_INLINE Shoulder place_shoulder(const IdealArm& arm, const PoseOf<Doubles>& X_SW, Doubles r) {
  const Vector3<Doubles>& centre = X_SW.origin;
  const Doubles scale = 1.0 / (centre.x * centre.x + centre.y * centre.y);
  const Direction<Doubles> pan = {(r * centre.x - arm.d4 * centre.y) * scale,
                                  (r * centre.y + arm.d4 * centre.x) * scale};
  const auto in_plane = [&](const Vector3<Doubles>& a) { return Planar{pan.cosine * a.x + pan.sine * a.y, a.z}; };
  const Planar x_axis = in_plane(X_SW.x_axis);
  const Planar y_axis = in_plane(X_SW.y_axis);
  const Planar z_axis = in_plane(X_SW.z_axis);

  const Doubles bend_cosine = pan.sine * X_SW.z_axis.x - pan.cosine * X_SW.z_axis.y;
  const Doubles bend_sine = sqrt(z_axis.r * z_axis.r + z_axis.z * z_axis.z);
  const Doubles pitch_scale = -1.0 / bend_sine;
  const Direction<Doubles> pitch = {z_axis.r * pitch_scale, z_axis.z * pitch_scale};
  const auto along_n = [&](const Planar& a) { return pitch.cosine * a.z - pitch.sine * a.r; };

  Shoulder shoulder;
  shoulder.pan = pan;
  shoulder.pitch = pitch;
  shoulder.bend = {bend_cosine, bend_sine};
  shoulder.spin = {along_n(y_axis), along_n(x_axis)};
  shoulder.regular = at_least(r * r, doubles(arm.min_squared_radial)) & at_least(bend_sine, doubles(arm.min_bend_sine));

  // Singularities magnify an error of the pose on its way to the forearm's end: see `_may_be_rounding`.
  const Doubles moment_arm = __builtin_fabs(arm.d4) + __builtin_fabs(arm.d5) + abs(r);
  for (int wrist = 0; wrist < 2; ++wrist) {
    const double d5 = wrist ? -arm.d5 : arm.d5;  // the other wrist has half a turn more of pitch
    const Planar end = {r - d5 * pitch.sine, centre.z + d5 * pitch.cosine};
    const Doubles squared_radius = end.r * end.r + end.z * end.z;
    const Doubles radius = sqrt(squared_radius);
    const Doubles excess = max(radius + (arm.a2 + arm.a3), __builtin_fabs(arm.a2 - arm.a3) - radius);
    const LaneSet in_reach = at_least(doubles(arm.reach_tolerance), excess);
    const LaneSet out_of_reach = at_least(excess * bend_sine * abs(r), arm.max_rounding * moment_arm);
    shoulder.regular &= in_reach | out_of_reach;

    const Doubles cosine = (squared_radius - arm.a2 * arm.a2 - arm.a3 * arm.a3) * (0.5 / (arm.a2 * arm.a3));
    shoulder.forearms[wrist] = {end, min(max(cosine, doubles(-1)), doubles(1)), excess, in_reach};
  }
  return shoulder;
}

// Fills the joints of a shoulder's four branches.
ALWAYS_INLINE void solve_shoulder(const IdealArm& arm, const Shoulder& shoulder, Doubles (*branches)[JOINT_COUNT]) {
  const auto to_joint = [&](Joint joint, Doubles angle) { return wrap(arm.sign[joint] * (angle - arm.zero[joint])); };
  const Doubles pan = angle_of(shoulder.pan);
  const Doubles first_pitch = angle_of(shoulder.pitch);
  const Doubles first_bend = angle_of(shoulder.bend);
  const Doubles first_spin = angle_of(shoulder.spin);

  for (int wrist = 0; wrist < 2; ++wrist) {
    // The other wrist: the opposite bend, with half a turn before it and after it.
    const Doubles pitch = wrist ? first_pitch + HALF_TURN : first_pitch;
    const Doubles bend = wrist ? -first_bend : first_bend;
    const Doubles spin = wrist ? first_spin + HALF_TURN : first_spin;

    const Forearm& forearm = shoulder.forearms[wrist];
    const Doubles cosine = forearm.elbow_cosine;
    const Doubles sine = sqrt((1.0 - cosine) * (1.0 + cosine));
    const Doubles first_elbow = atan2(sine, cosine);
    const Doubles direction = atan2(-forearm.end.z, -forearm.end.r);  // of the line from the shoulder to the end
    const Doubles shoulder_angle = atan2(-arm.a3 * sine, -arm.a2 - arm.a3 * cosine);  // from it to the upper arm

    for (int elbow = 0; elbow < 2; ++elbow) {
      const Doubles lift = elbow ? direction + shoulder_angle : direction - shoulder_angle;
      const Doubles elbow_angle = elbow ? -first_elbow : first_elbow;
      Doubles* q = branches[OTHER_ELBOW * elbow + OTHER_WRIST * wrist];
      q[PAN] = to_joint(PAN, pan);
      q[LIFT] = to_joint(LIFT, lift);
      q[ELBOW] = to_joint(ELBOW, elbow_angle);
      q[WRIST_1] = to_joint(WRIST_1, pitch - lift - elbow_angle);
      q[WRIST_2] = to_joint(WRIST_2, bend);
      q[WRIST_3] = to_joint(WRIST_3, spin);
      for (int joint = 0; joint < JOINT_COUNT; ++joint) {
        q[joint] = forearm.excess <= arm.reach_tolerance ? q[joint] : doubles(__builtin_nan(""));
      }
    }
  }
}

// The set of the branches that one lane's pose has.
ALWAYS_INLINE int branches_in_reach(const Shoulder (&shoulders)[2], int lane) {
  constexpr int BOTH_ELBOWS = 1 | 1 << OTHER_ELBOW;
  int found = 0;
  for (int shoulder = 0; shoulder < 2; ++shoulder) {
    for (int wrist = 0; wrist < 2; ++wrist) {
      const bool is_in_reach = has_lane(shoulders[shoulder].forearms[wrist].in_reach, lane);
      found |= is_in_reach * BOTH_ELBOWS << (OTHER_SHOULDER * shoulder + OTHER_WRIST * wrist);
    }
  }
  return found;
}

void solve_regular(const IdealArm* ideal_arm, const double* poses, long count, double* joints, int* found) {
  const IdealArm arm = *ideal_arm;
  for (long first = 0; first < count; first += DOUBLE_LANES) {
    const RowsInLanes rows(poses, FULL_POSE_SIZE, first, count);
    const PoseOf<Doubles> X_SW = read_pose<double>(arm.X_SB) * read_pose<Doubles>(rows) * read_pose<double>(arm.X_TW);

    // NaN, and so irregular, if the wrist's centre is nearer to the first axis than d4.
    const Doubles radial = sqrt(X_SW.origin.x * X_SW.origin.x + X_SW.origin.y * X_SW.origin.y - arm.d4 * arm.d4);
    const Shoulder shoulders[] = {place_shoulder(arm, X_SW, -radial), place_shoulder(arm, X_SW, radial)};
    const LaneSet regular = shoulders[0].regular & shoulders[1].regular;

    Doubles branches[BRANCH_COUNT][JOINT_COUNT];
    for (int shoulder = 0; shoulder < 2 && regular; ++shoulder) {
      solve_shoulder(arm, shoulders[shoulder], branches + OTHER_SHOULDER * shoulder);
    }

    for (int lane = 0; lane < rows.count; ++lane) {
      if (!has_lane(regular, lane)) {
        found[first + lane] = IRREGULAR_POSE;
        continue;
      }
      found[first + lane] = branches_in_reach(shoulders, lane);
      double* out = joints + BRANCH_COUNT * JOINT_COUNT * (first + lane);
      for (int branch = 0; branch < BRANCH_COUNT; ++branch) {
        for (int joint = 0; joint < JOINT_COUNT; ++joint) {
          out[JOINT_COUNT * branch + joint] = branches[branch][joint][lane];
        }
      }
    }
  }
}

}  // namespace

const ClosedFormKernels KERNELS(closed_form_kernels) = {solve_regular};

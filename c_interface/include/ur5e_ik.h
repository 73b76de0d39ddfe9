/* The C interface of ur5e_ik: the hopper and the arm, for a game engine. docs/game-engines.md is its manual.
 *
 * Units are SI. Axes are those of ROS: x forward, y left, z up. Any thread may use any session.
 * A call that fails returns false or 0, leaves its results unwritten, and says why in last_error().
 * Every array is copied before the call returns. A pointer may be null only where that is said.
 */

#ifndef UR5E_IK_H_
#define UR5E_IK_H_

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Sessions ---- */

/* Why this thread's last call failed, in UTF-8. It is empty if that call succeeded, or only found a result not ready
 * yet. It is never null, and lasts until this thread's next call. */
const char * last_error(void);

/* Choose the Python that has ur5e_ik, such as "/opt/robots/venv/bin/python", for later solves and loads.
 * The default, which "" restores, is $UR5E_IK_PYTHON, or else the one that the library was built with. */
bool set_python(const char * executable);

/* A new session, which can hold a hopper and an arm. Its number is above 0, and is never used again. */
int create_session(void);

/* End a session, without waiting for anything that it is solving or planning. */
bool end_session(int session);

/* ---- The hopper ---- */

/* Angular positions are roll, pitch and yaw, and angular velocities are their rates. */
typedef struct Boundary
{
  double initial_linear_position[3];
  double initial_linear_velocity[3];
  double initial_angular_position[3];
  double initial_angular_velocity[3];
  double final_linear_position[3];
  double final_linear_velocity[3];
  double final_angular_position[3];
  double final_angular_velocity[3];
  double initial_foot_position[3]; /* on the ground */
  double duration;
} Boundary;

typedef struct Solution
{
  double linear_position[3];
  double linear_velocity[3];
  double angular_position[3];
  double angular_velocity[3];
  double foot_position[3];
  double foot_force[3]; /* of the ground on the foot */
  bool contact;         /* one byte */
} Solution;

/* These three hold for every later start_optimization, until they are set again. */
bool set_boundary(int session, const Boundary * boundary);

/* heights[i * y_count + j] is at x = origin_x + i * spacing, y = origin_y + j * spacing.
 * With both counts 0 the ground is flat again, and the other arguments are ignored. */
bool set_terrain(
  int session, const double * heights, int x_count, int y_count, double spacing, double origin_x, double origin_y);

/* The body passes through `count` positions in turn, each x y z. With 0 there are none, and `positions` is ignored. */
bool set_way_points(int session, const double * positions, int count);

/* Start a solve, and return at once. The session's earlier solve and its solution are dropped. */
bool start_optimization(int session);

/* False until the solve has succeeded. If it has failed, last_error() is not empty. */
bool solution_ready(int session);

/* The hopper at `t` s, which is clamped to the duration. False whenever solution_ready is. It never waits. */
bool get_solution(int session, double t, Solution * solution);

/* ---- The arm ----
 *
 * `count` is the length of each array of joints in a call, and must be arm_joint_count. Joints are from the base to
 * the tool. */

/* A pose in `world`. */
typedef struct FramePose
{
  double position[3];
  double orientation[4]; /* a quaternion: x y z w */
} FramePose;

/* As the `status` topic. A text that is too long is cut. */
typedef struct ArmStatus
{
  double position_error;    /* from the tool to its setpoint, in m */
  double orientation_error; /* in rad */
  char state[32];           /* such as "tracking" */
  char reason[32];          /* what holds the arm back, such as "keep_out" */
  char message[512];
} ArmStatus;

/* Give the session an arm, in place of any that it has. This waits for Python to start, so keep it out of a frame.
 * config: a configuration file, or a shipped one's name. Null or "" is the default UR5e.
 * parameters: YAML or JSON that overrides it, such as "max_tcp_speed: 0.5". It may be null. */
bool load_arm(int session, const char * config, const char * parameters);

/* Change live parameters, such as obstacles: "keep_out_spheres.ball: [0.4, 0, 0.3, 0.1]". */
bool arm_configure(int session, const char * parameters);

int arm_joint_count(int session);

/* The seconds that one arm_step stands for. */
double arm_period(int session);

/* The pose of a link or a named frame. A `link` that is null or "" is the tool point. */
bool arm_fk(int session, const double * joints, int count, const char * link, FramePose * pose);

/* The joints nearest to `seed` that put the tool at `pose`, within their limits and clear of all obstacles. */
bool arm_ik(int session, const FramePose * pose, const double * seed, double * joints, int count);

/* Start planning a move from rest to rest, and return at once. The session's earlier move is dropped. The controller
 * takes no part in it. A `speed` or an `acceleration` of 0 is the default.
 * start_move_j goes straight through joint space, or around what is in the way; its speed is the leading joint's.
 * start_move_l takes the tool along a line. */
bool start_move_j(int session, const double * start, const double * goal, int count, double speed, double acceleration);
bool start_move_l(
  int session, const double * start, int count, const FramePose * goal, double speed, double acceleration);

/* False until the move is planned, and then gives its duration. If planning has failed, last_error() is not empty. */
bool move_ready(int session, double * duration);

/* The move at `t` s, which is clamped to its duration. False whenever move_ready is. */
bool sample_move(int session, double t, double * joints, double * velocities, int count);

/* Put the controller's arm at rest at these joints, and forget its setpoint. */
bool arm_reset(int session, const double * joints, int count);

/* Where the controller's arm is: as last measured, or else as last commanded. */
bool arm_joints(int session, double * joints, int count);

/* Setpoints, of which the newest wins. A twist is linear and then angular, and must be repeated or the arm brakes. */
bool arm_set_pose(int session, const FramePose * pose);
bool arm_set_twist(int session, const double twist[6]);
bool arm_set_joints(int session, const double * joints, int count);

/* Drop the setpoint, so that the next steps brake. */
bool arm_stop(int session);

/* Let one period pass, and give the next command, which has passed the governor.
 * measured: the joints of your simulated arm, which must then follow. Null is an arm that follows exactly. */
bool arm_step(int session, const double * measured, double * joints, double * velocities, int count, FramePose * tool);

/* What the controller's arm is doing, and why. */
bool arm_status(int session, ArmStatus * status);

#ifdef __cplusplus
}
#endif

#endif /* UR5E_IK_H_ */

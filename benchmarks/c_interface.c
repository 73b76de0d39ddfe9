/* Times calls of the C interface as a game's frames make them, and prints each call's name and its microseconds. */

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "ur5e_ik.h"

#define FRAMES 3000
#define PAUSE 2000 /* microseconds between frames */
#define JOINTS 6

#define TIMED(name, call) \
  do { \
    const double began = microseconds(); \
    call; \
    const double taken = microseconds() - began; \
    require(!*last_error()); \
    printf("%s\t%s\t%.3f\n", load, name, taken); \
  } while (0)

static const double HOME[JOINTS] = {0.0, -M_PI_2, M_PI_2, -M_PI_2, -M_PI_2, 0.0};
static const double ASIDE[JOINTS] = {1.0, -1.2, 1.3, -1.4, -1.5, 0.3};
static const Boundary HOP = {
  .initial_linear_position = {0, 0, 0.5}, .final_linear_position = {1, 0, 0.5}, .duration = 2};

static int played;
static int solving;
static atomic_bool is_over;

static double microseconds(void)
{
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e6 + now.tv_nsec * 1e-3;
}

static void require(bool holds)
{
  if (!holds) {
    fprintf(stderr, "%s\n", last_error());
    exit(1);
  }
}

static void solve(int session)
{
  require(set_boundary(session, &HOP) && start_optimization(session));
  while (!solution_ready(session)) {
    require(!*last_error());
    usleep(500);
  }
}

static void plan(int session)
{
  double duration;
  require(start_move_j(session, HOME, ASIDE, JOINTS, 0, 0));
  while (!move_ready(session, &duration)) {
    require(!*last_error());
    usleep(2000);
  }
}

static void * keep_solving(void * unused)
{
  while (!is_over) {
    solve(solving);
  }
  return unused;
}

static void * keep_planning(void * unused)
{
  while (!is_over) {
    plan(played);
  }
  return unused;
}

static void play_frames(const char * load)
{
  double q[JOINTS];
  double velocities[JOINTS];
  FramePose home;
  FramePose pose;
  Solution solution;
  require(arm_fk(played, HOME, JOINTS, NULL, &home));
  for (int frame = 0; frame < FRAMES; ++frame) {
    const double t = 2.0 * frame / FRAMES;
    FramePose target = home;
    target.position[0] += 0.1 * sin(0.02 * frame);
    target.position[1] += 0.1 * cos(0.02 * frame);
    usleep(PAUSE);
    TIMED("`get_solution`", get_solution(played, t, &solution));
    TIMED("`get_solution` of the session that solves", get_solution(solving, t, &solution));
    TIMED("`arm_set_pose`", arm_set_pose(played, &target));
    TIMED("`arm_step`", arm_step(played, NULL, q, velocities, JOINTS, &pose));
    TIMED("`arm_fk`", arm_fk(played, q, JOINTS, NULL, &pose));
    TIMED("`arm_ik`", arm_ik(played, &target, HOME, q, JOINTS));
    TIMED("`sample_move`", sample_move(played, t, q, velocities, JOINTS));
  }
}

static void play_frames_beside(void * (*work)(void *), const char * load)
{
  pthread_t thread;
  is_over = false;
  pthread_create(&thread, NULL, work, NULL);
  play_frames(load);
  is_over = true;
  pthread_join(thread, NULL);
}

int main(void)
{
  const char * load = "first";
  played = create_session();
  solving = create_session();
  require(set_boundary(played, &HOP));
  TIMED("`start_optimization`", start_optimization(played));
  TIMED("A 2 s hop, until it is ready", solve(played));
  TIMED("`load_arm`", load_arm(played, NULL, NULL));
  TIMED("A `start_move_j`, until it is ready", plan(played));

  load = "later";
  for (int i = 0; i < 9; ++i) {
    TIMED("A 2 s hop, until it is ready", solve(solving));
    TIMED("`load_arm`", load_arm(solving, NULL, NULL));
    TIMED("A `start_move_j`, until it is ready", plan(played));
    TIMED("`start_optimization`", start_optimization(played));
    solve(played);
  }

  play_frames("idle");
  play_frames_beside(keep_solving, "solving");
  play_frames_beside(keep_planning, "planning");
  return 0;
}

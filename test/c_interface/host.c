/* A host of the library, with several threads. It checks what it can, and prints rows of numbers, each after a name,
 * for test_c_interface.py to check. It ends with a solve running.
 *
 * UR5E_IK_PYTHON must be a script that adds its process's id to the file argv[1], and then becomes Python. */

#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "ur5e_ik.h"

#define CHECK(condition) check(condition, #condition, __LINE__)
#define REFUSED(call, words) CHECK(!(call) && strstr(last_error(), words))
#define THREADS 4
#define JOINTS 6

static const double HOME[JOINTS] = {0.0, -M_PI_2, M_PI_2, -M_PI_2, -M_PI_2, 0.0};
static const double ASIDE[JOINTS] = {1.0, -1.2, 1.3, -1.4, -1.5, 0.3};
static const double NOT_JOINTS[JOINTS] = {0.0, 0.0, NAN, 0.0, 0.0, 0.0};
static const Boundary PLAIN = {
  .initial_linear_position = {0, 0, 0.5}, .final_linear_position = {1, 0, 0.5}, .duration = 2};
/* No two fields are alike, so a mix-up shows. */
static const Boundary FULL = {
  {0.01, 0.02, 0.5}, {0.1, 0.05, -0.02}, {0.03, -0.04, 0.1}, {0.06, 0.07, -0.08},
  {0.9, 0.3, 0.56}, {0.15, -0.06, 0.04}, {-0.02, 0.05, 0.3}, {-0.05, 0.09, 0.11},
  {0.03, 0.0, 0.0}, 2.0};

static const char * children_file;
static atomic_int shared_session;

static void check(bool holds, const char * condition, int line)
{
  if (!holds) {
    fprintf(stderr, "line %d: %s; last_error is '%s'\n", line, condition, last_error());
    exit(1);
  }
}

static void print_row(const char * name, const void * doubles, int count)
{
  printf("%s", name);
  for (int i = 0; i < count; ++i) {
    printf(" %.17g", ((const double *)doubles)[i]);
  }
  printf("\n");
}

static int started(const Boundary * boundary)
{
  const int session = create_session();
  CHECK(set_boundary(session, boundary) && start_optimization(session));
  return session;
}

static bool wait_for_hop(int session)
{
  while (!solution_ready(session) && !*last_error()) {
    usleep(1000);
  }
  return solution_ready(session);
}

static bool wait_for_move(int session, double * duration)
{
  while (!move_ready(session, duration) && !*last_error()) {
    usleep(5000);
  }
  return move_ready(session, duration);
}

static pid_t newest_child(void)
{
  FILE * file = fopen(children_file, "r");
  pid_t child = 0;
  while (fscanf(file, "%d", &child) == 1) {
  }
  fclose(file);
  CHECK(child > 0);
  return child;
}

static void bad_calls(void)
{
  Solution solution;
  double q[JOINTS];
  const int ended = create_session();
  CHECK(end_session(ended));
  const int bad_sessions[] = {0, -1, INT_MAX, ended};
  for (int i = 0; i < 4; ++i) {
    const int bad = bad_sessions[i];
    REFUSED(end_session(bad), "there is no session");
    REFUSED(set_boundary(bad, &PLAIN), "there is no session");
    REFUSED(set_terrain(bad, HOME, 2, 3, 1, 0, 0), "there is no session");
    REFUSED(set_way_points(bad, HOME, 2), "there is no session");
    REFUSED(start_optimization(bad), "there is no session");
    REFUSED(solution_ready(bad), "there is no session");
    REFUSED(get_solution(bad, 0, &solution), "there is no session");
    REFUSED(load_arm(bad, NULL, NULL), "there is no session");
    REFUSED(arm_joints(bad, q, JOINTS), "there is no session");
  }

  const int s = create_session();
  CHECK(s != ended && !*last_error());
  REFUSED(start_optimization(s), "call set_boundary first");
  REFUSED(solution_ready(s), "call start_optimization first");
  REFUSED(arm_joint_count(s), "call load_arm first");
  REFUSED(set_boundary(s, NULL), "set_boundary: boundary is a null pointer");
  for (size_t i = 0; i < sizeof(Boundary) / sizeof(double); ++i) {
    Boundary boundary = PLAIN;
    ((double *)&boundary)[i] = i % 2 ? NAN : INFINITY;
    REFUSED(set_boundary(s, &boundary), "must be finite");
  }
  REFUSED(set_boundary(s, &(Boundary){.duration = 0}), "duration must be above 0");
  REFUSED(set_terrain(s, NULL, 2, 3, 1, 0, 0), "null pointer");
  REFUSED(set_terrain(s, NOT_JOINTS, 2, 3, 1, 0, 0), "heights must be finite");
  REFUSED(set_terrain(s, HOME, -2, -3, 1, 0, 0), "not -2 by -3");
  REFUSED(set_terrain(s, HOME, INT_MAX, INT_MAX, 1, 0, 0), "heights, not");
  REFUSED(set_terrain(s, HOME, 2, 3, 0, 0, 0), "spacing must be above 0");
  REFUSED(set_terrain(s, HOME, 2, 3, 1, NAN, 0), "origin_x must be finite");
  REFUSED(set_way_points(s, NULL, 1), "null pointer");
  REFUSED(set_way_points(s, NOT_JOINTS, 2), "positions must be finite");
  REFUSED(set_way_points(s, HOME, -1), "count must be");
  REFUSED(get_solution(s, 0, NULL), "null pointer");
  REFUSED(get_solution(s, NAN, &solution), "t must be finite");
  REFUSED(set_python(NULL), "null pointer");

  CHECK(set_python("/no/such/python") && set_boundary(s, &PLAIN) && start_optimization(s));
  REFUSED(wait_for_hop(s), "cannot use '/no/such/python': No such file");
  CHECK(set_python("false"));
  REFUSED(load_arm(s, NULL, NULL), "name a Python that has ur5e_ik");
  CHECK(set_python("") && end_session(s));
}

static void print_hop(const char * name, int session)
{
  for (int i = -1; i <= 41; ++i) {
    Solution solution;
    CHECK(get_solution(session, i * 0.05, &solution));
    double row[20] = {i * 0.05, solution.contact};
    memcpy(row + 2, &solution, 18 * sizeof(double));
    print_row(name, row, 20);
  }
}

static void hops(void)
{
  Solution solution;
  const int s = started(&PLAIN);
  CHECK(!get_solution(s, 0, &solution) && !*last_error()); /* Python is only starting */

  const double slope[3][2] = {{0.0, 0.0}, {0.0, 0.0}, {0.1, 0.14}};
  const double via[3] = {0.45, 0.25, 0.52};
  CHECK(set_boundary(s, &FULL) && set_terrain(s, &slope[0][0], 3, 2, 1.0, -0.7, -0.4) && set_way_points(s, via, 1));
  CHECK(start_optimization(s) && wait_for_hop(s));
  print_hop("full", s);

  CHECK(set_boundary(s, &PLAIN) && set_terrain(s, NULL, 0, 0, 0, 0, 0) && set_way_points(s, NULL, 0));
  CHECK(start_optimization(s) && wait_for_hop(s));
  print_hop("plain", s);

  Boundary too_high = PLAIN;
  too_high.final_linear_position[2] = 5.0;
  CHECK(set_boundary(s, &too_high) && start_optimization(s));
  REFUSED(wait_for_hop(s), "the goal was not met");
  REFUSED(get_solution(s, 0, &solution), "the goal was not met");

  /* A solve that would never end does not hold up later ones, once it is dropped. */
  const pid_t stuck = newest_child();
  kill(stuck, SIGSTOP);
  while (newest_child() == stuck) {
    CHECK(set_boundary(s, &PLAIN) && start_optimization(s));
    usleep(10000);
  }
  CHECK(wait_for_hop(s) && end_session(s));

  /* One solver serves all sessions. */
  const pid_t solver = newest_child();
  const int other = started(&PLAIN);
  CHECK(wait_for_hop(other) && end_session(other) && newest_child() == solver);
}

/* Each solves for a goal of its own, and must get that one. Between those it ends sessions in mid-solve. */
static void * solve_own_goals(void * index)
{
  for (int round = 0; round < 2; ++round) {
    Boundary boundary = PLAIN;
    boundary.final_linear_position[1] = 0.1 * (long)index + 0.01 * round;
    const int abandoned = started(&PLAIN);
    const int s = started(&boundary);
    usleep(3000);
    CHECK(end_session(abandoned));
    REFUSED(solution_ready(abandoned), "there is no session");

    Solution end;
    CHECK(wait_for_hop(s) && get_solution(s, 2.0, &end));
    CHECK(fabs(end.linear_position[1] - boundary.final_linear_position[1]) < 1e-6);
    /* The readers are using the one that this ends. */
    end_session(atomic_exchange(&shared_session, s));
  }
  return NULL;
}

static void * read_shared_session(void * unused)
{
  while (true) {
    Solution end;
    if (get_solution(shared_session, 2.0, &end)) {
      CHECK(fabs(end.linear_position[0] - 1.0) < 1e-6 && !*last_error());
    } else {
      CHECK(strstr(last_error(), "there is no session") != NULL);
    }
    usleep(100);
  }
  return unused;
}

static void threads(void)
{
  pthread_t solvers[THREADS];
  pthread_t reader;
  for (long i = 0; i < THREADS; ++i) {
    pthread_create(&solvers[i], NULL, solve_own_goals, (void *)i);
    pthread_create(&reader, NULL, read_shared_session, NULL);
    pthread_detach(reader); /* it calls on while the host exits */
  }
  for (int i = 0; i < THREADS; ++i) {
    pthread_join(solvers[i], NULL);
  }
}

static void bad_arm_calls(int s)
{
  double q[JOINTS];
  FramePose pose = {{0.4, 0, 0.4}, {0, 0, 0, 0}};
  REFUSED(arm_fk(s, HOME, 5, NULL, &pose), "the arm has 6 joints, not 5");
  REFUSED(arm_fk(s, NULL, JOINTS, NULL, &pose), "joints is a null pointer");
  REFUSED(arm_fk(s, NOT_JOINTS, JOINTS, NULL, &pose), "joints must be finite");
  REFUSED(arm_fk(s, HOME, JOINTS, NULL, NULL), "pose is a null pointer");
  REFUSED(arm_fk(s, HOME, JOINTS, "tool\xff", &pose), "did you mean 'tool0'");
  REFUSED(arm_set_pose(s, &pose), "quaternion of length zero");
  REFUSED(arm_set_pose(s, NULL), "null pointer");
  REFUSED(arm_set_twist(s, NOT_JOINTS), "twist must be finite");
  REFUSED(arm_ik(s, &(FramePose){{3, 0, 0}, {0, 0, 0, 1}}, HOME, q, JOINTS), "reach");
  REFUSED(arm_step(s, NOT_JOINTS, q, q, JOINTS, &pose), "measured must be finite");
  REFUSED(arm_step(s, NULL, q, NULL, JOINTS, &pose), "velocities is a null pointer");
  REFUSED(arm_status(s, NULL), "null pointer");
  REFUSED(arm_configure(s, NULL), "null pointer");
  REFUSED(arm_configure(s, "max_tcp_sped: 1"), "did you mean 'max_tcp_speed'");
  REFUSED(arm_configure(s, "{"), "not valid YAML");
  REFUSED(arm_configure(s, "fast"), "names with values");
  REFUSED(sample_move(s, 0, q, q, JOINTS), "no move has been started");
}

static void print_move(const char * name, int s)
{
  double duration;
  CHECK(wait_for_move(s, &duration));
  for (int i = 0; i <= 10; ++i) {
    double row[1 + 2 * JOINTS] = {i * duration / 10};
    CHECK(sample_move(s, row[0], row + 1, row + 1 + JOINTS, JOINTS));
    print_row(name, row, 1 + 2 * JOINTS);
  }
}

static void print_steps(int s, int count)
{
  for (int i = 0; i < count; ++i) {
    double row[2 * JOINTS + 7];
    CHECK(arm_step(s, NULL, row, row + JOINTS, JOINTS, (FramePose *)(row + 2 * JOINTS)));
    print_row("step", row, 2 * JOINTS + 7);
  }
}

/* Threads that share an arm must each get their own answers. */
static void * go_there_and_back(void * session)
{
  unsigned seed = (unsigned)pthread_self();
  for (int i = 0; i < 30; ++i) {
    double q[JOINTS];
    double solved[JOINTS];
    FramePose pose;
    memcpy(q, ASIDE, sizeof(q));
    q[0] += 0.5 * rand_r(&seed) / RAND_MAX;
    CHECK(arm_fk(*(int *)session, q, JOINTS, NULL, &pose) && arm_ik(*(int *)session, &pose, ASIDE, solved, JOINTS));
    CHECK(fabs(solved[0] - q[0]) < 1e-6);
  }
  return NULL;
}

static void arm(void)
{
  int s = create_session();
  CHECK(load_arm(s, NULL, "max_tcp_speed: 0.5"));
  const pid_t child = newest_child();
  CHECK(arm_joint_count(s) == JOINTS && arm_period(s) == 0.02);
  bad_arm_calls(s);

  FramePose pose;
  CHECK(arm_fk(s, ASIDE, JOINTS, "forearm_link", &pose));
  print_row("forearm", &pose, 7);
  CHECK(arm_fk(s, ASIDE, JOINTS, NULL, &pose));
  print_row("tool", &pose, 7);

  double duration;
  CHECK(start_move_j(s, HOME, ASIDE, JOINTS, 0.5, 1.0));
  CHECK(!move_ready(s, &duration) && !*last_error()); /* the planner is only starting */
  pthread_t users[THREADS];
  for (int i = 0; i < THREADS; ++i) {
    pthread_create(&users[i], NULL, go_there_and_back, &s);
  }
  print_move("move_j", s);
  for (int i = 0; i < THREADS; ++i) {
    pthread_join(users[i], NULL);
  }
  CHECK(start_move_l(s, HOME, JOINTS, &pose, 0.2, 0.0));
  print_move("move_l", s);

  const FramePose in_crate = {{0.5, 0.1, 0.1}, {M_SQRT1_2, -M_SQRT1_2, 0, 0}};
  CHECK(arm_configure(s, "{\"keep_out_boxes\": {\"crate\": [0.5, 0.1, 0.1, 0.3, 0.3, 0.2]}}"));
  CHECK(start_move_l(s, HOME, JOINTS, &in_crate, 0.0, 0.0));
  REFUSED(wait_for_move(s, &duration), "crate");

  ArmStatus status;
  CHECK(arm_reset(s, HOME, JOINTS) && arm_set_pose(s, &in_crate));
  print_steps(s, 100);
  CHECK(arm_status(s, &status) && !strcmp(status.state, "blocked") && !strcmp(status.reason, "keep_out"));
  CHECK(strstr(status.message, "crate") && status.position_error > 0.1 && status.orientation_error < 0.1);
  CHECK(arm_set_twist(s, (double[]){0, 0, 0.1, 0, 0, 0.2}));
  print_steps(s, 5);
  CHECK(arm_set_joints(s, ASIDE, JOINTS));
  print_steps(s, 10);
  CHECK(arm_stop(s));
  print_steps(s, 10);

  double q[JOINTS];
  double velocities[JOINTS];
  CHECK(arm_reset(s, HOME, JOINTS) && arm_step(s, ASIDE, q, velocities, JOINTS, &pose));
  CHECK(arm_joints(s, q, JOINTS) && !memcmp(q, ASIDE, sizeof(q)));

  kill(child, SIGKILL);
  REFUSED(arm_stop(s), "the Python process has ended");
  REFUSED(arm_stop(s), "the Python process has ended");
  REFUSED(load_arm(s, "no_such_cell", NULL), "no_such_cell");
  CHECK(end_session(s));
}

static void ignore_signal(int number)
{
  (void)number;
}

int main(int count, char ** arguments)
{
  CHECK(count == 2);
  children_file = arguments[1];
  /* Signals interrupt system calls all along, as those of a garbage collector or a profiler do. */
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore_signal}, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);

  bad_calls();
  hops();
  arm();
  threads();

  Boundary long_hop = PLAIN;
  long_hop.duration = 20.0;
  started(&long_hop);
  for (int i = 0; i < 20; ++i) {
    usleep(1000);
  }
  return 0;
}

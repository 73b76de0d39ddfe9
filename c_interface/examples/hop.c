/* Solves one hop in the background, and plays it. */

#include <stdio.h>
#include <unistd.h>

#include "ur5e_ik.h"

int main(void)
{
  const Boundary boundary = {
    .initial_linear_position = {0.0, 0.0, 0.5},
    .final_linear_position = {1.0, 0.0, 0.5},
    .duration = 2.0,
  };
  const int session = create_session();
  if (!set_boundary(session, &boundary) || !start_optimization(session)) {
    fprintf(stderr, "%s\n", last_error());
    return 1;
  }

  while (!solution_ready(session)) {
    if (*last_error()) {
      fprintf(stderr, "%s\n", last_error());
      return 1;
    }
    usleep(16000); /* a game would draw a frame here */
  }

  Solution now;
  for (double t = 0.0; t <= boundary.duration && get_solution(session, t, &now); t += 0.125) {
    printf("%.3f s: x = %.2f m, %s\n", t, now.linear_position[0], now.contact ? "standing" : "flying");
  }
  end_session(session);
  return 0;
}

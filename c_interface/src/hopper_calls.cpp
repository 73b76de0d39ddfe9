// The hopper's functions of ur5e_ik.h. ur5e_ik/c_interface/hopper_service.py takes their requests.

#include <cstdint>

#include "calls.hpp"
#include "sessions.hpp"
#include "solver.hpp"
#include "ur5e_ik.h"

namespace ur5e_ik
{
namespace
{

// These bound what is copied. The solver has its own limits, and reports them through solution_ready.
constexpr std::int64_t MAX_HEIGHTS = 4096 * 4096;
constexpr int MAX_WAY_POINTS = 10000;

double checked_positive(double value, const char * name)
{
  if (checked_finite(value, name) <= 0.0) {
    throw Error(std::string(name) + " must be above 0, not " + std::to_string(value));
  }
  return value;
}

std::shared_ptr<const Message> flat_terrain()
{
  return std::make_shared<Message>(Message{{"set_terrain"}, {0.0, 0.0, 0.0, 0.0}});
}

// The session's solve if it has succeeded, or null while it runs. Throws if it has failed.
std::shared_ptr<const Solve> solved(int session)
{
  const auto solve = find_session(session)->solve.get();
  if (!solve) {
    throw Error("nothing is being solved; call start_optimization first");
  }
  if (!solve->has_ended) {
    return nullptr;
  }
  if (!solve->hop) {
    throw Error(solve->error);
  }
  return solve;
}

}  // namespace
}  // namespace ur5e_ik

using namespace ur5e_ik;

bool set_boundary(int session, const Boundary * boundary)
{
  return guarded(__func__, [&] {
    const auto found = find_session(session);
    not_null(boundary, "boundary");
    const auto numbers = std::make_shared<std::vector<double>>();
    append(*numbers, boundary->initial_linear_position, 3, "initial_linear_position");
    append(*numbers, boundary->initial_linear_velocity, 3, "initial_linear_velocity");
    append(*numbers, boundary->initial_angular_position, 3, "initial_angular_position");
    append(*numbers, boundary->initial_angular_velocity, 3, "initial_angular_velocity");
    append(*numbers, boundary->final_linear_position, 3, "final_linear_position");
    append(*numbers, boundary->final_linear_velocity, 3, "final_linear_velocity");
    append(*numbers, boundary->final_angular_position, 3, "final_angular_position");
    append(*numbers, boundary->final_angular_velocity, 3, "final_angular_velocity");
    append(*numbers, boundary->initial_foot_position, 3, "initial_foot_position");
    numbers->push_back(checked_positive(boundary->duration, "duration"));
    found->boundary.set(numbers);
    return true;
  });
}

bool set_terrain(
  int session, const double * heights, int x_count, int y_count, double spacing, double origin_x, double origin_y)
{
  return guarded(__func__, [&] {
    const auto found = find_session(session);
    if (x_count == 0 && y_count == 0) {
      found->terrain.set(nullptr);
      return true;
    }
    const std::int64_t count = std::int64_t{x_count} * y_count;
    if (x_count < 1 || y_count < 1 || count > MAX_HEIGHTS) {
      throw Error(
        "there must be from 1 to " + std::to_string(MAX_HEIGHTS) + " heights, not " + std::to_string(x_count) + " by " +
        std::to_string(y_count));
    }
    const auto request = std::make_shared<Message>();
    request->words = {"set_terrain"};
    request->numbers = {
      static_cast<double>(x_count), checked_positive(spacing, "spacing"),
      checked_finite(origin_x, "origin_x"), checked_finite(origin_y, "origin_y")};
    append(request->numbers, heights, count, "heights");
    found->terrain.set(request);
    return true;
  });
}

bool set_way_points(int session, const double * positions, int count)
{
  return guarded(__func__, [&] {
    const auto found = find_session(session);
    if (count < 0 || count > MAX_WAY_POINTS) {
      throw Error("count must be from 0 to " + std::to_string(MAX_WAY_POINTS) + ", not " + std::to_string(count));
    }
    const auto numbers = std::make_shared<std::vector<double>>();
    if (count > 0) {
      append(*numbers, positions, 3 * count, "positions");
    }
    found->way_points.set(numbers);
    return true;
  });
}

bool start_optimization(int session)
{
  return guarded(__func__, [&] {
    const auto found = find_session(session);
    const auto boundary = found->boundary.get();
    if (!boundary) {
      throw Error("the session has no boundary; call set_boundary first");
    }
    const auto solve = std::make_shared<Solve>();
    const auto terrain = found->terrain.get();
    solve->python = chosen_python();
    solve->terrain = terrain ? terrain : flat_terrain();
    solve->plan = {{"plan"}, *boundary};
    if (const auto way_points = found->way_points.get()) {
      solve->plan.numbers.insert(solve->plan.numbers.end(), way_points->begin(), way_points->end());
    }
    submit(solve);
    found->solve.set(solve);
    return true;
  });
}

bool solution_ready(int session)
{
  return guarded(__func__, [&] {return solved(session) != nullptr;});
}

bool get_solution(int session, double t, Solution * solution)
{
  return guarded(__func__, [&] {
    not_null(solution, "solution");
    checked_finite(t, "t");
    const auto solve = solved(session);
    if (solve) {
      *solution = solve->hop->sample(t);
    }
    return solve != nullptr;
  });
}

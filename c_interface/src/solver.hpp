// Has the hops of all sessions solved in turn, by one thread and one Python process, which is replaced if it ends.

#ifndef UR5E_IK__SOLVER_HPP_
#define UR5E_IK__SOLVER_HPP_

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "hop.hpp"
#include "python_process.hpp"

namespace ur5e_ik
{

struct Solve
{
  std::string python;
  std::shared_ptr<const Message> terrain;  // the request that sets it
  Message plan;

  // The solver writes one of these, and then sets `has_ended`. After that nothing changes.
  std::optional<Hop> hop;
  std::string error;
  std::atomic<bool> has_ended{false};
};

// Returns at once. A solve that nobody holds any more is left out, or broken off if it runs long.
void submit(const std::shared_ptr<Solve> & solve);

}  // namespace ur5e_ik

#endif  // UR5E_IK__SOLVER_HPP_

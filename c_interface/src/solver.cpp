#include "solver.hpp"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>

namespace ur5e_ik
{
namespace
{

constexpr std::chrono::seconds SOLVE_TIMEOUT{300};

class Solver
{
public:
  Solver()
  {
    run_detached([this] {run();});
  }

  void submit(const std::shared_ptr<Solve> & solve)
  {
    const std::lock_guard lock(mutex_);
    // A session that starts again on every frame must not make the queue grow.
    const auto is_dropped = [](const std::weak_ptr<Solve> & each) {return each.expired();};
    waiting_.erase(std::remove_if(waiting_.begin(), waiting_.end(), is_dropped), waiting_.end());
    waiting_.push_back(solve);
    has_work_.notify_one();
  }

private:
  void run()
  {
    while (true) {
      if (const auto solve = next()) {
        try {
          solve->hop.emplace(ask(*solve, [&solve] {return solve.use_count() > 1;}).numbers);
        } catch (const std::exception & error) {
          solve->error = error.what();
        }
        solve->has_ended = true;
      }
    }
  }

  // Waits for a solve. Null if that has been dropped.
  std::shared_ptr<Solve> next()
  {
    std::unique_lock lock(mutex_);
    has_work_.wait(lock, [this] {return !waiting_.empty();});
    auto solve = waiting_.front().lock();
    waiting_.pop_front();
    return solve;
  }

  Message ask(const Solve & solve, const std::function<bool()> & is_wanted)
  {
    if (!process_ || !process_->is_alive() || process_->python() != solve.python) {
      terrain_sent_.reset();
      process_.emplace(solve.python, "hopper", SOLVE_TIMEOUT);
    }
    if (terrain_sent_.lock() != solve.terrain) {
      process_->ask(*solve.terrain, is_wanted);
      terrain_sent_ = solve.terrain;
    }
    return process_->ask(solve.plan, is_wanted);
  }

  std::mutex mutex_;  // of `waiting_`
  std::condition_variable has_work_;
  std::deque<std::weak_ptr<Solve>> waiting_;

  // Only the solver's thread uses these.
  std::optional<PythonProcess> process_;
  std::weak_ptr<const Message> terrain_sent_;
};

}  // namespace

void submit(const std::shared_ptr<Solve> & solve)
{
  static Solver & solver = *new Solver;  // never destroyed, since its thread runs on while the host exits
  solver.submit(solve);
}

}  // namespace ur5e_ik

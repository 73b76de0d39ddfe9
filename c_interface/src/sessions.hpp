// The sessions, by their numbers. A call holds what it uses by a shared pointer, so a session may end at any moment.

#ifndef UR5E_IK__SESSIONS_HPP_
#define UR5E_IK__SESSIONS_HPP_

#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace ur5e_ik
{

class Arm;
struct Message;
struct Solve;

// A shared pointer that any thread may read or replace. Its lock is held for no longer than a copy of the pointer.
template<typename Value>
class Slot
{
public:
  std::shared_ptr<Value> get() const
  {
    const std::lock_guard lock(mutex_);
    return value_;
  }

  void set(std::shared_ptr<Value> value)
  {
    const std::lock_guard lock(mutex_);
    value_.swap(value);  // so that the old one is destroyed outside the lock
  }

private:
  mutable std::mutex mutex_;
  std::shared_ptr<Value> value_;
};

// Each is null until it is set.
struct Session
{
  Slot<const std::vector<double>> boundary;
  Slot<const std::vector<double>> way_points;
  Slot<const Message> terrain;
  Slot<const Solve> solve;
  Slot<Arm> arm;
};

// Throws if there is none of that number.
std::shared_ptr<Session> find_session(int number);

// The interpreter to start: see set_python.
std::string chosen_python();

}  // namespace ur5e_ik

#endif  // UR5E_IK__SESSIONS_HPP_

#include "sessions.hpp"

#include <cstdio>
#include <cstdlib>
#include <limits>
#include <map>

#include "calls.hpp"
#include "ur5e_ik.h"

namespace ur5e_ik
{
namespace
{

constexpr std::size_t MAX_ERROR_SIZE = 2048;

// An array has no destructor, so a call still works while its thread or the host is ending.
thread_local char error_text[MAX_ERROR_SIZE];

struct Registry
{
  std::mutex mutex;  // of the next two
  std::map<int, std::shared_ptr<Session>> sessions;
  int last_number = 0;
  Slot<const std::string> python;
};

Registry & registry()
{
  static Registry & the_registry = *new Registry;  // never destroyed, since other threads may call while the host exits
  return the_registry;
}

Error no_session(int number)
{
  return Error("there is no session " + std::to_string(number) + "; it has ended, or was never created");
}

}  // namespace

void set_last_error(const char * function, const char * message) noexcept
{
  if (message == nullptr) {
    error_text[0] = '\0';
  } else {
    const int size = std::snprintf(error_text, sizeof(error_text), "%s: ", function);
    copy_text(message, error_text + size, sizeof(error_text) - size);
  }
}

std::shared_ptr<Session> find_session(int number)
{
  {
    const std::lock_guard lock(registry().mutex);
    const auto found = registry().sessions.find(number);
    if (found != registry().sessions.end()) {
      return found->second;
    }
  }
  throw no_session(number);
}

std::string chosen_python()
{
  const auto chosen = registry().python.get();
  if (chosen && !chosen->empty()) {
    return *chosen;
  }
  const char * named = std::getenv("UR5E_IK_PYTHON");
  return named != nullptr && *named != '\0' ? named : DEFAULT_PYTHON;
}

}  // namespace ur5e_ik

using namespace ur5e_ik;

const char * last_error(void)
{
  return error_text;
}

bool set_python(const char * executable)
{
  return guarded(__func__, [&] {
    registry().python.set(std::make_shared<std::string>(not_null(executable, "executable")));
    return true;
  });
}

int create_session(void)
{
  return guarded(__func__, [] {
    const auto session = std::make_shared<Session>();
    const std::lock_guard lock(registry().mutex);
    if (registry().last_number == std::numeric_limits<int>::max()) {
      throw Error("the sessions' numbers are used up");
    }
    const int number = ++registry().last_number;
    registry().sessions[number] = session;
    return number;
  });
}

bool end_session(int session)
{
  return guarded(__func__, [&] {
    const auto ended = find_session(session);  // so that it is destroyed outside the lock
    const std::lock_guard lock(registry().mutex);
    if (registry().sessions.erase(session) == 0) {
      throw no_session(session);
    }
    return true;
  });
}

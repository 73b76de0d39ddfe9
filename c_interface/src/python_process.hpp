// Python runs in child processes, and not inside the host. So no frame waits for the GIL, none of Python's libraries
// meets the host's own, and a solver that crashes or hangs cannot take the host with it.
// ur5e_ik/c_interface/server.py is the other end, and describes the messages.

#ifndef UR5E_IK__PYTHON_PROCESS_HPP_
#define UR5E_IK__PYTHON_PROCESS_HPP_

#include <pthread.h>
#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <cstddef>
#include <functional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace ur5e_ik
{

struct Message
{
  std::vector<std::string> words;
  std::vector<double> numbers;
};

// One child, which ends with this object or with the host. One thread at a time may use it.
class PythonProcess
{
public:
  // Start `python`, and wait until it is ready to serve "arm" or "hopper". No wait lasts longer than `timeout`.
  PythonProcess(const std::string & python, const char * service, std::chrono::seconds timeout);
  ~PythonProcess();
  PythonProcess(const PythonProcess &) = delete;
  PythonProcess & operator=(const PythonProcess &) = delete;

  // The reply, without its first word. Throws if that is an error, or if the child has gone.
  // Once `is_wanted` is false the child gets a moment to finish, and is then ended.
  Message ask(const Message & request, const std::function<bool()> & is_wanted = nullptr);

  bool is_alive() const;
  const std::string & python() const {return python_;}

private:
  void spawn(const char * service);
  void read_greeting();
  void wait_while_wanted(const std::function<bool()> & is_wanted);
  void send_all(const void * bytes, std::size_t size);
  void receive_all(void * bytes, std::size_t size);
  std::size_t transferred(ssize_t result);
  [[noreturn]] void kill_unanswering_child();
  void hang_up() noexcept;

  std::string python_;
  std::chrono::seconds timeout_;
  int socket_ = -1;
  pid_t child_ = 0;
};

// Run `work` on a thread that nobody joins, and that takes none of the host's signals.
template<typename Work>
void run_detached(Work work)
{
  struct BlockedSignals
  {
    sigset_t before;
    BlockedSignals()
    {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~BlockedSignals() {pthread_sigmask(SIG_SETMASK, &before, nullptr);}
  } blocked;
  std::thread(std::move(work)).detach();
}

}  // namespace ur5e_ik

#endif  // UR5E_IK__PYTHON_PROCESS_HPP_

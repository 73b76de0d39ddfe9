#include "python_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <system_error>

#include "calls.hpp"

namespace ur5e_ik
{
namespace
{

constexpr char GREETING[] = "ur5e_ik C interface 1";
constexpr int CHILD_DESCRIPTOR = 3;  // where the child finds its end of the socket
constexpr std::size_t MAX_GREETING_SIZE = 2000;
constexpr int POLL_MILLISECONDS = 50;
constexpr std::chrono::milliseconds GRACE{500};  // about what it costs to start another child

// It gives up the host's files and working folder, and sends any failure to start in place of the greeting.
constexpr char START_SERVER[] = R"(
import os, sys
os.closerange(4, os.sysconf("SC_OPEN_MAX"))
os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path[:] = [folder for folder in sys.path if folder]
try:
    from ur5e_ik.c_interface.server import serve
    serve(3, sys.argv[1])
except Exception as error:
    os.write(3, f"{error}\n".encode())
)";

constexpr char ADVICE[] = "; name a Python that has ur5e_ik with set_python or UR5E_IK_PYTHON";

// How a message begins: with the sizes of its two parts, in bytes.
struct Header
{
  std::uint64_t text_size;
  std::uint64_t numbers_size;
};

std::string explained(int error_number)
{
  return std::generic_category().message(error_number);
}

}  // namespace

PythonProcess::PythonProcess(const std::string & python, const char * service, std::chrono::seconds timeout)
: python_(python), timeout_(timeout)
{
  try {
    spawn(service);
    read_greeting();
  } catch (const std::exception & error) {
    hang_up();
    throw Error("cannot use '" + python + "': " + error.what() + ADVICE);
  }
}

PythonProcess::~PythonProcess()
{
  hang_up();
}

Message PythonProcess::ask(const Message & request, const std::function<bool()> & is_wanted)
{
  if (socket_ < 0) {
    throw Error("the Python process has ended");
  }
  std::string text;
  for (const std::string & word : request.words) {
    text += word + '\0';
  }
  Header header{text.size(), request.numbers.size() * sizeof(double)};
  // In one piece, so that the child wakes once.
  std::string bytes(reinterpret_cast<const char *>(&header), sizeof(header));
  bytes += text;
  bytes.append(reinterpret_cast<const char *>(request.numbers.data()), header.numbers_size);
  send_all(bytes.data(), bytes.size());
  if (is_wanted) {
    wait_while_wanted(is_wanted);
  }

  Message reply;
  receive_all(&header, sizeof(header));
  text.resize(header.text_size);
  reply.numbers.resize(header.numbers_size / sizeof(double));
  receive_all(text.data(), text.size());
  receive_all(reply.numbers.data(), reply.numbers.size() * sizeof(double));

  const std::string error = text.c_str();
  if (!error.empty()) {
    throw Error(error);
  }
  for (std::size_t begin = 1; begin < text.size(); begin += reply.words.back().size() + 1) {
    reply.words.emplace_back(text.c_str() + begin);
  }
  return reply;
}

bool PythonProcess::is_alive() const
{
  // Between two requests, the only thing that can come is a hang-up.
  pollfd watched{socket_, POLLIN, 0};
  return socket_ >= 0 && poll(&watched, 1, 0) <= 0;
}

void PythonProcess::spawn(const char * service)
{
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    throw Error(explained(errno));
  }
  socket_ = ends[0];
  const timeval limit{static_cast<time_t>(timeout_.count()), 0};
  setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
  setsockopt(socket_, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[1], CHILD_DESCRIPTOR);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

  // With none of the host's signal settings, and in a process group of its own, out of Ctrl-C's reach.
  sigset_t signals;
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  const char * arguments[] = {python_.c_str(), "-c", START_SERVER, service, nullptr};
  pid_t child = 0;
  const int failure = posix_spawnp(&child, arguments[0], &files, &attributes, const_cast<char **>(arguments), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  close(ends[1]);
  if (failure != 0) {
    throw Error(explained(failure));
  }
  child_ = child;
}

void PythonProcess::read_greeting()
{
  std::string line;
  while (line.size() < MAX_GREETING_SIZE) {
    char letter = 0;
    receive_all(&letter, 1);
    if (letter == '\n') {
      break;
    }
    line += letter;
  }
  if (line != GREETING) {
    throw Error("it said \"" + line + "\" in place of \"" + GREETING + "\"");
  }
}

void PythonProcess::wait_while_wanted(const std::function<bool()> & is_wanted)
{
  using Clock = std::chrono::steady_clock;
  auto deadline = Clock::now() + timeout_;
  pollfd watched{socket_, POLLIN, 0};
  while (poll(&watched, 1, POLL_MILLISECONDS) <= 0) {
    if (!is_wanted()) {
      deadline = std::min(deadline, Clock::now() + GRACE);
    }
    if (Clock::now() > deadline) {
      kill_unanswering_child();
    }
  }
}

void PythonProcess::send_all(const void * bytes, std::size_t size)
{
  for (std::size_t done = 0; done < size; ) {
    done += transferred(send(socket_, static_cast<const char *>(bytes) + done, size - done, MSG_NOSIGNAL));
  }
}

void PythonProcess::receive_all(void * bytes, std::size_t size)
{
  for (std::size_t done = 0; done < size; ) {
    done += transferred(recv(socket_, static_cast<char *>(bytes) + done, size - done, 0));
  }
}

// How many bytes a send or a recv has moved. If it failed, the child is given up.
std::size_t PythonProcess::transferred(ssize_t result)
{
  if (result > 0) {
    return static_cast<std::size_t>(result);
  }
  if (result < 0 && errno == EINTR) {  // Mono's collector stops threads with signals
    return 0;
  }
  if (result < 0 && errno == EAGAIN) {
    kill_unanswering_child();
  }
  hang_up();
  throw Error("the Python process has ended");
}

void PythonProcess::kill_unanswering_child()
{
  kill(child_, SIGKILL);
  hang_up();
  throw Error("the Python process did not answer within " + std::to_string(timeout_.count()) + " s");
}

// The child ends when it finds the socket closed. The caller does not wait for that.
void PythonProcess::hang_up() noexcept
{
  if (socket_ >= 0) {
    shutdown(socket_, SHUT_RDWR);  // a fork of the host may hold it open too
    close(std::exchange(socket_, -1));
  }
  if (child_ > 0) {
    try {
      run_detached([child = std::exchange(child_, 0)] {waitpid(child, nullptr, 0);});
    } catch (const std::exception &) {
      // With no thread to be had, the child stays a zombie until the host ends.
    }
  }
}

}  // namespace ur5e_ik

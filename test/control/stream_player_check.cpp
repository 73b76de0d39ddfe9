// Runs a StreamPlayer while another thread floods it with windows, and counts what a real-time loop must not do.

#include <cstdio>
#include <cstdlib>
#include <new>
#include <thread>

#include "ur5e_ik/stream_player.hpp"

static thread_local long allocations = 0;

void * operator new(std::size_t size)
{
  ++allocations;
  return std::malloc(size);
}
void operator delete(void * block) noexcept { std::free(block); }
void operator delete(void * block, std::size_t) noexcept { std::free(block); }

constexpr std::size_t JOINTS = ur5e_ik::MAX_JOINTS;
constexpr std::size_t ROWS = 16;
constexpr std::uint64_t WINDOWS = 20000;
constexpr double DRIFT = 1e-8;  // rad from one window to the next, the same for every joint

static ur5e_ik::StreamPlayer player;
static std::atomic<bool> is_sending{true};

static void send(std::uint64_t sequence, std::size_t rows)
{
  std::array<std::uint64_t, ROWS> numbers;
  std::array<double, ROWS> scalings;
  std::array<double, ROWS * JOINTS> positions;
  for (std::size_t row = 0; row < ROWS; ++row) {
    numbers[row] = row * 1000000000;
  }
  scalings.fill(1.0);
  positions.fill(DRIFT * static_cast<double>(sequence));
  player.submit({1, sequence, 0.02, 0, numbers.data(), rows, scalings.data(), rows, positions.data(), rows * JOINTS});
}

int main()
{
  const ur5e_ik::Joints measured{};
  player.configure(JOINTS, {1.0, 1.0});
  send(1, 1);
  player.update(measured.data(), 1.0, 0.002);
  std::thread sender([] {
    for (std::uint64_t sequence = 2; sequence <= WINDOWS; ++sequence) {
      send(sequence, ROWS);
    }
    is_sending = false;
  });

  allocations = 0;
  long torn = 0;
  for (int cycles_left = 1000; cycles_left > 0; cycles_left -= is_sending ? 0 : 1) {
    const ur5e_ik::Joints & command = player.update(measured.data(), 1.0, 0.002).command;
    // A window that was read while it was written would give the joints different values.
    torn += command.front() != command.back();
  }
  const bool has_followed = player.state().command.front() == DRIFT * WINDOWS;
  for (int cycle = 0; cycle < 100; ++cycle) {
    player.update(measured.data(), 0.0, 0.002);
  }
  const long counted = allocations;
  sender.join();
  std::printf("allocations %ld torn %ld followed %d\n", counted, torn, has_followed);
}

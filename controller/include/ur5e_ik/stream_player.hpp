// Plays numbered joint commands at the hardware's rate. This is all of the stream controller's logic. It needs no
// ROS, so the simulator, the position output and the tests run it too.
//
// The sender makes one command each tick, and sends it in a window: the last few commands, any that it expects to
// make next, and the stop from there. A cursor moves along the rows of the newest window, and the output is a
// monotone cubic through them (Fritsch and Carlson, SIAM J. Numer. Anal. 17(2), 1980). The cursor's speed depends
// only on the speed scaling, never on when a window arrives. If none arrives, the cursor runs on through the stop.
//
// Positions are in rad, or in m for a prismatic joint.

#ifndef UR5E_IK__STREAM_PLAYER_HPP_
#define UR5E_IK__STREAM_PLAYER_HPP_

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace ur5e_ik
{

constexpr std::size_t MAX_JOINTS = 64;
constexpr std::size_t MAX_ROWS = 128;
constexpr double MIN_SCALING = 1e-3;  // less is a pause

// A window may differ from the output by this much at the cursor. It does when it comes after the stop has begun.
constexpr double MAX_OFFSET = 0.006;       // rad
constexpr double OFFSET_DECAY_TIME = 0.1;  // s
constexpr double MIN_OFFSET_SPEED = 1e-3;  // rad/s, so that the decay ends

constexpr double STILL_DISTANCE = 2e-4;  // rad
constexpr double STILL_TIME = 0.04;      // s
constexpr double HOLD_TOLERANCE = 2e-3;  // rad by which a robot at rest may stand off its command

using Joints = std::array<double, MAX_JOINTS>;

inline double largest_difference(const double * a, const double * b, std::size_t count)
{
  double largest = 0.0;
  for (std::size_t i = 0; i < count; ++i) {
    const double difference = std::abs(a[i] - b[i]);
    if (std::isnan(difference)) {
      return INFINITY;
    }
    largest = std::max(largest, difference);
  }
  return largest;
}

// Hands the newest value from one thread to another. Neither ever waits: it is a triple buffer.
template<typename T>
class Mailbox
{
public:
  // The writer fills this, and then calls `post`.
  T & draft() { return slots_[writing_]; }

  void post() { writing_ = middle_.exchange(writing_ | UNREAD, std::memory_order_acq_rel) & INDEX; }

  // The newest value, or null if none was posted since the last call. It is valid until the next call.
  const T * take()
  {
    if (!(middle_.load(std::memory_order_acquire) & UNREAD)) {
      return nullptr;
    }
    reading_ = middle_.exchange(reading_, std::memory_order_acq_rel) & INDEX;
    return &slots_[reading_];
  }

private:
  static constexpr unsigned INDEX = 0b011;
  static constexpr unsigned UNREAD = 0b100;
  static_assert(std::atomic<unsigned>::is_always_lock_free);

  std::array<T, 3> slots_{};
  std::atomic<unsigned> middle_{0};
  unsigned writing_ = 1;
  unsigned reading_ = 2;
};

// A window as it arrives, unchecked. msg/CommandWindow.msg explains the fields.
struct WindowMessage
{
  std::uint64_t stream;
  std::uint64_t sequence;
  double period;
  std::uint64_t stop_begins;
  const std::uint64_t * numbers;
  std::size_t number_count;
  const double * scalings;
  std::size_t scaling_count;
  const double * positions;
  std::size_t position_count;
};

// What a window's rows must keep to, in the sender's time. They only catch a sender that is broken.
struct Limits
{
  double speed;         // rad/s
  double acceleration;  // rad/s^2
};

// Checked rows of commands, and the curve through them. Segment k leads from row k to row k + 1.
class Window
{
public:
  std::uint64_t stream = 0;

  // Returns what is wrong with the message, or null if it is sound and has been copied.
  const char * load(const WindowMessage & message, std::size_t joints, const Limits & limits)
  {
    rows_ = message.number_count;
    joints_ = joints;
    if (rows_ < 1 || rows_ > MAX_ROWS) {
      return "it must have from 1 to 128 rows";
    }
    if (message.scaling_count != rows_ || message.position_count != rows_ * joints) {
      return "each row needs a number, a scaling, and a position for each joint";
    }
    if (!(message.period >= MIN_PERIOD && message.period <= MAX_PERIOD)) {
      return "its period must be from 0.001 to 1 s";
    }
    stream = message.stream;
    period_ = message.period;
    stop_row_ = 0;
    for (std::size_t row = 0; row < rows_; ++row) {
      numbers_[row] = static_cast<double>(message.numbers[row]);
      scalings_[row] = message.scalings[row];
      std::copy_n(message.positions + row * joints, joints, positions_[row].begin());
      if (message.numbers[row] <= message.stop_begins) {
        stop_row_ = row;
      }
      if (const char * defect = defect_of_row(row)) {
        return defect;
      }
    }
    return defect_of_motion(limits);
  }

  double first() const { return numbers_[0]; }
  double last() const { return numbers_[rows_ - 1]; }

  // The cursor after `seconds` at this speed scaling. A row that was made for a higher scaling plays slower by their
  // ratio. None plays faster than it was made, since only the governor knows how the arm may speed up.
  double advance(double cursor, double seconds, double scaling) const
  {
    while (seconds > 0.0 && cursor < last()) {
      const std::size_t end = segment_at(cursor) + 1;
      const double rate = std::min(scaling / scalings_[end], 1.0) / period_;
      const double seconds_to_end = (numbers_[end] - cursor) / rate;
      cursor = seconds < seconds_to_end ? cursor + seconds * rate : numbers_[end];
      seconds -= seconds_to_end;
    }
    return cursor;
  }

  void sample(double cursor, Joints & out) const
  {
    if (cursor >= last()) {
      out = positions_[rows_ - 1];
      return;
    }
    const std::size_t segment = segment_at(cursor);
    const double span = span_of(segment);
    const double u = (cursor - numbers_[segment]) / span;
    for (std::size_t joint = 0; joint < joints_; ++joint) {
      const double mean = secant(segment, joint);
      const double leaving = monotone(slope_at(segment, joint, mean), mean);
      const double arriving = monotone(slope_at(segment + 1, joint, mean), mean);
      const double cubic = u * u * (3.0 - 2.0 * u) * mean + u * (1.0 - u) * ((1.0 - u) * leaving - u * arriving);
      out[joint] = positions_[segment][joint] + span * cubic;
    }
  }

private:
  static constexpr double MIN_PERIOD = 1e-3;     // s
  static constexpr double MAX_PERIOD = 1.0;      // s
  static constexpr double MAX_SLOPE_RATIO = 3.0;  // to the secant; a steeper cubic would overshoot its rows

  // The slope nearest to `slope` that keeps a segment with this secant between its two rows.
  static double monotone(double slope, double secant)
  {
    const double steepest = MAX_SLOPE_RATIO * secant;
    return std::clamp(slope, std::min(steepest, 0.0), std::max(steepest, 0.0));
  }

  std::size_t segment_at(double cursor) const
  {
    const auto end = std::upper_bound(numbers_.begin() + 1, numbers_.begin() + rows_ - 1, cursor);
    return static_cast<std::size_t>(end - numbers_.begin()) - 1;
  }

  double span_of(std::size_t segment) const { return numbers_[segment + 1] - numbers_[segment]; }

  // In rad for each tick, as are slopes.
  double secant(std::size_t segment, std::size_t joint) const
  {
    return (positions_[segment + 1][joint] - positions_[segment][joint]) / span_of(segment);
  }

  // Whether the row has a segment on each side, and both were made for one scaling, so that their secants compare.
  bool is_inner(std::size_t row) const { return row > 0 && row + 1 < rows_ && scalings_[row] == scalings_[row + 1]; }

  // `fallback` serves where the neighbours say nothing.
  double slope_at(std::size_t row, std::size_t joint, double fallback) const
  {
    if (row == stop_row_ && row > 0 && is_inner(row - 1)) {
      // From the past alone: the stop is unlikely to be played, and would make the arm hesitate at each command.
      const double older = secant(row - 2, joint);
      const double newer = secant(row - 1, joint);
      return newer + (newer - older) * span_of(row - 1) / (span_of(row - 2) + span_of(row - 1));
    }
    if (!is_inner(row)) {
      const bool is_at_rest = numbers_[row] == 0.0 || (row > stop_row_ && row + 1 == rows_);
      return is_at_rest ? 0.0 : fallback;
    }
    const double before = secant(row - 1, joint);
    const double after = secant(row, joint);
    const double central = (before * span_of(row) + after * span_of(row - 1)) / (span_of(row - 1) + span_of(row));
    return monotone(monotone(central, before), after);
  }

  const char * defect_of_row(std::size_t row) const
  {
    if (row > 0 && !(numbers_[row] > numbers_[row - 1])) {
      return "its numbers must increase";
    }
    if (!(scalings_[row] >= MIN_SCALING && scalings_[row] <= 1.0)) {
      return "its scalings must be from 0.001 to 1";
    }
    const auto is_finite = [](double value) { return std::isfinite(value); };
    if (!std::all_of(positions_[row].begin(), positions_[row].begin() + joints_, is_finite)) {
      return "its positions must be finite";
    }
    return nullptr;
  }

  const char * defect_of_motion(const Limits & limits) const
  {
    const double max_step = limits.speed * period_;
    const double max_change = limits.acceleration * period_ * period_;
    for (std::size_t segment = 0; segment + 1 < rows_; ++segment) {
      for (std::size_t joint = 0; joint < joints_; ++joint) {
        const double step = secant(segment, joint);
        if (!(std::abs(step) <= max_step)) {
          return "it is faster than the stream controller's max_joint_speed";
        }
        if (is_inner(segment)) {
          const double ticks = 0.5 * (span_of(segment - 1) + span_of(segment));
          if (!(std::abs(step - secant(segment - 1, joint)) <= max_change * ticks)) {
            return "it accelerates harder than the stream controller's max_joint_acceleration";
          }
        }
        if (segment + 2 == rows_ && !(std::abs(step) <= max_change * span_of(segment))) {
          return "it does not end with a stop";
        }
      }
    }
    return nullptr;
  }

  std::size_t rows_ = 0;
  std::size_t joints_ = 0;
  std::size_t stop_row_ = 0;  // the last row before the stop
  double period_ = 0.0;
  std::array<double, MAX_ROWS> numbers_{};
  std::array<double, MAX_ROWS> scalings_{};
  std::array<Joints, MAX_ROWS> positions_{};
};

// The values are those of msg/StreamState.msg.
enum class Mode : std::uint8_t
{
  HOLDING = 0,   // at rest, with no stream
  PLAYING = 1,   // taking the windows of one stream
  STOPPING = 2,  // playing out its last window, and taking no more
  PAUSED = 3,    // the speed scaling is zero
};

// What has been played.
struct PlayerState
{
  std::uint64_t stream = 0;
  Mode mode = Mode::HOLDING;
  bool has_rows_left = false;
  double cursor = 0.0;
  double scaling = 1.0;
  Joints command{};
};

// One thread may call `submit` while another calls the rest. Nothing here allocates or locks.
class StreamPlayer
{
public:
  // Call first, and while no other thread uses the player. There may be up to MAX_JOINTS joints.
  void configure(std::size_t joints, const Limits & limits)
  {
    joints_ = joints;
    limits_ = limits;
  }

  // Leave a window for the next update. Returns what is wrong with it, or null. A repeated or overtaken one is
  // dropped, which is no fault.
  const char * submit(const WindowMessage & message)
  {
    if (message.stream == submitted_stream_ && message.sequence <= submitted_sequence_) {
      return nullptr;
    }
    if (const char * defect = arrivals_.draft().load(message, joints_, limits_)) {
      return defect;
    }
    submitted_stream_ = message.stream;
    submitted_sequence_ = message.sequence;
    arrivals_.post();
    return nullptr;
  }

  // End any stream at once, and command these joints.
  void hold(const double * joints)
  {
    arrivals_.take();
    std::copy_n(joints, joints_, state_.command.begin());
    end_stream(Mode::HOLDING);
  }

  // One cycle of the hardware. `seconds` is its nominal length: the robot takes one command for each cycle of its own
  // clock, however late ours runs. The command is in the result.
  const PlayerState & update(const double * measured, double scaling, double seconds)
  {
    const Window * arrival = arrivals_.take();
    if (!(scaling >= MIN_SCALING)) {
      state_.scaling = 0.0;
      pause(measured, seconds);
      return state_;
    }
    state_.scaling = std::min(scaling, 1.0);
    if (state_.mode == Mode::PAUSED) {
      state_.mode = Mode::HOLDING;
    }
    if (arrival != nullptr && arrival->stream == state_.stream) {
      continue_stream(*arrival);
    } else if (arrival != nullptr) {
      begin_stream(*arrival, measured);
    }
    if (state_.mode != Mode::HOLDING) {
      play(seconds);
    }
    return state_;
  }

  const PlayerState & state() const { return state_; }

private:
  void end_stream(Mode mode)
  {
    state_.mode = mode;
    state_.has_rows_left = false;
  }

  // A stream begins with a single row, at rest, and near the last command or the arm itself.
  void begin_stream(const Window & window, const double * measured)
  {
    if (state_.has_rows_left || window.first() != window.last()) {
      return;
    }
    if (!join(window, window.first(), state_.command.data()) && !join(window, window.first(), measured)) {
      return;
    }
    state_.stream = window.stream;
    state_.cursor = window.first();
    state_.mode = Mode::PLAYING;
  }

  // A window that does not pass through the present command came too late. The ones after it would fit no better.
  void continue_stream(const Window & window)
  {
    if (state_.mode != Mode::PLAYING) {
      return;
    }
    const double cursor = state_.cursor;
    const bool covers_cursor = window.first() <= cursor && cursor <= window.last();
    if (!covers_cursor || !join(window, cursor, state_.command.data())) {
      state_.mode = Mode::STOPPING;
    }
  }

  // Switch to `window` if at `cursor` it is near `from`. What differs becomes an offset, so the output has no step.
  bool join(const Window & window, double cursor, const double * from)
  {
    Joints on_window;
    window.sample(cursor, on_window);
    if (largest_difference(from, on_window.data(), joints_) > MAX_OFFSET) {
      return false;
    }
    for (std::size_t joint = 0; joint < joints_; ++joint) {
      offset_[joint] = from[joint] - on_window[joint];
    }
    window_ = window;
    return true;
  }

  void play(double seconds)
  {
    const Joints zeros{};
    const double offset = largest_difference(offset_.data(), zeros.data(), joints_);
    const double decay = seconds * std::max(offset / OFFSET_DECAY_TIME, MIN_OFFSET_SPEED);
    const double kept = offset > decay ? 1.0 - decay / offset : 0.0;

    state_.cursor = window_.advance(state_.cursor, seconds, state_.scaling);
    window_.sample(state_.cursor, state_.command);
    for (std::size_t joint = 0; joint < joints_; ++joint) {
      offset_[joint] *= kept;
      state_.command[joint] += offset_[joint];
    }
    state_.has_rows_left = state_.cursor < window_.last() || kept > 0.0;
    if (state_.mode == Mode::STOPPING && !state_.has_rows_left) {
      end_stream(Mode::HOLDING);
    }
  }

  // The stream is dropped, so that nothing waits for play to be pressed. A robot that stopped short of the command,
  // as in a protective stop, or that is jogged away, would go back to it on play. So the command then follows the arm.
  void pause(const double * measured, double seconds)
  {
    const bool has_just_begun = state_.mode != Mode::PAUSED;
    end_stream(Mode::PAUSED);
    if (has_just_begun) {
      still_seconds_ = 0.0;
      follows_arm_ = false;
    }
    if (still_seconds_ < STILL_TIME) {
      still_seconds_ += seconds;
      if (has_just_begun || largest_difference(measured, still_at_.data(), joints_) > STILL_DISTANCE) {
        still_seconds_ = 0.0;
        std::copy_n(measured, joints_, still_at_.begin());
      }
      return;
    }
    const double apart = largest_difference(measured, state_.command.data(), joints_);
    if (std::isfinite(apart) && (follows_arm_ || apart > HOLD_TOLERANCE)) {
      follows_arm_ = true;
      std::copy_n(measured, joints_, state_.command.begin());
    }
  }

  std::size_t joints_ = 0;
  Limits limits_{};

  // The submitting thread's.
  std::uint64_t submitted_stream_ = 0;
  std::uint64_t submitted_sequence_ = 0;

  Mailbox<Window> arrivals_;

  // The updating thread's.
  Window window_;
  PlayerState state_;
  Joints offset_{};  // of the command from the window's curve
  Joints still_at_{};
  double still_seconds_ = 0.0;
  bool follows_arm_ = false;
};

}  // namespace ur5e_ik

#endif  // UR5E_IK__STREAM_PLAYER_HPP_

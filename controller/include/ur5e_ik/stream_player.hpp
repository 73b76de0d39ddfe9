// Plays numbered joint commands at the hardware's rate. This is all of the stream controller's logic. It needs no
// ROS, so the simulator, the position output and the tests run it too.
//
// The sender makes one command each tick, and sends it in a window: the last few commands, any that it expects to
// make next, and the stop from there. A cursor moves along the rows of the newest window, and the output is a
// monotone cubic through them (Fritsch and Carlson, SIAM J. Numer. Anal. 17(2), 1980). The cursor's speed depends
// only on the speed scaling, never on when a window arrives. If none arrives, the cursor runs on through the stop.
//
// The cursor is a command's number, with a fraction. A stream is the commands from one start at rest on, and has an id.
// The speed scaling is the fraction of full speed at which the robot runs. Positions are in rad, or in m for a
// prismatic joint.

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
constexpr std::size_t MAX_ROWS = 128;  // in one window
constexpr double MIN_SCALING = 1e-3;   // a lower speed scaling is a pause

// A new window may differ from the output at the cursor, as it does when it comes after the stop has begun. That
// difference is added to its curve as an offset, which decays exponentially.
constexpr double MAX_OFFSET = 0.006;       // rad
constexpr double OFFSET_DECAY_TIME = 0.1;  // s
constexpr double MIN_OFFSET_SPEED = 1e-3;  // rad/s, so that the decay ends

// A paused arm stands still once it has stayed within this distance for this time.
constexpr double STILL_DISTANCE = 2e-4;  // rad
constexpr double STILL_TIME = 0.04;      // s

constexpr double HOLD_TOLERANCE = 2e-3;  // rad by which a robot at rest may stand off its command

using Joints = std::array<double, MAX_JOINTS>;

// The maximum norm of a - b. It is infinite if either has a NaN.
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

// A triple buffer, which hands the newest value from one thread to another, and makes neither wait. The writer and the
// reader each own one slot, and swap it for the third.
template<typename T>
class TripleBuffer
{
public:
  // The writer fills this, and then calls `post`.
  T & draft() { return slots_[writing_]; }

  // Offer the draft to the reader, in place of any value that it has not taken.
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
  // The bits of `middle_`. They share a word so that one atomic exchange sets both.
  static constexpr unsigned INDEX = 0b011;
  static constexpr unsigned UNREAD = 0b100;
  static_assert(std::atomic<unsigned>::is_always_lock_free);

  std::array<T, 3> slots_{};
  std::atomic<unsigned> middle_{0};  // the slot that neither owns
  unsigned writing_ = 1;             // the writer's slot
  unsigned reading_ = 2;             // the reader's slot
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

// The joint limits that a window must keep, with its rows one period apart. They only catch a sender that is broken.
struct Limits
{
  double speed;         // rad/s
  double acceleration;  // rad/s^2
};

// Checked rows of commands, and the cubic Hermite spline through them. Its parameter is the cursor, so spans are in
// ticks, and secants and slopes in rad for each tick. Segment k leads from row k to row k + 1.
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

  double first_number() const { return numbers_[0]; }
  double last_number() const { return numbers_[rows_ - 1]; }

  // The cursor after `seconds` at this speed scaling. A row that was made for a higher scaling plays slower by their
  // ratio. None plays faster than it was made, since only the governor knows how the arm may speed up.
  double advance(double cursor, double seconds, double scaling) const
  {
    while (seconds > 0.0 && cursor < last_number()) {
      const std::size_t end = segment_at(cursor) + 1;
      const double rate = std::min(scaling / scalings_[end], 1.0) / period_;  // ticks/s
      const double seconds_to_end = (numbers_[end] - cursor) / rate;
      cursor = seconds < seconds_to_end ? cursor + seconds * rate : numbers_[end];
      seconds -= seconds_to_end;
    }
    return cursor;
  }

  // The spline at `cursor`. After the last row, it stays there.
  void sample(double cursor, Joints & out) const
  {
    if (cursor >= last_number()) {
      out = positions_[rows_ - 1];
      return;
    }
    const std::size_t segment = segment_at(cursor);
    const double span = span_of(segment);
    const double u = (cursor - numbers_[segment]) / span;  // from 0 to 1
    for (std::size_t joint = 0; joint < joints_; ++joint) {
      const double mean_slope = secant(segment, joint);
      const double start_slope = limit_slope(slope_at(segment, joint, mean_slope), mean_slope);
      const double end_slope = limit_slope(slope_at(segment + 1, joint, mean_slope), mean_slope);
      // The Hermite basis: a smooth step between the two rows, and a term that gives it the slopes at its ends.
      const double smooth_step = u * u * (3.0 - 2.0 * u) * mean_slope;
      const double cubic = smooth_step + u * (1.0 - u) * ((1.0 - u) * start_slope - u * end_slope);
      out[joint] = positions_[segment][joint] + span * cubic;
    }
  }

private:
  static constexpr double MIN_PERIOD = 1e-3;      // s
  static constexpr double MAX_PERIOD = 1.0;       // s
  static constexpr double MAX_SLOPE_RATIO = 3.0;  // to the secant; a steeper cubic would overshoot its rows

  // The slope nearest to `slope` that keeps a segment with this secant between its two rows.
  static double limit_slope(double slope, double secant)
  {
    const double steepest = MAX_SLOPE_RATIO * secant;
    return std::clamp(slope, std::min(steepest, 0.0), std::max(steepest, 0.0));
  }

  // The segment that holds `cursor`, or the nearest one. There must be two rows or more.
  std::size_t segment_at(double cursor) const
  {
    const auto end = std::upper_bound(numbers_.begin() + 1, numbers_.begin() + rows_ - 1, cursor);
    return static_cast<std::size_t>(end - numbers_.begin()) - 1;
  }

  double span_of(std::size_t segment) const { return numbers_[segment + 1] - numbers_[segment]; }

  double secant(std::size_t segment, std::size_t joint) const
  {
    return (positions_[segment + 1][joint] - positions_[segment][joint]) / span_of(segment);
  }

  // Whether the row has a segment on each side, and both were made for one speed scaling.
  bool has_comparable_secants(std::size_t row) const
  {
    return row > 0 && row + 1 < rows_ && scalings_[row] == scalings_[row + 1];
  }

  // The spline's slope at a row. `fallback` serves where the neighbouring rows do not give one.
  double slope_at(std::size_t row, std::size_t joint, double fallback) const
  {
    if (row == stop_row_ && row > 0 && has_comparable_secants(row - 1)) {
      // From the past alone: the stop is unlikely to be played, and would make the arm hesitate at each command.
      return backward_slope(row, joint);
    }
    if (has_comparable_secants(row)) {
      return central_slope(row, joint);
    }
    const bool begins_stream = numbers_[row] == 0.0;
    const bool ends_stop = row > stop_row_ && row + 1 == rows_;
    return begins_stream || ends_stop ? 0.0 : fallback;
  }

  // The slope of the parabola through this row and the two before it. The output to a trajectory controller has the
  // same rule, as `_backward_slope` in trajectory_window.py.
  double backward_slope(std::size_t row, std::size_t joint) const
  {
    const double older = secant(row - 2, joint);
    const double newer = secant(row - 1, joint);
    return newer + (newer - older) * span_of(row - 1) / (span_of(row - 2) + span_of(row - 1));
  }

  // The slope of the parabola through this row and its two neighbours, limited so that both segments are monotone.
  double central_slope(std::size_t row, std::size_t joint) const
  {
    const double before = secant(row - 1, joint);
    const double after = secant(row, joint);
    const double slope = (before * span_of(row) + after * span_of(row - 1)) / (span_of(row - 1) + span_of(row));
    return limit_slope(limit_slope(slope, before), after);
  }

  // What is wrong with the values of one row, or null.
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

  // Which limit the rows break, or null. The differences dq and ddq are for each tick.
  const char * defect_of_motion(const Limits & limits) const
  {
    const double max_dq = limits.speed * period_;
    const double max_ddq = limits.acceleration * period_ * period_;
    for (std::size_t segment = 0; segment + 1 < rows_; ++segment) {
      const bool is_last = segment + 2 == rows_;
      for (std::size_t joint = 0; joint < joints_; ++joint) {
        const double dq = secant(segment, joint);
        if (!(std::abs(dq) <= max_dq)) {
          return "it is faster than the stream controller's max_joint_speed";
        }
        if (has_comparable_secants(segment)) {
          const double ticks = 0.5 * (span_of(segment - 1) + span_of(segment));  // between the segments' middles
          if (!(std::abs(dq - secant(segment - 1, joint)) <= max_ddq * ticks)) {
            return "it accelerates harder than the stream controller's max_joint_acceleration";
          }
        }
        if (is_last && !(std::abs(dq) <= max_ddq * span_of(segment))) {
          return "it does not end with a stop";
        }
      }
    }
    return nullptr;
  }

  std::size_t rows_ = 0;
  std::size_t joints_ = 0;
  std::size_t stop_row_ = 0;  // the last row before the stop
  double period_ = 0.0;       // s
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
  std::uint64_t stream = 0;  // the id of the last that it began to play
  Mode mode = Mode::HOLDING;
  bool has_rows_left = false;  // false once the command would stay where it is
  double cursor = 0.0;
  double scaling = 1.0;  // the robot's speed scaling, from 0 to 1
  Joints command{};      // what goes to the hardware
};

// An interpolator that turns windows of commands into one command for each cycle of the hardware.
//
//   HOLDING  -> PLAYING   the first window of a new stream comes
//   PLAYING  -> STOPPING  a window of the stream does not fit the present command
//   STOPPING -> HOLDING   the last window that did fit has been played out
//   any      -> PAUSED    the speed scaling is zero
//   PAUSED   -> HOLDING   the speed scaling is above zero again
//
// A new stream may also take the place of one that has no rows left.
//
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
    arrivals_.take();  // drops a window that is waiting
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
    if (arrival != nullptr) {
      if (arrival->stream == state_.stream) {
        continue_stream(*arrival);
      } else {
        begin_stream(*arrival, measured);
      }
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
    const double cursor = window.first_number();
    if (state_.has_rows_left || cursor != window.last_number()) {
      return;
    }
    if (!splice(window, cursor, state_.command.data()) && !splice(window, cursor, measured)) {
      return;
    }
    state_.stream = window.stream;
    state_.cursor = cursor;
    state_.mode = Mode::PLAYING;
  }

  // A window that does not pass through the present command came too late. The ones after it would fit no better.
  void continue_stream(const Window & window)
  {
    if (state_.mode != Mode::PLAYING) {
      return;
    }
    const double cursor = state_.cursor;
    const bool covers_cursor = window.first_number() <= cursor && cursor <= window.last_number();
    if (!covers_cursor || !splice(window, cursor, state_.command.data())) {
      state_.mode = Mode::STOPPING;
    }
  }

  // Switch to `window` if at `cursor` it is near `from`, and return whether it is. What differs becomes the offset, so
  // the output has no step.
  bool splice(const Window & window, double cursor, const double * from)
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

  // Move the cursor on by one cycle, and command the window's curve there, plus what is left of the offset.
  void play(double seconds)
  {
    const double offset_fraction = offset_fraction_after(seconds);
    state_.cursor = window_.advance(state_.cursor, seconds, state_.scaling);
    window_.sample(state_.cursor, state_.command);
    for (std::size_t joint = 0; joint < joints_; ++joint) {
      offset_[joint] *= offset_fraction;
      state_.command[joint] += offset_[joint];
    }
    state_.has_rows_left = state_.cursor < window_.last_number() || offset_fraction > 0.0;
    if (state_.mode == Mode::STOPPING && !state_.has_rows_left) {
      end_stream(Mode::HOLDING);
    }
  }

  // The fraction of the offset that is left after it has decayed for `seconds`.
  double offset_fraction_after(double seconds) const
  {
    const Joints zeros{};
    const double offset = largest_difference(offset_.data(), zeros.data(), joints_);
    const double decay = seconds * std::max(offset / OFFSET_DECAY_TIME, MIN_OFFSET_SPEED);
    return offset > decay ? 1.0 - decay / offset : 0.0;
  }

  // One cycle of a pause. The stream is dropped, so that nothing waits for play to be pressed.
  void pause(const double * measured, double seconds)
  {
    const bool has_just_begun = state_.mode != Mode::PAUSED;
    end_stream(Mode::PAUSED);
    if (has_just_begun) {
      follows_arm_ = false;
      restart_still_timer(measured);
    } else if (still_seconds_ >= STILL_TIME) {
      follow_displaced_arm(measured);
    } else if (largest_difference(measured, still_at_.data(), joints_) > STILL_DISTANCE) {
      restart_still_timer(measured);
    } else {
      still_seconds_ += seconds;
    }
  }

  void restart_still_timer(const double * measured)
  {
    still_seconds_ = 0.0;
    std::copy_n(measured, joints_, still_at_.begin());
  }

  // A robot that stopped short of the command, as in a protective stop, or that is jogged away, would go back to it on
  // play. So once the two are apart, the command follows the arm for the rest of the pause.
  void follow_displaced_arm(const double * measured)
  {
    const double distance = largest_difference(measured, state_.command.data(), joints_);
    if (std::isfinite(distance) && (follows_arm_ || distance > HOLD_TOLERANCE)) {
      follows_arm_ = true;
      std::copy_n(measured, joints_, state_.command.begin());
    }
  }

  std::size_t joints_ = 0;
  Limits limits_{};

  // Used only by the thread that submits.
  std::uint64_t submitted_stream_ = 0;
  std::uint64_t submitted_sequence_ = 0;

  TripleBuffer<Window> arrivals_;

  // Used only by the thread that updates.
  Window window_;
  PlayerState state_;
  Joints offset_{};             // of the command from the window's curve
  Joints still_at_{};           // in a pause, where the arm was last seen to move to
  double still_seconds_ = 0.0;  // for which it has stayed there
  bool follows_arm_ = false;    // whether the command has been moved to the arm in this pause
};

}  // namespace ur5e_ik

#endif  // UR5E_IK__STREAM_PLAYER_HPP_

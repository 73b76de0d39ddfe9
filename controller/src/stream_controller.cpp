// The ros2_control plug-in. It only connects a StreamPlayer to topics and to the hardware's interfaces.

#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "controller_interface/controller_interface.hpp"
#include "hardware_interface/types/hardware_interface_type_values.hpp"
#include "pluginlib/class_list_macros.hpp"
#include "ur5e_ik/msg/command_window.hpp"
#include "ur5e_ik/msg/stream_state.hpp"
#include "ur5e_ik/stream_player.hpp"

namespace ur5e_ik
{

using controller_interface::CallbackReturn;
using controller_interface::InterfaceConfiguration;

constexpr double DEFAULT_MAX_SPEED = 6.3;          // rad/s, just over that of a UR3e's wrist
constexpr double DEFAULT_MAX_ACCELERATION = 40.0;  // rad/s^2
constexpr std::chrono::milliseconds STATE_PERIOD{10};
constexpr int WARNING_PERIOD_MS = 2000;

// A controller that takes windows of commands on ~/commands, writes one position for each joint in every cycle, and
// reports what it has played on ~/state. `update` runs on the real-time thread, and the callbacks on the executor's.
class StreamController : public controller_interface::ControllerInterface
{
public:
  CallbackReturn on_init() override
  {
    auto_declare<std::vector<std::string>>("joints", {});
    auto_declare<std::string>("speed_scaling_interface", "speed_scaling/speed_scaling_factor");
    auto_declare<double>("max_joint_speed", DEFAULT_MAX_SPEED);
    auto_declare<double>("max_joint_acceleration", DEFAULT_MAX_ACCELERATION);
    return CallbackReturn::SUCCESS;
  }

  InterfaceConfiguration command_interface_configuration() const override
  {
    InterfaceConfiguration interfaces{controller_interface::interface_configuration_type::INDIVIDUAL, {}};
    for (const std::string & joint : joints_) {
      interfaces.names.push_back(joint + "/" + hardware_interface::HW_IF_POSITION);
    }
    return interfaces;
  }

  // Each joint's position, and then any speed scaling. The manager lends them in this order.
  InterfaceConfiguration state_interface_configuration() const override
  {
    InterfaceConfiguration interfaces = command_interface_configuration();
    if (!scaling_interface_.empty()) {
      interfaces.names.push_back(scaling_interface_);
    }
    return interfaces;
  }

  CallbackReturn on_configure(const rclcpp_lifecycle::State &) override
  {
    const std::lock_guard<std::mutex> lock(callbacks_mutex_);
    const auto node = get_node();
    joints_ = node->get_parameter("joints").as_string_array();
    scaling_interface_ = node->get_parameter("speed_scaling_interface").as_string();
    const Limits limits{
      node->get_parameter("max_joint_speed").as_double(), node->get_parameter("max_joint_acceleration").as_double()};
    if (joints_.empty() || joints_.size() > MAX_JOINTS) {
      RCLCPP_ERROR(node->get_logger(), "joints must name from 1 to %zu joints", MAX_JOINTS);
      return CallbackReturn::FAILURE;
    }
    if (!(limits.speed > 0.0 && limits.acceleration > 0.0)) {
      RCLCPP_ERROR(node->get_logger(), "max_joint_speed and max_joint_acceleration must be above zero");
      return CallbackReturn::FAILURE;
    }
    player_.configure(joints_.size(), limits);

    // Only the newest window or state matters, and a lost one is made up for by the next.
    const auto newest = rclcpp::QoS(1).best_effort();
    windows_ = node->create_subscription<msg::CommandWindow>(
      "~/commands", newest, [this](const msg::CommandWindow & window) { submit(window); });
    states_ = node->create_publisher<msg::StreamState>("~/state", newest);
    state_timer_ = node->create_wall_timer(STATE_PERIOD, [this] { publish_state(); });
    return CallbackReturn::SUCCESS;
  }

  // Begins by holding the arm where it is.
  CallbackReturn on_activate(const rclcpp_lifecycle::State &) override
  {
    measured_.fill(NAN);
    scaling_ = scaling_interface_.empty() ? 1.0 : 0.0;
    read_hardware();
    const auto is_finite = [](double value) { return std::isfinite(value); };
    if (!std::all_of(measured_.begin(), measured_.begin() + joints_.size(), is_finite)) {
      RCLCPP_ERROR(get_node()->get_logger(), "the hardware has not reported every joint's position");
      return CallbackReturn::FAILURE;
    }
    // The last controller's command is kept if the arm is at it, or an arm that sags would sink at each switch.
    Joints commanded{};
    for (std::size_t joint = 0; joint < joints_.size(); ++joint) {
      commanded[joint] = command_interfaces_[joint].get_optional().value_or(NAN);
    }
    const bool is_at_command = largest_difference(commanded.data(), measured_.data(), joints_.size()) <= HOLD_TOLERANCE;
    player_.hold(is_at_command ? commanded.data() : measured_.data());
    cycle_seconds_ = 1.0 / get_update_rate();
    return CallbackReturn::SUCCESS;
  }

  // One cycle. It counts as the nominal period, not the measured one: see StreamPlayer::update.
  controller_interface::return_type update(const rclcpp::Time & time, const rclcpp::Duration &) override
  {
    read_hardware();
    const PlayerState & played = player_.update(measured_.data(), scaling_, cycle_seconds_);
    for (std::size_t joint = 0; joint < joints_.size(); ++joint) {
      // It fails only while another thread reads the value, and the next cycle writes it again.
      static_cast<void>(command_interfaces_[joint].set_value(played.command[joint]));
    }
    reports_.draft() = Report{time.nanoseconds(), played};
    reports_.post();
    return controller_interface::return_type::OK;
  }

private:
  // The player's state after the cycle at this time, on its way from the real-time thread to the executor.
  struct Report
  {
    std::int64_t nanoseconds = 0;
    PlayerState played;
  };

  // Reads the joints and the speed scaling. A value that cannot be read in this cycle stays as it was.
  void read_hardware()
  {
    for (std::size_t joint = 0; joint < joints_.size(); ++joint) {
      measured_[joint] = state_interfaces_[joint].get_optional().value_or(measured_[joint]);
    }
    if (!scaling_interface_.empty()) {
      scaling_ = state_interfaces_[joints_.size()].get_optional().value_or(scaling_);
    }
  }

  // Hands a window to the player. The reason for a refusal is logged, and goes into the next states.
  void submit(const msg::CommandWindow & window)
  {
    const std::lock_guard<std::mutex> lock(callbacks_mutex_);
    if (window.joint_names != joints_) {
      refusal_ = "its joint_names must be the stream controller's joints, in their order";
    } else {
      refusal_ = player_.submit(
        {window.stream, window.sequence, window.period, window.stop_begins, window.numbers.data(),
          window.numbers.size(), window.scalings.data(), window.scalings.size(), window.positions.data(),
          window.positions.size()});
    }
    if (refusal_ != nullptr) {
      const auto node = get_node();
      RCLCPP_WARN_THROTTLE(node->get_logger(), *node->get_clock(), WARNING_PERIOD_MS, "refused a window: %s", refusal_);
    }
  }

  // Publishes only if there has been an update since the last time, so silence says that the controller is inactive.
  void publish_state()
  {
    const std::lock_guard<std::mutex> lock(callbacks_mutex_);
    const Report * report = reports_.take();
    if (report == nullptr) {
      return;
    }
    const PlayerState & played = report->played;
    msg::StreamState state;
    state.stamp = rclcpp::Time(report->nanoseconds);
    state.mode = static_cast<std::uint8_t>(played.mode);
    state.stream = played.stream;
    state.cursor = played.cursor;
    state.has_rows_left = played.has_rows_left;
    state.scaling = played.scaling;
    state.positions.assign(played.command.begin(), played.command.begin() + joints_.size());
    state.refusal = refusal_ == nullptr ? "" : refusal_;
    states_->publish(state);
  }

  std::vector<std::string> joints_;
  std::string scaling_interface_;
  StreamPlayer player_;
  TripleBuffer<Report> reports_;

  // Used only by the real-time thread.
  Joints measured_{};
  double scaling_ = 0.0;
  double cycle_seconds_ = 0.0;

  // Used by the executor's threads, which may also configure the controller anew. The real-time thread never takes
  // the mutex.
  std::mutex callbacks_mutex_;
  const char * refusal_ = nullptr;
  rclcpp::Subscription<msg::CommandWindow>::SharedPtr windows_;
  rclcpp::Publisher<msg::StreamState>::SharedPtr states_;
  rclcpp::TimerBase::SharedPtr state_timer_;
};

}  // namespace ur5e_ik

PLUGINLIB_EXPORT_CLASS(ur5e_ik::StreamController, controller_interface::ControllerInterface)

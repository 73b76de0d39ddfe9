// The arm's functions of ur5e_ik.h. Each is one request to the arm's own process, in which
// ur5e_ik/c_interface/arm_service.py has a method of the same name.

#include <algorithm>

#include "calls.hpp"
#include "python_process.hpp"
#include "sessions.hpp"
#include "ur5e_ik.h"

namespace ur5e_ik
{

// A loaded arm. Threads take turns at it.
class Arm
{
public:
  Arm(const std::string & config, const std::string & parameters)
  : process_(chosen_python(), "arm", TIMEOUT)
  {
    const Message reply = process_.ask({{"load_arm", config, parameters}, {}});
    joint_count_ = static_cast<int>(reply.numbers.at(0));
    period_ = reply.numbers.at(1);
  }

  Message ask(const Message & request)
  {
    const std::lock_guard lock(mutex_);
    return process_.ask(request);
  }

  int joint_count() const {return joint_count_;}
  double period() const {return period_;}

private:
  static constexpr std::chrono::seconds TIMEOUT{120};  // fitting shapes to a new robot's meshes is slow

  std::mutex mutex_;
  PythonProcess process_;
  int joint_count_;
  double period_;
};

namespace
{

std::shared_ptr<Arm> find_arm(int session)
{
  auto arm = find_session(session)->arm.get();
  if (!arm) {
    throw Error("the session has no arm; call load_arm first");
  }
  return arm;
}

const char * or_empty(const char * text)
{
  return text == nullptr ? "" : text;
}

// One call: its arguments in their order, and where its results go. All are checked before the arm is asked.
class ArmCall
{
public:
  ArmCall(int session, const char * function)
  : arm_(find_arm(session)), request_{{function}, {}}
  {
  }

  void add_word(const char * word) {request_.words.emplace_back(word);}
  void add_number(double value, const char * name) {add_numbers(&value, 1, name);}
  void add_numbers(const double * values, int count, const char * name) {append(request_.numbers, values, count, name);}
  void add_joints(const double * joints, int count, const char * name) {add_numbers(joints, checked(count), name);}

  void add_pose(const FramePose * pose, const char * name)
  {
    not_null(pose, name);
    add_numbers(pose->position, 3, "the position");
    add_numbers(pose->orientation, 4, "the orientation");
  }

  void expect_numbers(double * values, int count, const char * name)
  {
    results_.emplace_back(not_null(values, name), count);
    result_size_ += count;
  }

  void expect_joints(double * joints, int count, const char * name) {expect_numbers(joints, checked(count), name);}

  void expect_pose(FramePose * pose, const char * name)
  {
    not_null(pose, name);
    expect_numbers(pose->position, 3, name);
    expect_numbers(pose->orientation, 4, name);
  }

  // Ask the arm, and write the results. False if they are not ready yet.
  bool run()
  {
    reply_ = arm_->ask(request_);
    if (reply_.numbers.size() != result_size_) {
      return false;
    }
    auto next = reply_.numbers.begin();
    for (const auto & [values, count] : results_) {
      std::copy_n(next, count, values);
      next += count;
    }
    return true;
  }

  const std::string & reply_word(std::size_t index) const {return reply_.words.at(index);}

private:
  int checked(int count) const
  {
    if (count != arm_->joint_count()) {
      throw Error("the arm has " + std::to_string(arm_->joint_count()) + " joints, not " + std::to_string(count));
    }
    return count;
  }

  std::shared_ptr<Arm> arm_;
  Message request_;
  Message reply_;
  std::vector<std::pair<double *, int>> results_;
  std::size_t result_size_ = 0;
};

// Make the call that `describe` fills in.
template<typename Describe>
bool call_arm(int session, const char * function, Describe describe)
{
  return guarded(function, [&] {
    ArmCall call(session, function);
    describe(call);
    return call.run();
  });
}

}  // namespace
}  // namespace ur5e_ik

using namespace ur5e_ik;

bool load_arm(int session, const char * config, const char * parameters)
{
  return guarded(__func__, [&] {
    find_session(session);  // before the slow part, and again after it, since it may end meanwhile
    const auto arm = std::make_shared<Arm>(or_empty(config), or_empty(parameters));
    find_session(session)->arm.set(arm);
    return true;
  });
}

bool arm_configure(int session, const char * parameters)
{
  return call_arm(session, __func__, [&](ArmCall & call) {call.add_word(not_null(parameters, "parameters"));});
}

int arm_joint_count(int session)
{
  return guarded(__func__, [&] {return find_arm(session)->joint_count();});
}

double arm_period(int session)
{
  return guarded(__func__, [&] {return find_arm(session)->period();});
}

bool arm_fk(int session, const double * joints, int count, const char * link, FramePose * pose)
{
  return call_arm(session, __func__, [&](ArmCall & call) {
    call.add_joints(joints, count, "joints");
    call.add_word(or_empty(link));
    call.expect_pose(pose, "pose");
  });
}

bool arm_ik(int session, const FramePose * pose, const double * seed, double * joints, int count)
{
  return call_arm(session, __func__, [&](ArmCall & call) {
    call.add_pose(pose, "pose");
    call.add_joints(seed, count, "seed");
    call.expect_joints(joints, count, "joints");
  });
}

bool start_move_j(int session, const double * start, const double * goal, int count, double speed, double acceleration)
{
  return call_arm(session, __func__, [&](ArmCall & call) {
    call.add_joints(start, count, "start");
    call.add_joints(goal, count, "goal");
    call.add_number(speed, "speed");
    call.add_number(acceleration, "acceleration");
  });
}

bool start_move_l(
  int session, const double * start, int count, const FramePose * goal, double speed, double acceleration)
{
  return call_arm(session, __func__, [&](ArmCall & call) {
    call.add_joints(start, count, "start");
    call.add_pose(goal, "goal");
    call.add_number(speed, "speed");
    call.add_number(acceleration, "acceleration");
  });
}

bool move_ready(int session, double * duration)
{
  return call_arm(session, __func__, [&](ArmCall & call) {call.expect_numbers(duration, 1, "duration");});
}

bool sample_move(int session, double t, double * joints, double * velocities, int count)
{
  return call_arm(session, __func__, [&](ArmCall & call) {
    call.add_number(t, "t");
    call.expect_joints(joints, count, "joints");
    call.expect_joints(velocities, count, "velocities");
  });
}

bool arm_reset(int session, const double * joints, int count)
{
  return call_arm(session, __func__, [&](ArmCall & call) {call.add_joints(joints, count, "joints");});
}

bool arm_joints(int session, double * joints, int count)
{
  return call_arm(session, __func__, [&](ArmCall & call) {call.expect_joints(joints, count, "joints");});
}

bool arm_set_pose(int session, const FramePose * pose)
{
  return call_arm(session, __func__, [&](ArmCall & call) {call.add_pose(pose, "pose");});
}

bool arm_set_twist(int session, const double twist[6])
{
  return call_arm(session, __func__, [&](ArmCall & call) {call.add_numbers(twist, 6, "twist");});
}

bool arm_set_joints(int session, const double * joints, int count)
{
  return call_arm(session, __func__, [&](ArmCall & call) {call.add_joints(joints, count, "joints");});
}

bool arm_stop(int session)
{
  return call_arm(session, __func__, [](ArmCall &) {});
}

bool arm_step(int session, const double * measured, double * joints, double * velocities, int count, FramePose * tool)
{
  return call_arm(session, __func__, [&](ArmCall & call) {
    if (measured != nullptr) {
      call.add_joints(measured, count, "measured");
    }
    call.expect_joints(joints, count, "joints");
    call.expect_joints(velocities, count, "velocities");
    call.expect_pose(tool, "tool");
  });
}

bool arm_status(int session, ArmStatus * status)
{
  return guarded(__func__, [&] {
    ArmCall call(session, "arm_status");
    not_null(status, "status");
    call.expect_numbers(&status->position_error, 1, "status");
    call.expect_numbers(&status->orientation_error, 1, "status");
    call.run();
    copy_text(call.reply_word(0), status->state, sizeof(status->state));
    copy_text(call.reply_word(1), status->reason, sizeof(status->reason));
    copy_text(call.reply_word(2), status->message, sizeof(status->message));
    return true;
  });
}

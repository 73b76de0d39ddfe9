"""What the controller does when the robot fails, pauses or is moved. In simulated time, behind each output."""

import numpy as np
import pytest
from hardware_log import largest_step, largest_step_back
from rig import FAST, START, WRIST, Rig
from support import H, distance, off_segment, pose, shifted

from ur5e_ik.control.joint_merger import JointMerger
from ur5e_ik.planning import Code, MoveError, MoveJ, MoveL
from ur5e_ik.sim.controllers import Trajectory
from ur5e_ik.sim.driver import ANY, NONE, TRAJECTORY
from ur5e_ik.status import Activity, Reason


def test_silence_until_the_first_state_then_a_command_equal_to_it(rig):
    rig.heard = False
    rig.tick(100)
    assert rig.sent == []
    assert rig.status()[:2] == (Activity.BLOCKED, Reason.ROBOT)
    with pytest.raises(MoveError, match="waiting for the arm's joints"):
        rig.controller.submit([FAST])
    rig.heard, rig.error = True, -START  # the very first is absurd
    rig.tick()
    rig.error = 0.0
    rig.tick(10)
    assert (rig.since(0) == START).all()
    assert rig.status()[:2] == (Activity.IDLE, Reason.NONE)


def test_the_slider_and_pause_act_along_the_path(rig):
    start = rig.robot.fk(START)
    end = shifted(start, (0, -0.5, 0))
    goal = rig.under_way(MoveL(end))
    rig.driver.slider = 0.4
    rig.tick(25)
    assert 500 * distance(*rig.robot.fk_batch(rig.measured[-2:])) == pytest.approx(0.1, rel=0.02)
    rig.driver.paused, rig.driver.slider = True, 1.0
    rig.tick(50)
    assert rig.status()[:3] == (Activity.PAUSED, Reason.ROBOT, "the robot is paused")
    rig.driver.paused = False
    assert rig.finish(goal)[0] == Code.SUCCESS
    assert off_segment(rig.robot.fk_batch(rig.measured)[:, :3, 3], start[:3, 3], end[:3, 3]).max() < 1e-4
    assert largest_step(rig.hardware) <= 0.01


@pytest.mark.parametrize("ending", ["cancel", "stop", "shut_down"])
def test_nothing_moves_on_play_after_a_goal_has_ended_in_a_pause(rig, ending):
    goal = rig.under_way()
    rig.driver.paused = True
    rig.tick(3)
    getattr(goal if ending == "cancel" else rig.controller, ending)()
    assert rig.finish(goal, most=5)[0] == (Code.CANCELED if ending == "cancel" else Code.STOPPED)
    rig.tick(20)
    assert rig.output.is_finished()
    paused_at = rig.q
    rig.driver.paused = False
    rig.stall(2.0) if ending == "shut_down" else rig.tick(100)
    assert rig.q == pytest.approx(paused_at, abs=1e-4)


@pytest.mark.parametrize(("mode", "words"), [(3, "protective stop"), (7, "emergency stop")])
@pytest.mark.parametrize("source", ["move", "setpoint"])
def test_a_safety_stop_drops_what_the_arm_was_doing_and_it_stays_on_play(rig, mode, words, source):
    goal = rig.under_way() if source == "move" else None
    if goal is None:
        rig.tick(10)
        rig.controller.set_pose(pose((0.3, -0.4, 0.3)))
        rig.tick(15)
    rig.driver.set_safety_mode(mode)
    stopped_at = rig.q
    rig.tick(25)
    assert goal is None or (goal.outcome[0] == Code.ROBOT_FAULT and words in goal.outcome[1])
    assert rig.status()[:2] == (Activity.BLOCKED, Reason.ROBOT)
    assert words in rig.status().message
    rig.driver.set_safety_mode(1)
    rig.tick(10)
    rig.driver.set_paused(False)
    rig.tick(100)
    assert rig.q == pytest.approx(stopped_at, abs=1e-9)
    assert rig.status().state == Activity.IDLE
    assert rig.move(MoveJ(H))[0] == Code.SUCCESS


@pytest.mark.parametrize("seconds", [0.05, 0.1])
def test_a_pause_that_ends_before_the_arm_is_still_leaves_no_tail_either(rig, seconds):
    goal = rig.under_way()
    rig.driver.paused = True
    commanded = rig.hardware[-1][5]
    rig.run(seconds)
    rig.controller.stop()
    rig.tick()
    rig.driver.paused = False
    rig.run(1.5)
    assert goal.outcome[0] == Code.STOPPED
    assert rig.q[5] == pytest.approx(commanded, abs=0.1 if rig.kind == "position" else 0.02)


@pytest.mark.parametrize("far", [0.03, 0.3])
def test_an_arm_that_is_pushed_clear_after_a_protective_stop_stays_there_on_play(rig, far):
    rig.under_way()
    rig.driver.set_safety_mode(3)
    rig.run(0.6)
    rig.driver.body.place(rig.q - far * WRIST)
    rig.driver.set_safety_mode(3)
    rig.run(0.5)
    pushed_to = rig.q
    rig.driver.set_safety_mode(1)
    rig.driver.set_paused(False)
    rig.run(1.0)
    assert rig.q == pytest.approx(pushed_to, abs=1e-9)


@pytest.mark.parametrize("rig", ["stream", "trajectory"], indirect=True)
def test_a_robot_that_we_cannot_hear_is_still_told_to_stop(rig):
    goal = rig.under_way()
    rig.heard = rig.reports_heard = False
    deaf_at = rig.hardware[-1][5]
    assert rig.finish(goal)[0] == Code.ROBOT_FAULT
    rig.run(2.0)
    assert rig.q[5] - deaf_at < 3.14**2 / (2 * 5) + 3.14 * (rig.settings.feedback_timeout + 0.17)


@pytest.mark.parametrize("rig", ["stream"], indirect=True)
def test_a_stream_controller_that_gets_no_commands_is_a_fault_until_it_does(rig):
    rig.lose = 10**9
    rig.run(1.0)
    for _ in range(100):
        rig.tick()
        assert "takes none of our commands" in rig.status().message
    rig.lose = 0
    rig.run(0.3)
    assert rig.move(MoveJ(H))[0] == Code.SUCCESS


def test_a_safeguard_stop_is_a_pause_with_a_name(rig):
    goal = rig.under_way()
    rig.driver.set_safety_mode(5)
    rig.tick(200)
    assert rig.status()[:3] == (Activity.PAUSED, Reason.ROBOT, "the robot is paused by a safeguard stop")
    rig.driver.set_safety_mode(1)
    assert rig.finish(goal)[0] == Code.SUCCESS


@pytest.mark.parametrize(("seconds", "code"), [(1.5, Code.SUCCESS), (2.5, Code.ROBOT_FAULT)])
def test_without_the_safety_mode_a_long_pause_fails_the_goal(rig, seconds, code):
    rig.overrides["safety_mode"] = None
    goal = rig.under_way()
    rig.driver.paused = True
    rig.run(seconds)
    rig.driver.paused = False
    assert rig.finish(goal)[0] == code
    assert code == Code.SUCCESS or "ur_dashboard_msgs" in goal.outcome[1]


@pytest.mark.parametrize("fault", ["stale", "blocked", "inactive"])
def test_a_fault_fails_the_goal_with_its_cause_and_control_resumes(rig, fault):
    goal = rig.under_way()
    rig.heard, rig.driver.blocked = fault != "stale", fault == "blocked"
    if fault == "inactive":
        rig.driver.choose(NONE)
    code, message = rig.finish(goal, most=70)
    assert code == Code.ROBOT_FAULT
    assert {"stale": "feedback_timeout", "blocked": "does not follow", "inactive": "inactive"}[fault] in message
    rig.tick(50)
    stopped_at = rig.q
    rig.heard, rig.driver.blocked = True, False
    rig.driver.choose(rig.name)
    rig.tick(30)
    assert rig.q == pytest.approx(stopped_at, abs=1e-3)
    assert rig.status().message.startswith("ready again")
    assert rig.move(MoveJ(H))[0] == Code.SUCCESS
    assert fault != "stale" or largest_step(rig.hardware) <= 0.01


@pytest.mark.parametrize(("before_jog", "before_play"), [(10, 5), (2, 0), (3, 1), (7, 0)])
def test_after_stop_jog_and_play_the_old_target_is_gone(rig, before_jog, before_play):
    rig.tick(10)
    rig.controller.set_pose(pose((0.3, -0.4, 0.3)))
    rig.tick(15)
    rig.driver.set_program(False)
    rig.tick(before_jog)
    assert "program is stopped" in rig.status().message
    jogged, count = rig.q + np.array([0.5, 0, 0, 0, 0, 0]), len(rig.hardware)
    rig.driver.jog(jogged)
    rig.tick(before_play)
    rig.driver.set_program(True)
    rig.tick(50)
    assert rig.status().message.startswith("ready again, after: the robot's program is stopped")
    assert (rig.since(count) == jogged).all()


@pytest.mark.parametrize(("slider", "words"), [(0.0, "press play"), (1.0, "waiting for a setpoint or a goal")])
def test_no_program_message_means_press_play_unless_the_scaling_is_up_as_on_mock_hardware(rig, slider, words):
    rig.overrides["program_running"] = None
    rig.driver.slider = slider
    rig.tick(20)
    assert words in rig.status().message
    rig.driver.slider = 1.0
    rig.tick(20)
    assert rig.status()[:2] == (Activity.IDLE, Reason.NONE)


def test_a_robot_that_is_paused_from_the_start_is_called_paused(rig):
    rig.driver.paused = True
    rig.tick(20)
    assert rig.status().message == "the robot is paused"


@pytest.mark.parametrize("far", [0.003, 0.025, 0.5])
@pytest.mark.parametrize("rig", ["trajectory", "unreported", "position"], indirect=True)
def test_after_another_client_has_moved_the_idle_arm_a_move_starts_from_there(rig, far):
    rig.tick(10)
    rig.controller.set_pose(rig.tool)
    rig.tick(20)
    points = np.array([START, START + far * WRIST])
    rig.tick(10)
    rig.driver.chosen = ANY
    rig.driver.send(TRAJECTORY, Trajectory(0.0, np.array([0.0, 0.3]), points, 0 * points), rig.driver.time)
    rig.tick(50)
    assert rig.q == pytest.approx(points[1], abs=1e-4)
    assert "something else moved the arm" in rig.status().message
    assert rig.move(MoveJ(START + WRIST))[0] == Code.SUCCESS
    assert largest_step_back(rig.hardware, WRIST) < 1e-4


def test_a_robot_that_stands_a_little_off_its_commands_does_not_sink(rig):
    rig.tick(10)
    rig.error = -0.0015
    for _ in range(10):
        rig.driver.paused = True
        rig.tick(10)
        rig.driver.paused = False
        rig.tick(15)
    assert rig.q == pytest.approx(START, abs=1e-9)


@pytest.mark.parametrize("error", [0.1, 3.0, 1e300, np.nan])
@pytest.mark.parametrize("rig", ["stream", "position"], indirect=True)
def test_a_single_absurd_state_changes_nothing(rig, error):
    undisturbed = Rig(rig.kind)
    goals = rig.under_way(), undisturbed.under_way()
    rig.glitch(error)
    assert rig.finish(goals[0]) == undisturbed.finish(goals[1])
    assert np.array_equal(rig.hardware, undisturbed.hardware)


@pytest.mark.parametrize("error", [-20.0, 1e5])
def test_states_that_jump_far_past_the_limits_are_never_believed(rig, error):
    rig.tick(10)
    rig.error = error
    rig.tick(50)
    assert "far past its limits" in rig.status().message
    rig.error = 0.0
    rig.tick(20)
    assert np.array(rig.hardware) == pytest.approx(np.tile(START, (len(rig.hardware), 1)))
    assert rig.move(MoveJ(START + WRIST))[0] == Code.SUCCESS


def test_a_robot_that_stops_short_fails_the_move(rig):
    rig.tick(10)
    rig.driver.blocked = True
    code, message = rig.move(MoveJ(START + 0.01))
    assert code == Code.ROBOT_FAULT
    assert "goal_tolerance" in message


def test_a_twist_on_a_lagging_robot_travels_its_integral(rig):
    rig.tick(10)
    start = rig.tool
    for twist in [(0, -0.05, 0, 0, 0, 0)] * 100 + [np.zeros(6)]:
        rig.controller.set_twist(twist)
        rig.tick()
    rig.tick(30)
    assert distance(rig.tool, start) == pytest.approx(0.1, rel=0.002)


def test_a_fast_move_arrives_after_the_speed_limit_was_raised():
    rig = Rig("stream", max_joint_speed=0.1)
    rig.tick(10)
    rig.set(max_joint_speed=3.14)
    assert rig.move(FAST)[0] == Code.SUCCESS


def test_on_a_busy_computer_the_status_says_how_late_ticks_are_and_a_move_arrives_or_fails_soon(rig):
    rng = np.random.default_rng(0)
    rig.tick(10)
    goal = rig.controller.submit([MoveJ(START + 2 * WRIST)])
    statuses = []
    while goal.outcome is None and rig.now < 10:
        rig.stall(rng.uniform(0.04, 0.09))
        rig.tick()
        statuses.append(rig.status())
    assert statuses[-2].reason == Reason.LATE_TICKS
    assert any(f"ticks are late by up to {worst} ms" in statuses[-2].message for worst in range(60, 75))
    if rig.kind == "position":  # whose commands stall with the tick
        assert goal.outcome[0] == Code.ROBOT_FAULT
        assert "no progress: ticks are late" in goal.outcome[1]
    else:
        assert goal.outcome[0] == Code.SUCCESS
        assert rig.now < 0.6 + goal.trajectory.duration
    rig.run(2.1)
    assert "late by" not in rig.status().message


def test_joints_that_come_in_separate_messages_are_merged_and_a_missing_one_is_named():
    merger, names = JointMerger(["lift", "pan"], max_silent_ticks=3), {"lift", "pan"}
    assert merger.tick() == (None, ())
    merger.add(["finger", "pan"], [9.0, 0.5], 0.0, names)
    assert merger.tick() == (None, ("lift",))
    merger.add(["lift"], [0.2], 0.0, names)
    for pan in (0.6, 0.7, 0.8):
        merger.add(["pan"], [pan], 0.0, names)
        assert merger.tick()[0].tolist() == [0.2, pan]
    merger.add(["pan"], [0.9], 0.0, names)
    assert merger.tick() == (None, ("lift",))

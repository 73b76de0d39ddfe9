"""Pausing a goal, jogging away, and going on: without a robot, and behind each output on the simulated driver."""

import copy

import numpy as np
import pytest
from rig import START
from support import H, distance, off_segment, shifted

from ur5e_ik import Code, ConfigError, Controller, MoveError
from ur5e_ik.control.devices import Request
from ur5e_ik.planning import Attach, Detach, MoveJ, MoveL, SetOutput, Wait
from ur5e_ik.safety import safety_modes
from ur5e_ik.status import Outcome

PROTECTIVE_STOP = 3
HOME = np.array([0.4919, 0.1333, 0.4879])


def by(x=0.0, y=0.0, z=0.0, **options):
    offset = np.eye(4)
    offset[:3, 3] = (x, y, z)
    return MoveL(offset, relative=True, **options)


def paused(b, *moves, ticks=25):
    goal = b.controller.submit(moves or [by(y=-0.2), by(z=-0.1)])
    b.tick(ticks)
    assert b.controller.pause()
    b.settle()
    return goal


def test_a_pause_brakes_on_the_path_and_keeps_the_goal(bench):
    b = bench()
    goal = paused(b)
    status = b.status()
    assert (status.state, goal.done(), goal.time_remaining) == ("paused", False, np.inf)
    assert status.message == "a goal is paused at step 0, and resume goes on with it"
    b.tick(100)
    b.controller.resume()
    assert b.finish(goal).code == Code.SUCCESS
    points = b.tools()[:, :3, 3]
    corner = HOME + (0, -0.2, 0)  # noqa: RUF005
    assert np.minimum(off_segment(points, HOME, corner), off_segment(points, corner, points[-1])).max() < 1e-5
    assert points[-1] == pytest.approx(np.add(HOME, (0, -0.2, -0.1)))
    assert goal.wait().duration < len(points) / 50 - 2.0


@pytest.mark.parametrize("jog", ["setpoint", "line", "wrist"])
def test_after_a_jog_the_arm_goes_back_slowly_to_where_it_stopped(bench, jog):
    b = bench()
    goal = paused(b)
    stopped_at = b.q
    if jog == "setpoint":
        b.controller.set_pose(shifted(b.tool, (0.05, 0.02, 0.1), (0, 0.2, 0)))
        b.settle()
    else:  # no line of the tool undoes the wrist's turn
        assert b.move(by(x=0.05, z=0.1) if jog == "line" else MoveJ(b.q + np.eye(6)[5] * 4)).code == Code.SUCCESS
    assert not goal.done()
    left_at = len(b.commands)
    away = b.tool[:3, 3]
    assert b.finish(b.controller.resume()).code == goal.outcome.code == Code.SUCCESS
    back_at = left_at + np.abs(np.array(b.commands[left_at:]) - stopped_at).max(axis=1).argmin()
    assert np.abs(b.commands[back_at] - stopped_at).max() < 1e-9
    assert b.speeds(left_at)[: back_at - left_at].max() < 0.102
    if jog != "wrist":
        assert (
            off_segment(b.tools(left_at)[: back_at - left_at, :3, 3], away, b.robot.fk(stopped_at)[:3, 3]).max() < 1e-5
        )
    assert b.tool[:3, 3] == pytest.approx(np.add(HOME, (0, -0.2, -0.1)))


@pytest.mark.parametrize(("ending", "code"), [("stop", Code.STOPPED), ("cancel", Code.CANCELED)])
def test_a_resumed_goal_that_is_broken_off_on_its_way_back_ends_once_and_at_rest(bench, ending, code):
    b = bench()
    paused(b)
    b.move(by(z=0.1))
    resumed = b.controller.resume()
    b.tick(20)
    (b.controller.stop if ending == "stop" else resumed.cancel)()
    assert not resumed.done()
    outcome = b.finish(resumed)
    ended_at = b.q
    b.tick(20)
    assert (outcome.code, resumed.outcome) == (code, outcome)
    assert np.array_equal(b.q, ended_at)


def test_the_way_back_goes_around_an_obstacle_and_without_one_the_goal_stays_paused(bench):
    b = bench()
    goal = paused(b)
    stopped_at = b.tool[:3, 3]
    b.move(MoveJ(b.q + np.eye(6)[0] * 1.6))
    b.set(keep_out_spheres={"ball": [*stopped_at, 0.03]})
    code, message = b.finish(b.controller.resume())
    assert (code, "did not get back to the path" in message, b.status().state) == (Code.KEEP_OUT, True, "paused")
    b.set(keep_out_spheres={"ball": [*(b.tool[:3, 3] + stopped_at) / 2 * (1.2, 1.2, 1), 0.06]})
    b.controller.resume()
    assert b.finish(goal).code == Code.SUCCESS


def test_what_may_take_a_paused_goals_place(bench):
    b = bench()
    goal = paused(b)
    assert b.move(by(z=5), by(z=0.01)).code == Code.UNREACHABLE
    jog = paused(b, by(z=0.2))
    assert (jog.outcome.code, goal.done()) == (Code.PREEMPTED, False)
    assert b.move(by(z=0.01), by(z=0.01)).code == Code.SUCCESS
    assert goal.outcome.code == Code.PREEMPTED
    with pytest.raises(MoveError, match="nothing to resume"):
        b.controller.resume()
    assert not b.controller.pause()


def test_a_canceled_goal_is_gone_and_a_stopped_one_can_be_resumed(bench):
    b = bench()
    goal = paused(b)
    b.controller.stop()
    assert goal.outcome.code == Code.STOPPED
    b.tick(20)
    assert "was interrupted at step 0" in b.status().message
    again = b.controller.resume()
    b.tick(20)
    b.controller.pause()
    b.settle()
    again.cancel()
    assert again.outcome.code == Code.CANCELED
    with pytest.raises(MoveError, match="nothing to resume"):
        b.controller.resume()


@pytest.mark.parametrize("ticks", [0, 1, 2, 20])
def test_a_pause_and_a_resume_at_any_moment(bench, ticks):
    b = bench()
    goal = b.controller.submit([by(y=-0.05), Wait(0.1), Attach("a", [0.01] * 3), by(y=-0.05)])
    while not goal.done():
        b.controller.pause()
        b.tick(ticks)
        b.controller.resume()
        b.tick(7)
    assert (goal.outcome.code, list(b.present_settings.held_boxes)) == (Code.SUCCESS, ["a"])
    assert b.tool[:3, 3] == pytest.approx(np.add(HOME, (0, -0.1, 0)))


def test_a_goal_goes_on_only_with_its_own_tool():
    arm = Controller(tools={"pin": {"point": [0, 0, 0.1]}})
    motion = arm.move_j(H + 0.5, wait=False)
    arm.sleep(0.3)
    arm.pause()
    arm.sleep(1.0)
    arm.set_tool("pin")
    with pytest.raises(MoveError, match="planned for the tool of tcp_offset"):
        arm.resume()
    arm.set_tool("")
    assert copy.deepcopy(arm).resume().wait().error_code == Code.SUCCESS
    arm.reset()
    assert motion.outcome.code == Code.STOPPED


def test_the_glue_is_off_whenever_the_goal_is_not_on_its_way():
    arm = Controller()
    motion = arm.move_sequence([SetOutput(0), SetOutput(1, reset_on_stop=True), by(y=-0.3)], wait=False)
    arm.sleep(0.4)
    arm.pause()
    arm.sleep(0.06)
    assert arm.outputs == {0: True, 1: True}  # it is still braking
    arm.sleep(0.5)
    stopped_at = arm.tool_pose
    arm.move_l([0, 0, 0.05], relative=True)
    arm.resume()
    while not arm.outputs[1]:
        arm.step()
    assert distance(arm.tool_pose, stopped_at) < 1e-9
    arm.configure({"speed_override": 0})
    arm.step()
    assert arm.outputs == {0: True, 1: False}
    arm.configure({"speed_override": 100})
    arm.step()
    assert arm.outputs[1]
    motion.wait()
    assert arm.outputs == {0: True, 1: False}


@pytest.mark.parametrize("is_jogged", [False, True])
def test_after_a_protective_stop_a_relative_move_is_not_made_twice(rig, is_jogged):
    rig.tick(10)
    start = rig.tool[:3, 3]
    goal = rig.controller.submit([by(y=-0.2), by(z=-0.1)])
    rig.run(0.6)
    rig.driver.set_safety_mode(PROTECTIVE_STOP)
    rig.run(0.5)
    stopped_at = rig.tool[:3, 3]
    assert goal.outcome.code == Code.ROBOT_FAULT
    with pytest.raises(MoveError, match="protective stop"):
        rig.controller.resume()
    rig.driver.set_safety_mode(safety_modes.NORMAL)
    if is_jogged:
        rig.driver.set_program(False)
        rig.driver.jog(START - 0.05)
        rig.run(0.3)
        rig.driver.set_program(True)
    rig.driver.set_paused(False)
    standing = rig.q
    rig.run(1.5)
    assert np.abs(rig.q - standing).max() < 1e-9
    since = len(rig.measured)
    assert rig.finish(rig.controller.resume()).code == Code.SUCCESS
    rig.run(0.3)
    assert rig.tool[:3, 3] == pytest.approx(np.add(start, (0, -0.2, -0.1)), abs=1e-5)
    points = rig.robot.fk_batch(rig.measured[since:])[:, :3, 3]
    assert np.linalg.norm(points - stopped_at, axis=1).min() < 5e-4, "a part of the path was left out"


def test_a_jog_onto_a_later_part_of_the_path_skips_nothing(rig):
    rig.tick(10)
    top = rig.tool[2, 3]
    rig.controller.submit([by(z=-0.05, speed=0.05), by(z=0.05)])
    rig.run(0.9)
    rig.driver.set_safety_mode(PROTECTIVE_STOP)
    rig.run(0.3)
    rig.driver.set_safety_mode(safety_modes.NORMAL)
    rig.driver.set_paused(False)
    rig.run(1.0)
    rig.move(by(z=0.02))
    assert rig.finish(rig.controller.resume()).code == Code.SUCCESS
    assert rig.robot.fk_batch(rig.measured)[:, 2, 3].min() == pytest.approx(top - 0.05, abs=3e-4)


def test_a_pause_in_a_stall_goes_on_from_where_the_robot_stopped(rig):
    goal = rig.under_way(by(y=-0.4))
    rig.controller.pause()
    rig.stall(0.5)
    rig.run(1.5)
    since = len(rig.measured)
    rig.controller.resume()
    assert rig.finish(goal).code == Code.SUCCESS
    assert np.diff(rig.robot.fk_batch(rig.measured[since:])[:, 1, 3]).max() < 1e-5


def test_a_jog_that_is_asked_for_while_the_arm_brakes_counts_from_its_rest(bench):
    b = bench()
    b.controller.submit([by(y=-0.4, speed=0.5)])
    b.tick(25)
    b.controller.pause()
    b.move(by(z=0.1))
    assert np.diff(b.tools()[:, 1, 3]).max() < 1e-6


def test_a_resume_that_a_new_job_overtakes_moves_nothing(bench):
    b = bench()
    paused(b)
    b.move(by(z=0.1))
    job = b.controller.submit([by(x=0.02), by(x=0.02)])
    again = b.controller.resume()
    assert (b.finish(job).code, again.outcome.code) == (Code.SUCCESS, Code.PREEMPTED)
    assert b.tools()[-1, 2, 3] == pytest.approx(HOME[2] + 0.1)


def test_no_tool_is_changed_under_a_goal_that_is_being_resumed(bench):
    b = bench(tools={"heavy": {"payload": [4, 0, 0, 0]}})
    paused(b)
    b.controller.resume()
    for _ in range(2):
        with pytest.raises(ConfigError, match="while a goal runs"):
            b.controller.set_tool("heavy")
        b.tick(10)


def test_a_tool_without_a_shape_goes_back_to_what_it_has_put_down():
    arm = Controller(tcp_offset=[0, 0, 0.1, 0, 0, 0])
    motion = arm.move_sequence([Attach("part", [0.03] * 3), Detach(), Wait(1), by(z=0.1)], wait=False)
    arm.sleep(0.5)
    arm.pause()
    arm.move_l([0, 0, 0.02], relative=True)
    assert arm.resume().wait().error_code == motion.wait().error_code == Code.SUCCESS


def test_a_lone_move_that_was_stopped_is_forgotten_at_the_next(bench):
    b = bench()
    b.controller.submit([by(y=-0.3)])
    b.tick(20)
    b.controller.stop()
    b.settle()
    b.move(by(z=0.01))
    with pytest.raises(MoveError, match="nothing to resume"):
        b.controller.resume()


@pytest.mark.parametrize("last_step", [SetOutput(2, False), Wait(0.1)])
def test_glue_that_does_not_go_off_is_asked_again_and_told_of(monkeypatch, last_step):
    arm = Controller()
    motion = arm.move_sequence([SetOutput(2, reset_on_stop=True), Wait(0.3), last_step], wait=False)
    arm.sleep(0.2)
    with monkeypatch.context() as patch:
        patch.setattr(arm._devices, "set_output", lambda *_: Request(Outcome(Code.IO_FAULT, "refused")))
        arm.sleep(5.0)
        assert (motion.done(), arm.outputs[2], "may still be on" in arm.status.message) == (True, True, True)
    arm.sleep(0.6)
    assert not arm.outputs[2]

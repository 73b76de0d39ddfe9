"""The public `Controller`, as its users drive it."""

import copy
import inspect
import pickle
import re
import subprocess
import sys

import numpy as np
import pytest
from support import ROOT, H, distance, shifted

from ur5e_ik import Code, ConfigError, Controller, Error, InputError, MoveError, WaitTimeoutError
from ur5e_ik.control import robot_link
from ur5e_ik.control.hosted import HostedController
from ur5e_ik.control.sources import move_goal
from ur5e_ik.control.verbs import ArmVerbs
from ur5e_ik.planning import Grip, MoveJ, MoveL

WALL = {"wall": [0.45, -0.15, 0.3, 0.3, 0.02, 0.6]}
BEYOND_THE_WALL = [-1.3, *H[1:]]


def steps(arm, count):
    return np.array([arm.step().joints for _ in range(count)])


def stream_poses(arm):
    start = arm.tool_pose
    for tick in range(15):
        arm.set_pose(shifted(start, (0.004 * tick, 0, 0)))
        arm.step()


def start_a_sequence(arm):
    down = MoveL([0, 0, -0.05], relative=True)
    arm.move_sequence([down, Grip(0.01), MoveJ(H), down], wait=False)


def preempt_a_move(arm):
    arm.move_j(H + 0.3, wait=False)
    arm.sleep(0.3)
    arm.move_l([0, 0, 0.1], relative=True, wait=False)


def meet_a_new_obstacle(arm):
    arm.move_j([1.0, *H[1:]], wait=False)
    arm.sleep(0.4)
    arm.configure({"keep_out_spheres.ball": [0.25, 0.45, 0.49, 0.05]})


MOTIONS = {
    "poses": stream_poses,
    "a pose through the wall": lambda arm: arm.set_pose(shifted(arm.tool_pose, (0, -0.5, 0))),
    "a twist": lambda arm: arm.set_twist([0.1, 0, 0, 0, 0, 0.2]),
    "timed poses": lambda arm: arm.follow_poses([0.2, 0.6], [arm.tool_pose, shifted(arm.tool_pose, (0, 0.1, 0))]),
    "timed joints": lambda arm: arm.follow_joints([0.5, 1.0], [H + 0.1, H - 0.1]),
    "a sequence": start_a_sequence,
    "a search": lambda arm: arm.move_j(BEYOND_THE_WALL, plan_around=True, wait=False),
    "a preempted move": preempt_a_move,
    "a new obstacle": meet_a_new_obstacle,
}


@pytest.fixture
def walled():
    return Controller(keep_out_boxes=WALL)


def test_a_step_gives_the_command_and_all_about_it():
    arm = Controller("default", max_tcp_speed=0.2)
    arm.reset(H)
    goal = shifted(arm.tool_pose, (0.2, 0, 0))
    arm.set_pose(goal)
    before = steps(arm, 20)[-1]
    result = arm.step()
    assert result.velocities == pytest.approx((result.joints - before) / arm.period)
    assert result.tool_pose == pytest.approx(arm.robot.fk(result.joints))
    assert 0 < result.compute_time < 1
    arm.sleep(2)
    assert (result.status.state, result.status.reason) == ("tracking", "tcp_speed")
    assert arm.status.state == arm.status.IDLE
    assert distance(arm.tool_pose, goal) < 1e-4


def test_changing_a_result_changes_nothing_else():
    arm = Controller()
    result = arm.step()
    result.joints[:] = 99.0
    arm.joints[:] = 99.0
    arm.joint_names.append("gripper")
    assert len(arm.joint_names) == len(H)
    assert result.status.reason == "none"
    assert arm.step().joints == pytest.approx(H)


@pytest.mark.parametrize("motion", MOTIONS)
def test_the_same_calls_give_the_same_bits_even_after_a_reset(walled, motion):
    used = Controller(keep_out_boxes=WALL)
    used.set_pose([0.2, 0.3, 0.6])
    used.sleep(0.33)
    used.move_j(H + 0.2, wait=False)
    used.sleep(0.21)
    used.reset()
    runs = []
    for arm in (walled, used):
        MOTIONS[motion](arm)
        runs.append(steps(arm, 150))
    assert np.ptp(runs[0], axis=0).max() > 0.01
    assert runs[0].tobytes() == runs[1].tobytes()


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda arm: pickle.loads(pickle.dumps(arm))])
@pytest.mark.parametrize("motion", MOTIONS)
@pytest.mark.parametrize("ticks", [0, 7])
def test_a_copy_in_mid_motion_carries_on_to_the_bit(walled, clone, motion, ticks):
    MOTIONS[motion](walled)
    steps(walled, ticks)
    twin = clone(walled)
    assert twin.status == walled.status
    assert steps(walled, 200).tobytes() == steps(twin, 200).tobytes()
    assert twin.status == walled.status


def test_a_handle_that_is_copied_with_its_controller_belongs_to_the_copy():
    arm = Controller()
    twin, handle = pickle.loads(pickle.dumps((arm, arm.move_j(H + 0.2, wait=False))))
    assert handle.wait().error_code == Code.SUCCESS
    assert twin.joints == pytest.approx(H + 0.2)
    assert arm.joints == pytest.approx(H)


def test_it_needs_no_ros_thread_or_process_and_loads_no_feature_that_is_not_used(tmp_path):
    script = f"""
import sys, threading

def forbid(event, _):
    assert event not in ("subprocess.Popen", "os.fork", "_thread.start_new_thread", "socket.connect"), event

import ur5e_ik
sys.addaudithook(forbid)
arm = ur5e_ik.Controller(keep_out_boxes={WALL})
arm.move_j({np.array(BEYOND_THE_WALL).tolist()}, plan_around=True)
arm.move_l([0, 0, 0.05], relative=True, dry_run=True)
arm.gripper("close")
assert threading.active_count() == 1 and "rclpy" not in sys.modules
unused = ("control.contact", "control.hosted", "control.replay", "control.outputs.pacer", "episodes.layout")
unused += ("control.sources.hands_follower", "tracking.compliance.admittance")
assert not [name for name in unused if "ur5e_ik." + name in sys.modules]
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_it_has_each_verb_with_the_arguments_of_the_client():
    for name, verb in inspect.getmembers(ArmVerbs, inspect.isfunction):
        assert list(inspect.signature(getattr(Controller, name)).parameters) == list(inspect.signature(verb).parameters)
    assert not inspect.isabstract(Controller)


def test_the_manual_names_all_that_it_has_beyond_the_verbs():
    section = (ROOT / "docs" / "controller.md").read_text().partition("## What is public")[2].partition("\n## ")[0]
    own = {name for name in {*dir(Controller())} - {*dir(ArmVerbs)} if not name.startswith("_")}
    assert own == set(re.findall(r"`([a-z_]+)`", section)) - {"world"}


def test_a_move_that_is_not_waited_for_gets_on_with_each_step():
    arm = Controller()
    handle = arm.move_l([0, 0, -0.1], relative=True, duration=1.0, wait=False)
    arm.sleep(0.5)
    assert not handle.done()
    assert handle.progress == pytest.approx(0.5, abs=0.05)
    assert handle.time_remaining == pytest.approx(0.5, abs=0.05)
    handle.cancel()
    with pytest.raises(MoveError) as canceled:
        handle.wait()
    assert canceled.value.code == Code.CANCELED


def test_time_outs_and_dry_runs_count_simulated_time():
    arm = Controller()
    arm.move_j(H + 0.5, dry_run=True)
    assert arm.now() == 0
    with pytest.raises(WaitTimeoutError):
        arm.move_j(H + 0.5, timeout=0.2)
    assert arm.now() == pytest.approx(0.2)
    arm.sleep(1)
    assert arm.status.state == "idle"
    assert np.abs(arm.joints - H).max() < 0.2


def test_sleeping_at_another_rate_keeps_time():
    arm = Controller()
    start = arm.tool_pose
    for _ in range(30):
        arm.set_twist([0, 0.1, 0, 0, 0, 0])
        arm.sleep(1 / 30)
    assert arm.now() == pytest.approx(1.0)
    arm.set_twist(np.zeros(6))
    arm.sleep(1)
    assert distance(arm.tool_pose, start) == pytest.approx(0.1, abs=0.003)


def test_the_speed_scale_slows_a_move_and_zero_pauses_it():
    arm = Controller()
    handle = arm.move_j(H + 0.3, duration=2.0, wait=False)
    for _ in range(100):
        arm.step(speed_scale=0.5)
    assert handle.progress == pytest.approx(0.5, abs=0.03)
    results = [arm.step(speed_scale=0.0) for _ in range(50)]
    assert results[-1].status.state == "paused"
    assert not results[-1].velocities.any()


def test_commands_begin_from_the_first_measured_joints():
    arm = Controller()
    assert arm.step(joints=H + 0.4).joints == pytest.approx(H + 0.4)


def test_an_arm_that_lags_arrives_and_one_that_is_stuck_is_a_fault():
    arm = Controller()
    measured = H.copy()
    arm.step(joints=measured)
    with pytest.raises(Error, match="wait=False"):
        arm.move_j(H + 0.3)
    handle = arm.move_j(H + 0.3, wait=False)
    for _ in range(200):
        measured += 0.5 * (arm.step(joints=measured).joints - measured)
    assert handle.wait().error_code == Code.SUCCESS

    handle = arm.move_j(H - 0.3, wait=False)
    for _ in range(200):
        result = arm.step(joints=measured)
    with pytest.raises(MoveError) as fault:
        handle.wait()
    assert fault.value.code == Code.ROBOT_FAULT
    assert result.joints == pytest.approx(measured)
    assert result.status.reason == "robot"


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda arm: Controller("no such cell"), ConfigError, "no such cell"),
        (lambda arm: Controller(max_tcp_sped=1), ConfigError, "max_tcp_speed"),
        (lambda arm: Controller(urdf="topic"), ConfigError, "without ROS"),
        (lambda arm: arm.configure({"rate": 100}), ConfigError, "restart"),
        (lambda arm: arm.reset([0, 0]), InputError, "6"),
        (lambda arm: arm.step(joints=[np.nan] * 6), InputError, "finite"),
        (lambda arm: arm.step(speed_scale=-1), InputError, "speed_scale"),
        (lambda arm: arm.set_pose([0.3, np.nan, 0.3]), InputError, "finite"),
        (lambda arm: arm.move_l([0, 0, 0.1], relativ=True), InputError, "relative"),
        (lambda arm: arm.move_l([0, 0, 0.1], frame="nowhere"), MoveError, "nowhere"),
        (lambda arm: arm.move_l([2, 0, 0.4]), MoveError, "reach"),
    ],
)
def test_a_mistake_names_its_cause_and_moves_nothing(mistake, error, words):
    arm = Controller()
    with pytest.raises(error, match=words):
        mistake(arm)
    assert np.ptp([H, *steps(arm, 10)], axis=0).max() < 1e-12


def test_once_shut_down_it_takes_no_move_and_no_grip():
    arm = HostedController()
    arm.shut_down()
    for verb in (lambda: arm.move_j(H + 0.1), lambda: arm.gripper("close")):
        with pytest.raises(MoveError, match="shutting down"):
            verb()


def reachable(start, following):
    seen = {start}
    for _ in following:
        seen |= {after for state in seen for after in following[state]}
    return seen


def test_every_goal_can_end_and_every_link_can_stream_again():
    phases = move_goal.TRANSITIONS
    assert reachable(move_goal.GoalPhase.WAITING, phases) == set(move_goal.GoalPhase)
    assert all(move_goal.GoalPhase.ENDED in reachable(phase, phases) for phase in phases)

    links = {state: set() for state in robot_link.LinkState}
    for (state, _), after in robot_link.TRANSITIONS.items():
        links[state].add(after)
    assert reachable(robot_link.LinkState.CONNECTING, links) == set(links)
    assert all(robot_link.LinkState.STREAMING in reachable(state, links) for state in links)

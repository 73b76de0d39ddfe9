"""The real node commanding `ur5e_ik sim`, each in a process of its own."""

import json
import os
import signal
import time

import numpy as np
import pytest
from support import UR5E, H

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from peer import LATCHED
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionServer
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64MultiArray, String, UInt32
from std_srvs.srv import Trigger
from ur5e_ik.action import Gripper, MoveJ, MoveSequence
from ur5e_ik.msg import MoveStep, Status

OUTPUTS = ["stream_controller", "position_controller", "trajectory_controller"]
FAR = MoveJ.Goal(joints=(H + np.array([0, 0, 0, 0, 0, 6.0])).tolist(), speed=3.0, acceleration=5.0)

pytestmark = pytest.mark.alone


def wrist(peer):
    return peer.states[-1].position[5]


def ready(peer):
    peer.until(lambda: peer.status.state == Status.IDLE)


def discover_the_services(peer):
    """Beforehand, since that can take longer than a move."""
    peer.client(SetParameters, "ur5e_sim/set_parameters")
    peer.client(Trigger, "stop")


@pytest.fixture(params=OUTPUTS)
def robot(peer, request):
    peer.simulator = peer.run("sim")
    trips = peer.listen(UInt32, "ur5e_sim/guard_trips", LATCHED)
    peer.output = request.param
    ready(peer.start(output=request.param, depth=1))
    discover_the_services(peer)
    yield peer
    assert trips[-1].data == 0


def under_way(peer):
    start, goal = wrist(peer), FAR if wrist(peer) < 3 else MoveJ.Goal(joints=H.tolist(), speed=3.0, acceleration=5.0)
    handle = peer.send(goal)
    peer.until(lambda: abs(wrist(peer) - start) > 0.8)
    return handle


def test_a_move_survives_a_stall_the_slider_and_a_pause(robot):
    assert robot.states[-1].name[0] == "elbow_joint"
    assert robot.tool[:3, 3] == pytest.approx([0.4919, 0.1333, 0.4879])
    assert robot.node.count_publishers(f"{robot.namespace}/joint_states") == 1
    handle = under_way(robot)
    robot.process.send_signal(signal.SIGSTOP)
    robot.wait(0.06)
    robot.process.send_signal(signal.SIGCONT)
    robot.set("speed_slider", 50, "ur5e_sim")
    robot.until(lambda: "50%" in robot.status.message)
    robot.set("paused", True, "ur5e_sim")
    robot.until(lambda: robot.status.message == "the robot is paused")
    robot.set("speed_slider", 100, "ur5e_sim")
    robot.set("paused", False, "ur5e_sim")
    result = robot.resolve(handle.ending).result
    assert result.error_code == MoveJ.Result.SUCCESS, result.message
    robot.wait(0.05)
    assert wrist(robot) == pytest.approx(6.0, abs=1e-3)


@pytest.mark.parametrize("robot", ["stream_controller", "trajectory_controller"], indirect=True)
@pytest.mark.parametrize("held_up", ["process", "simulator"])
def test_short_stalls_at_full_speed_neither_trip_the_guard_nor_end_the_move(robot, held_up):
    handle, process = under_way(robot), getattr(robot, held_up)
    for seconds in (0.02, 0.025, 0.03, 0.035) * 2:
        process.send_signal(signal.SIGSTOP)
        time.sleep(seconds)
        process.send_signal(signal.SIGCONT)
        robot.wait(0.11)
    result = robot.resolve(handle.ending).result
    assert result.error_code == MoveJ.Result.SUCCESS, result.message


def test_faults_fail_the_goal_and_control_resumes(robot):
    diagnostics = robot.listen(DiagnosticArray, "/diagnostics")
    for fault, words in (("silent", "feedback_timeout"), ("blocked", "does not follow")):
        handle = under_way(robot)
        robot.set("fault", fault, "ur5e_sim")
        result = robot.resolve(handle.ending).result
        assert result.error_code == MoveJ.Result.ROBOT_FAULT
        assert words in result.message
        robot.wait(0.3)
        robot.set("fault", "absurd", "ur5e_sim")
        ready(robot)
        assert robot.move(MoveJ.Goal(joints=H.tolist(), speed=3.0, acceleration=5.0)).error_code == 0
        robot.set("fault", "none", "ur5e_sim")

    handle = under_way(robot)
    robot.set("program_running", False, "ur5e_sim")
    assert "program is stopped" in robot.resolve(handle.ending).result.message
    robot.until(lambda: diagnostics[-1].status[0].level == DiagnosticStatus.ERROR)
    assert robot.set("jog", (H + 0.5).tolist(), "ur5e_sim").successful
    robot.until(lambda: abs(wrist(robot) - 0.5) < 1e-6)  # unlike a real one, this jog can end before it is reported
    robot.set("program_running", True, "ur5e_sim")
    ready(robot)
    robot.wait(0.3)
    assert wrist(robot) == pytest.approx(0.5, abs=1e-6)


@pytest.mark.parametrize(
    ("robot", "previewed"), [("stream_controller", 0.16), ("trajectory_controller", 0.6)], indirect=["robot"]
)
def test_the_arm_stops_by_itself_if_the_controller_dies(robot, previewed):
    """It plays on for the seconds that were previewed, and then brakes."""
    under_way(robot)
    killed_at = wrist(robot)
    robot.process.kill()
    robot.until(lambda: abs(robot.states[-1].velocity[5]) < 1e-6)
    assert 0.3 < wrist(robot) - killed_at < 1.5 + FAR.speed * previewed


@pytest.mark.parametrize(
    ("robot", "ending"),
    [
        ("stream_controller", "protective stop"),
        ("trajectory_controller", "stop"),
        ("trajectory_controller", "shut down"),
        ("position_controller", "shut down"),
    ],
    indirect=["robot"],
)
def test_nothing_waits_in_the_robot_for_play(robot, ending):
    handle = under_way(robot)
    if ending == "protective stop":
        pytest.importorskip("ur_dashboard_msgs", reason="ur_dashboard_msgs is not installed")
        robot.set("safety_mode", 3, "ur5e_sim")
        assert ending in robot.resolve(handle.ending).result.message
        robot.wait(0.5)
        robot.set("safety_mode", 1, "ur5e_sim")
    else:
        robot.set("paused", True, "ur5e_sim")
        robot.until(lambda: robot.status.state == Status.PAUSED)
        if ending == "stop":
            robot.call(Trigger, "stop", Trigger.Request())
            robot.wait(0.6)
        else:
            robot.process.send_signal(signal.SIGINT)
            assert robot.finish(robot.process)[0] == 0
        assert robot.resolve(handle.ending).result.error_code == MoveJ.Result.STOPPED
    robot.wait(0.1)
    paused_at = wrist(robot)
    assert robot.set("paused", False, "ur5e_sim").successful
    robot.wait(0.7)
    assert wrist(robot) == pytest.approx(paused_at, abs=2e-4)


def test_without_the_packages_that_have_no_wheel_a_move_arrives_and_a_long_pause_fails_it(peer, tmp_path, monkeypatch):
    for package in ("control_msgs", "controller_manager_msgs", "ur_dashboard_msgs"):
        (tmp_path / "hidden").mkdir(exist_ok=True)
        (tmp_path / "hidden" / f"{package}.py").write_text("raise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "hidden"), prepend=os.pathsep)
    peer.run("sim")
    ready(peer.start(output="trajectory_controller", depth=1))
    discover_the_services(peer)
    assert peer.move(MoveJ.Goal(joints=(H + 0.2).tolist())).error_code == 0
    handle = under_way(peer)
    peer.set("paused", True, "ur5e_sim")
    assert "may be a protective stop" in peer.resolve(handle.ending).result.message


def test_before_the_first_play_the_status_says_to_press_it(peer):
    peer.run("sim", program_running="false")
    programs = peer.listen(Bool, "io_and_status_controller/robot_program_running", LATCHED)
    peer.start(output="stream_controller", depth=1)
    peer.until(lambda: "press play" in peer.status.message)
    assert programs == []
    peer.set("program_running", True, "ur5e_sim")
    ready(peer)


@pytest.mark.parametrize(
    ("output", "wanted", "active"),
    [
        ("trajectory_controller", "scaled_joint_trajectory_controller", "stream_controller"),
        ("position_controller", "forward_position_controller", "scaled_joint_trajectory_controller"),
        ("stream_controller", "stream_controller", "forward_position_controller"),
    ],
)
def test_for_an_inactive_controller_the_status_gives_the_command_that_activates_it(peer, output, wanted, active):
    pytest.importorskip("controller_manager_msgs", reason="controller_manager_msgs is not installed")
    peer.run("sim", active_controller=active)
    peer.start(output=output, activate_controller="false", depth=1)
    command = f"ros2 control switch_controllers --deactivate {active} --activate {wanted}"
    peer.until(lambda: peer.status.message.endswith(command))
    if output == "stream_controller":  # only once, since so new a robot is waited for
        assert command in peer.move(FAR).message
    peer.set("active_controller", wanted, "ur5e_sim")
    ready(peer)
    assert peer.move(MoveJ.Goal(joints=(H + 0.1).tolist())).error_code == 0


def test_a_controller_whose_report_is_discovered_late_is_given_time_to_send_one(peer):
    """DDS finds each topic by itself, at times seconds after the others."""
    messages = pytest.importorskip("control_msgs.msg", reason="control_msgs is not installed")
    topic = "scaled_joint_trajectory_controller/controller_state"
    peer.run("sim", "--ros-args", "-r", f"{topic}:=elsewhere", "--")
    ready(peer.start(output="trajectory_controller", depth=1))
    reports = peer.listen(messages.JointTrajectoryControllerState, "elsewhere", 1)
    discover_the_services(peer)
    handle = peer.send(MoveJ.Goal(joints=[*H[:5], 0.2], speed=0.1, acceleration=5.0))
    peer.until(lambda: wrist(peer) > 0.01)
    publisher = peer.publisher(messages.JointTrajectoryControllerState, topic)
    peer.set("paused", True, "ur5e_sim")
    peer.until(lambda: peer.status.state == Status.PAUSED)
    peer.set("paused", False, "ur5e_sim")
    result = peer.resolve(handle.ending).result
    assert result.error_code == MoveJ.Result.SUCCESS, result.message

    peer.until(lambda: "reports nothing" in peer.status.message)
    peer.node.create_timer(0.01, lambda: publisher.publish(reports[-1]))
    ready(peer)


def test_a_joint_whose_state_comes_slowly_in_a_message_of_its_own_is_merged_or_named(peer, arm):
    peer.process = peer.run("controller", output="position_controller", urdf=UR5E, feedback_timeout=0.5)
    peer.statuses = peer.listen(Status, "status", LATCHED)
    peer.listen(Float64MultiArray, "forward_position_controller/commands")
    states = peer.publisher(JointState, "joint_states", qos_profile_sensor_data)
    slow, *others = arm.joint_names
    peer.client(Trigger, "stop")  # now, since discovering it could outlast a goal's wait
    peer.node.create_timer(0.002, lambda: states.publish(JointState(name=others, position=H[1:].tolist())))
    peer.until(lambda: peer.statuses and f"waiting for {slow} on" in peer.status.message)

    # Until the robot is first ready, a goal waits for it, but not for long, and not beyond a stop.
    stay = MoveJ.Goal(joints=H.tolist())
    early = peer.send(stay)
    peer.call(Trigger, "stop", Trigger.Request())
    assert peer.resolve(early.ending).result.error_code == MoveJ.Result.STOPPED
    assert f"waiting for {slow} on" in peer.move(stay).message
    early = peer.send(MoveSequence.Goal(steps=[MoveStep(type="move_j", joints=H.tolist())]))
    timer = peer.node.create_timer(0.1, lambda: states.publish(JointState(name=[slow], position=[H[0]])))
    assert peer.resolve(early.ending).result.message == "arrived"

    ready(peer)
    timer.cancel()
    peer.until(lambda: f"no state of {slow} has come" in peer.status.message)
    late = peer.send(stay)
    timer.reset()
    assert peer.resolve(late.ending).result.error_code == MoveJ.Result.ROBOT_FAULT


def test_foreign_and_late_states_and_a_missing_listener(peer, arm):
    """The robot here is the test itself, with a prefix."""
    text = UR5E.read_text().replace('name="', 'name="left_').replace('link="', 'link="left_')
    peer.node.create_publisher(String, "robot_description", LATCHED).publish(String(data=text))
    peer.process = peer.run("controller", output="position_controller", joint_prefix="left_")
    peer.statuses = peer.listen(Status, "status", LATCHED)
    states = peer.publisher(JointState, "joint_states", qos_profile_sensor_data)
    own = JointState(name=[f"left_{name}" for name in arm.joint_names], position=H.tolist(), velocity=[np.nan] * 6)
    messages = [JointState(name=["finger"], position=[0.1]), JointState(name=arm.joint_names, position=[0.0] * 6)]
    peer.node.create_timer(0.005, lambda: [states.publish(message) for message in messages])
    peer.until(lambda: peer.statuses and "waiting for the arm's joints" in peer.status.message)
    messages.insert(0, own)
    peer.until(lambda: "--activate forward_position_controller" in peer.status.message)
    commands = peer.listen(Float64MultiArray, "forward_position_controller/commands")
    assert list(peer.until(lambda: commands)[0].data) == H.tolist()
    messages.remove(own)
    peer.until(lambda: "feedback_timeout" in peer.status.message)
    assert peer.status.reason == Status.ROBOT


@pytest.mark.parametrize("robot", ["position_controller"], indirect=True)
def test_the_gripper_alone_and_in_a_sequence(robot):
    result = robot.move(Gripper.Goal(width=0.05))
    assert (result.error_code, result.holding, result.width) == (0, False, pytest.approx(0.05))
    assert robot.move(Gripper.Goal(width=1.0)).error_code == Gripper.Result.INVALID_GOAL
    steps = [
        MoveStep(type="gripper", command="open"),
        MoveStep(type="move_j", joints=(H + 0.1).tolist(), blend_radius=0.1),
    ]
    steps += [MoveStep(type="gripper", command="close"), MoveStep(type="move_j", joints=H.tolist())]
    feedback = []
    assert robot.move(MoveSequence.Goal(steps=steps), feedback).error_code == 0
    assert list(dict.fromkeys(each.step for each in feedback)) == [0, 1, 2, 3]
    assert np.ptp([each.tcp_pose.pose.position.y for each in feedback if each.step == 2][1:]) < 1e-3


@pytest.mark.parametrize("kind", ["ParallelGripperCommand", "GripperCommand"])
def test_robotiqs_action_is_driven_in_its_own_units(peer, kind):
    action = getattr(pytest.importorskip("control_msgs.action", reason="control_msgs is not installed"), kind)
    asked = []

    def stall_halfway(handle):
        asked.append(np.ravel(handle.request.command.position)[0])
        handle.abort()
        reached = {"state": JointState(position=[0.7929 / 2])} if "Parallel" in kind else {"position": 0.7929 / 2}
        return action.Result(stalled=True, **reached)

    server = ActionServer(peer.node, action, "robotiq_gripper_controller/gripper_cmd", stall_halfway)
    peer.start().wait(1)
    result = peer.move(Gripper.Goal(command="close"))
    server.destroy()
    assert asked == [0.7929]
    assert (result.error_code, result.holding, result.width) == (0, True, pytest.approx(0.04525, abs=1e-5))


def pick(peer, *options):
    pytest.importorskip("mujoco", reason="the sim extra is not installed")
    process = peer.run("demo", "pick", *options)
    code = process.wait(120)
    return code, json.loads(process.log.read_text().splitlines()[-1])


@pytest.mark.parametrize("output", OUTPUTS[1:])
def test_the_pick_runs_in_lock_step_so_a_stalled_computer_only_slows_it(peer, output):
    pytest.importorskip("mujoco", reason="the sim extra is not installed")
    process = peer.run("demo", "pick", "--output", output)
    while process.poll() is None:
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.06)
        process.send_signal(signal.SIGCONT)
        time.sleep(0.12)
    result = json.loads(process.log.read_text().splitlines()[-1])
    assert (result["outcome"], result["guard_trips"]) == ("success", 0)
    assert result["time"] < 7


def test_the_can_is_picked_through_the_wrist_singularity(peer, tmp_path):
    code, result = pick(peer, "--can", "-0.0111", "0", "--record", "end.png")
    assert (code, result["outcome"], result["guard_trips"]) == (0, "success", 0)
    assert result["can_displacement"] == pytest.approx([0, 0, 0.22], abs=0.005)
    assert result["descent_drift"] < 1e-3
    # The wrist is level with the can's centre, over the bench, and its shape reaches 40 mm below its axis.
    assert result["least_clearance"] == pytest.approx(0.661 - 0.61 - 0.005 - 0.040, abs=0.001)
    assert (tmp_path / "end.png").stat().st_size > 1000


def test_the_supervisor_fails_a_bad_grasp(peer):
    code, result = pick(peer, "--miss", "0.085", "0")
    assert code == 1
    assert result["outcome"] in ("tipped", "pushed", "aborted")
    assert result["can_displacement"][2] < 0.1

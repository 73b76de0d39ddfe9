"""The real node, in a process of its own, over DDS."""

import contextlib
import signal
import time
from pathlib import Path

import numpy as np
import pytest
import yaml
from promises import check_promises
from support import ROOT, SEVEN, H, distance, off_segment, pose

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from action_msgs.msg import GoalStatus
from geometry_msgs.msg import Point, PointStamped, PoseStamped, TwistStamped
from nav_msgs.msg import Path as PathMessage
from peer import LATCHED, Peer, children, matrix, stamped
from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy, qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint
from ur5e_ik.action import MoveC, MoveJ, MoveL, MoveSequence
from ur5e_ik.msg import MoveStep, Status
from ur5e_ik.srv import SolveIK
from visualization_msgs.msg import Marker, MarkerArray

from ur5e_ik.ros.convert import to_time
from ur5e_ik.ros.polling import PolledSubscription
from ur5e_ik.settings import Settings

HOME = (0.4919, 0.1333, 0.4879)
FAR = (0.4919, -0.3667, 0.4879)
SUCCESS = MoveJ.Result.SUCCESS


def arrive(peer, position):
    peer.until(lambda: distance(peer.tool, pose(position)) < 1e-4 and peer.status.state == Status.IDLE)


def under_way(peer):
    handle = peer.send(MoveL.Goal(pose=stamped(FAR), speed=0.1))
    peer.until(lambda: peer.tool[1, 3] < 0.1)
    return handle


def test_setpoints_of_every_kind_move_the_arm(peer):
    peer.start()
    peer.publish("setpoint_pose", stamped((0.4, -0.1, 0.4), (0.707, -0.707, 0, 0)))
    arrive(peer, (0.4, -0.1, 0.4))
    peer.publish("setpoint_pose", stamped((0, 0, 0.1), (0, 0, 0, 1), "tcp"))
    arrive(peer, (0.4, -0.1, 0.3))

    poses = [stamped((0.4, -0.1 + 0.02 * k, 0.3)) for k in range(1, 6)]
    for k, message in enumerate(poses, start=1):
        message.header.stamp = (peer.node.get_clock().now() + Duration(seconds=0.1 * k)).to_msg()
    peer.publish("setpoint_trajectory", PathMessage(poses=poses))
    arrive(peer, (0.4, 0, 0.3))

    twist = TwistStamped()
    twist.header.frame_id, twist.twist.linear.z = "tool0", -0.1
    while peer.tool[2, 3] < 0.33:
        peer.publish("setpoint_twist", twist)
        peer.wait(0.02)
    peer.until(lambda: peer.status.reason == Status.TIMEOUT and peer.status.state == Status.IDLE)
    assert peer.tool[:2, 3] == pytest.approx([0.4, 0], abs=5e-4)

    peer.publish("setpoint_position", PointStamped(point=Point(x=0.3, y=0.3, z=0.5)))
    arrive(peer, (0.3, 0.3, 0.5))
    point = JointTrajectoryPoint(positions=H[::-1].tolist(), time_from_start=Duration(seconds=1.5).to_msg())
    peer.publish("joint_trajectory", JointTrajectory(joint_names=peer.states[-1].name[::-1], points=[point]))
    arrive(peer, HOME)
    check_promises(Settings(), peer.commands())


def test_bad_setpoints_are_dropped_with_a_status_and_a_warning(peer):
    peer.start()
    peer.publish("setpoint_pose", stamped((-0.4919, -0.1333, 0.4879), (1, 1, 0, 0), "base"))
    peer.until(lambda: peer.status.message == "at the setpoint")
    for message, words in [
        (stamped(FAR, frame="camera"), "'camera'"),
        (stamped(FAR, (0, 0, 0, 0)), "length zero"),
        (stamped(FAR, (np.nan, 0, 0, 1)), "orientation must be finite"),
        (stamped((np.inf, 0, 0)), "position must be finite"),
    ]:
        peer.publish("setpoint_pose", message)
        peer.until(lambda words=words: words in peer.status.message and peer.status.reason == Status.BAD_INPUT)
    assert peer.commands() == pytest.approx(np.tile(H, (len(peer.states), 1)), abs=1e-9)
    assert "dropped a message on setpoint_pose" in peer.process.log.read_text()


def test_a_best_effort_publisher_is_heard(peer):
    publisher = peer.start().publisher(PoseStamped, "setpoint_pose", qos_profile_sensor_data)
    peer.node.create_timer(0.1, lambda: publisher.publish(stamped((0.4, 0, 0.4))))
    arrive(peer, (0.4, 0, 0.4))
    assert peer.status.position_error < 1e-4


def test_every_action_moves_reports_and_refuses(peer):
    peer.start()
    feedback = []
    assert peer.move(MoveJ.Goal(joints=(H + 0.2).tolist()), feedback).error_code == SUCCESS
    assert peer.q == pytest.approx(H + 0.2)
    assert 0 <= feedback[0].progress < feedback[-1].progress <= 1
    assert feedback[0].time_remaining > feedback[-1].time_remaining
    assert distance(matrix(feedback[-1].tcp_pose.pose), peer.tool) < 0.02
    assert peer.move(MoveJ.Goal(pose=stamped(HOME))).error_code == SUCCESS
    assert peer.move(MoveL.Goal(pose=stamped((0, -0.1, 0), (0, 0, 0, 1)), relative=True)).error_code == SUCCESS
    arc = MoveC.Goal(via=Point(x=0.54, y=0.08, z=0.4879), pose=stamped(HOME, (0, 0, 0, 1)), keep_orientation=True)
    assert peer.move(arc).error_code == SUCCESS
    assert peer.q == pytest.approx(H, abs=1e-6)

    steps = [MoveStep(type="move_l", pose=stamped((0.4, 0, 0.4)), blend_radius=0.03)]
    steps.append(MoveStep(type="move_j", joints=H.tolist()))
    feedback.clear()
    assert peer.move(MoveSequence.Goal(steps=steps), feedback).error_code == SUCCESS
    assert (feedback[0].step, feedback[-1].step) == (0, 1)
    for goal, code, words in [
        (MoveSequence.Goal(steps=[*steps, MoveStep(type="movel")]), "INVALID_GOAL", "step 2: the type 'movel'"),
        (MoveJ.Goal(), "INVALID_GOAL", "empty"),
        (MoveL.Goal(pose=stamped(HOME, frame="camera")), "UNKNOWN_FRAME", "camera"),
        (MoveL.Goal(pose=stamped((0.95, 0, 0.2), (0, 0, 0, 1))), "UNREACHABLE", "keep_orientation"),
    ]:
        ending = peer.resolve(peer.send(goal).ending)
        assert (ending.status, ending.result.error_code) == (GoalStatus.STATUS_ABORTED, getattr(MoveJ.Result, code))
        assert words in ending.result.message
    check_promises(Settings(), peer.commands())


def test_two_hundred_short_goals_all_get_their_result(peer):
    peer.start()
    handles = []
    for k in range(200):
        handles.append(peer.send(MoveJ.Goal(joints=(H + 1e-4 * (k % 2)).tolist())))
        if k % 50 == 49:
            time.sleep(0.5)  # a busy client: the results pile up in its queue, which has ROS's default depth
    results = [peer.resolve(handle.ending).result for handle in handles]
    assert all(result.message and result.error_code in (SUCCESS, MoveJ.Result.PREEMPTED) for result in results)
    assert results[-1].error_code == SUCCESS


@pytest.mark.parametrize("how", ["cancel", "stop", signal.SIGINT, signal.SIGTERM])
def test_every_way_to_halt_brakes_on_the_line_and_delivers_the_result(peer, how):
    handle = under_way(peer.start())
    worker = children(peer.process)[0]
    peer.publish("setpoint_pose", stamped((0.3, 0.3, 0.3)))
    if how == "cancel":
        handle.cancel_goal_async()
    elif how == "stop":
        assert peer.call(Trigger, "stop", Trigger.Request()).success
    else:
        peer.process.send_signal(how)
    ending = peer.resolve(handle.ending)
    assert ending.status == (GoalStatus.STATUS_CANCELED if how == "cancel" else GoalStatus.STATUS_ABORTED)
    assert ending.result.error_code == (MoveL.Result.CANCELED if how == "cancel" else MoveL.Result.STOPPED)
    peer.wait(0.3)
    tools = np.array([matrix(message.pose)[:3, 3] for message in peer.poses])
    assert off_segment(tools, np.array(HOME), np.array(FAR)).max() < 1e-4
    assert not any(peer.states[-1].velocity)
    check_promises(Settings(), peer.commands())
    if isinstance(how, signal.Signals):
        assert peer.process.wait(10) == 0
        assert not Path(f"/proc/{worker}").exists()


def test_the_override_is_live_and_the_rate_is_not(peer):
    under_way(peer.start())
    assert peer.set("speed_override", 0).successful
    peer.until(lambda: peer.status.state == Status.PAUSED and not any(peer.states[-1].velocity))
    assert "from 0 to 100" in peer.set("speed_override", 120.0).reason
    assert "restart" in peer.set("rate", 100.0).reason


def test_solve_ik_answers_without_moving(peer, arm):
    peer.start()
    answer = peer.call(SolveIK, "solve_ik", SolveIK.Request(pose=stamped((0.3, -0.3, 0.2))))
    assert (answer.error_code, answer.joint_names) == (SUCCESS, arm.joint_names)
    assert arm.fk(answer.joints) == pytest.approx(pose((0.3, -0.3, 0.2)))
    for position, code in (((2, 0, 0), SolveIK.Response.UNREACHABLE), ((0.5, 0, -0.1), SolveIK.Response.KEEP_OUT)):
        assert peer.call(SolveIK, "solve_ik", SolveIK.Request(pose=stamped(position))).error_code == code
    assert peer.q == pytest.approx(H)


def test_the_rviz_configuration_matches_the_live_node(peer):
    view = yaml.safe_load((ROOT / "rviz" / "ur5e_ik.rviz").read_text())["Visualization Manager"]
    peer.start()
    peer.publish("setpoint_pose", stamped((0.4, 0, 0.4)))
    arrive(peer, (0.4, 0, 0.4))
    assert peer.move(MoveL.Goal(pose=stamped(FAR), dry_run=True)).error_code == SUCCESS
    expected = {
        "marker": {"tool"},
        "setpoint": {"goal"},
        "markers": {"path", "trail", "keep_out/floor"},
        "annotations": {"status", "goal_axes", "tool_point"},
    }
    drawn = {}
    for display in (display for display in view["Displays"] if display["Class"].endswith(("/Marker", "/MarkerArray"))):
        topic, is_array = display["Topic"], display["Class"].endswith("Array")
        publisher, *_ = peer.node.get_publishers_info_by_topic(f"{peer.namespace}/{topic['Value']}")
        assert (
            publisher.qos_profile.durability == DurabilityPolicy[topic["Durability Policy"].upper().replace(" ", "_")]
        )
        assert publisher.qos_profile.reliability == ReliabilityPolicy[topic["Reliability Policy"].upper()]
        received = peer.listen(MarkerArray if is_array else Marker, topic["Value"], LATCHED)

        def added(received=received, is_array=is_array):
            markers = [marker for message in received for marker in (message.markers if is_array else [message])]
            return {marker.ns: marker for marker in markers if marker.action == Marker.ADD}

        peer.until(lambda added=added, topic=topic: set(added()) == expected[topic["Value"]])
        drawn |= added()
    (clicks,) = (tool["Topic"]["Value"] for tool in view["Tools"] if tool["Class"].endswith("PublishPoint"))
    (listener,) = peer.node.get_subscriptions_info_by_topic(f"{peer.namespace}/{clicks}")
    assert listener.topic_type == "geometry_msgs/msg/PointStamped"
    assert set(drawn) == set().union(*expected.values())
    assert drawn.pop("tool_point").header.frame_id == "tcp"
    assert min(drawn["tool"].scale.x, drawn["goal"].scale.x) > 0.08  # wider than the wrist, which would hide them
    assert {marker.header.frame_id for marker in drawn.values()} == {view["Global Options"]["Fixed Frame"]}
    assert 0 < drawn["keep_out/floor"].color.a < 1
    assert drawn["path"].points[-1].y == pytest.approx(FAR[1])
    assert distance(matrix(drawn["goal"].pose), pose((0.4, 0, 0.4))) < 1e-9


def test_parameters_override_the_config_and_lists_may_mix_integers(peer, tmp_path):
    (tmp_path / "p.yaml").write_text("/**:\n  ros__parameters:\n    tcp_offset: [0, 0, 0.1, 0, 0, 0]\n    rate: 40\n")
    peer.start("--config", "lab", "--ros-args", "--params-file", "p.yaml", mount="[0, 0, 1.5, 0, 0, 0]")
    assert peer.tool[:3, 3] == pytest.approx([0.8172, 0.3329, 1.5628])


def test_the_model_can_come_from_a_latched_topic(peer):
    peer.node.create_publisher(String, "robot_description", LATCHED).publish(String(data=SEVEN.read_text()))
    assert len(peer.start(urdf="topic").q) == 7


@pytest.mark.parametrize(
    ("parameters", "words"),
    [({"rate": -5}, "rate is -5"), ({"urdf": "absent.urdf"}, "absent.urdf"), ({"tip_link": "tol0"}, "mean 'tool0'")],
)
def test_a_bad_set_up_stops_with_one_line(peer, parameters, words):
    process = peer.run("controller", **parameters)
    assert process.wait(30) == 1
    (line,) = process.log.read_text().splitlines()
    assert words in line


def test_an_inbox_keeps_the_newest_message_from_the_executor(peer):
    """Pins `handle.take_message`, which rclpy does not promise to keep."""
    inbox = PolledSubscription(peer.node, String, "words")
    for word in ("old", "new"):
        peer.publish("words", String(data=word))
    peer.wait(0.3)
    message, age = inbox.take()
    assert message.data == "new"
    assert age > 0.1
    assert inbox.take() is None


def test_obstacles_are_added_moved_and_removed_at_run_time(peer):
    scenes = peer.start().listen(MarkerArray, "markers", LATCHED)

    def drawn(name):
        return [marker for marker in scenes[-1].markers if marker.ns == name] if scenes else []

    across = MoveJ.Goal(joints=[-1.1, *H[1:]], speed=3.0, acceleration=5.0)
    assert peer.set("keep_out_boxes.wall", "[0.6, -0.15, 0.3, 0.7, 0.02, 0.6]").successful  # as ros2 param set sends it
    assert peer.until(lambda: drawn("keep_out/wall"))[0].scale.z == 0.6
    assert "the keep-out box 'wall'" in peer.move(across).message
    across.plan_around = True
    assert peer.move(across).error_code == 0

    assert peer.set("keep_out_boxes.wall", [0.6, 0.5, 0.3, 0.7, 0.02, 0.6]).successful
    peer.until(lambda: drawn("keep_out/wall")[0].pose.position.y == 0.5)
    assert peer.set("held_objects.can", [0.0, 0.0, 0.1, 0.0, 0.0, 0.2, 0.03]).successful
    assert {marker.header.frame_id for marker in peer.until(lambda: drawn("tool/can"))} == {"tcp"}
    assert peer.set("keep_out_boxes.wall", False).successful
    peer.until(lambda: drawn("keep_out/wall")[0].action == Marker.DELETE)
    assert "did you mean 'keep_out_boxes'" in peer.set("keep_out_box.wall", [1.0] * 6).reason


def test_many_obstacles_are_not_sent_again_with_the_trail_and_are_still_latched(peer, tmp_path):
    (tmp_path / "many.yaml").write_text("".join(f"keep_out_spheres.s{k}: [{k}, 3, 0, 0.1]\n" for k in range(100)))
    assert peer.start("--config", "many.yaml").move(MoveL.Goal(pose=stamped((0.45, 0.1, 0.4)))).error_code == SUCCESS
    scenes = peer.listen(MarkerArray, "markers", LATCHED)
    peer.until(lambda: {len(scene.markers) for scene in scenes} == {101, 2})


def test_a_simulated_clock_that_pauses_or_jumps_does_not_jump_the_arm(peer):
    from rosgraph_msgs.msg import Clock

    peer.process, now = peer.run("controller", use_sim_time=True), 1000.0
    clock = peer.publisher(Clock, "/clock")

    def run_clock(seconds):
        nonlocal now
        for _ in range(round(seconds / 0.01)):
            now += 0.01
            clock.publish(Clock(clock=to_time(now)))
            peer.wait(0.005)

    peer.states = peer.listen(JointState, "joint_states")
    peer.until(lambda: run_clock(0.1) or peer.states)
    goal = peer.send(MoveJ.Goal(joints=[2.0, *H[1:]]))
    peer.until(lambda: run_clock(0.1) or peer.q[0] > 0.3)
    peer.wait(0.3)
    count = len(peer.states)
    peer.wait(0.3)
    assert len(peer.states) == count
    for jump in (100.0, -500.0, 0.5, -0.5):
        now, before = now + jump, peer.q[0]
        peer.until(lambda before=before: run_clock(0.06) or peer.q[0] > before + 0.02)
    peer.until(lambda: run_clock(0.1) or goal.ending.done())
    assert goal.ending.result().result.error_code == SUCCESS
    check_promises(Settings(), peer.commands())


def test_two_controllers_in_two_namespaces_do_not_disturb_each_other(peer, tmp_path):
    (tmp_path / "other").mkdir()
    with contextlib.closing(Peer(tmp_path / "other")) as other:
        other.process = other.run("controller")
        moving = peer.start().send(MoveJ.Goal(joints=[0.5, *H[1:]], speed=0.3))
        other.watch().call(Trigger, "stop", Trigger.Request())
        assert other.set("speed_override", 0.0).successful
        assert other.set("keep_out_planes.wall", [0.0, 1.0, 0.0, -0.2]).successful
        assert peer.resolve(moving.ending).result.error_code == SUCCESS
        other.wait(0.2)
        assert np.array_equal(np.unique(other.commands(), axis=0), [H])

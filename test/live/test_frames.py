"""Frames that come by TF, and those that the node broadcasts."""

import re
import signal
import sys

import pytest
from support import UR5E, H, distance, pose

pytest.importorskip("tf2_ros", reason="tf2_ros is not installed")

from geometry_msgs.msg import TransformStamped
from peer import LATCHED, stamped
from rclpy.duration import Duration
from rclpy.serialization import serialize_message
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage
from ur5e_ik.action import MoveJ, MoveL, MoveSequence
from ur5e_ik.msg import MoveStep, Status
from ur5e_ik.srv import SolveIK

from ur5e_ik.errors import Code
from ur5e_ik.ros.convert import to_time
from ur5e_ik.ros.node.tf_thinning import Thinner

# Every frame of these tests stands 0.4 m along x from its parent.
IN_CAMERA = stamped((0, 0, 0.3), frame="camera")
IN_WORLD = pose((0.4, 0, 0.3))


def transform(peer, child, parent="base_link", age=0.0):
    frame = TransformStamped(child_frame_id=child)
    frame.header.frame_id = parent
    frame.header.stamp = (peer.node.get_clock().now() - Duration(seconds=age)).to_msg()
    frame.transform.translation.x = 0.4
    return TFMessage(transforms=[frame])


def broadcast(peer, child, rate, **options):
    publisher = peer.node.create_publisher(TFMessage, "tf", 100)
    return peer.node.create_timer(1 / rate, lambda: publisher.publish(transform(peer, child, **options)))


def broadcast_static(peer, child, **options):
    publisher = peer.node.create_publisher(TFMessage, "tf_static", LATCHED)
    publisher.publish(transform(peer, child, **options))
    peer.until(lambda: publisher.get_subscription_count() and publisher.wait_for_all_acked(Duration(seconds=1)))


def listeners(peer):
    return peer.node.count_subscribers(f"{peer.namespace}/tf")


def solve(peer, target=IN_CAMERA):
    return peer.call(SolveIK, "solve_ik", SolveIK.Request(pose=target))


def serialized(seconds, *children):
    frames = [TransformStamped(child_frame_id=child) for child in children]
    for frame in frames:
        frame.header.frame_id = frame.child_frame_id[1:]
        frame.header.stamp = to_time(seconds)
    return serialize_message(TFMessage(transforms=frames))


@pytest.mark.parametrize("length", range(1, 10))
def test_thinning_keeps_the_last_of_every_20_ms_and_all_of_a_rare_frame(length):
    shared = "x" * length  # every alignment of the fields that follow it
    fast = [serialized(5 + 0.002 * cycle, shared, "fast") for cycle in range(100)]
    rare = serialized(5.1, shared, "rare")
    thinner = Thinner()
    passed = [thinner.add(message) for message in (*fast[:55], rare, *fast[55:])]
    assert {*filter(None, passed), *thinner.flush()} == {rare, *fast[9::10]}


def test_what_cannot_be_thinned_gets_through():
    message = serialized(5, "camera")
    for unreadable in (b"\x00\x00" + message[2:], message[:10]):
        assert Thinner().add(unreadable) == unreadable


def test_tf_is_left_alone_until_a_frame_needs_it(peer):
    broadcast_static(peer.start(), "camera")
    assert peer.move(MoveL.Goal(pose=IN_CAMERA)).error_code == 0
    assert solve(peer, stamped((0.4, 0, 0.3), frame="base_link")).error_code == 0
    assert listeners(peer) == 0
    assert peer.move(MoveL.Goal(pose=stamped((0, 0, 0.3), frame="nowhere"))).error_code == Code.UNKNOWN_FRAME
    assert solve(peer, stamped((0, 0, 0.3), frame="nowhere")).error_code == Code.UNKNOWN_FRAME
    assert listeners(peer) == 1


@pytest.mark.parametrize("first", ["goal", "sequence", "setpoint", "solve_ik"])
def test_the_first_use_of_a_slow_frame_works_among_fast_ones(peer, first):
    peer.start()
    broadcast(peer, "tool0_controller", 500)
    broadcast(peer, "camera", 1)
    if first == "goal":
        assert peer.move(MoveL.Goal(pose=IN_CAMERA)).error_code == 0
    elif first == "sequence":
        assert peer.move(MoveSequence.Goal(steps=[MoveStep(type="move_l", pose=IN_CAMERA)])).error_code == 0
    elif first == "setpoint":
        peer.publish("setpoint_pose", IN_CAMERA)
    else:
        assert peer.move(MoveJ.Goal(joints=solve(peer).joints)).error_code == 0
    peer.until(lambda: distance(peer.tool, IN_WORLD) < 1e-4)


def test_a_frame_is_taken_at_the_goals_stamp(peer):
    peer.start()
    solve(peer)
    publisher = peer.publisher(TFMessage, "tf")
    earlier = transform(peer, "camera", age=1.0)
    later = transform(peer, "camera")
    later.transforms[0].transform.translation.x = 0.5
    publisher.publish(earlier)
    publisher.publish(later)
    peer.until(lambda: publisher.wait_for_all_acked(Duration(seconds=1)))
    target = stamped((0, 0, 0.3), frame="camera")
    target.header.stamp = earlier.transforms[0].header.stamp
    assert peer.move(MoveL.Goal(pose=target)).error_code == 0
    peer.until(lambda: distance(peer.tool, IN_WORLD) < 1e-4)


@pytest.mark.parametrize(
    ("how", "code"),
    [("cancel", Code.CANCELED), ("stop", Code.STOPPED), ("newer goal", Code.PREEMPTED), ("shut down", Code.STOPPED)],
)
def test_a_goal_that_waits_for_its_frame_can_be_called_off(peer, how, code):
    stay = MoveJ.Goal(joints=H.tolist())
    peer.start().move(stay)
    peer.call(Trigger, "stop", Trigger.Request())
    handle = peer.send(MoveL.Goal(pose=IN_CAMERA))
    if how == "cancel":
        peer.resolve(handle.cancel_goal_async())
    elif how == "stop":
        peer.call(Trigger, "stop", Trigger.Request())
    elif how == "newer goal":
        peer.send(stay)
    else:
        peer.process.send_signal(signal.SIGINT)
    broadcast(peer, "camera", 50)
    assert peer.resolve(handle.ending).result.error_code == code
    peer.wait(0.5)
    assert peer.q == pytest.approx(H)


@pytest.mark.parametrize("how", ["stop", "newer setpoint", "goal"])
def test_a_setpoint_that_waits_for_its_frame_can_be_called_off(peer, how):
    peer.start().publish("setpoint_pose", IN_CAMERA)
    peer.until(lambda: listeners(peer))
    if how == "stop":
        peer.call(Trigger, "stop", Trigger.Request())
    elif how == "newer setpoint":
        peer.publish("setpoint_pose", peer.poses[-1])
    else:
        peer.move(MoveJ.Goal(joints=H.tolist()))
    broadcast(peer, "camera", 50)
    assert solve(peer).error_code == 0
    peer.wait(0.5)
    assert peer.q == pytest.approx(H, abs=1e-4)


def test_a_setpoint_whose_frame_never_comes_is_dropped_with_a_complaint(peer):
    peer.start().publish("setpoint_pose", IN_CAMERA)
    peer.until(lambda: peer.status.reason == Status.BAD_INPUT)
    assert "TF does not connect it" in peer.status.message


def publish_once(peer, child, **options):
    """On /tf, to a node that is made to listen first."""
    solve(peer)
    publisher = peer.publisher(TFMessage, "tf")
    publisher.publish(transform(peer, child, **options))
    peer.until(lambda: publisher.wait_for_all_acked(Duration(seconds=1)))


def stated_age(message):
    return float(re.search(r"frame 'camera' is ([\d.]+) s old", message)[1])


@pytest.mark.parametrize("silent", ["camera", "stand"])
def test_a_frame_whose_publisher_fell_silent_is_used_with_a_warning(peer, silent):
    publish_once(peer.start(), silent, age=13.0)
    if silent == "stand":
        broadcast_static(peer, "camera", parent="stand")
    target = stamped((-0.4 * (silent == "stand"), 0, 0.3), frame="camera")
    result = peer.move(MoveL.Goal(pose=target))
    assert (result.error_code, result.message.partition(";")[0]) == (0, "arrived")
    assert 13.0 <= stated_age(result.message) < 60.0
    assert stated_age(peer.process.log.read_text()) >= 13.0
    assert stated_age(solve(peer, target).message) >= 13.0
    assert peer.move(MoveJ.Goal(joints=H.tolist())).message == "arrived"


def test_setpoints_in_such_a_frame_are_followed_with_few_warnings(peer):
    publish_once(peer.start(), "camera", age=13.0)
    for _ in range(20):
        peer.publish("setpoint_pose", IN_CAMERA)
        peer.wait(0.03)
    peer.until(lambda: any("s old" in status.message for status in peer.statuses))
    peer.until(lambda: distance(peer.tool, IN_WORLD) < 1e-4)
    assert 1 <= peer.process.log.read_text().count("s old") < 10


def test_a_frame_too_old_to_be_placed_is_refused_with_its_age(peer):
    publish_once(peer.start(), "camera", parent="wrist", age=13.0)
    broadcast(peer, "wrist", 50)
    peer.wait(0.2)
    result = peer.move(MoveL.Goal(pose=IN_CAMERA))
    assert result.error_code == Code.UNKNOWN_FRAME
    assert stated_age(result.message) >= 13.0


def test_static_and_live_frames_bring_no_warning(peer):
    broadcast_static(peer.start(), "fixture", age=1000.0)
    broadcast(peer, "camera", 50)
    for frame in ("fixture", "camera"):
        assert peer.move(MoveL.Goal(pose=stamped((0, 0, 0.3), frame=frame), dry_run=True)).error_code == 0
        assert solve(peer, stamped((0, 0, 0.3), frame=frame)).message == "solved"
    assert "s old" not in peer.process.log.read_text()


def start_arm(peer, prefix, namespace, tf_static):
    """A controller with the driver's prefixed model. Returns the parent of each frame that it broadcasts."""
    urdf = peer.folder / f"{prefix}.urdf"
    urdf.write_text(re.sub(r'(<link name="|<joint name="| link=")', rf"\1{prefix}", UR5E.read_text()))
    heard = peer.listen(TFMessage, tf_static, LATCHED)
    words = ["-r", f"__ns:={namespace}", "-r", f"/tf_static:={tf_static}"]
    words += ["-p", f"urdf:={urdf}", "-p", f"joint_prefix:={prefix}"]
    peer.spawn(sys.executable, "-m", "ur5e_ik", "controller", "--ros-args", *words)

    def own():
        parents = [{each.child_frame_id: each.header.frame_id for each in message.transforms} for message in heard]
        return next((each for each in parents if f"{prefix}base_link" in each), None)

    return peer.until(own)


def test_two_arms_with_prefixes_share_one_tree(peer):
    for side in ("left", "right"):
        parents = start_arm(peer, f"{side}_", f"{peer.namespace}/{side}", f"{peer.namespace}/tf_static")
        assert parents == {f"{side}_base_link": "world", f"{side}_tcp": f"{side}_tool0"}


@pytest.mark.parametrize("in_namespace", [False, True])
def test_the_arm_that_owns_the_tree_keeps_the_bare_name_too(peer, in_namespace):
    namespace = peer.namespace if in_namespace else ""
    parents = start_arm(peer, "left_", namespace or "/", f"{namespace}/tf_static")
    assert parents == {"left_base_link": "world", "left_tcp": "left_tool0", "tcp": "left_tcp"}


def test_own_frames_and_the_tool_point_are_broadcast_as_they_change(peer):
    heard = peer.listen(TFMessage, "tf_static", LATCHED)
    peer.start(**{"tools.pin.point": [0.0, 0.0, 0.1], "frames.jig": [0.1, 0.0, 0.0]})

    def heights():
        return {each.child_frame_id: each.transform.translation.z for each in heard[-1].transforms} if heard else {}

    peer.until(lambda: heights().get("jig") == 0.0)
    assert peer.set("frames.jig", [0.1, 0.0, 0.4]).successful
    assert peer.set("tool", "pin").successful
    peer.until(lambda: (heights()["jig"], heights()["tcp"]) == (0.4, 0.1))
    assert peer.set("frames.jig", False).successful
    assert "has been removed" in peer.move(MoveL.Goal(pose=stamped((0.3, 0, 0), frame="jig"))).message

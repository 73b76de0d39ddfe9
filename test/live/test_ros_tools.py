"""With the ROS packages that have no wheels. Each test skips where its package is missing."""

import importlib.util
import shutil

import pytest
import yaml
from support import ROOT, H, distance, pose
from two_arm_cell import two_arms

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from ament_index_python.packages import get_packages_with_prefixes
from geometry_msgs.msg import PoseStamped, TransformStamped
from peer import LATCHED, matrix, stamped
from ur5e_ik.action import MoveL

needs_ros2 = pytest.mark.skipif(not shutil.which("ros2"), reason="the ros2 command is not installed")


def launch_nodes(file, **arguments):
    """The nodes that a launch file would start, by executable."""
    pytest.importorskip("launch_ros", reason="launch_ros is not installed")
    from launch.utilities import perform_substitutions
    from launch_ros.utilities import evaluate_parameters

    from launch import LaunchContext

    spec = importlib.util.spec_from_file_location("launch_file", ROOT / "launch" / file)
    module, context = importlib.util.module_from_spec(spec), LaunchContext()
    spec.loader.exec_module(module)
    context.launch_configurations.update(arguments)
    nodes = [node for entity in module.generate_launch_description().entities for node in entity.execute(context) or []]
    return {
        node.node_executable: (
            [perform_substitutions(context, word) for word in node.cmd[1:3]],
            {name: v for group in evaluate_parameters(context, node._Node__parameters) for name, v in group.items()},
            node._Node__remappings,
        )
        for node in nodes
    }


def test_the_launch_file_gives_each_node_what_it_needs():
    nodes = launch_nodes("ur5e_ik.launch.py", config="lab")
    assert nodes["controller"][1] == {"config": "lab"}
    assert '<joint name="elbow_joint"' in nodes["robot_state_publisher"][1]["robot_description"]
    assert '<link name="forearm_link_visual_1"' in nodes["robot_state_publisher"][1]["robot_description"]
    assert nodes["rviz2"][0][1].endswith("ur5e_ik.rviz")
    assert set(launch_nodes("ur5e_ik.launch.py", rviz="false", robot_state_publisher="False")) == {"controller"}


@pytest.mark.parametrize("file", ["ur5e_ik.launch.py", "ur_driver.launch.py"])
def test_one_launch_argument_turns_servos_interface_on(file):
    assert launch_nodes(file, servo="true")["controller"][1]["servo"] is True
    assert "servo" not in launch_nodes(file)["controller"][1]


def test_the_launch_file_for_the_driver_leaves_the_model_to_it():
    nodes = launch_nodes("ur_driver.launch.py", joint_prefix="left_")
    assert set(nodes) == {"controller", "handle", "rviz2"}
    assert nodes["controller"][1] == {"output": "trajectory_controller", "joint_prefix": "left_"}


@pytest.mark.parametrize(
    ("in_file", "argument", "used"),
    [
        ("position_controller", "", "position_controller"),
        ("position_controller", "stream_controller", "stream_controller"),
        ("joint_states", "", "trajectory_controller"),
    ],
)
def test_the_output_in_the_file_wins_unless_the_argument_is_given(tmp_path, in_file, argument, used):
    (tmp_path / "cell.yaml").write_text(f"output: {in_file}")
    nodes = launch_nodes("ur_driver.launch.py", config=str(tmp_path / "cell.yaml"), output=argument)
    assert nodes["controller"][1]["output"] == used


@pytest.mark.parametrize(("file", "has_own_tf"), [("ur5e_ik.launch.py", True), ("ur_driver.launch.py", False)])
def test_in_a_namespace_tf_stays_where_the_driver_publishes_it(file, has_own_tf):
    nodes = launch_nodes(file, namespace="left")
    assert {bool(remappings) for _, _, remappings in nodes.values()} == {has_own_tf}


@needs_ros2
def test_launch_then_drive_from_the_command_line(peer):
    publisher = f"robot_state_publisher:={'robot_state_publisher' in get_packages_with_prefixes()}"
    space = peer.namespace
    peer.spawn("ros2", "launch", "-n", "ur5e_ik", "ur5e_ik.launch.py", "rviz:=false", publisher, f"namespace:={space}")
    peer.watch()
    for action, kind, goal in [
        ("move_j", "MoveJ", "{joints: [0.3, -1.57, 1.57, -1.57, -1.57, 0]}"),
        ("move_l", "MoveL", "{pose: {pose: {position: {x: 0.4, y: 0, z: 0.4}}}, keep_orientation: true}"),
    ]:
        sender = peer.spawn("ros2", "action", "send_goal", f"{space}/{action}", f"ur5e_ik/action/{kind}", goal)
        peer.until(lambda sender=sender: sender.poll() is not None)
        assert "SUCCEEDED" in sender.log.read_text()
    setpoint = "{pose: {position: {x: 0.4, y: -0.2, z: 0.3}, orientation: {x: 1, y: -1, w: 0}}}"
    peer.spawn("ros2", "topic", "pub", "--once", f"{space}/setpoint_pose", "geometry_msgs/msg/PoseStamped", setpoint)
    peer.until(lambda: abs(peer.tool - pose((0.4, -0.2, 0.3))).max() < 1e-4)


@needs_ros2
def test_ros2_run_starts_the_controller(peer):
    peer.spawn("ros2", "run", "ur5e_ik", "controller", "--ros-args", "-r", f"__ns:={peer.namespace}")
    assert peer.watch().q == pytest.approx(H)


def test_tf_frames_are_used_and_only_the_added_ones_are_broadcast(peer):
    pytest.importorskip("tf2_ros", reason="tf2_ros is not installed")
    from tf2_msgs.msg import TFMessage

    broadcast = peer.start(mount="[0, 0, 0.1, 0, 0, 0]").listen(TFMessage, "tf_static", LATCHED)
    frames = peer.until(lambda: broadcast)[0].transforms
    assert [(frame.header.frame_id, frame.child_frame_id) for frame in frames] == [
        ("world", "base_link"),
        ("tool0", "tcp"),
    ]

    camera = TransformStamped(child_frame_id="camera")
    camera.header.frame_id, camera.transform.translation.x = "base_link", 0.4
    peer.node.create_publisher(TFMessage, "tf_static", LATCHED).publish(TFMessage(transforms=[camera]))
    peer.until(lambda: peer.move(MoveL.Goal(pose=stamped((0, 0, 0.3), frame="camera"))).error_code == 0)
    assert distance(peer.tool, pose((0.4, 0, 0.4))) < 1e-6
    peer.publish("setpoint_pose", stamped((0, 0.1, 0.3), frame="camera"))
    peer.until(lambda: distance(peer.tool, pose((0.4, 0.1, 0.4))) < 1e-4)


def test_the_interactive_marker_rides_on_the_tool_and_sends_setpoints(peer):
    pytest.importorskip("interactive_markers", reason="interactive_markers is not installed")
    from visualization_msgs.msg import InteractiveMarkerFeedback
    from visualization_msgs.srv import GetInteractiveMarkers

    def markers():
        return peer.call(
            GetInteractiveMarkers, "handle/get_interactive_markers", GetInteractiveMarkers.Request()
        ).markers

    peer.start().run("handle")
    (marker,) = peer.until(markers)
    assert len(marker.controls) == 6
    assert peer.move(MoveL.Goal(pose=stamped((0.45, 0.1, 0.45)))).error_code == 0
    peer.until(lambda: markers()[0].pose.position.x == pytest.approx(0.45))
    dragged = InteractiveMarkerFeedback(header=marker.header, marker_name=marker.name, pose=stamped((0.4, 0, 0.4)).pose)
    dragged.event_type = dragged.POSE_UPDATE
    peer.publish("handle/feedback", dragged)
    peer.until(lambda: distance(peer.tool, pose((0.4, 0, 0.4))) < 1e-4)


def test_each_hand_has_an_interactive_marker_and_a_frame_on_tf(peer, tmp_path):
    pytest.importorskip("interactive_markers", reason="interactive_markers is not installed")
    from tf2_msgs.msg import TFMessage
    from visualization_msgs.msg import InteractiveMarkerFeedback
    from visualization_msgs.srv import GetInteractiveMarkers

    def markers():
        reply = peer.call(GetInteractiveMarkers, "handle/get_interactive_markers", GetInteractiveMarkers.Request())
        return {marker.name: marker for marker in reply.markers}

    (tmp_path / "two.yaml").write_text(yaml.safe_dump(two_arms()))
    left = peer.start("--config", "two.yaml").tool
    peer.run("handle")
    broadcast = peer.listen(TFMessage, "tf_static", LATCHED)
    right = peer.listen(PoseStamped, "right/tcp_pose")
    peer.until(lambda: set(markers()) == {"tool", "right/tool"} and broadcast and right)
    assert {frame.child_frame_id for frame in broadcast[0].transforms} >= {"tcp", "tcp/left", "tcp/right"}

    marker = markers()["right/tool"]
    dragged = InteractiveMarkerFeedback(header=marker.header, marker_name=marker.name, pose=marker.pose)
    dragged.event_type = dragged.POSE_UPDATE
    dragged.pose.position.z -= 0.05
    peer.publish("handle/feedback", dragged)
    peer.until(lambda: distance(matrix(right[-1].pose), matrix(dragged.pose)) < 1e-4)
    assert peer.tool == pytest.approx(left)


@needs_ros2
def test_the_commands_and_parameters_are_reachable_through_ros2(peer):
    node = f"{peer.start().namespace}/ur5e_ik"
    wall = peer.spawn(
        "ros2", "param", "set", "--no-daemon", node, "keep_out_boxes.wall", "[0.5, 0.13, 0.5, 1, 0.02, 1]"
    )
    assert "successful" in peer.finish(wall)[1]
    status = peer.spawn("ros2", "run", "ur5e_ik", "status", "--namespace", peer.namespace)
    assert "the keep-out box 'wall'" in peer.finish(status)[1]

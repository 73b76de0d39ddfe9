"""What RViz is given to draw of the status, the force, tools, frames and hands."""

import numpy as np
import pytest
from support import H
from two_arm_cell import two_arms

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from visualization_msgs.msg import Marker

from ur5e_ik import Controller
from ur5e_ik.motion.trajectory import Trajectory
from ur5e_ik.ros.convert import xyz
from ur5e_ik.ros.node.annotation_markers import frame_markers, live_markers, tool_markers
from ur5e_ik.ros.node.line_markers import LineMarkers
from ur5e_ik.status import Activity, Reason, Status

IDLE = Status(Activity.IDLE, Reason.NONE, "waiting")


@pytest.fixture(scope="module")
def one():
    tools = {"suction": {"point": [0, 0, 0.12]}}
    return Controller(tools=tools, tool="suction", frames={"pallet": [0.3, 0.1, 0.04, 0, 0, 0]}, joint_prefix="ur_")


@pytest.fixture(scope="module")
def two():
    return Controller(**two_arms(), hand_offsets={"right": [0, 0, 0.15]})


def by_key(markers):
    return {(marker.ns, marker.id): marker for marker in markers}


def live(arm, status):
    return by_key(live_markers(arm.workcell, arm.joints, None, status))


def test_the_status_is_above_the_arm_and_red_only_when_something_is_amiss(one):
    def is_red(state, reason):
        return live(one, Status(state, reason, "words"))["status", 0].color.r > 0.5

    text = live(one, IDLE)["status", 0]
    assert text.text == "idle: waiting"
    assert text.pose.position.z > one.robot.joint_centres(H)[:, 2].max() + 0.1
    assert text.lifetime.sec > 0
    assert not is_red(Activity.TRACKING, Reason.TCP_SPEED)
    assert is_red(Activity.TRACKING, Reason.KEEP_OUT)
    assert is_red(Activity.BLOCKED, Reason.NONE)


def test_any_message_becomes_a_few_short_lines_that_the_font_has(one):
    lines = live(one, IDLE._replace(message="Kiste f\u00fcr \x00 " * 500))["status", 0].text.split("\n")
    assert len(lines) == 6
    assert all(line.isascii() and line.isprintable() and len(line) <= 48 for line in lines)


@pytest.mark.parametrize("robot", ["one", "two"])
def test_the_force_is_an_arrow_from_the_main_tool_point(robot, request):
    arm = request.getfixturevalue(robot)
    drawn = live(arm, IDLE._replace(wrench=(0.0, -30.0, 40.0, 1.0, 0.0, 0.0)))
    start, end = (np.array(xyz(point)) for point in drawn["force", 0].points)
    assert start == pytest.approx(arm.tool_pose[:3, 3])
    assert (end - start) / np.linalg.norm(end - start) == pytest.approx([0, -0.6, 0.8])
    assert drawn["force", 1].text == "50 N"


@pytest.mark.parametrize("wrench", [(), (0.5,) * 6, (np.nan,) * 6])
def test_a_force_that_is_unknown_or_only_noise_is_erased(one, wrench):
    drawn = live(one, IDLE._replace(wrench=wrench))
    assert drawn["force", 0].action == drawn["force", 1].action == Marker.DELETE


def test_a_tool_has_axes_its_name_and_a_line_from_the_flange_in_its_frame_on_tf(one):
    axes, label, stem = tool_markers(one.workcell)
    assert {(marker.header.frame_id, marker.frame_locked) for marker in (axes, label, stem)} == {("ur_tcp", True)}
    assert np.array([xyz(point) for point in axes.points[1::2]]) == pytest.approx(0.09 * np.eye(3))
    assert [(colour.r > 0, colour.g > 0, colour.b > 0) for colour in axes.colors[::2]] == list(map(tuple, np.eye(3)))
    assert label.text == "suction"
    assert xyz(stem.points[0]) == pytest.approx([0, 0, -0.12])


def test_a_frame_has_axes_and_its_name(one):
    axes, label = frame_markers(one.workcell)
    assert (axes.ns, label.text) == ("frame/pallet", "pallet")
    assert xyz(axes.pose.position) == pytest.approx([0.3, 0.1, 0.04])


def test_each_hand_has_its_name_and_its_own_path(two):
    drawn = by_key(tool_markers(two.workcell))
    assert {(marker.text, marker.header.frame_id) for marker in drawn.values() if marker.text} == {
        ("left", "tcp"),
        ("right", "tcp/right"),
    }
    assert xyz(drawn["tool_point/right", 2].points[0]) == pytest.approx([0, 0, -0.15])

    lines = LineMarkers()
    paths = by_key(lines.markers(two.workcell, Trajectory(np.linspace(two.joints - 0.1, two.joints, 9)), {}))
    assert xyz(paths["path", 0].points[-1]) == pytest.approx(two.hand_poses["left"][:3, 3])
    assert xyz(paths["path/right", 0].points[-1]) == pytest.approx(two.hand_poses["right"][:3, 3])
    erasures = lines.markers(two.workcell, None, {})
    assert {(marker.ns, marker.action) for marker in erasures} == {
        ("path", Marker.DELETE),
        ("path/right", Marker.DELETE),
    }

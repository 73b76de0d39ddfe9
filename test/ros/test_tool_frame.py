"""The names of the tool point when the arm has a `joint_prefix`."""

import numpy as np
import pytest
from support import UR5E, H, distance, shifted

from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings

OFFSET = (0.0, 0.0, 0.1, 0.0, 0.0, 0.0)


def with_link(name):
    joint = f'<joint name="own" type="fixed"><parent link="tool0"/><child link="{name}"/></joint>'
    return UR5E.read_text().replace("</robot>", f'<link name="{name}"/>{joint}</robot>')


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        (Settings(), "tcp"),
        (Settings(joint_prefix="left_", tcp_offset=OFFSET), "left_tcp"),
        (Settings(joint_prefix="left_", robot_description=with_link("tcp"), tip_link="tcp"), "tcp"),
        (
            Settings(joint_prefix="left_", robot_description=with_link("left_tcp"), tcp_offset=OFFSET),
            "left_ur5e_ik_tcp",
        ),
    ],
)
def test_its_name_on_tf_is_a_frame_and_takes_none_of_the_urdfs(settings, name):
    cell = Workcell.from_settings(settings)
    assert cell.tcp_on_the_wire() == name
    assert np.array_equal(cell.frame_pose(name, H), cell.robot.fk(H))
    assert np.array_equal(cell.frame_pose("tcp", H), cell.robot.fk(H))
    is_the_urdfs = "left_tcp" in cell.multibody.links
    assert np.array_equal(cell.frame_pose(f"{settings.joint_prefix}tcp", H), cell.robot.fk(H)) != is_the_urdfs


def test_the_node_takes_both_names_and_draws_the_tool_in_a_frame_of_the_urdf(peer):
    from peer import LATCHED, matrix, stamped
    from ur5e_ik.action import MoveL
    from visualization_msgs.msg import MarkerArray

    ball = {"held_objects.ball": "[0, 0, 0.05, 0, 0, 0.05, 0.01]"}
    start = peer.start(joint_prefix="left_", tcp_offset=list(OFFSET), **ball).tool
    for frame in ("tcp", "left_tcp"):
        assert peer.move(MoveL.Goal(pose=stamped((0, 0, 0.02), (0, 0, 0, 1), frame))).error_code == 0
    peer.until(lambda: distance(peer.tool, shifted(start, (0, 0, -0.04))) < 1e-6)

    scenes = peer.listen(MarkerArray, "markers", LATCHED)
    drawn = peer.until(lambda: [marker for scene in scenes for marker in scene.markers if marker.ns == "tool/ball"])
    assert drawn[0].header.frame_id == "tool0"
    assert matrix(drawn[0].pose)[:3, 3] == pytest.approx([0, 0, 0.15])


def test_the_viewer_has_that_frame_to_draw_in(ros):
    pytest.importorskip("viser", reason="the view extra is not installed")
    from ur5e_ik.viewer.scene_view import SceneView
    from ur5e_ik.viewer.server import serving

    robot = Workcell.from_settings(Settings(joint_prefix="left_", tcp_offset=OFFSET)).robot
    with serving("127.0.0.1", 0) as server:
        view = SceneView(server.scene, robot)
        view.show_joints(H)
        assert view._link_frames["tool0"].position == pytest.approx(robot.fk(H, "tool0")[:3, 3])

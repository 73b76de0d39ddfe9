"""A visit to RViz, played on the topics that its configuration names."""

import pytest
import yaml
from support import ROOT, angle, blocks

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from geometry_msgs.msg import Point, PointStamped
from peer import LATCHED, stamped
from ur5e_ik.action import MoveL
from visualization_msgs.msg import Marker, MarkerArray

from ur5e_ik.viewer.blocked_log import BlockedLog

TETRAHEDRON = "v 0 0 0\nv 0.1 0 0\nv 0 0.1 0\nv 0 0 0.1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n"


def show(scene, message):
    """Keep markers by their namespace and id, as RViz does."""
    for marker in message.markers:
        scene.pop((marker.ns, marker.id), None)
        if marker.action == Marker.ADD:
            scene[marker.ns, marker.id] = marker


def test_clicks_a_dry_run_and_reset_in_the_cell_of_the_manual(peer, tmp_path, capfd):
    cell = yaml.safe_load(blocks(ROOT / "docs" / "rviz.md", "yaml")[0])
    cell |= {"keep_out_meshes": {"part": "part.obj"}, "mesh_poses": {"part": [-0.5, 0, 0, 0, 0, 0]}}
    (tmp_path / "part.obj").write_text(TETRAHEDRON)
    (tmp_path / "cell.yaml").write_text(yaml.safe_dump(cell))
    view = yaml.safe_load((ROOT / "rviz" / "ur5e_ik.rviz").read_text())["Visualization Manager"]
    (clicks,) = (tool["Topic"]["Value"] for tool in view["Tools"] if tool["Class"].endswith("PublishPoint"))
    scene = {}
    for topic in ("markers", "annotations"):
        peer.node.create_subscription(MarkerArray, topic, lambda message: show(scene, message), LATCHED)
    BlockedLog(peer.node)
    start = peer.start("--config", "cell.yaml").tool

    assert peer.move(MoveL.Goal(pose=stamped((0.4, -0.1, 0.3)), dry_run=True)).error_code == 0
    peer.until(lambda: ("path", 0) in scene)
    peer.publish(clicks, PointStamped(point=Point(x=0.45, y=-0.1, z=0.0)))
    peer.until(lambda: ("path", 0) not in scene)
    peer.until(lambda: peer.status.message == "at the setpoint")
    peer.until(lambda: peer.tool[:3, 3] == pytest.approx([0.45, -0.1, 0.05], abs=1e-4))
    assert angle(peer.tool, start) < 1e-4

    peer.publish("setpoint_pose", stamped((0.45, -0.1, -0.1)))
    peer.until(lambda: ("status", 0) in scene and scene["status", 0].text.startswith("blocked"))
    assert "'floor'" in scene["status", 0].text
    peer.wait(0.3)  # for the end of the trail

    shown = set(scene)
    assert shown >= {("keep_out/crate", 1), ("keep_out_mesh/part", 1), ("frame/pallet", 0), ("tool_point", 1)}
    scene.clear()  # as the Reset button does
    peer.until(lambda: set(scene) == shown)
    assert capfd.readouterr().err.count("'floor'") == 1

    assert peer.set("frames.pallet", False).successful
    peer.until(lambda: ("frame/pallet", 0) not in scene)

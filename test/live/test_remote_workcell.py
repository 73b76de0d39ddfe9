"""What a client can learn of the cell: `workcell`, `markers` and `is_connected`."""

import numpy as np
import pytest
import yaml
from support import H
from two_arm_cell import two_arms

import ur5e_ik
from ur5e_ik.planning import Attach, SetTool


def test_the_clients_workcell_follows_whoever_changes_the_cell(peer):
    peer.start(config="lab", initial_joints=H.tolist(), depth=1)
    with ur5e_ik.connect(peer.namespace, timeout=30) as arm:
        assert (arm.namespace, peer.until(lambda: arm.is_connected)) == (peer.namespace, True)
        cell = arm.workcell
        assert cell.settings == ur5e_ik.Controller("lab", initial_joints=H.tolist()).workcell.settings
        assert arm.workcell is cell

        arm.configure({"keep_out_boxes.belt": False, "tools.pen.point": [0, 0, 0.2]})
        assert {obstacle.name for obstacle in arm.workcell.world} == {"table", "bench"}
        assert peer.set("keep_out_spheres.ball", [1.0, 1.0, 1.0, 0.1]).successful
        peer.until(lambda: "ball" in arm.workcell.settings.keep_out_spheres)
        arm.move_sequence([SetTool("pen"), Attach("part", box=[0.02, 0.02, 0.02])])
        peer.until(lambda: "part" in arm.workcell.settings.held_boxes)
        assert arm.workcell.robot.fk(H) == pytest.approx(arm.tool_pose)
        assert np.linalg.norm(arm.tool_pose - cell.robot.fk(H)) == pytest.approx(0.2)

        peer.until(lambda: "keep_out/ball" in {marker.ns for marker in arm.markers})
        arm.configure({"keep_out_spheres.ball": False})
        peer.until(lambda: "keep_out/ball" not in {marker.ns for marker in arm.markers})
        peer.process.terminate()
        peer.until(lambda: not arm.is_connected)


def test_it_is_that_of_a_restarted_controller_with_two_hands(peer, tmp_path):
    parameters = two_arms() | {"hand_offsets": {"left": [0, 0, 0.1]}}
    (tmp_path / "two.yaml").write_text(yaml.safe_dump(parameters))
    peer.start(depth=1)
    with ur5e_ik.connect(peer.namespace, timeout=30) as arm:
        assert arm.workcell.hands == {}
        peer.process.terminate()
        peer.finish(peer.process)
        peer.start(config=tmp_path / "two.yaml", depth=1)
        peer.until(lambda: arm.hand_names)
        arm.configure({"keep_out_spheres.ball": [1.0, 1.0, 1.0, 0.1]})
        assert list(arm.workcell.hands) == ["left", "right"]
        poses = arm.workcell.hand_poses(arm.joints)
        for name, pose in arm.hand_poses.items():
            assert poses[name] == pytest.approx(pose)

"""The action `move_path`, from the client, the command line and the manual."""

import numpy as np
import pytest
from process_paths import off_polyline
from support import shifted

import ur5e_ik
from ur5e_ik import MoveError


def test_a_path_from_the_client_and_from_a_file(peer, tmp_path):
    peer.start()
    with ur5e_ik.connect(peer.namespace, timeout=20) as arm:
        start = arm.tool_pose
        poses = [start, shifted(start, (0, -0.02, 0)), shifted(start, (-0.02, -0.02, 0), (0, 0, 0.05))]
        assert "sharp corner, at pose 1" in arm.move_path(poses).message
        assert arm.tool_pose == pytest.approx(poses[-1], abs=1e-6)
        with pytest.raises(MoveError, match="reach before pose 1"):
            arm.move_path([start[:3, 3], (2, 0, 0.5)])

        points = np.array(poses)[:, :3, 3]
        np.savetxt(tmp_path / "back.csv", 1000 * points[::-1], delimiter=";", header="x_mm;y_mm;z_mm")
        code, output = peer.command("movepath", tmp_path / "back.csv", "--speed", "0.1", "--timeout", "20")
        assert (code, "sharp corner" in output) == (0, True), output
        assert arm.tool_pose[:3, 3] == pytest.approx(points[0], abs=1e-6)
    published = np.array([[getattr(message.pose.position, axis) for axis in "xyz"] for message in peer.poses])
    assert off_polyline(published, points).max() < 2e-4

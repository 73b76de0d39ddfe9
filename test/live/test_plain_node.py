"""Whoever uses only setpoints, MoveJ and MoveL does not load the rest."""

import re

import pytest
from support import H

pytest.importorskip("rclpy", reason="ROS 2 is not installed")

from peer import stamped
from ur5e_ik.action import MoveJ, MoveL

LIBRARIES = "av casadi clarabel gymnasium matplotlib mujoco pandas PIL pyarrow rich ruamel scipy trimesh viser xacro"
OWN = """
c_interface envs hopper sim viewer planning.charts planning.convex ros.client
episodes.dataset episodes.dataset_writer episodes.recorder episodes.video
ros.node.robot_connection ros.node.outputs ros.node.servo
"""
UNWANTED = [*LIBRARIES.split(), *(f"ur5e_ik.{name}" for name in OWN.split())]


def test_neither_the_node_nor_its_planner_imports_the_optional_parts(peer, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")  # both processes then list their imports in the node's log
    peer.start()
    assert peer.move(MoveJ.Goal(joints=H + 0.01)).message == "arrived"
    x, y, z = peer.tool[:3, 3]
    assert peer.move(MoveL.Goal(pose=stamped((x, y, z + 0.005)), keep_orientation=True)).message == "arrived"
    peer.publish("setpoint_pose", stamped((x, y, z)))
    peer.until(lambda: peer.tool[2, 3] < z + 0.001)

    imported = set(re.findall(r"^import time:.*\| +(\S+)$", peer.process.log.read_text(), re.MULTILINE))
    assert {"ur5e_ik.ros.node.controller_node", "ur5e_ik.planning.worker"} <= imported
    assert [name for name in UNWANTED if any(f"{module}.".startswith(f"{name}.") for module in imported)] == []

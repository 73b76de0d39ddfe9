"""Links on joints beyond the chain follow the gripper, and are guarded wherever they may be."""

import pickle

import numpy as np
import pytest
from oracle import Oracle
from support import UR5E, H, official, shifted

from ur5e_ik import Controller, MoveError
from ur5e_ik.planning import Scene
from ur5e_ik.planning.cell_transfer import CellDifference
from ur5e_ik.scene.obstacles import Sphere

# Two fingers, 0.1 m long, that swing inward: one is a box, and the other, which mimics it, a rod.
FINGERS = """
<link name="left"><collision><origin xyz="0 0 0.05"/><geometry><box size="0.01 0.04 0.1"/></geometry></collision></link>
<link name="right"><collision><origin xyz="0 0 0.05"/><geometry><cylinder radius="0.005" length="0.1"/></geometry>
</collision></link>
<joint name="drive" type="revolute"><parent link="tool0"/><child link="left"/><origin xyz="0.06 0 0.02"/>
<axis xyz="0 -1 0"/><limit lower="0" upper="0.5"/></joint>
<joint name="mirror" type="continuous"><parent link="tool0"/><child link="right"/><origin xyz="-0.06 0 0.02"/>
<axis xyz="0 -1 0"/><mimic joint="drive" multiplier="-1"/></joint></robot>"""
URDF = UR5E.read_text().replace("</robot>", FINGERS)
GRIPPER = {"robot_description": URDF, "gripper_joint": "drive", "gripper_closed_position": 0.5, "gripper_stroke": 0.1}


def fingertips(arm, width):
    """In the world, with the arm at home."""
    values = {name: np.array([value]) for name, value in zip(arm.joint_names, H, strict=True)}
    values["drive"] = np.array([0.5 * (1 - width / 0.1)])
    return [(Oracle(URDF).frames(values, link)[link][0] @ (0, 0, 0.099, 1))[:3] for link in ("left", "right")]


def is_guarded(cell, point):
    probe = Sphere("probe", (*point, 1e-4))
    return bool(cell.with_world(cell.world.changed([probe], [])).query.violations(H))


def test_the_shapes_are_where_the_fingers_are_and_on_their_way():
    arm = Controller(**GRIPPER, keep_out_margin=0)
    for width in (0.1, 0.063, 0.0):
        arm.reset()
        arm.step(gripper_width=width)
        assert all(is_guarded(arm.workcell, tip) for tip in fingertips(arm, width))
        assert not any(is_guarded(arm.workcell, tip) for tip in fingertips(arm, (width + 0.05) % 0.1 or 0.05))

    arm.set_gripper(0.1)
    arm.step(gripper_width=0.0)
    sent = pickle.loads(pickle.dumps(CellDifference.between(None, arm.workcell))).applied_to(None)
    for width in np.linspace(0.0, 0.1, 12):
        assert all(is_guarded(cell, tip) for tip in fingertips(arm, width) for cell in (arm.workcell, sent))


def test_a_width_that_is_not_known_is_any():
    arm = Controller(robot_description=URDF)  # whose gripper_joint is another
    for tip in (*fingertips(arm, 0.1), *fingertips(arm, 0.045), *fingertips(arm, 0.0)):
        assert is_guarded(arm.workcell, tip)
        assert Scene(arm.robot, keep_out_spheres={"probe": [*tip, 1e-4]}, keep_out_margin=0).violation(H)


def test_noise_in_the_width_does_not_change_the_shapes():
    arm = Controller(**GRIPPER)
    for width in np.linspace(0.02, 0.04, 9):
        cells = set()
        for noise in (4e-4, -4e-4) * 4:
            arm.step(gripper_width=width + noise)
            cells.add(arm.workcell)
        assert len(cells) <= 2


def test_only_closed_fingers_go_into_a_slot():
    arm = Controller(**GRIPPER)
    x, y, z = arm.tool_pose[:3, 3]
    arm.configure({f"keep_out_boxes.{side}": [x, y + side * 0.1, z - 0.2, 0.2, 0.11, 0.1] for side in (-1, 1)})
    into = shifted(arm.tool_pose, (0, 0, -0.055))
    with pytest.raises(MoveError, match=r"left|right"):
        arm.move_l(into)
    arm.gripper("close")
    arm.move_l(into)
    arm.gripper("open")
    arm.step()
    assert "may only move back" in arm.status.message


def test_the_gripper_does_not_disturb_a_moving_arm():
    commands = []
    for widths in (np.full(60, 0.1), np.linspace(0.1, 0.0, 60)):
        arm = Controller(**GRIPPER)
        arm.move_l(shifted(arm.tool_pose, (0.1, 0.1, 0)), wait=False)
        commands.append([arm.step(gripper_width=width).joints for width in widths])
    assert np.ptp(commands[0], axis=0).max() > 0.01
    assert np.array_equal(*commands)


def test_a_2f85_is_guarded_without_its_meshes():
    arm = Controller(urdf=official("others/ur5e_2f85_platform.urdf"))
    shapes = arm.workcell.keep_outs.arm
    assert len(shapes.fingers.anywhere) == 8
    assert shapes.opening == (0, 1)
    assert "zed_camera" in shapes.unguarded
    assert not any(link.startswith("robotiq") for link in shapes.unguarded)

"""Several arms in one description."""

import numpy as np

from ur5e_ik import Robot
from ur5e_ik.model.mounting import WORLD, side_by_side
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.model.urdf import Description


def joint(name, parent, child, leader=None):
    mimic = f'<mimic joint="{leader}" multiplier="-0.5"/>' if leader else ""
    return f"""<link name="{child}"/>
        <joint name="{name}" type="continuous">
            <parent link="{parent}"/> <child link="{child}"/> <origin xyz="0 0.3 0"/> {mimic}
        </joint>"""


def test_a_mimic_joint_moves_if_its_leader_does():
    joints = [
        joint("shoulder", "base", "upper_arm"),
        joint("elbow", "upper_arm", "forearm", leader="shoulder"),
        joint("wrist", "forearm", "hand", leader="elbow"),
        joint("left", "hand", "left_finger"),
        joint("right", "hand", "right_finger", leader="left"),
    ]
    description = Description.load(f'<robot name="arm"><link name="base"/>{"".join(joints)}</robot>')
    alone = Robot(Multibody(description, "base", "hand"))

    mounted = side_by_side({"first": (description, [0.0] * 6, alone.joint_names)})

    robot = Robot(Multibody(mounted, WORLD, None))
    assert robot.joint_names == ["first/shoulder"]
    assert np.allclose(robot.fk([0.8], "first/hand"), alone.fk([0.8]))
    assert mounted.joints["first/right"].type == "fixed"

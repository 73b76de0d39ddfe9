"""The guess at a URDF's base and flange."""

import re

import pytest
from support import official

from ur5e_ik import ModelError
from ur5e_ik.model.chain_guess import guess_chain
from ur5e_ik.model.urdf import Description
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings

ARM = "a0~a1~a2~a3~a4~a5~a6"


def robot(*branches):
    """Each branch is links joined by `-` (fixed), `~` (turning) or `=` (mimicking the joint above the link `lead`)."""
    links = {}
    joints = []
    for branch in branches:
        words = re.split("([-~=])", branch)
        links |= dict.fromkeys(words[::2])
        for parent, sign, child in zip(words[::2], words[1::2], words[2::2], strict=False):
            kind = "fixed" if sign == "-" else "continuous"
            mimic = '<mimic joint="to_lead"/>' if sign == "=" else ""
            ends = f'<parent link="{parent}"/><child link="{child}"/>'
            joints.append(f'<joint name="to_{child}" type="{kind}">{ends}{mimic}</joint>')
    return "<robot>" + "".join(f'<link name="{link}"/>' for link in links) + "".join(joints) + "</robot>"


@pytest.mark.parametrize(
    ("branches", "chain"),
    [
        ([ARM], ("a0", "a6")),
        ([ARM, "a6-camera-lens", "a6-a7"], ("a0", "a7")),
        ([ARM, "a6-plate-palm~lead-pad", "palm=other"], ("a0", "plate")),
        ([ARM, "a6-plate~b1~b2~b3", "plate~c1~c2~c3"], ("a0", "plate")),
        ([ARM, "a6~jaw"], ("a0", "a6")),
        ([ARM, "a6-ft-flange-left_tool0-cup"], ("a0", "left_tool0")),
        (["a0~a1~a2~lead~a4~a5~a6", "lead=piston"], ("a0", "a6")),
        (["world~door", "world-base_link-" + ARM], ("base_link", "a6")),
        (["world~base_link-" + ARM], ("world", "a6")),
        ([ARM, "a6-flange-tcp"], ("a0", "tcp")),
    ],
)
def test_the_tip_is_the_flange(branches, chain):
    assert guess_chain(Description.load(robot(*branches))) == chain


def test_a_given_base_chooses_between_two_arms():
    description = Description.load(robot("world-" + ARM, "world-" + ARM.replace("a", "b")))
    assert guess_chain(description) == ("world", "a6")
    assert guess_chain(description, "b0") == ("b0", "b6")


@pytest.mark.parametrize(
    ("name", "base", "tip"),
    [
        ("dual_ur_cell", "world", "alice_tool0"),
        ("fr3", "base", "fr3_link8"),
        ("gen3_2f85", "world", "gen3_end_effector_link"),
        ("iiwa14_spheres", "base", "iiwa_link_ee_kuka"),
        ("m900ib700", "base_link", "tool0"),
        ("panda", "panda_link0", "panda_link8"),
        ("so101", "base_link", "gripper_frame_link"),
        ("ur20_cell", "world", "ur20_tool0"),
        ("ur_on_lift", "world", "tool0"),
    ],
)
def test_makers_files(name, base, tip):
    assert guess_chain(Description.load(official(f"others/{name}.urdf"))) == (base, tip)


def test_the_controller_suggests_the_guess():
    with pytest.raises(ModelError, match="'tool0' is not a link; the arm seems to go from 'base_link' to 'a6'"):
        Workcell.from_settings(Settings(robot_description=robot("base_link-" + ARM)))

"""The URDF that RViz gets: the same picture, with one material to a link."""

import numpy as np
import pytest
from oracle import Oracle
from support import UR5E, H
from two_arm_cell import two_arms

from ur5e_ik.model.urdf import Description
from ur5e_ik.model.visual_links import with_one_material_per_link
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings


def picture(description, names, q):
    """Each visual's colour, size, and place in its link, with the pose of that link."""
    oracle = Oracle(description.xml())
    robot = description.element
    colours = {material.get("name"): material.find("color").get("rgba") for material in robot.findall("material")}
    return sorted(
        (
            colours[visual.find("material").get("name")],
            str(visual.find("geometry/*").attrib),
            str(visual.find("origin").attrib),
            np.round(oracle.fk(names, [q], link.get("name")), 9).tolist(),
        )
        for link in robot.findall("link")
        for visual in link.findall("visual")
    )


@pytest.mark.parametrize(("source", "q"), [(UR5E, H), (two_arms()["robot_description"], [*H, *H])], ids=["one", "two"])
def test_each_link_has_one_material_and_the_picture_is_the_same(source, q):
    before = Description.load(source)
    after = with_one_material_per_link(before)
    for link in after.element.findall("link"):
        assert len({material.get("name") for material in link.findall("visual/material")}) <= 1
    names = [name for name, joint in before.joints.items() if joint.type != "fixed"]
    assert picture(after, names, q) == picture(before, names, q)
    assert with_one_material_per_link(after).xml() == after.xml()


def test_a_controller_that_reads_it_from_the_topic_guards_the_same_arm_without_a_warning():
    text = with_one_material_per_link(Description.load(UR5E)).xml()
    arm = Workcell.from_settings(Settings(robot_description=text)).keep_outs.arm
    plain = Workcell.from_settings(Settings()).keep_outs.arm
    assert arm.unguarded == {}
    assert [body.name for body in arm.solids] == [body.name for body in plain.solids]


def test_names_that_are_taken_are_passed_over_and_a_visual_without_a_material_stays():
    ball = '<visual><geometry><sphere radius="1"/></geometry>{}</visual>'
    materials = [f'<material name=""><color rgba="{red} 0 0 1"/></material>' for red in (0, 1)]
    visuals = "".join(ball.format(material) for material in (*materials, ""))
    joint = '<joint name="j" type="fixed"><parent link="a"/><child link="a_visual_1"/></joint>'
    text = f'<robot name="r"><link name="a">{visuals}</link><link name="a_visual_1"/>{joint}</robot>'
    links = with_one_material_per_link(Description.load(text)).element.findall("link")
    assert {link.get("name"): len(link) for link in links} == {"a": 2, "a_visual_1": 0, "a_visual_2": 1}

import codecs
import copy
import dataclasses
import pickle
import re

import numpy as np
import pytest
from support import SEVEN, UR5E, H, pose

from ur5e_ik import ConfigError, Controller, Error
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import GROUPS, PARAMETERS, Settings, load_config


def config(tmp_path, text):
    path = tmp_path / "cell.yaml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return str(path)


def test_the_default_file_states_the_defaults():
    assert load_config("default") == Settings()


def test_each_parameter_is_declared_in_one_group_and_is_a_setting():
    assert Settings.__bases__ == GROUPS
    assert [field.name for group in GROUPS for field in dataclasses.fields(group)] == list(PARAMETERS)


def faults_of(description, needs_a_unit):
    """The ways in which a description falls short of whole sentences that make sense alone."""
    faults = []
    for sentence in re.split(r"(?<=\.) ", description):
        if not re.fullmatch(r"[A-Z].*\.", sentence):
            faults.append("no capital or no full stop")
        if len(sentence.split()) < 5 or re.match(r"(Of|In|From|For|Whether|What|Where|How|Only)\b", sentence):
            faults.append("a fragment")
    if re.match(r"(It|Its|They|That|Those)\b", description):
        faults.append("leans on something before it")
    if needs_a_unit and not re.search(r"\bin (m|rad|s|Hz|N|kg|percent)\b|\bfraction\b", description):
        faults.append("no unit")
    return faults


@pytest.mark.parametrize("name", PARAMETERS)
def test_a_description_is_whole_sentences_with_units(name):
    holds_numbers = bool(re.search("number|x, y, z|a, b, c", PARAMETERS[name].value_type.allowed))
    description = PARAMETERS[name].description
    assert faults_of(description, needs_a_unit=holds_numbers) == []
    assert [other for other in PARAMETERS if PARAMETERS[other].description == description] == [name]


@pytest.mark.parametrize(
    ("description", "fault"),
    [
        ("The tool point moves no faster than this, in m/s", "no capital or no full stop"),
        ("Of the tool point, in m/s.", "a fragment"),
        ("The tool point moves no faster than this, in m/s. Never more.", "a fragment"),
        ("It moves no faster than this, in m/s.", "leans on something before it"),
        ("The tool point moves no faster than this.", "no unit"),
    ],
)
def test_the_check_of_descriptions_sees_each_fault(description, fault):
    assert faults_of(description, needs_a_unit=True) == [fault]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda settings: pickle.loads(pickle.dumps(settings))])
def test_settings_can_be_copied_and_pickled(tmp_path, duplicate):
    text = "config: lab\nuse_sim_time: true\nallowed_contacts: {1.10: [no, 2]}\nkeep_out_planes.flor: false"
    settings = load_config(config(tmp_path, text)).with_warnings("a warning")
    copied = duplicate(settings)
    assert copied == settings
    assert vars(copied) == vars(settings)  # with the sources, remarks and warnings, which equality leaves out
    assert copied.keep_out_boxes is not settings.keep_out_boxes
    assert copied.updated({"keep_out_boxes.belt": False}, "the test").keep_out_boxes.keys() == {"bench"}


def test_the_lab_cell_starts_where_the_course_says(bench):
    assert bench("lab").tool == pytest.approx(pose((0.2329, -0.9672, 0.6728), (0.5, 0.5, 0.5, 0.5)), abs=1e-9)


@pytest.mark.parametrize(
    "text",
    [
        "rate: 100\nmount: [0, 0, 0.5, 0, 0, 0]\nkeep_out_planes.floor: false",
        codecs.BOM_UTF8 + b"rate: '100'\r\nmount: [0, 0, 5e-1, 0, 0, 0]\r\nkeep_out_planes: {floor: off}\r\n\r\n",
        "/**:\n ros__parameters: {rate: 1e2, mount: [0, 0, .5, 0, 0, 0], keep_out_planes: {floor: false}}",
        "other: {ros__parameters: {rate: 1}}\n/a/ur5e_ik:\n ros__parameters:\n"
        "  {rate: 0100, mount: [0, 0, .5, 0, 0, 0], keep_out_planes.floor: false}",
    ],
)
def test_spellings_of_one_configuration(tmp_path, text):
    assert load_config(config(tmp_path, text)) == Settings(rate=100.0, mount=(0, 0, 0.5, 0, 0, 0), keep_out_planes={})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rate: 0", "rate is 0.*from 10 to 500"),
        ("rate: .nan", "rate is '.nan'"),
        ("rate: true", "rate is True"),
        ("rate:", "rate is empty"),
        ("max_tcp_speed: 0,5", "decimals with a point"),
        ("max_tcp_sped: 0.5", "did you mean 'max_tcp_speed'"),
        ("rate: 50\nrate: 60", "line 2.*'rate' is given twice"),
        ("mount: [0, 0, 0]", "six numbers"),
        ("keep_out_planes: {wall: [0, 0, 0, 1]}", "keep_out_planes.wall.*not all zero"),
        ("keep_out_planes: [0, 0, -1, 0]", "needs names"),
        ("tracker: pid", "one of dls, classic"),
        ("max_joint_speed: [1, 2]", "each of the 6 joints"),
        ("initial_joints: [1, 2]", "each of the 6 joints"),
        ("base_link: forearm_link", "base_link is 'forearm_link'; joints move it"),
        ("- rate", "name: value"),
        ("a: &a [*a]", "not valid YAML"),
        ("arm: {ros__parameters: {rate: 60}}", "none for 'ur5e_ik'"),
        ("/**: {ros__parameters: {}, rate: 60}", "outside ros__parameters"),
    ],
)
def test_a_bad_value_gets_one_line_naming_file_value_and_rule(tmp_path, text, message):
    with pytest.raises(ConfigError, match=message) as caught:
        Workcell.from_settings(load_config(config(tmp_path, text))).initial_joints()
    assert "cell.yaml" in str(caught.value)
    assert "\n" not in str(caught.value)


def test_paths_are_relative_to_the_file(tmp_path):
    (tmp_path / "seven.urdf").write_text(SEVEN.read_text())
    assert len(Workcell.from_settings(load_config(config(tmp_path, "urdf: seven.urdf"))).robot.joint_names) == 7


def test_mount_and_tool_offset_move_the_tool(bench):
    placed = bench(mount=[1, 0, 0.5, 0, 0, np.pi], tcp_offset=[0, 0, 0.1, 0, 0, 0])
    assert placed.q == pytest.approx(H)
    assert placed.tool[:3, 3] == pytest.approx([1 - 0.4919, -0.1333, 0.8879])
    assert [frame[:2] for frame in placed.controller.workcell.added_frames()] == [
        ("world", "base_link"),
        ("tool0", "tcp"),
    ]


def test_a_urdf_with_a_world_places_itself():
    joint = '<joint name="w" type="fixed"><parent link="world"/><child link="base_link"/><origin xyz="0 0 1"/></joint>'
    text = UR5E.read_text().replace("</robot>", f'<link name="world"/>{joint}</robot>')
    cell = Workcell.from_settings(Settings(robot_description=text))
    assert cell.robot.fk(H)[2, 3] == pytest.approx(1.4879)
    assert [frame[1] for frame in cell.added_frames()] == ["tcp"]
    with pytest.raises(Error, match="places itself"):
        Workcell.from_settings(Settings(robot_description=text, mount=(0, 0, 1, 0, 0, 0)))


def test_an_unknown_name_says_so_when_there_is_nothing_to_choose_from():
    with pytest.raises(ConfigError, match="'table' is unknown; there are none to choose from"):
        Controller(keep_out_planes={"floor": False}, whole_body_planes=["table"])

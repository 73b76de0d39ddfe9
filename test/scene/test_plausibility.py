"""Warnings about wrong units and decimal commas, and silence about sound values."""

import json
import signal

import numpy as np
import pytest
from support import ROOT, SEVEN, UR5E, official

from ur5e_ik import ConfigError
from ur5e_ik.cli.arguments import parse
from ur5e_ik.cli.main import main
from ur5e_ik.motion.program import read_program
from ur5e_ik.scene.plausibility import MAX_WARNINGS, warnings_about
from ur5e_ik.scene.reach import Reach
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings, load_config

RAIL = """<link name="track"/><joint name="rail" type="prismatic"><parent link="track"/><child link="base_link"/>
<axis xyz="1 0 0"/><limit lower="0" upper="12" velocity="1" effort="1"/></joint></robot>"""
ON_A_RAIL = {"robot_description": UR5E.read_text().replace("</robot>", RAIL), "base_link": "track"}


@pytest.fixture
def saved(tmp_path):
    def save(text, name="file.yaml"):
        (tmp_path / name).write_text(text)
        return str(tmp_path / name)

    return save


@pytest.fixture
def cli(capsys):
    """Gives what a command prints."""

    def run(line, code=0):
        before = signal.getsignal(signal.SIGTERM)
        assert main(line.split()) == code
        signal.signal(signal.SIGTERM, before)
        return "".join(capsys.readouterr())

    return run


def warnings_of(values):
    return warnings_about(Workcell.from_settings(Settings().updated(values, "the test")))


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("keep_out_boxes.wall", [500, -200, 500, 1000, 100, 1000], "never reach it; it looks like millimetres"),
        ("keep_out_boxes.wall", [50, -20, 50, 100, 10, 100], "centimetres"),
        ("keep_out_boxes.table", [0, 0, -25, 2000, 2000, 50], "millimetres"),
        ("keep_out_boxes.crate", [0.5, 0, 0.3, 100, 100, 100], "millimetres"),
        ("keep_out_boxes.crate", [0.5, 0.5, 0.3, 0.1, 0.1, 0.1, 0, 0, 90], "degrees"),
        ("keep_out_planes.wall", [1, 0, 0, -800], "millimetres"),
        ("keep_out_planes.table", [0, 0, -1, 550], "forbidden side; it looks like millimetres"),
        ("keep_out_spheres.lamp", [0.5, 0.5, 0.5, 50], "millimetres"),
        ("keep_out_capsules.pipe", [300, 400, 250, 600, 400, 250, 20], "millimetres"),
        ("keep_out_spheres.lamp", [3, 0, 0, 0.1], "never reach it"),
        ("mount", [0, -150, 610, 0, 0, 0], "millimetres"),
        ("mount", [0, 0, 0, 0, 0, 5], "degrees"),
        ("tcp_offset", [0, 0, 15, 0, 0, 0], "millimetres"),
        ("initial_joints", [0, -90, 90, -90, -90, 0], "degrees"),
        ("max_tcp_speed", 250, "mm/s"),
        ("max_joint_speed", [1, 1, 1, 1, 1, 60], "degrees"),
        ("max_joint_acceleration", 80, "degrees"),
        ("keep_out_margin", 5, "millimetres"),
        ("keep_out_margins.floor", 1, "millimetres"),
        ("link_capsules.tcp", [0, 0, 0, 0, 0, 150, 40], "millimetres"),
        ("held_objects.can", [0, 0, 0, 0, 0, 0.1, 3], "millimetres"),
        ("speed_override", 0.5, "percent"),
        ("gripper_closed_position", 45, "degrees"),
    ],
)
def test_a_suspect_value_loads_with_its_likely_cause(name, value, cause):
    (warning,) = warnings_of({name: value})
    assert warning.startswith(f"{name} is ")
    assert cause in warning


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("max_tcp_speed: 1500", "mm/s"),
        ("max_joint_speed: 180", "degrees"),
        ("keep_out_margin: 20", "millimetres"),
        ("feedback_timeout: 150", "milliseconds"),
        ("keep_out_margin: 5 mm", "without a unit"),
        ("mount: [0, 0, 0,5, 0, 0, 0]", "0,5 counts as two numbers"),
        ("mount: '[0,0,0,5,0,0,0]'", "decimal comma"),
        ("keep_out_spheres.a: [0,5; 0,5; 0,5; 0,1]", "decimal comma"),
        ("held_objects.a: [[0, 0, 0, 0, 0, 0,1, 0,03]]", "decimal comma"),
        ("initial_joints: [0, -1,57, 1,57, 0, 0, 0]", "6 joints.*decimal comma"),
    ],
)
def test_a_refusal_names_the_likely_cause(saved, text, cause):
    with pytest.raises(ConfigError, match=cause):
        Workcell.from_settings(load_config(saved(text))).initial_joints()


@pytest.mark.parametrize(
    "text",
    [
        "config: default",
        "config: lab",
        "config: classic",
        f"config: {ROOT}/test/released/c8aac8e/cell.yaml",
        "mount: [12, 5, 2.5, 3.1416, 0, 4.7124]",
        "keep_out_boxes.ground: [0, 0, -0.6, 100, 100, 1]",
        "keep_out_boxes.a: [1,0,1,1,1,1]\nkeep_out_planes.b: [0,1, 0,-1]\nmax_joint_speed: [1,1,1, 2,2,2]",
        "link_capsules.tcp: [0,0,0, 0,0,1.5, 0.01]\nkeep_out_spheres.far: [2.3, 0, 0, 0.1]",
    ],
)
def test_a_sound_configuration_is_quiet(saved, text):
    assert warnings_about(Workcell.from_settings(load_config(saved(text)))) == []


def test_an_empty_configuration_is_worth_a_word(saved):
    (said,) = warnings_about(Workcell.from_settings(load_config(str(saved("")))))
    assert "is empty" in said


def test_a_no_break_space_is_named(saved):
    with pytest.raises(ConfigError, match="line 1 has a no-break space"):
        load_config(str(saved("rate:\N{NO-BREAK SPACE}50\nmax_tcp_speed: 0.5\n")))


def test_a_rail_and_a_large_arm_are_judged_by_their_own_size():
    far = {"keep_out_spheres.a": [12.5, 0, 0.5, 0.1], "initial_joints": [11, 0, -1, 1, 0, 0, 0]}
    assert warnings_of({**ON_A_RAIL, **far}) == []
    assert "its rail looks like millimetres" in warnings_of({**ON_A_RAIL, "initial_joints": [800] + [0] * 6})[0]
    large = {"keep_out_boxes.a": [3, 0, 1, 1, 4, 2], "tcp_offset": [0, 0, 2.2, 0, 0, 0], "keep_out_margin": 0.6}
    assert warnings_of({"urdf": str(official("others/m900ib700.urdf")), **large}) == []


@pytest.mark.parametrize("values", [{"tcp_offset": [0.3, 0, 1, 0, 0, 0]}, {"urdf": str(SEVEN)}, ON_A_RAIL])
def test_no_posture_leaves_the_reach(values):
    cell = Workcell.from_settings(Settings().updated({"mount": [1, 2, 3, 0.4, 0.5, 0.6], **values}, "the test"))
    reach = Reach.of(cell)
    limits = np.clip([cell.robot.lower, cell.robot.upper], -20, 20)
    postures = np.random.default_rng(0).uniform(*limits, (500, limits.shape[1]))
    furthest = max(np.linalg.norm(cell.robot.fk(q)[:3, 3] - reach.centre) for q in postures)
    assert 0.7 * reach.radius < furthest <= reach.radius


def test_a_flood_of_warnings_is_cut_short():
    warnings = warnings_of({"keep_out_spheres": {f"s{i}": [500, i, 0, 10] for i in range(MAX_WARNINGS + 7)}})
    assert warnings[MAX_WARNINGS:] == ["and 7 more warnings"]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (
            "- move_l: {position: [0.4, 0, 0.3], rpy: [180, 0, 0]}",
            "degrees, but is read as radians; give degrees: true",
        ),
        ("{degrees: true, steps: [move_l: {position: [0.4, 0, 0.3], rotvec: [3.14, 0, 0]}]}", "looks like radians"),
        ("{degrees: true, steps: [move_j: [0.3, -1.2, 1.4, -1.7, -1.5, 0]]}", "looks like radians"),
        ("- move_l: {position: [0.4, 0, 0.3], speed: 10}", "mm/s"),
        ("- move_l: [400, 0, 300]", "millimetres"),
        ("- move_c: {via: [50, 50, 0], position: [0, 0.1, 0]}", "millimetres"),
        ("- move_l: {position: [0.4, 0, 0.3], speed: 250}", "mm/s"),
        ("- move_l: {position: [0.4, 0, 0.3], acceleration: 1200}", "mm/s^2"),
        ("- move_l: {position: [0.4, 0, 0.3], blend_radius: 25}", "millimetres"),
        ("- move_j: {joints: [0, 0, 0, 0, 0, 0], speed: 60}", "degrees"),
        ("- move_j: [0, 0, 0, 0, 0, 90]", "degrees"),
        ("- move_j: [0,3, 1,5, 1,2]", "decimal comma"),
        ("- gripper: 40", "millimetres"),
    ],
)
def test_a_suspect_step_loads_with_its_likely_cause(saved, text, warning):
    (said,) = read_program(saved(text)).warnings
    assert said.startswith("step 0: ")
    assert warning in said


@pytest.mark.parametrize("path", ["examples/05_pick.yaml", "test/released/c8aac8e/program.yaml"])
def test_a_sound_program_is_quiet(path):
    assert read_program(ROOT / path).warnings == []


@pytest.mark.parametrize(
    ("line", "count"),
    [
        ("movej 0,3 -1,57 1,57", 1),
        ("movel 0,3 1", 1),
        ("movej --speed 0,5 0 0 0 0 0", 1),
        ("movel 1,2,3", 0),
        ("movel [1, 2, 3]", 0),
        ("fk 0,-90, 90,-90, -90,0", 0),
        ("demo pick --can 0,1", 0),
    ],
)
def test_only_commas_that_look_decimal_get_a_warning(line, count):
    assert len(parse(line.split()).warnings) == count


@pytest.mark.parametrize("line", ["movel 0,3 0,1 0,2", "movel 0.3 0.1 0.2 --speed 0,5", "ik 0,3 0.1 0.2"])
def test_options_that_decimal_commas_spoil_are_refused_with_the_cause(line, capsys):
    with pytest.raises(SystemExit, match="2"):
        parse(line.split())
    assert "decimal comma" in capsys.readouterr().err


def test_the_commands_warn(cli, saved):
    assert "give --degrees" in cli("fk 20 -90 90 -90 -90 0")
    assert "give --degrees" in json.loads(cli("ik 0.4 0.1 0.3 --rpy 180 0 0 --json").splitlines()[0])["warnings"][0]
    assert "millimetres" in json.loads(cli("ik 400 100 300 --json", code=1).splitlines()[0])["message"]
    assert "warning" not in cli("fk 20 -90 90 -90 -90 0 --degrees")
    assert "with a warning" in cli(f"check {saved('- move_l: {position: [0.4, 0, 0.3], speed: 250}')}")
    assert "degrees" in cli(f"check {saved('- move_j: {position: [0.4, 0, 0.3], max_tilt: 10}')}", code=1)
    suspect = saved("max_tcp_speed: 250")
    assert "sound" not in cli(f"check {suspect}")
    assert "mm/s" in json.loads(cli(f"check {suspect} --json"))["warnings"][0]
    assert cli("check lab").startswith("lab is sound")


def test_check_takes_each_arm_of_a_file_and_fk_the_one_that_is_named(cli, saved):
    text = "/**: {ros__parameters: {rate: 60}}\n/left/ur5e_ik: {ros__parameters: {max_tcp_speed: 250}}\n"
    path = saved(text + "/right/ur5e_ik: {ros__parameters: {mount: [0, 0, 1, 0, 0, 0]}}")
    nodes = json.loads(cli(f"check {path} --json"))["nodes"]
    assert {node: len(facts["warnings"]) for node, facts in nodes.items()} == {"/left/ur5e_ik": 1, "/right/ur5e_ik": 0}
    answer = cli(f"fk 0 -90 90 -90 -90 0 --degrees --config {path} --namespace right --json")
    assert json.loads(answer)["position"][2] == pytest.approx(1.4879)
    assert "for /right/ur5e_ik" in cli(f"check {saved(text + '/right/ur5e_ik: {ros__parameters: {rate: 1}}')}", code=1)


def test_a_xacro_file_takes_arguments_and_says_how_to_give_them(cli, saved):
    text = UR5E.read_text().replace("<robot ", '<robot xmlns:xacro="x" ').replace("0.1625", "${$(arg a) + $(arg b)}")
    path = saved(text, "arm.xacro")
    assert "--xacro-args b:=VALUE" in cli(f"check {path} --xacro-args a:=1", code=1)
    answer = cli(f"fk --urdf {path} --xacro-args a:=1 b:=0.1625 0 -90 90 -90 -90 0 --degrees --json")
    assert json.loads(answer)["position"][2] == pytest.approx(1.4879)
    for spelling in ("[a:=1, 'b:=0 0 1']", "a:=1 b:=0 0 1"):
        assert load_config(saved(f"xacro_args: {spelling}")).xacro_args == ("a:=1", "b:=0 0 1")
    with pytest.raises(ConfigError, match="'a=1' is not name:=value"):
        load_config(saved("xacro_args: [a=1]"))

"""What is too large is refused at once, and what is just within works."""

import json

import numpy as np
import pytest
from support import H, shifted

from ur5e_ik import ConfigError, InputError, ModelError, Robot
from ur5e_ik.cli.typed_numbers import split_numbers
from ur5e_ik.errors import Code
from ur5e_ik.formats import files
from ur5e_ik.model.urdf import Description
from ur5e_ik.motion.moves import MoveJ, MoveL
from ur5e_ik.planning import load_program
from ur5e_ik.planning.convex import roadmap_file
from ur5e_ik.planning.convex.region import Region
from ur5e_ik.planning.convex.region_graph import RegionGraph
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings

BALL = '<collision><geometry><sphere radius="0.01"/></geometry></collision>'


def chain(links, moving=1, shape=""):
    """From `base_link` to `tool0`, 1 m up each time. The first `moving` joints turn."""
    names = ["base_link", *(f"link{index}" for index in range(1, links - 1)), "tool0"]
    text = "".join(f'<link name="{name}">{shape}</link>' for name in names)
    for index, child in enumerate(names[1:]):
        kind = "continuous" if index < moving else "fixed"
        ends = f'<parent link="{names[index]}"/><child link="{child}"/>'
        text += f'<joint name="{child}" type="{kind}">{ends}<origin xyz="0 0 1"/></joint>'
    return f"<robot>{text}</robot>"


def load(urdf, **values):
    return Workcell.from_settings(Settings(robot_description=urdf, **values))


def test_sequences_and_durations(bench):
    b = bench()
    there = shifted(b.tool, (0.05, 0, 0))
    for moves, words in [
        ([MoveJ(H)] * 1001, "from 1 to 1000"),
        ([MoveL(there, speed=1e-9)], "the longest is 900 s"),
        ([MoveL(there, acceleration=1e-12)], "the longest is 900 s"),
        ([MoveJ(H + 0.1, speed=1e-300)], "the longest is 900 s"),
        ([MoveJ(H, duration=901)], "from 0 to 900"),
        ([MoveJ(H, duration=600)] * 999, "the longest is 900 s"),
    ]:
        code, message = b.move(*moves, dry_run=True)
        assert (code, words in message) == (Code.INVALID_GOAL, True), message
    assert b.move(*[MoveJ(H + 0.01), MoveJ(H)] * 500, dry_run=True)[0] == Code.SUCCESS
    assert "in 900.02 s" in b.move(MoveL(there, duration=900), dry_run=True)[1]


def test_chunks(bench):
    b = bench()
    b.controller.follow_poses(np.arange(10_000) * 0.01, [b.tool] * 10_000)
    with pytest.raises(InputError, match="from 1 to 10000"):
        b.controller.follow_poses(np.arange(10_001) * 0.01, [b.tool] * 10_001)
    with pytest.raises(InputError, match="within 3600 s"):
        b.controller.follow_joints(np.array([3601.0]), [H])


def test_obstacles(bench):
    b = bench(keep_out_spheres={f"s{k}": [k, 2, 0, 0.1] for k in range(1000)})
    assert b.move(MoveJ(H + 0.1))[0] == Code.SUCCESS
    with pytest.raises(ConfigError, match="more than 1000"):
        b.set(keep_out_spheres={"one more": [0, 3, 0, 0.1]})
    with pytest.raises(ConfigError, match="up to 31 capsules"):
        b.set(held_objects={"brush": [[0, 0, 0, 0, 0, 0.1, 0.01]] * 32})
    with pytest.raises(ConfigError, match="within 10000 m"):
        b.set(held_objects={"pole": [0, 0, 0, 0, 0, 10_001, 0.01]})


def test_the_frames_that_we_add_do_not_count_as_links():
    cell = load(chain(10_000))
    assert cell.robot.fk([0.0])[2, 3] == 9999
    assert len(Description.load(cell.multibody.description.xml()).links) == 10_002  # as the viewer reads `model`
    with pytest.raises(ModelError, match="has 10001 links"):
        load(chain(10_001))


def test_too_many_pairs_of_links_are_refused_before_they_are_listed():
    with pytest.raises(ConfigError, match=r"self_collision.*over 200000 pairs.*set it to false"):
        load(chain(700, moving=700, shape=BALL))


def test_depth_elements_and_bytes_of_a_urdf(tmp_path):
    def padded(padding):
        (tmp_path / "robot.urdf").write_text(chain(2).replace("</robot>", padding + "</robot>"))
        return Robot.from_urdf(tmp_path / "robot.urdf")

    elements = 7
    for padding, most, words in [
        (lambda depth: "<v:a>" * (depth - 1) + "</v:a>" * (depth - 1), 100, "100 deep"),
        (lambda count: "<gazebo>" + "<a/>" * (count - elements - 1) + "</gazebo>", 500_000, "500000 elements"),
        (lambda size: " " * (size - len(chain(2))), 16 * 2**20, "16 MiB"),
    ]:
        assert padded(padding(most)).joint_names == ["tool0"]
        with pytest.raises(ModelError, match=words):
            padded(padding(most + 1))


def test_capsules_of_a_urdfs_link():
    assert [len(part.primitives) for part in load(chain(2, shape=BALL * 31)).keep_outs.arm.solids] == [31, 31]
    with pytest.raises(ModelError, match=r"link 'base_link'.*at most 31"):
        load(chain(2, shape=BALL * 32))
    in_their_place = dict.fromkeys(("base_link", "tool0"), (0, 0, 0, 0, 0, 0.1, 0.01))
    assert len(load(chain(2, shape=BALL * 32), link_capsules=in_their_place).keep_outs.arm.solids) == 2


def test_only_the_pairs_that_are_checked_count():
    assert len(load(chain(500, shape=BALL)).keep_outs.arm.solids) == 500
    assert len(load(chain(500, moving=500)).robot.joint_names) == 499


def test_depth_and_values_of_yaml(monkeypatch):
    def parse(text):
        return files.parse_yaml(text, "a.yaml", ConfigError)

    assert parse("[" * 32 + "]" * 32)
    with pytest.raises(ConfigError, match="over 32 deep"):
        parse("[" * 33 + "]" * 33)
    with pytest.raises(ConfigError, match=r"the alias \*a is inside"):
        parse("&a [*a]")
    aliases = "".join(f"- &a{level + 1} [{f'*a{level}, ' * 10}]\n" for level in range(9))
    with pytest.raises(ConfigError, match="over 200000 values"):
        parse(f"- &a0 1\n{aliases}")
    monkeypatch.setattr(files, "_MAX_YAML_VALUES", 7)
    assert parse("[&a [x, y], *a]") == [["x", "y"]] * 2
    with pytest.raises(ConfigError, match="over 7 values"):
        parse("[&a [x, y], *a, z]")


def test_a_slip_after_very_many_digits_is_found():
    """A pattern that could split digits in several ways would never end."""
    with pytest.raises(ValueError, match="is not a number"):
        files.to_number("1" * 1_000_000 + "x")
    assert split_numbers(["100," * 50 + "x"]) == ["100," * 50 + "x"]


def test_a_roadmap_that_could_not_be_read_again_is_not_written(tmp_path, monkeypatch):
    graph = RegionGraph()
    graph.add(Region([[1.0], [-1.0]], [1.0, 1.0], [0.0]))
    saved = roadmap_file.SavedRoadmap(graph, ["joint"], "scene", None)
    path = tmp_path / "roadmap.json"
    roadmap_file.write_roadmap(path, saved)
    monkeypatch.setattr(roadmap_file, "_MAX_SIZE", path.stat().st_size)
    with pytest.raises(InputError, match="is larger than"):
        roadmap_file.write_roadmap(path, saved._replace(fingerprint="longer"))
    assert roadmap_file.read_roadmap(path).fingerprint == "scene"


def test_a_loop_cannot_repeat_a_long_carry_without_end(tmp_path):
    def load(times):
        carry = {"move_carry": {"joints": [0.0] * 1200, "duration": 1}}
        (tmp_path / "a.yaml").write_text(
            json.dumps({"version": 2, "steps": [{"repeat": {"times": times, "steps": [carry]}}]})
        )
        return load_program(tmp_path / "a.yaml")

    assert len(load(200)) == 200
    with pytest.raises(ConfigError, match="over 240000 numbers"):
        load(201)

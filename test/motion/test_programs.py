"""Programs of version 2: points, names, loops and grids; and saving points and cells."""

import numpy as np
import pytest
import yaml
from support import ROOT, H

from ur5e_ik import ConfigError, Controller, MoveError
from ur5e_ik.motion.points import load_points, save_point
from ur5e_ik.motion.program import read_program
from ur5e_ik.planning import load_program
from ur5e_ik.settings import load_config
from ur5e_ik.settings.saving import save_parameters

PALLET = ROOT / "examples" / "10_pallet.yaml"
CELL = ROOT / "examples" / "10_pallet_cell.yaml"
POINTS = "version: 2\npoints:\n  a: [0.4, 0, 0.3]\n  home: {joints: [0, 0, 0, 0, 0, 0]}\nsteps:\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="program.yaml"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


def test_the_pallet_is_short_and_is_stacked_whole_through_a_stop():
    assert len(PALLET.read_text().splitlines()) <= 40
    arm = Controller(CELL)
    arm.inputs[0] = True
    arm.move_sequence(load_program(PALLET), wait=False)
    arm.sleep(62.0)
    arm.stop()
    arm.sleep(1.0)
    arm.resume().wait()
    boxes = arm.workcell.settings.keep_out_boxes
    centres = [boxes[name][:3] for name in arm.workcell.settings.workpieces]
    slots = [(0.35 + 0.1 * x, 0.14 + 0.08 * y, 0.07 + 0.06 * z) for z in range(2) for y in range(4) for x in range(3)]
    assert np.array(centres) == pytest.approx(np.array(slots), abs=1e-9)
    assert (arm.joints, arm.outputs) == (pytest.approx(H), {0: False})


def test_a_pallet_that_cannot_be_stacked_is_refused_with_the_steps_name_and_line(saved):
    text = PALLET.read_text()
    line = 1 + next(index for index, each in enumerate(text.splitlines()) if "name: place" in each)
    arm = Controller(CELL)
    with pytest.raises(MoveError, match=rf"place, line {line}, slot 4 of 24\): .*'carton_4' would hit .* 'carton'"):
        arm.move_sequence(load_program(saved(text.replace("spacing: [0.1, 0.08,", "spacing: [0.1, 0.07,"))))
    assert np.array_equal(arm.joints, H)


def test_points_offsets_and_loops(saved):
    saved("version: 2\ndegrees: true\npoints:\n  a: {position: [1, 2, 3], rpy: [0, 0, 90], frame: jig}", "taught.yaml")
    text = """version: 2
points: taught.yaml
steps:
  - repeat:
      times: 2
      steps:
        - grid:
            point: a
            as: hole
            counts: [2]
            spacing: [0.5]
            steps:
              - move_l: {point: hole, offset: [0, 0, 1]}
                name: drill
  - move_c: {via: a, point: a, offset: [0, 1, 0], rpy: [0, 0, 0]}
  - set_output: 4
  - wait_input: {pin: 1, value: off}
  - detach:
"""
    *holes, arc, output, waiting, detach = load_program(saved(text))
    assert [hole.pose[:3, 3].tolist() for hole in holes] == [[1, 2, 4], [1.5, 2, 4]] * 2
    assert all(hole.frame == "jig" and hole.pose[1, 0] == pytest.approx(1.0) for hole in holes)
    assert holes[2].name == "drill, line 13, round 2 of 2, hole 1 of 2"
    assert (list(arc.via), arc.pose[1, 3], arc.pose[0, 0], arc.name) == ([1, 2, 3], 3, 1, "move_c, line 15")
    assert (output.pin, output.value, waiting.value, detach.object) == (4, True, False, "")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- wait: 1", "step 0: 'wait' needs 'version: 2'"),
        ("- move_l: {position: [0, 0, 0], name: a}", "'name' needs 'version: 2'"),
        ("points: {}\nsteps: [gripper: open]", "'points' needs 'version: 2'"),
        (
            POINTS + "- wait: 1\n- move_l: {point: aa, name: go}",
            "go, line 7: there is no point 'aa'; .*valid names: a, home",
        ),
        (POINTS + "- move_l: home", "move_l, line 6: the point 'home' is joints"),
        (POINTS + "- move_j: {point: home, offset: [0, 0, 1]}", "cannot be shifted"),
        (POINTS + "- move_l: {point: a, frame: base}", "leave out frame"),
        (POINTS + "- move_l: {point: a, relative: true}", "leave out relative"),
        (POINTS + "- move_c: {point: a, via: home}", "must be a position in the same frame"),
        (POINTS + "- wait: 2 s", "without a unit"),
        (POINTS + "- set_output: {value: true}", "give pin"),
        (POINTS + "- set_output: {pin: 0, value: 0.5}", "needs analog"),
        (POINTS + "- if: {}", "'if' is unknown"),
        (POINTS + "- repeat: 3", "name: value"),
        (POINTS + "- repeat: {times: 2, steps: []}", "repeat, line 6: it has no steps"),
        (POINTS + "- repeat: {times: 1.5, steps: [wait: 1]}", "an integer"),
        (POINTS + "- repeat:\n    times: 2\n    steps:\n    - wiat: 1", "wiat, line 9: .*did you mean 'wait'"),
        (POINTS + "- repeat: {times: 1000, steps: [repeat: {times: 1000, steps: [wait: 1]}]}", "over 1000 steps"),
        (POINTS + "- grid: {point: a, counts: [999, 999, 999], spacing: [1, 1, 1], steps: [wait: 1]}", "over 1000"),
        (POINTS + "- grid: {point: a, counts: [2, 2], spacing: [1], steps: [wait: 1]}", "counts and spacing"),
        (POINTS + "- grid: {counts: [2], spacing: [1], steps: [wait: 1]}", "give position"),
        ("version: 2\npoints:\n  a: {position: [0, 0]}\nsteps: [wait: 1]", "line 3, point 'a': position is"),
        ("version: 2\npoints: ~nobody_at_all/a.yaml\nsteps: [wait: 1]", "a.yaml: cannot be read"),
        (POINTS + "- move_path: ~nobody_at_all/a.csv", "a.csv: cannot be read"),
        (POINTS + '- move_path: "~\\0"', "it must be a path"),
        (POINTS + "\t- wait: 1", "line 6: .*write spaces in place of the tab"),
        (POINTS + "- wait: !!map [1]", "line 6: .*expected 'name: value' lines"),
        (POINTS + "- wait: !!bool x", "line 6: .*'x' is not true or false"),
        (POINTS + "- wait: !degrees x", "line 6: .*'x' is not a number"),
        (POINTS + "- wait: {seconds: }", "seconds is empty; .*it has no value at all"),
        ("version: 2\npoints: absent.yaml\nsteps: [wait: 1]", "absent.yaml: cannot be read"),
    ],
)
def test_a_bad_program_is_refused_with_its_place(saved, text, message):
    with pytest.raises(ConfigError, match=message):
        load_program(saved(text))


def test_a_taught_point_goes_into_a_program_in_its_units_and_the_rest_stays(saved):
    file = saved(PALLET.read_text())
    for x in (0.1, 0.2):
        save_point(file, "no", {"position": [x, 0.0, 0.0], "rpy": [np.pi, 0.0, 0.0]})
    added = "  no: {position: [0.2, 0.0, 0.0], rpy: [180.0, 0.0, 0.0]}\n"
    assert file.read_text() == PALLET.read_text().replace("steps:\n", added + "steps:\n", 1)
    assert load_points(file)["no"]["rpy"] == pytest.approx([np.pi, 0, 0])


def test_a_point_goes_into_a_new_file_a_program_of_version_1_or_the_file_that_a_program_names(saved, tmp_path):
    older = saved("# Mine.\nsteps:\n  - move_l: [0.4, 0, 0.3]\n")
    naming = saved("version: 2\npoints: points.yaml\nsteps: [move_j: a]", "naming.yaml")
    for file in (tmp_path / "new.yaml", older, naming):
        save_point(file, "a", {"joints": [1.0, 2.0]})
        assert load_points(file) == {"a": {"joints": (1.0, 2.0)}}
    assert (len(load_program(older)), "# Mine." in older.read_text()) == (1, True)
    assert (tmp_path / "points.yaml").exists()


@pytest.mark.parametrize(
    "text",
    [
        None,
        "# Only a comment.\n",
        CELL.read_text(),
        CELL.read_text().replace("\n", "\r\n"),
        "config: lab  # as a base\nframes.jig: [1, 1, 1]\nframes.old: [1, 1, 1]\n",
        "/**:\n  ros__parameters: {rate: 100.0}\nur5e_ik:\n  ros__parameters:\n    mount: [0, 0, 0, 0, 0, !degrees 90]",
    ],
)
def test_a_saved_cell_loads_as_it_was_and_keeps_its_comments(tmp_path, text):
    file = tmp_path / "cell.yaml"
    if text is not None:
        file.write_bytes(text.encode())
    arm = Controller(None if text is None else file)
    arm.define_frame("jig", [0.3, 0, 0], [0.3, 0.1, 0], [0.2, 0, 0.01])
    arm.configure({"tools.10": {"point": [0, 0, 1e-5], "payload": [1, 0, 0, 0]}, "tool": "10", "frames.old": False})
    arm.save_tools_and_frames(file)
    loaded = load_config(str(file)).flat()
    assert loaded == {name: pytest.approx(value, abs=1e-9) for name, value in arm.workcell.settings.flat().items()}
    comments = [line.partition("#")[2] for line in (text or "").splitlines()]
    assert all(comment in file.read_text() for comment in comments)
    assert (b"\r\n" in file.read_bytes()) == ("\r\n" in (text or ""))
    assert [each.name for each in tmp_path.iterdir()] == ["cell.yaml"]


def test_a_file_for_two_arms_changes_only_for_the_one_that_is_named(saved):
    file = saved("".join(f"/{side}/ur5e_ik:\n  ros__parameters:\n    rate: 50.0\n" for side in ("left", "right")))
    with pytest.raises(ConfigError, match="several controllers"):
        Controller(frames={"jig": [1, 0, 0]}).save_tools_and_frames(file)
    save_parameters(file, {"frames.jig": (1.0, 0.0, 0.0, 0.0, 0.0, 0.0)}, "/left/ur5e_ik")
    assert ["frames" in node["ros__parameters"] for node in yaml.safe_load(file.read_text()).values()] == [True, False]


@pytest.mark.parametrize("text", ["rate: [", "- a list", "version: 2\nsteps: [wait: 1]"])
def test_a_file_that_is_no_configuration_is_left_alone(saved, text):
    file = saved(text)
    with pytest.raises(ConfigError, match=r"program\.yaml"):
        Controller(frames={"jig": [1, 0, 0]}).save_tools_and_frames(file)
    assert file.read_text() == text


def test_a_workpiece_in_other_units_is_warned_of(saved):
    size, mass = read_program(saved(POINTS + "- attach: {object: a, box: [30, 30, 30], mass: 400}")).warnings
    assert ("millimetres" in size, "grams" in mass) == (True, True)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n") + "\r\n\r\n",
        lambda text: text.replace("0.05", "5e-2").replace("0.22", "'0.22'").replace("true", '"True"'),
    ],
)
def test_a_program_reads_the_same_however_it_was_saved(tmp_path, save):
    clean = ROOT / "examples" / "05_pick.yaml"
    (tmp_path / "p.yaml").write_bytes(save(clean.read_text()).encode())
    assert repr(load_program(tmp_path / "p.yaml")) == repr(load_program(clean))


def test_a_name_that_no_file_can_have_is_refused(tmp_path):
    with pytest.raises(ConfigError, match="cannot be written"):
        save_point(tmp_path / ("a" * 300), "new", {"joints": H.tolist()})


def test_a_file_that_the_editor_cannot_hold_is_refused(saved):
    text = "version: 2\npoints:\n  2001-02-30: [0.4, 0, 0.3]\n"
    with pytest.raises(ConfigError, match="cannot be edited"):
        save_point(saved(text), "new", {"joints": H.tolist()})

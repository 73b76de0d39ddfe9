"""Setting up a cell and teaching a program with the pendant, without a page."""

import shlex
import shutil

import numpy as np
import pytest
import trimesh
from pendant_rig import PendantRig
from support import ROOT, H, distance
from two_arm_cell import two_arms

from ur5e_ik import Controller
from ur5e_ik.numerics.poses import from_xyz_rpy
from ur5e_ik.planning import load_program
from ur5e_ik.scene.obstacles import Box, Capsule, Sphere
from ur5e_ik.viewer.pendant import step_forms
from ur5e_ik.viewer.pendant.folder import MAX_UPLOAD

BRICK = trimesh.creation.box(bounds=[[100, 100, 100], [300, 200, 150]]).export(file_type="stl")  # in mm, off centre


@pytest.fixture
def pendant(tmp_path):
    return PendantRig(tmp_path)


def settings(pendant):
    return pendant.arm.workcell.settings


def go(pendant, shift):
    pendant.arm.move_l(shift, relative=True, speed=1.0)
    pendant.update()
    return pendant.arm.tool_pose


def add_step(pendant, kind):
    pendant.editor.form.kind = kind
    assert pendant.do(pendant.editor.add_step) is None


def test_new_obstacles_stand_clear_and_can_be_moved_resized_deleted_and_brought_back(pendant):
    editor = pendant.obstacles
    pose = from_xyz_rpy(0.1, -0.6, 0.3, 0.3, 0, 0)
    for kind in (Box, Sphere, Capsule):
        pendant.do(editor.add, kind)
        assert pendant.arm.workcell.keep_outs.violation(H) is None
        pendant.do(editor.move, pose)
        pendant.do(editor.resize, editor.selected.size + np.array([0.1, 0, 0]))
    assert settings(pendant).keep_out_boxes["box_1"] == pytest.approx([0.1, -0.6, 0.3, 0.3, 0.2, 0.2, 0.3, 0, 0])
    assert settings(pendant).keep_out_spheres["sphere_1"] == pytest.approx([0.1, -0.6, 0.3, 0.15])
    half = 0.15 * np.array([0, -np.sin(0.3), np.cos(0.3)])
    capsule = [*(pose[:3, 3] - half), *(pose[:3, 3] + half), 0.1]
    assert settings(pendant).keep_out_capsules["capsule_1"] == pytest.approx(capsule)

    assert "at least 1 mm" in pendant.do(editor.resize, np.array([-0.1, 0.2, 0.5]))
    assert "already" in pendant.do(editor.add, Sphere, "box_1")
    pendant.do(editor.delete)
    assert not settings(pendant).keep_out_capsules
    pendant.do(editor.undo)
    assert settings(pendant).keep_out_capsules["capsule_1"] == pytest.approx(capsule)
    editor.select("floor (plane)")
    pendant.do(editor.move, from_xyz_rpy(0.2, 0, -0.1))
    assert settings(pendant).keep_out_planes["floor"] == pytest.approx([0, 0, -1, -0.1])


def test_an_upload_never_chooses_its_path_and_is_limited(tmp_path):
    folder = tmp_path / "work"
    folder.mkdir()
    pendant = PendantRig(folder)
    editor = pendant.obstacles
    assert "larger than 16 MiB" in pendant.do(editor.add_mesh, "large.stl", bytes(MAX_UPLOAD + 1))
    assert "must end in" in pendant.do(editor.add_mesh, "script.py", BRICK)
    assert "junk.stl" in pendant.do(editor.add_mesh, "junk.stl", b"no mesh")
    assert list(folder.iterdir()) == []

    assert "millimetres" in pendant.do(editor.add_mesh, "../brick.stl", BRICK)
    (stored,) = (file for file in tmp_path.rglob("*") if file.is_file())
    assert (stored.parent, "brick" in stored.name) == (folder / "meshes", False)
    pendant.do(editor.move, from_xyz_rpy(0, -0.6, 0.3))
    pendant.do(editor.resize, np.array([0.4, 0.1, 0.05]))
    assert editor.selected.size == pytest.approx([0.4, 0.2, 0.1])
    assert settings(pendant).mesh_poses["brick_1"] == pytest.approx([-0.4, -0.9, 0.05, 0, 0, 0, 0.002])


def test_a_saved_cell_loads_as_it_was_and_replaces_no_file_unasked(tmp_path):
    pendant = PendantRig(tmp_path, "lab", initial_joints=H.tolist())
    pendant.do(pendant.obstacles.add, Box, "1.10")
    pendant.do(pendant.obstacles.add_mesh, "brick.stl", BRICK)
    pendant.do(pendant.setup.add_tool, "pen", np.array([0, 0, 0.1]), 0.02)
    corner = pendant.arm.tool_pose[:3, 3]
    for shift in ([0, 0.05, 0], [-0.05, 0, 0], [0, 0, 0.01]):
        pendant.do(pendant.setup.record_frame_point, "paper")
        go(pendant, shift)
    assert settings(pendant).frames["paper"] == pytest.approx([*corner, 0, 0, np.pi / 2], abs=1e-7)
    pendant.do(pendant.set_speed_override, 0)

    def check_loads():
        loaded = Controller(tmp_path / "cell.yaml").workcell.settings.flat()
        wanted = settings(pendant).flat() | {"speed_override": 100}
        assert loaded.keys() == wanted.keys()
        for name, value in wanted.items():
            assert loaded[name] == pytest.approx(value, abs=1e-8), name

    assert "--config" in pendant.do(pendant.setup.save, "cell")
    check_loads()
    text = "# mine\n" + (tmp_path / "cell.yaml").read_text()
    (tmp_path / "cell.yaml").write_text(text)
    pendant.obstacles.select("belt (box)")
    pendant.do(pendant.obstacles.delete)
    pendant.do(pendant.setup.save, "cell")
    pendant.consent(False)
    assert (tmp_path / "cell.yaml").read_text() == text
    pendant.do(pendant.setup.save, "cell")
    pendant.consent()
    check_loads()
    assert (tmp_path / "cell.yaml").read_text().startswith("# mine")


def test_a_saved_cell_of_two_hands_loads(tmp_path):
    pendant = PendantRig(tmp_path, **two_arms(), hand_offsets={"left": [0, 0, 0.1]})
    pendant.do(pendant.setup.save, "two")
    loaded = Controller(tmp_path / "two.yaml")
    for hand, pose in pendant.arm.hand_poses.items():
        assert loaded.hand_poses[hand] == pytest.approx(pose, abs=1e-7)


def test_deleting_the_chosen_frame_asks_first_and_falls_back_to_world(tmp_path):
    pendant = PendantRig(tmp_path, frames={"tray": [0.3, 0, 0.1]})
    pendant.session.frame = "tray"
    pendant.do(pendant.setup.delete_frame)
    assert "tray" in settings(pendant).frames
    pendant.consent()
    assert (settings(pendant).frames, pendant.session.frame) == ({}, "world")


def test_a_program_can_be_emptied_again(pendant):
    editor = pendant.editor
    for _ in range(2):
        pendant.do(editor.teach)
        add_step(pendant, step_forms.MOVE_L)
        assert len(editor.parsed().moves) == 1
        assert [pendant.do(action) for action in (editor.delete_step, editor.delete_point)] == [None, None]
        assert "no steps" in pendant.do(pendant.player.play)


@pytest.mark.parametrize("name", ["../up", "/absolute", "a/b", ".hidden", "~", "", "a\0b"])
def test_a_files_name_is_no_path(pendant, name):
    for action in (pendant.setup.save, pendant.editor.save, pendant.editor.open):
        assert "plain name" in pendant.do(action, name)


def test_a_taught_program_checks_plays_pauses_resumes_and_runs_from_its_file(tmp_path):
    frames = {"tray": [0.3, 0, 0.1, 0, 0, 0.5]}
    pendant = PendantRig(tmp_path, frames=frames)
    editor = pendant.editor
    pendant.do(editor.teach, "no", as_joints=True)
    add_step(pendant, step_forms.MOVE_J)
    pendant.session.frame = "tray"
    pendant.do(pendant.target.set_following, False)
    goal = pendant.drag_by([0, -0.15, -0.1])
    pendant.do(editor.teach, "1.10", at_ghost=True)
    for kind in (step_forms.CLOSE, step_forms.SET_OUTPUT, step_forms.WAIT, step_forms.MOVE_L):
        add_step(pendant, kind)
    for action in (lambda: editor.move_step(-1),) * 3 + (editor.delete_step, editor.undo):
        pendant.do(action)
    assert editor.program.steps_in_words == [
        "MoveJ to no, 60°/s",
        "MoveL to 1.10, 100 mm/s",
        "Gripper close",
        "Set output pin 0, value true",
        "Wait 1 s",
    ]
    assert "Step 2 goes to '1.10'" in pendant.do(editor.delete_point)

    pendant.do(pendant.player.check)
    pendant.run(0.2)
    assert "The program is sound" in pendant.said
    assert pendant.preview.path[-1] == pytest.approx(goal[:3, 3], abs=1e-5)
    assert pendant.arm.joints == pytest.approx(H, abs=1e-12)

    pendant.do(pendant.player.play)
    pendant.run(0.6)
    assert pendant.player.running_step() == 1
    for interrupt in (lambda: pendant.do(pendant.player.pause), pendant.stop):
        interrupt()
        pendant.settle()
        assert distance(pendant.arm.tool_pose, goal) > 0.02
        pendant.do(pendant.player.resume)
        pendant.run(0.3)
    pendant.settle()
    assert (pendant.tone, pendant.said[:8]) == ("success", "Finished")

    pendant.do(editor.save, "job")
    other = Controller(frames=frames)
    other.move_sequence(load_program(tmp_path / "job.yaml"))
    assert other.tool_pose == pytest.approx(goal, abs=1e-5)

    pendant.arm.move_j(joints=H)
    pendant.arm.configure({"keep_out_spheres.ball": [*goal[:3, 3], 0.02]})
    pendant.do(pendant.player.check)
    pendant.run(0.2)
    assert pendant.player.with_step_numbers(pendant.said).startswith("step 2: ")


def test_unsaved_work_outlasts_the_pendant_and_nothing_is_lost_unasked(pendant, tmp_path):
    editor = pendant.editor
    pendant.do(editor.teach, "a")
    taught = editor.program.text
    assert PendantRig(tmp_path).editor.program.text == taught

    go(pendant, [0, 0, 0.02])
    file = tmp_path / "job.yaml"
    file.write_text("steps: [gripper: open]\n")
    for action in (lambda: editor.teach("a"), editor.new, lambda: editor.open("job"), lambda: editor.save("job")):
        pendant.do(action)
        pendant.consent(False)
    assert (editor.program.text, file.read_text()) == (taught, "steps: [gripper: open]\n")
    pendant.do(editor.save, "job")
    pendant.consent()
    assert [each.name for each in tmp_path.iterdir()] == ["job.yaml"]

    pendant.do(editor.teach, "b")
    assert "Saved" in pendant.do(editor.save, "job")
    file.write_text("# edited by hand\n" + file.read_text())
    pendant.do(editor.save, "job")
    assert "changed outside" in pendant.session.question.text
    file.write_text("steps: [")
    assert "not valid YAML" in pendant.do(editor.open, "job")
    assert list(editor.program.points) == ["a", "b"]


def test_a_written_program_keeps_its_loops_and_comments(pendant, tmp_path):
    shutil.copy(ROOT / "examples" / "10_pallet.yaml", tmp_path)
    shutil.copy(ROOT / "examples" / "10_pallet_cell.yaml", tmp_path)
    assert pendant.folder.program_names() == ["10_pallet.yaml"]
    before = (tmp_path / "10_pallet.yaml").read_text().splitlines()
    pendant.do(pendant.editor.open, "10_pallet.yaml")
    assert pendant.editor.program.steps_using("pick") == [2]
    pendant.do(pendant.editor.teach, "park")
    add_step(pendant, step_forms.MOVE_L)
    pendant.do(pendant.editor.save, "10_pallet.yaml")
    after = (tmp_path / "10_pallet.yaml").read_text().splitlines()
    assert [line for line in after if "park" not in line] == before
    assert len(after) == len(before) + 2


@pytest.mark.parametrize("text", ["- gripper: open", "{version: 2, points: shared.yaml, steps: [move_j: a]}"])
def test_other_forms_of_program_can_be_added_to(pendant, tmp_path, text):
    shared = "version: 2\npoints: {a: {position: [0.4, 0, 0.3]}}\n"
    (tmp_path / "shared.yaml").write_text(shared)
    (tmp_path / "old.yaml").write_text(text)
    pendant.do(pendant.editor.open, "old")
    pendant.do(pendant.editor.teach)
    add_step(pendant, step_forms.MOVE_J)
    pendant.do(pendant.editor.save, "old")
    assert load_program(tmp_path / "old.yaml")[1].target == pytest.approx(pendant.arm.tool_pose, abs=1e-5)
    assert (tmp_path / "shared.yaml").read_text() == shared


def test_the_command_for_a_saved_file_can_be_pasted_into_a_shell(pendant, tmp_path):
    pendant.do(pendant.editor.teach)
    pendant.do(pendant.editor.add_step)
    for save, name in ((pendant.editor.save, "my job.yaml"), (pendant.setup.save, "my cell.yaml")):
        assert shlex.split(pendant.do(save, name))[-1] == str(tmp_path / name)


def test_a_broken_link_is_not_written_unasked(pendant, tmp_path):
    link = tmp_path / "link.yaml"
    link.symlink_to(tmp_path / "elsewhere.yaml")
    for save in (pendant.editor.save, pendant.setup.save):
        pendant.do(save, "link")
        pendant.consent(False)
        assert (link.is_symlink(), link.exists()) == (True, False)


def test_the_status_numbers_steps_as_the_list_does(pendant):
    pendant.do(pendant.editor.teach)
    pendant.do(pendant.editor.add_step)
    go(pendant, [0, 0.1, 0])
    pendant.do(pendant.editor.teach)
    pendant.do(pendant.editor.add_step)
    pendant.do(pendant.player.play)
    pendant.run(0.1)
    pendant.do(pendant.player.pause)
    pendant.settle()
    assert "paused at step 1," in pendant.player.status_in_own_steps(pendant.headline.message)

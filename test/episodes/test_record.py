import copy
import json
import logging
import pickle
import subprocess
import sys

import numpy as np
import pytest

pytest.importorskip("pyarrow", reason="the episodes extra is not installed")

from episode_checks import check_dataset, number_in, numbered_image, record_jogs, tick_of
from scipy.spatial.transform import Rotation
from support import ROOT, SEVEN, H, pose, shifted

from ur5e_ik import Controller, Error, InputError
from ur5e_ik.episodes import Dataset, DatasetError, RequestKind, layout


def matrices(rows):
    return np.array([pose(row[:3], row[3:7]) for row in rows.astype(float)])


def recorded(folder, act, arm=None, **options):
    arm = arm or Controller()
    with arm.record(folder, **options):
        act(arm)
    return Dataset(folder)[-1]


def test_a_frame_has_what_a_policy_saw_what_it_then_asked_for_and_the_command(tmp_path):
    arm = Controller(keep_out_spheres={"ball": [0.49, 0.13, 0.3, 0.05]})
    start = arm.tool_pose
    seen, asked, commands = [], [], []
    cameras = {"top": lambda: numbered_image(tick_of(arm))}
    with arm.record(tmp_path, task="press", action="pose", cameras=cameras, columns={"tick": lambda: tick_of(arm)}):
        for tick in range(80):
            seen.append(arm.observe())
            asked.append(shifted(start, (0, 0, -0.003 * tick), (0, 0, 0.002 * tick)))
            arm.set_pose(asked[-1])
            arm.set_gripper(0.001 * tick)
            commands.append(arm.step().joints)

    episode = Dataset(tmp_path)[0]
    assert (len(episode), episode.task, episode.fps, episode.cameras) == (80, "press", 50, ["top"])
    assert episode.states == pytest.approx(np.array([[*each.joints, each.gripper_width] for each in seen]), abs=1e-6)
    assert episode["measured.velocities"] == pytest.approx(np.array([each.velocities for each in seen]), abs=1e-6)
    assert matrices(episode["measured.tool_pose"]) == pytest.approx(np.array([e.tool_pose for e in seen]), abs=1e-6)
    assert matrices(episode.actions) == pytest.approx(np.array(asked), abs=1e-6)
    assert episode.actions[:, 7] == pytest.approx(0.001 * np.arange(80))
    assert episode["commanded.joints"] == pytest.approx(np.array(commands), abs=1e-12)
    assert episode["clock"] == pytest.approx([each.time for each in seen])
    assert set(episode["asked.kind"]) == {RequestKind.POSE}
    # The ball is in the way, so the command is not what was asked for.
    assert np.linalg.norm(arm.robot.fk(commands[-1])[:3, 3] - asked[-1][:3, 3]) > 0.02
    assert episode["tick"].tolist() == [number_in(image) for image in episode.images("top")] == list(range(80))
    left, right = episode.images("top")[0, 20, [5, 40]].astype(int)
    assert (left, right) == (pytest.approx([200, 0, 0], abs=8), pytest.approx([0, 0, 200], abs=8))
    assert check_dataset(tmp_path) == 1


def test_every_verb_is_recorded_as_what_it_asked(tmp_path):
    arm = Controller()
    start = arm.tool_pose
    up = shifted(start, (0, 0, 0.05))
    twist = [0, 0.1, 0, 0, 0, 0.2]
    verbs = {
        RequestKind.NONE: lambda: None,
        RequestKind.POSITION: lambda: arm.set_pose(up[:3, 3]),
        RequestKind.TWIST: lambda: arm.set_twist(twist),
        RequestKind.JOINTS: lambda: arm.set_joints(H + 0.5),
        RequestKind.JOINT_VELOCITIES: lambda: arm.set_joint_velocities({"elbow_joint": 0.3}),
        RequestKind.TIMED_POSES: lambda: arm.follow_poses([0, 1], [start, up]),
        RequestKind.TIMED_JOINTS: lambda: arm.follow_joints([0, 1], [H, H + 0.1], [[0.1] * 6] * 2),
        RequestKind.MOVE: lambda: arm.move_l(up, wait=False),
    }
    with arm.record(tmp_path, start=False) as recorder:
        for kind, verb in verbs.items():
            arm.reset()
            recorder.start(kind.name)
            verb()
            arm.sleep(0.08 if kind in (RequestKind.TWIST, RequestKind.JOINT_VELOCITIES) else 0.3)
            recorder.save()

    episodes = {RequestKind[episode.task]: episode for episode in Dataset(tmp_path)}
    for kind, episode in episodes.items():
        assert set(episode["asked.kind"]) == {kind}
        assert episode["asked.twist"][-1] == pytest.approx(twist if kind == RequestKind.TWIST else np.zeros(6))
        assert episode["asked.joint_velocities"][-1, 2] == pytest.approx(0.3 * (kind == RequestKind.JOINT_VELOCITIES))
        assert episode.actions[:, :6] == pytest.approx(episode["asked.joints"])
    for kind in (RequestKind.NONE, RequestKind.POSITION, RequestKind.TWIST, RequestKind.MOVE):
        assert episodes[kind]["asked.joints"] == pytest.approx(episodes[kind]["commanded.joints"], abs=1e-6)
    assert matrices(episodes[RequestKind.POSITION]["asked.pose"])[0] == pytest.approx(up, abs=0.01)
    assert episodes[RequestKind.JOINTS].actions[0, :6] == pytest.approx(H + 0.5)
    assert matrices(episodes[RequestKind.JOINTS]["asked.pose"])[0] == pytest.approx(arm.robot.fk(H + 0.5), abs=1e-6)
    rows = episodes[RequestKind.TIMED_JOINTS]["asked.joints"]
    assert np.diff(rows[1:], axis=0) == pytest.approx(np.full((13, 6), 0.1 * arm.period), abs=1e-6)
    heights = episodes[RequestKind.TIMED_POSES]["asked.pose"][:, 2]
    assert heights[-1] - start[2, 3] == pytest.approx(0.05 * 0.3, abs=0.005)
    move = episodes[RequestKind.MOVE]
    assert matrices(move["asked.target"])[0] == pytest.approx(up, abs=1e-6)
    assert matrices(move["asked.pose"]) == pytest.approx(arm.robot.fk_batch(move["commanded.joints"]), abs=1e-6)


def test_measured_joints_and_widths_are_the_observation(tmp_path):
    arm = Controller()
    given = []
    with arm.record(tmp_path):
        arm.set_joints(H + 0.05)
        arm.set_gripper(0.0)
        joints = H
        for tick in range(10):
            given.append([*joints, 0.08 - 0.001 * tick])
            joints = joints + 0.5 * (arm.step(joints=joints, gripper_width=given[-1][-1]).joints - joints)
    episode = Dataset(tmp_path)[0]
    assert episode.states == pytest.approx(np.array(given), abs=1e-6)
    assert not episode.actions[:, 6].any()


@pytest.mark.parametrize("fps", [10, 30, 40])
def test_a_loop_at_a_lower_rate_gets_a_frame_for_each_of_its_actions(tmp_path, fps):
    asked = H + 0.001 * np.arange(2 * fps)[:, None]

    def stream(arm):
        for joints in asked:
            arm.set_joints(joints)
            arm.sleep(1 / fps)

    episode = recorded(tmp_path, stream, fps=fps)
    assert episode.actions[:, :6] == pytest.approx(asked, abs=1e-6)
    assert episode["timestamp"] == pytest.approx(np.arange(2 * fps) / fps)


@pytest.mark.parametrize("fps", [10, 30])
def test_a_frame_has_the_mean_of_the_velocities_asked_in_it(tmp_path, fps):
    def pulse(arm):
        for tick in range(20):
            if tick < 10:
                arm.set_twist([0.1 * (tick % 5 == 1), 0, 0, 0, 0, 0])
            else:
                arm.set_joint_velocities({"elbow_joint": 0.2 * (tick % 5 == 1)})
            arm.step()

    episode = recorded(tmp_path, pulse, fps=fps)
    assert episode["asked.twist"][:, 0].sum() / fps == pytest.approx(2 * 0.1 * 0.02)
    assert episode["asked.joint_velocities"][:, 2].sum() / fps == pytest.approx(2 * 0.2 * 0.02)


def test_frames_between_ticks_are_evenly_spaced(tmp_path):
    episode = recorded(tmp_path, lambda arm: arm.move_l([0, 0.2, 0], relative=True, speed=0.1), fps=30, action="pose")
    for column in ("measured.tool_pose", "action"):
        steps = np.diff(episode[column][15:45, 1])
        assert np.ptp(steps) < 1e-6
        assert steps.mean() == pytest.approx(0.1 / 30, rel=0.01)  # a move is slowed to end on a tick


def test_quaternions_keep_their_sign_within_and_between_episodes(tmp_path):
    arm = Controller()
    for turn in (-0.4, 0.4):  # on either side of where a matrix's own quaternion changes its sign
        arm.reset(H + turn * np.eye(6)[5])
        recorded(tmp_path, lambda arm, turn=turn: arm.move_j(joints=H - turn * np.eye(6)[5]), arm, action="pose")
    columns = ("action", "measured.tool_pose", "asked.target")
    quaternions = np.vstack([episode[name][:, 3:7] for episode in Dataset(tmp_path) for name in columns])
    assert Rotation.from_quat(quaternions).magnitude().min() > 3.0
    assert (quaternions @ quaternions[0]).min() > 0.9


def test_depth_is_kept_to_the_millimetre_and_odd_sizes_are_kept(tmp_path, caplog):
    millimetres = np.random.default_rng(0).integers(0, 4096, (33, 47)).astype(np.uint16)
    metres = millimetres / 1000
    metres[0, :3] = [np.nan, np.inf, 9.0]
    cameras = {"mm": lambda: millimetres, "m": lambda: metres, "odd": lambda: numbered_image(5, 33, 47)}
    episode = recorded(tmp_path, lambda arm: arm.sleep(0.06), cameras=cameras)
    assert episode.images("mm")[2] == pytest.approx(millimetres / 1000, abs=1e-6)
    assert episode.images("m")[2, 1:] == pytest.approx(metres[1:], abs=1e-6)
    assert episode.images("m")[2, 0, :3] == pytest.approx([0, 0, 4.095])
    assert [message[:40] for message in caplog.messages] == ["the camera 'm' gave a depth of 9 m, and "]
    assert episode.images("odd").shape == (3, 33, 47, 3)
    check_dataset(tmp_path)


def test_episodes_are_started_saved_discarded_and_appended(tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "FILES_PER_CHUNK", 2)
    arm = Controller()
    with arm.record(tmp_path, task="first", fps=25, action="pose") as recorder:
        arm.move_l([0, 0, 0.02], relative=True)
        with pytest.raises(Error, match="in progress"):
            recorder.start()
        assert (recorder.save(), recorder.is_recording) == (0, False)
        with pytest.raises(Error, match="no episode"):
            recorder.save()
        recorder.start("a mistake")
        arm.sleep(0.2)
        assert recorder.frame_count == 5
        recorder.discard()
        recorder.start("second")
        with pytest.raises(DatasetError, match="no frames"):
            recorder.save()
        recorder.start()
        arm.move_l([0, 0.1, 0], relative=True)
    with pytest.raises(Error, match="closed"):
        recorder.start()
    earlier = {path: path.read_bytes() for path in tmp_path.rglob("file-*")}

    added = recorded(tmp_path, lambda arm: arm.sleep(0.2), task="first")  # with the folder's rate and action
    assert (added.index, len(added), added.actions.shape[1]) == (2, 5, 8)
    assert all(path.read_bytes() == content for path, content in earlier.items())
    assert (tmp_path / "data/chunk-001/file-000.parquet").exists()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "meta"]
    assert check_dataset(tmp_path) == 3

    dataset = Dataset(tmp_path)
    assert dataset.tasks == ["first", "second", "first"]
    actions = np.vstack([episode.actions for episode in dataset]).astype(float)
    stored = json.loads((tmp_path / "meta/stats.json").read_text())["action"]
    for name in ("min", "max", "mean", "std"):
        assert stored[name] == pytest.approx(getattr(actions, name)(axis=0), abs=1e-9)


def test_the_statistics_of_a_video_are_those_of_its_pixels(tmp_path):
    record_jogs(tmp_path, count=2)
    pixels = np.array([numbered_image(tick) for tick in range(5)]).reshape(-1, 3) / 255
    stored = json.loads((tmp_path / "meta/stats.json").read_text())["observation.images.top"]
    for name in ("min", "max", "mean", "std"):
        assert np.array(stored[name]) == pytest.approx(getattr(pixels, name)(axis=0).reshape(3, 1, 1))
    assert np.ravel(stored["q90"]) == pytest.approx(np.quantile(pixels, 0.9, axis=0))


def test_what_does_not_fit_the_folder_is_refused_and_changes_nothing(tmp_path):
    record_jogs(tmp_path)
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    camera = {"top": lambda: numbered_image(0)}
    for arm, options, cause in [
        (Controller(), {"cameras": camera, "fps": 10}, "50 frames a second, not 10"),
        (Controller(), {"cameras": camera, "action": "pose"}, "'action' has the names"),
        (Controller(), {}, "it has 'observation.images.top'"),
        (Controller(), {"cameras": camera, "columns": {"can": lambda: 1}}, "it has no 'can'"),
        (Controller(), {"cameras": {"top": lambda: numbered_image(0, 64)}}, r"\[32, 48, 3\], not \[64, 48, 3\]"),
        (Controller(urdf=str(SEVEN)), {"cameras": camera}, "'observation.state' has the names"),
    ]:
        with pytest.raises(DatasetError, match=cause):
            arm.record(tmp_path, **options)
    with pytest.raises(DatasetError, match="is no dataset"):
        Controller().record(tmp_path / "meta")
    with Controller().record(tmp_path, start=False), pytest.raises(DatasetError, match="another recorder"):
        Controller().record(tmp_path)
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


@pytest.mark.parametrize(
    "options",
    [
        {"fps": 51},
        {"fps": 0},
        {"fps": 12.5},
        {"fps": "30"},
        {"action": "twist"},
        {"task": 3},
        {"cameras": ["top"]},
        {"cameras": {"top": "/camera/image_raw"}},
        {"cameras": {"../top": lambda: numbered_image(0)}},
        {"cameras": {"top": numbered_image(0)}},
        {"cameras": {"top": lambda: None}},
        {"cameras": {"top": lambda: (True, numbered_image(0))}},
        {"cameras": {"top": lambda: numbered_image(0) / 255}},
        {"cameras": {"top": lambda: numbered_image(0).transpose(2, 0, 1)}},
        {"cameras": {"top": lambda: numbered_image(0)[:8]}},
        {"columns": {"action": lambda: 1}},
        {"columns": {"can": lambda: [1, np.nan]}},
        {"columns": {"can": lambda: "here"}},
    ],
)
def test_bad_arguments_are_refused_at_once(tmp_path, options):
    with pytest.raises(InputError):
        Controller().record(tmp_path, **options)
    assert not list(tmp_path.iterdir())
    assert record_jogs(tmp_path) == [0]


@pytest.mark.parametrize("later_image", [lambda: 1 / 0, lambda: numbered_image(0, 64)])
def test_a_failing_camera_ends_the_episode_but_not_the_move(tmp_path, caplog, later_image):
    arm = Controller()
    with caplog.at_level(logging.WARNING, "ur5e_ik"):
        cameras = {"top": lambda: numbered_image(0) if tick_of(arm) < 7 else later_image()}
        episode = recorded(tmp_path, lambda arm: arm.move_j(joints=H + 0.1), arm, cameras=cameras)
    assert arm.joints == pytest.approx(H + 0.1)
    assert len(episode) == 7
    assert "the episode ends after 0.14 s" in caplog.text
    check_dataset(tmp_path)


def test_a_reset_ends_an_episode_that_the_user_started_and_says_so(tmp_path, caplog):
    arm = Controller()
    with arm.record(tmp_path, start=False) as recorder:
        recorder.start()
        arm.reset(H + 0.2)
        arm.sleep(0.1)
        assert not caplog.records
        arm.reset()
        arm.sleep(0.3)
    assert "nothing more is recorded" in caplog.text
    assert Dataset(tmp_path)[-1].states[:, 0] == pytest.approx([0.2] * 5)


def test_each_episode_of_an_environment_is_saved(tmp_path, caplog):
    env = pytest.importorskip("gymnasium", reason="the gym extra is not installed").make("ur5e_ik/Reach-v0")
    starts = []
    with env.unwrapped.arm.record(tmp_path):
        env.reset()
        for steps in (2, 3, 4):
            starts.append(env.reset(seed=steps)[0]["joints"])
            for _ in range(steps):
                env.step([0.5, 0, 0, 0, 0, 0])
        env.reset()
    assert Dataset(tmp_path).lengths == [3, 4, 5]  # with the tick of the reset
    assert [episode.states[0, :6] for episode in Dataset(tmp_path)] == [pytest.approx(start) for start in starts]
    assert not caplog.records


def test_ctrl_c_saves_the_episode_and_an_error_discards_it_with_a_warning(tmp_path, caplog):
    arm = Controller()
    for seconds, failure in [(0.1, KeyboardInterrupt), (0.2, ZeroDivisionError), (0.3, SystemExit)]:
        with pytest.raises(failure), arm.record(tmp_path):
            arm.sleep(seconds)
            raise failure
    assert Dataset(tmp_path).lengths == [5, 15]
    assert caplog.messages == ["an episode of 10 frames is discarded, since ZeroDivisionError left its block"]


def test_a_script_that_ends_saves_its_episode(tmp_path):
    script = """
import numpy, ur5e_ik
arm = ur5e_ik.Controller()
recorder = arm.record("demos", cameras={"top": lambda: numpy.zeros((16, 16, 3), "uint8")})
arm.sleep(0.1)
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert result.stderr.endswith("its episode in progress is saved\n")
    assert check_dataset(tmp_path / "demos") == 1


def test_a_recorder_that_is_dropped_saves_and_frees_its_folder(tmp_path, caplog):
    arm = Controller()
    arm.record(tmp_path)
    assert "nothing is recorded" in caplog.text
    recorder = arm.record(tmp_path)
    arm.sleep(0.1)
    del recorder
    assert "its episode in progress is saved" in caplog.text
    assert recorded(tmp_path, lambda arm: arm.sleep(0.2), arm).index == 1


def test_recording_changes_no_command_and_a_copy_is_not_recorded(tmp_path):
    arm = Controller()
    with arm.record(tmp_path, cameras={"top": lambda: numbered_image(0)}) as recorder:
        arm.move_l([0, 0, 0.1], relative=True, wait=False)
        arm.sleep(0.1)
        twins = [pickle.loads(pickle.dumps(arm)), copy.deepcopy(arm)]
        for _ in range(10):
            command = arm.step().joints
            assert all(np.array_equal(twin.step().joints, command) for twin in twins)
        assert recorder.frame_count == 15


def test_without_the_extra_the_controller_runs_and_record_says_what_to_install(tmp_path):
    script = """
import sys
sys.modules["pyarrow"] = sys.modules["av"] = None
import ur5e_ik
arm = ur5e_ik.Controller()
arm.step()
arm.record("demos")
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert result.stderr.endswith("install the episodes extra, with pip install '.[episodes]' in a clone\n")
    assert not list(tmp_path.iterdir())


def test_the_page_names_every_column():
    page = (ROOT / "docs" / "episodes.md").read_text()
    assert [name for name in layout.arm_features(["joint"], "joints") if f"`{name}`" not in page] == []

"""LeRobot itself, on our datasets and with the plug-in. These skip unless it is installed beside the package."""

import os
import sys

import numpy as np
import pytest

os.environ["HF_HUB_OFFLINE"] = "1"  # LeRobot would look for what a dataset lacks on the hub
pytest.importorskip("lerobot.datasets", reason="LeRobot is not installed")

from episode_checks import number_in, numbered_image, tick_of
from lerobot.datasets import LeRobotDataset
from lerobot.datasets.dataset_tools import delete_episodes
from support import H

import ur5e_ik
from ur5e_ik.episodes import Dataset

DEPTHS = np.arange(32 * 48, dtype=np.uint16).reshape(32, 48)

# Runs one of LeRobot's commands, with a teleoperator that swings the first joint and closes the gripper.
WITH_A_SCRIPTED_LEADER = """
import dataclasses, importlib, math, sys, time
from lerobot.teleoperators import Teleoperator, TeleoperatorConfig
from lerobot_robot_ur5e_ik import UR5eIKConfig

@TeleoperatorConfig.register_subclass("swing")
@dataclasses.dataclass
class SwingConfig(TeleoperatorConfig):
    pass

class Swing(Teleoperator):
    config_class, name = SwingConfig, "swing"
    action_features = feedback_features = {}
    is_connected = is_calibrated = True
    connect = disconnect = calibrate = configure = send_feedback = lambda *_: None
    began = None

    def get_action(self):
        self.began = self.began or time.monotonic()
        share = 0.5 - 0.5 * math.cos(min(time.monotonic() - self.began, 2.0) * math.pi / 2)
        joints = [0.4 * share, -math.pi / 2, math.pi / 2, -math.pi / 2, -math.pi / 2, 0.0]
        names = [f"{name}.pos" for name in (*UR5eIKConfig().joint_names, "gripper")]
        return dict(zip(names, [*joints, 0.085 - 0.05 * share]))

importlib.import_module(f"lerobot.scripts.lerobot_{sys.argv.pop(1)}").main()
"""


def record_lift(folder, task):
    arm = ur5e_ik.Controller()
    cameras = {"top": lambda: numbered_image(tick_of(arm)), "depth": lambda: DEPTHS + tick_of(arm)}
    columns = {"observation.environment_state": lambda: [1, 2, 3]}
    with arm.record(folder, task=task, fps=25, cameras=cameras, columns=columns):
        arm.move_l([0, 0, 0.03 * len(task)], relative=True)


def assert_read_alike(folder, **options):
    theirs = LeRobotDataset("test/demos", root=folder, return_uint8=True, **options)
    ours = Dataset(folder)
    assert (theirs.num_episodes, len(theirs)) == (len(ours), sum(ours.lengths))
    frames = (theirs[index] for index in range(len(theirs)))
    for episode in ours:
        images = zip(episode.images("top"), episode.images("depth"), strict=True)
        for row, (image, depths) in enumerate(images):
            frame = next(frames)
            assert frame["task"] == episode.task
            for name, column in episode.columns.items():
                assert frame[name].numpy() == pytest.approx(column[row], abs=1e-6), name
            assert number_in(frame["observation.images.top"].permute(1, 2, 0).numpy()) == number_in(image) == 2 * row
            assert np.array_equal(frame["observation.images.depth"][0], DEPTHS + 2 * row)
            assert np.array_equal(np.rint(1000 * depths), DEPTHS + 2 * row)


def test_lerobot_loads_a_dataset_with_video_after_appending_and_we_add_to_what_its_tools_make(tmp_path):
    for task in ("up", "lift", "up"):
        record_lift(tmp_path / "demos", task)
    assert_read_alike(tmp_path / "demos", video_backend="pyav")
    chunks = LeRobotDataset("test/demos", root=tmp_path / "demos", delta_timestamps={"action": [0, 0.04, 0.08]})
    assert chunks[3]["action"].numpy() == pytest.approx(Dataset(tmp_path / "demos")[0].actions[3:6])

    delete_episodes(chunks, [0], tmp_path / "fewer", "test/fewer")
    record_lift(tmp_path / "fewer", "rise")
    assert Dataset(tmp_path / "fewer").tasks == ["lift", "up", "rise"]
    assert_read_alike(tmp_path / "fewer", video_backend="pyav")


@pytest.mark.alone
def test_lerobot_records_and_replays_through_the_plug_in_against_the_simulator(peer, tmp_path, monkeypatch):
    pytest.importorskip("lerobot_robot_ur5e_ik", reason="the plug-in is not installed")
    monkeypatch.setenv("HF_LEROBOT_HOME", str(tmp_path / "home"))
    (tmp_path / "lerobot_command.py").write_text(WITH_A_SCRIPTED_LEADER)
    common = ["--robot.type=ur5e_ik", f"--robot.namespace={peer.namespace}", "--robot.timeout=20"]
    common += ["--dataset.repo_id=test/demos", "--dataset.root=demos", "--play_sounds=false"]

    def lerobot(*words):
        process = peer.spawn(sys.executable, "lerobot_command.py", *words, *common)
        peer.until(lambda: process.poll() is not None, 120)
        assert process.returncode == 0, process.log.read_text()
        process.log.write_text("")  # it tells of optional parts that it could not load, with their tracebacks

    peer.run("sim")
    peer.run("controller", output="stream_controller")
    with ur5e_ik.connect(peer.namespace, timeout=30) as arm:
        peer.until(lambda: arm.status.reason == "none")
        lerobot(
            "record",
            "--teleop.type=swing",
            "--dataset.single_task=swing",
            "--dataset.num_episodes=1",
            "--dataset.episode_time_s=3",
            "--dataset.push_to_hub=false",
        )
        episode = Dataset(tmp_path / "demos")[0]
        end = [0.4, *H[1:], 0.035]
        assert episode.states[-1] == pytest.approx(end, abs=5e-3)

        for replay in (lambda: lerobot("replay", "--dataset.episode=0"), lambda: arm.replay(episode)):
            arm.move_j(joints=H - 0.2)
            arm.gripper("open")
            replay()
            peer.wait(0.5)
            assert [*arm.joints, arm.observe().gripper_width] == pytest.approx(end, abs=5e-3)

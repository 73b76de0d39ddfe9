import json

import numpy as np
import pytest

pytest.importorskip("pyarrow", reason="the episodes extra is not installed")

from promises import check_history
from support import SEVEN, H, shifted

from ur5e_ik import Code, Controller, InputError, MoveError
from ur5e_ik.control import replay
from ur5e_ik.episodes import Dataset, RequestKind


@pytest.fixture(scope="module")
def demos(tmp_path_factory):
    """A hand that sweeps the tool sideways and down, and closes the gripper on the way."""
    folder = tmp_path_factory.mktemp("demos")
    arm = Controller()
    start = arm.tool_pose
    with arm.record(folder, fps=25, action="pose"):
        for tick in range(100):
            share = 0.5 - 0.5 * np.cos(np.pi * tick / 99)
            arm.set_pose(shifted(start, (0, -0.3 * share, -0.05 * np.sin(np.pi * share))))
            arm.set_gripper(0.08 if tick < 60 else 0.02)
            arm.step()
        arm.sleep(0.4)
    return folder


def replayed(arm, episode, folder, **options):
    """The replay, itself recorded, and which of its frames follow the episode. It holds to the governor's promises."""
    with arm.record(folder):
        arm.replay(episode, **options)
    played = Dataset(folder)[0]
    check_history([(arm.workcell.settings, q, None) for q in played["commanded.joints"]])
    return played, played["asked.kind"] == RequestKind.TIMED_JOINTS


def largest_gap(episode, commands):
    """From any of the episode's commands to the nearest of these, in rad."""
    return np.abs(commands[None] - episode["commanded.joints"][:, None]).max(axis=2).min(axis=1).max()


@pytest.mark.parametrize("speed", [1.0, 0.5])
def test_it_goes_around_an_obstacle_to_the_start_and_then_follows_the_commands(demos, tmp_path, speed):
    arm = Controller()
    away = H + 1.2 * np.eye(6)[0]
    arm.configure({"keep_out_spheres.ball": [*arm.robot.fk(0.5 * (H + away))[:3, 3], 0.05]})
    arm.reset(away)
    with pytest.raises(MoveError, match="ball"):
        arm.move_j(joints=H)
    episode = Dataset(demos)[0]
    played, is_following = replayed(arm, episode, tmp_path, speed_scale=speed)

    ticks = round(2 / speed)  # of a frame
    commands = played["commanded.joints"][is_following][ticks::ticks][: len(episode) - 1]
    assert commands == pytest.approx(episode["commanded.joints"][:-1], abs=2e-3)
    widths = played.actions[is_following, 6]
    assert (widths[0], widths[-1]) == pytest.approx((0.08, 0.02))
    assert np.argmax(widths < 0.05) == pytest.approx(60 / speed, abs=2 * ticks)
    assert arm.joints == pytest.approx(episode["commanded.joints"][-1], abs=1e-4)


@pytest.mark.parametrize(("fps", "jitter"), [(10, 0.0), (50, 0.002)])
def test_an_episode_at_the_acceleration_limit_is_not_overshot(tmp_path, fps, jitter):
    arm = Controller()
    with arm.record(tmp_path / "demos", fps=fps):
        arm.set_joints(H - 0.6)
        arm.sleep(1.2)
    episode = Dataset(tmp_path / "demos")[0]
    commands = episode["commanded.joints"]
    late = episode["clock"] + np.random.default_rng(0).normal(0, jitter, len(episode))  # as live ticks are
    commands[:] = np.column_stack([np.interp(late, episode["clock"], joint) for joint in commands.T])
    played, is_following = replayed(arm, episode, tmp_path / "again")
    assert played["commanded.joints"][is_following].min(axis=0) == pytest.approx(H - 0.6, abs=1e-3)
    assert is_following.sum() * arm.period < 1.3 * 1.2


@pytest.mark.parametrize(("fps", "tool_speed", "speed"), [(50, 0.25, 1.0), (10, 0.4, 1.0), (30, 0.2, 2.0)])
def test_an_episode_that_begins_and_ends_in_motion_is_played_from_rest_to_rest(tmp_path, fps, tool_speed, speed):
    arm = Controller()
    with arm.record(tmp_path / "demos", fps=fps, start=False) as recorder:
        for tick in range(40):
            if tick == 15:
                recorder.start()
            arm.set_twist([0, tool_speed, 0, 0, 0, 0])
            arm.step()
    end = arm.tool_pose[:3, 3]
    arm.reset()
    played, is_following = replayed(arm, Dataset(tmp_path / "demos")[0], tmp_path / "again", speed_scale=speed)
    path = arm.robot.fk_batch(played["commanded.joints"][is_following])[:, :3, 3]
    assert path[:, 1].max() == pytest.approx(end[1], abs=5e-4)
    assert path[-1] == pytest.approx(end, abs=5e-4)
    assert np.ptp(path[:, [0, 2]], axis=0).max() < 1e-3


def test_an_episode_of_one_frame_is_a_move_to_it(tmp_path):
    arm = Controller()
    with arm.record(tmp_path):
        arm.step()
    arm.reset(H + 0.1)
    arm.replay(Dataset(tmp_path)[0])
    assert arm.joints == pytest.approx(H, abs=1e-4)


def test_an_obstacle_that_is_new_stops_it(demos):
    episode = Dataset(demos)[0]
    arm = Controller(keep_out_spheres={"ball": [*episode["measured.tool_pose"][15, :3].tolist(), 0.03]})
    with pytest.raises(MoveError, match="ball") as failure:
        arm.replay(episode)
    assert failure.value.code == Code.KEEP_OUT
    arm.sleep(0.5)
    assert arm.status.state == "idle"
    assert arm.observe().gripper_width == pytest.approx(0.08)  # the gripper has not gone on without the arm


def test_a_pace_beyond_the_limits_stops_it(demos):
    with pytest.raises(MoveError, match="try a lower speed") as failure:
        Controller(max_tcp_speed=0.05).replay(Dataset(demos)[0])
    assert failure.value.code == Code.TOO_FAST


def test_an_episode_that_slid_along_an_obstacle_is_played_to_its_end(tmp_path):
    arm = Controller(keep_out_spheres={"ball": [0.49, 0.0, 0.45, 0.05]})
    start = arm.tool_pose
    with arm.record(tmp_path / "demos", fps=25):
        for tick in range(150):
            arm.set_pose(shifted(start, (0, -0.003 * min(tick, 100), 0)))
            arm.step()
    episode = Dataset(tmp_path / "demos")[0]
    assert np.abs(episode["asked.pose"][5:-1, :3] - episode["measured.tool_pose"][6:, :3])[:, [0, 2]].max() > 0.01
    played, is_following = replayed(arm, episode, tmp_path / "again")
    assert largest_gap(episode, played["commanded.joints"][is_following]) < 0.01


def test_a_long_episode_is_played_in_parts_and_the_gripper_can_be_left_out(demos, tmp_path, monkeypatch):
    monkeypatch.setattr(replay, "MAX_TIMED_POINTS", 40)
    arm = Controller()
    episode = Dataset(demos)[0]
    played, _ = replayed(arm, episode, tmp_path, gripper=False)
    assert largest_gap(episode, played["commanded.joints"]) < 0.01
    assert set(played.actions[:, 6]) == {np.float32(0.085)}


def test_an_episode_without_our_columns_is_played_along_its_states(demos, tmp_path):
    """As one that LeRobot records with poses for actions."""
    info = json.loads((demos / "meta/info.json").read_text())
    info["features"] = {name: info["features"][name] for name in ("observation.state", "action", "episode_index")}
    del info["features"]["action"]["info"]
    (tmp_path / "meta").mkdir()
    (tmp_path / "meta/info.json").write_text(json.dumps(info))
    for name in ("data", "meta/episodes"):
        (tmp_path / name).symlink_to(demos / name)
    arm = Controller()
    episode = Dataset(tmp_path)[0]
    arm.replay(episode)
    assert [*arm.joints, arm.observe().gripper_width] == pytest.approx(episode.states[-1], abs=1e-4)


def test_what_cannot_be_played_is_refused_before_the_arm_stirs(demos):
    episode = Dataset(demos)[0]
    damaged = Dataset(demos)[0]
    damaged["commanded.joints"][-1, 0] = np.nan
    arm = Controller()
    arm.reset(H + 0.1)
    for given, speed, cause in [(demos, 1, "Dataset"), (episode, 0, "speed"), (damaged, 1, "not finite")]:
        with pytest.raises(InputError, match=cause):
            arm.replay(given, speed_scale=speed)
    assert arm.now() == 0
    with pytest.raises(InputError, match=r"beyond its 0\.05 m"):
        Controller(gripper_stroke=0.05).replay(episode)
    with pytest.raises(InputError, match="another robot"):
        Controller(urdf=str(SEVEN)).replay(episode)

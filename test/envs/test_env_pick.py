"""`ur5e_ik/Pick-v0`. The benchmark runs the expert on a hundred seeds."""

import warnings

import numpy as np
import pytest
from rollouts import run_actions, run_policy
from support import SEVEN

import ur5e_ik

gymnasium = pytest.importorskip("gymnasium", reason="the gym extra is not installed")
pytest.importorskip("mujoco", reason="the sim extra is not installed")

from gymnasium.utils.env_checker import check_env  # noqa: E402

from ur5e_ik.envs import PickExpert  # noqa: E402

PICK = "ur5e_ik/Pick-v0"
CAN = [0.394, -0.794]
CAN_DIAMETER = 0.0635  # m


def red_pixels(image):
    """Their rows and columns."""
    red, green, _ = image.astype(int).transpose(2, 0, 1)
    return np.argwhere(red > 4 * green)


@pytest.mark.parametrize(
    "keywords",
    [{"cameras": ["scene", "wrist"], "image_size": (36, 48)}, {"action_type": "pose"}, {"action_type": "joints"}],
)
def test_it_passes_gymnasiums_checker_without_a_warning(keywords):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gymnasium.make(PICK, **keywords).unwrapped, skip_render_check="cameras" not in keywords)


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"action_type": "pose", "action_rate": 10},
        {"action_type": "joints", "action_rate": 30},
        {"tcp_offset": [0, 0, 0.15, 0, 0, 0.5], "link_capsules": {"tcp": False}, "max_tcp_speed": 0.15},
    ],
)
def test_the_expert_picks(keywords):
    env = gymnasium.make(PICK, **keywords)
    for seed in range(1 if keywords else 3):
        rollout = run_policy(env, PickExpert(env), seed)
        heights = rollout.column("can_position")[:, 2]
        assert (rollout.succeeded, rollout.infos[-1]["outcome"]) == (True, "success")
        assert (heights[-round(1 / env.unwrapped.period) :] > heights[0] + 0.1).all()
        assert rollout.column("gripper_width")[-1] == pytest.approx(CAN_DIAMETER, abs=0.002)
        assert rollout.rewards[-1] == pytest.approx(1.0, abs=0.05) and sum(rollout.rewards) > 2.0


def test_an_open_gripper_lifts_nothing_and_a_shove_ends_the_episode():
    env = gymnasium.make(PICK)
    expert = PickExpert(env)
    picked = run_policy(env, expert)
    never_closing = run_actions(env, [np.append(action[:6], 1.0) for action in picked.actions])
    assert not never_closing.succeeded
    assert np.ptp(never_closing.column("can_position")[:, 2]) < 0.002

    descent = [action for action in picked.actions if action[6] > 0]
    shoved = run_actions(env, descent + [[1, 0, 0, 0, 0, 0, 1]] * 50)
    assert shoved.infos[-1]["outcome"] in ("pushed", "tipped") and not shoved.succeeded
    assert shoved.rewards[-1] < -0.9


def test_the_governor_keeps_the_gripper_off_the_belt():
    env = gymnasium.make(PICK)
    rollout = run_actions(env, [[0, 0, -1, 0, 0, 0, 1]] * 50, options={"can": [0.9, -0.7]})
    assert rollout.infos[-1]["reason"] == "keep_out" and "'belt'" in rollout.infos[-1]["message"]
    assert rollout.column("tool_position")[:, 2].min() > 0.6 + 0.038  # the belt's top, and the gripper's radius


def test_pressing_on_the_can_is_a_fault_that_truncates_the_episode():
    env = gymnasium.make(PICK)
    expert = PickExpert(env)

    def press(observation):
        is_above_can = observation["tool_position"][2] < 0.8
        return [0, 0, -1, 0, 0, 0, -1] if is_above_can else [*expert(observation)[:6], -1]

    rollout = run_policy(env, press)
    assert len(rollout.actions) < 60 and rollout.infos[-1]["outcome"] == "none"
    assert "the robot does not follow" in rollout.infos[-1]["message"]
    assert env.reset(seed=0)[1]["reason"] == "none"


def test_the_cameras_see_the_can_where_it_is():
    env = gymnasium.make(PICK, cameras=["scene", "wrist"], image_size=(48, 64), render_mode="rgb_array")
    near, far = (env.reset(seed=0, options={"can": [CAN[0], CAN[1] + y]})[0] for y in (-0.05, 0.05))
    assert near["scene_image"].shape == (48, 64, 3)
    # Toward +y is to the right from the scene's camera. The wrist's looks down with +x up, so there it is to the left.
    for name, direction in [("scene_image", 1), ("wrist_image", -1)]:
        shift = red_pixels(far[name])[:, 1].mean() - red_pixels(near[name])[:, 1].mean()
        assert direction * shift > 3
    assert len(red_pixels(env.render())) > 100


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_a_vector_environment_gives_what_a_single_one_does(mode):
    keywords = {"cameras": "wrist", "image_size": (16, 16)}
    action = np.array([0, 0.5, -1, 0, 0, 0, -1], np.float32)
    expected = run_actions(gymnasium.make(PICK, **keywords), [action] * 8, seed=1).observations[-1]
    envs = gymnasium.make_vec(PICK, 2, mode, **keywords)
    try:
        envs.reset(seed=0)
        for _ in range(8):
            observations = envs.step(np.array([action, action]))[0]
    finally:
        envs.close()
    assert all(np.array_equal(observations[name][1], expected[name]) for name in expected)
    assert expected["gripper_width"] < 0.07


def test_the_gripper_in_si_units():
    env = gymnasium.make(PICK)
    action = env.unwrapped.action_for([0, 0, 0.05, 0, 0, 0], gripper_width=0.034)
    assert action == pytest.approx([0, 0, 0.2, 0, 0, 0, -0.2])
    assert run_actions(env, [action] * 20).column("gripper_width")[-1] == pytest.approx(0.034, abs=5e-4)


def test_bad_input():
    for keywords, words in [
        ({"cameras": ["wirst"]}, "did you mean 'wrist'"),
        ({"image_size": (0, 64)}, "image_size must be"),
        ({"image_size": (10**5, 10**5)}, "from 1 to 1024"),
        ({"mount": [5, 0, 0.61, 0, 0, 0]}, "cannot get above the can"),
    ]:
        with pytest.raises(ur5e_ik.Error, match=words):
            gymnasium.make(PICK, **keywords)
    env = gymnasium.make(PICK)
    with pytest.raises(ur5e_ik.InputError, match="must stand on the belt"):
        env.reset(options={"can": [0, 0]})
    env.reset()
    with pytest.raises(ur5e_ik.InputError, match="finite"):
        env.step([0, 0, 0, 0, 0, 0, np.nan])


def test_another_robot_picks_though_it_has_no_masses_and_its_meshes_are_missing(tmp_path):
    mesh = '<visual><geometry><mesh filename="package://nowhere/link1.dae"/></geometry></visual>'
    urdf = tmp_path / "seven.urdf"
    urdf.write_text(SEVEN.read_text().replace('<link name="link1"/>', f'<link name="link1">{mesh}</link>'))
    assert mesh in urdf.read_text()
    env = gymnasium.make(PICK, urdf=urdf, initial_joints=[0, 0.3, 0, -1.8, 0, 1.5, 0], mount=[0, -0.4, 0.61, 0, 0, -1])
    assert run_policy(env, PickExpert(env)).succeeded

"""`ur5e_ik/Reach-v0`, and through it what all the environments share."""

import copy
import warnings

import numpy as np
import pytest
from promises import check_promises
from rollouts import run_actions, run_policy
from scipy.spatial.transform import Rotation
from support import SEVEN, H, angle, distance, shifted

import ur5e_ik

gymnasium = pytest.importorskip("gymnasium", reason="the gym extra is not installed")

from gymnasium.utils.env_checker import check_env, data_equivalence  # noqa: E402

from ur5e_ik.envs import PickExpert, ReachExpert  # noqa: E402

REACH = "ur5e_ik/Reach-v0"
ACTION_TYPES = ["pose_delta", "pose", "joints"]
AT_HOME = {"joints": H, "goal": [0.0, 0.0, 1.5]}
CRATE = {"crate": [0.5, 0.1, 0.15, 0.3, 0.3, 0.3]}
DOWNWARD = [0, 0, -1, 0, 0, 0]


@pytest.mark.parametrize("action_type", ACTION_TYPES)
def test_it_passes_gymnasiums_checker_without_a_warning(action_type):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        env = gymnasium.make(REACH, action_type=action_type)
        check_env(env.unwrapped)
        run_policy(env, lambda _: env.action_space.sample(), steps=2)  # `make` adds a checker of its own


@pytest.mark.parametrize("action_type", ACTION_TYPES)
def test_the_expert_arrives(action_type):
    env = gymnasium.make(REACH, action_type=action_type)
    for seed in range(3):
        rollout = run_policy(env, ReachExpert(env), seed)
        distances = np.linalg.norm(rollout.column("tool_position") - rollout.column("goal"), axis=1)
        assert rollout.succeeded
        assert distances[0] > 0.03 and distances[-1] < 0.01
        assert rollout.rewards == pytest.approx(-distances[1:], abs=1e-6)


@pytest.mark.parametrize("rate", [50, 30, 10])
def test_pose_deltas_add_up_at_any_rate(rate):
    env = gymnasium.make(REACH, action_rate=rate, delta_speed=0.2, delta_turn_speed=0.5)
    delta = np.array([0.5, 0, -0.25, 0, 0, 0.4])
    rollout = run_actions(env, [delta] * rate + [np.zeros(6)] * (rate // 2), options=AT_HOME)
    positions = rollout.column("tool_position")
    rotations = Rotation.from_matrix(rollout.column("tool_rotation").reshape(-1, 3, 3))
    assert positions[-1] - positions[0] == pytest.approx([0.1, 0, -0.05], abs=1e-4)
    assert (rotations[-1] * rotations[0].inv()).as_rotvec() == pytest.approx([0, 0, 0.2], abs=1e-3)
    applied = [info["applied_action"] for info in rollout.infos]
    assert np.sum(applied, axis=0) == pytest.approx(rate * delta, abs=0.02)
    assert not rollout.infos[rate - 1]["governed"]


def test_poses_and_joints_in_si_units_are_reached():
    robot = ur5e_ik.Robot.ur5e()
    target = shifted(robot.fk(H), (0.05, -0.1, 0.02), (0.1, 0, 0.3))
    env = gymnasium.make(REACH, action_type="pose", pose_range=0.2)
    action = env.unwrapped.action_for(target)
    assert action == pytest.approx([0.25, -0.5, 0.1, 0.1 / np.pi, 0, 0.3 / np.pi], abs=1e-6)
    rollout = run_actions(env, [action] * 60, options=AT_HOME)
    reached = robot.fk(rollout.column("joints")[-1])
    assert distance(reached, target) < 1e-5 and angle(reached, target) < 1e-5
    assert rollout.infos[-1]["applied_action"] == pytest.approx(action, abs=1e-5)

    env = gymnasium.make(REACH, action_type="joints")
    action = env.unwrapped.action_for(H + 0.2)
    assert action == pytest.approx((H + 0.2) / robot.upper, abs=1e-6)
    assert run_actions(env, [action] * 60, options=AT_HOME).column("joints")[-1] == pytest.approx(H + 0.2, abs=1e-5)


@pytest.mark.parametrize("action_type", ACTION_TYPES)
def test_wild_actions_keep_the_governors_promises(action_type):
    env = gymnasium.make(REACH, action_type=action_type, keep_out_boxes=CRATE, max_tcp_speed=0.4, delta_speed=1.0)
    rng = np.random.default_rng(0)
    actions = iter(np.repeat(rng.uniform(-3, 3, (10, 6)), 20, axis=0))
    commands = []

    def policy(_):
        commands.append(env.unwrapped.arm.observe().commanded_joints)
        return next(actions)

    rollout = run_policy(env, policy)
    check_promises(env.unwrapped.controller.workcell.settings, commands)
    assert all(observation in env.observation_space for observation in rollout.observations)
    assert np.ptp(commands, axis=0).max() > 0.3
    assert any(info["governed"] for info in rollout.infos)


def test_info_tells_what_the_governor_changed_and_why():
    env = gymnasium.make(REACH, keep_out_planes={"wall": [1, 0, 0, -0.6]}, max_tcp_speed=0.1)
    rollout = run_actions(env, [[1, 0, 0, 0, 0, 0]] * 100, options=AT_HOME)
    slowed, held = rollout.infos[20], rollout.infos[-1]
    assert (slowed["governed"], slowed["state"], slowed["reason"]) == (True, "tracking", "tcp_speed")
    assert slowed["applied_action"] == pytest.approx([0.4, 0, 0, 0, 0, 0], abs=0.02)
    assert (held["governed"], held["reason"]) == (True, "keep_out")
    assert held["message"] == env.unwrapped.arm.status.message and "'wall'" in held["message"]
    assert held["applied_action"] == pytest.approx(np.zeros(6), abs=0.02)
    assert 0.598 < rollout.column("tool_position")[:, 0].max() <= 0.6 + 1e-6


def test_a_configuration_file_with_another_robot(tmp_path):
    path = tmp_path / "seven.yaml"
    path.write_text(f"urdf: {SEVEN}\ninitial_joints: [0, 0.3, 0, -1.8, 0, 1.5, 0]\nrate: 100\n")
    for action_type, size in [("pose_delta", 6), ("joints", 7)]:
        env = gymnasium.make(REACH, config=path, action_type=action_type)
        assert (env.action_space.shape, env.observation_space["joints"].shape) == ((size,), (7,))
        assert run_policy(env, ReachExpert(env)).succeeded
        assert env.unwrapped.period == 0.02


def test_the_spaces_do_not_change_with_limits_or_obstacles():
    plain = gymnasium.make(REACH)
    careful = gymnasium.make(REACH, max_joint_speed=0.5, keep_out_boxes=CRATE)
    assert (plain.observation_space, plain.action_space) == (careful.observation_space, careful.action_space)


def test_goals_avoid_an_obstacle_that_is_added_later():
    env = gymnasium.make(REACH)
    assert max(env.reset(seed=seed)[0]["goal"][1] for seed in range(20)) > 0.25
    env.unwrapped.arm.configure({"keep_out_planes.wall": [0, 1, 0, -0.25]})
    assert max(env.reset(seed=seed)[0]["goal"][1] for seed in range(20)) <= 0.25


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_a_vector_environment_gives_what_single_ones_do(mode):
    single = gymnasium.make(REACH, max_tcp_speed=0.1)
    expected = run_actions(single, [DOWNWARD] * 20, seed=6)
    envs = gymnasium.make_vec(REACH, 2, mode, max_tcp_speed=0.1, max_episode_steps=20)
    try:
        envs.reset(seed=5)
        for _ in range(20):
            observations, _, _, truncations, infos = envs.step(np.array([np.zeros(6), DOWNWARD], np.float32))
        assert truncations.all()
        assert np.array_equal(observations["joints"][1], expected.observations[-1]["joints"])
        assert infos["reason"].tolist() == ["none", "tcp_speed"]
        assert not envs.step(envs.action_space.sample())[0]["velocities"].any()  # they have reset themselves
    finally:
        envs.close()


def test_a_copy_carries_on_alike():
    env = gymnasium.make(REACH)
    run_actions(env, [DOWNWARD] * 5)
    twin = copy.deepcopy(env)
    assert data_equivalence(twin.step(np.ones(6)), env.step(np.ones(6)), exact=True)


@pytest.mark.parametrize("action_type", ACTION_TYPES)
def test_a_bad_action_is_refused_and_changes_nothing(action_type):
    env, twin = (gymnasium.make(REACH, action_type=action_type) for _ in range(2))
    good = np.full(6, 0.1)
    for each in (env, twin):
        run_actions(each, [good] * 5)
    bad_actions = {
        "finite": [[0, 0, np.nan, 0, 0, 0], [np.inf] * 6, [None] * 6],
        r"shape \(6,\)": [np.zeros(7), np.zeros((1, 6)), 0.0, None, "up", {}],
        "numbers": [["a"] * 6, [1j] * 6],
        "differ in length": [[[0], [0, 0]]],
    }
    for words, actions in bad_actions.items():
        for action in actions:
            with pytest.raises(ur5e_ik.InputError, match=words):
                env.step(action)
    assert data_equivalence(env.step(good), twin.step(good), exact=True)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"action_type": "poses"}, "did you mean 'pose'"),
        ({"action_rate": 100}, "above the controller's rate of 50"),
        ({"action_rate": 5}, "twist_timeout"),
        ({"action_rate": 0}, "action_rate must be above 0"),
        ({"delta_speed": float("nan")}, "delta_speed"),
        ({"max_tpc_speed": 1}, "did you mean 'max_tcp_speed'"),
        ({"action_typ": "pose"}, "did you mean 'action_type'"),
    ],
)
def test_bad_keywords(keywords, words):
    with pytest.raises(ur5e_ik.Error, match=words):
        gymnasium.make(REACH, **keywords)


def test_bad_resets():
    env = gymnasium.make(REACH).unwrapped
    with pytest.raises(ur5e_ik.Error, match="reset the environment"):
        env.step(np.zeros(6))
    for options, words in [
        ({"gaol": [0, 0, 0]}, "did you mean 'goal'"),
        ({"goal": [400, 0, 300]}, "the goal must be from"),
        ({"joints": [0, 1, 0, 0, 0, 0]}, "cannot start at .* 'floor'"),
        ([1], "by name"),
    ]:
        with pytest.raises(ur5e_ik.InputError, match=words):
            env.reset(options=options)
    with pytest.raises(ur5e_ik.InputError, match="for a PickEnv"):
        PickExpert(env)
    env.arm.configure({"keep_out_spheres.ball": [0.49, 0.13, 0.49, 0.3]})
    with pytest.raises(ur5e_ik.ConfigError, match="left no start"):
        env.reset()

"""`LiveArm`: the same actions give the same motion in Gym and through the node."""

import contextlib
import logging
import sys
import threading
import time
from unittest import mock

import numpy as np
import pytest
from rollouts import run_actions, run_policy
from support import SEVEN, H

import ur5e_ik

gymnasium = pytest.importorskip("gymnasium", reason="the gym extra is not installed")

from ur5e_ik.envs import LiveArm, PickExpert, ReachExpert  # noqa: E402

REACH = "ur5e_ik/Reach-v0"
PICK = "ur5e_ik/Pick-v0"
TICK = 0.02  # s
CELL = "max_tcp_speed: 0.2\nkeep_out_planes:\n  wall: [1, 0, 0, -0.55]\n"
BEHIND_THE_WALL = {"joints": H, "goal": [0.7, 0.2, 0.4]}
# The node takes a setpoint's age from the wall clock, which a busy computer stretches. On the clock below it is known.
NODE_WITH_KNOWN_AGES = f"""
import runpy
from ur5e_ik.ros.node import setpoints
setpoints._Arrival.age = lambda arrival: {TICK / 2}
runpy.run_module("ur5e_ik", run_name="__main__")
"""


class TurnTakingClock:
    """A simulated clock for a node and its client, on which a busy computer only makes a run take longer.

    It runs by itself. Within `taking_turns`, it moves only while the client sleeps, and waits for each tick.
    """

    def __init__(self, peer):
        from rosgraph_msgs.msg import Clock

        from ur5e_ik.ros.convert import to_time

        publisher = peer.node.create_publisher(Clock, "own_clock", 10)
        self._publish = lambda: publisher.publish(Clock(clock=to_time(self._time)))
        self._time = 100.0  # s, of the node's last tick
        self._client_time = 0.0
        self._lock = threading.Lock()  # whoever holds it moves the clock
        self._is_over = threading.Event()
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    @contextlib.contextmanager
    def taking_turns(self, arm):
        from ur5e_ik.ros.client.client import remote_of

        def sleep(seconds):
            self._client_time += seconds
            while self._time + TICK < self._client_time:
                remote_of(arm).parameter("rate")  # the question cannot overtake the setpoint
                self._tick(arm)

        with self._lock, mock.patch.multiple(arm, sleep=sleep, now=lambda: self._client_time):
            self._tick(arm)
            while arm.observe().status.reason == "late_ticks":  # from while it ran by itself
                self._tick(arm)
            self._client_time = self._time + TICK / 4
            yield

    def close(self):
        self._is_over.set()
        self._thread.join()

    def _tick(self, arm):
        self._time += TICK
        deadline = time.monotonic() + 10
        while arm.observe().time < self._time - 1e-6:
            assert time.monotonic() < deadline
            self._publish()
            time.sleep(0.002)

    def _run(self):
        while not self._is_over.wait(TICK / 2):
            with self._lock:
                self._time += TICK
                self._publish()


def test_the_same_actions_give_the_same_motion_through_the_node(peer, tmp_path, caplog):
    config = tmp_path / "cell.yaml"
    config.write_text(CELL)
    clock = TurnTakingClock(peer)
    try:
        words = ["controller", "--config", str(config), "--ros-args", "-r", "/clock:=own_clock"]
        arguments = peer.command_line(*words, use_sim_time=True)
        peer.spawn(sys.executable, "-c", NODE_WITH_KNOWN_AGES, *arguments[arguments.index("controller") :])
        with ur5e_ik.connect(peer.namespace, timeout=20) as arm:
            for action_type in ("pose_delta", "pose", "joints"):
                env = gymnasium.make(REACH, config=config, action_type=action_type, max_episode_steps=50)
                simulated = run_policy(env, ReachExpert(env), options=BEHIND_THE_WALL)
                live_env = LiveArm(env, arm, reset_speed=2.0)
                live_env.reset(options=BEHIND_THE_WALL)
                with clock.taking_turns(arm):
                    observations, *_, infos = zip(*map(live_env.step, simulated.actions), strict=True)

                path = simulated.column("tool_position")[1:]
                assert np.linalg.norm(path[-1] - path[0]) > 0.05
                live_path = np.array([each["tool_position"] for each in observations])
                assert np.abs(live_path - path).max() < 1e-5
                robot = env.unwrapped.controller.robot
                furthest = max(robot.joint_centres(each["joints"])[:, 0].max() for each in observations)
                assert 0.545 < furthest < 0.55 + 1e-6  # it slides along the wall
                for each in (infos, simulated.infos):
                    assert {"tcp_speed", "keep_out"} <= {info["reason"] for info in each}
                if action_type == "pose_delta":
                    for info, expected in zip(infos, simulated.infos, strict=True):
                        assert info["message"] == expected["message"]
                        assert info["applied_action"] == pytest.approx(expected["applied_action"], abs=1e-4)
            assert not caplog.records

            LiveArm(gymnasium.make(REACH, keep_out_spheres={"ball": [0, 0.5, 0.5, 0.1]}), arm)
            for words in ("max_tcp_speed is 0.2 there, and 1.0 in", "keep_out_planes.wall", "keep_out_spheres.ball"):
                assert words in caplog.text
    finally:
        clock.close()


@pytest.mark.parametrize("action_type", ["pose_delta", "pose", "joints"])
def test_the_wrapper_keeps_the_spaces_and_the_wrappers_inside_it(action_type):
    env = gymnasium.make(REACH, action_type=action_type, action_rate=25)
    simulated = run_policy(env, ReachExpert(env), seed=3)
    flat = gymnasium.wrappers.FlattenObservation(env)
    arm = ur5e_ik.Controller()
    live = run_actions(LiveArm(flat, arm), simulated.actions, seed=3)
    assert live.observations[-1] in flat.observation_space
    assert arm.tool_pose[:3, 3] == pytest.approx(simulated.observations[-1]["tool_position"], abs=0.002)


@pytest.mark.parametrize("ending", ["a bad action", "the time limit", "close"])
def test_the_arm_brakes_after(ending):
    arm = ur5e_ik.Controller()
    env = gymnasium.make(REACH, action_type="joints", max_episode_steps=5 if ending == "the time limit" else 50)
    live = LiveArm(env, arm)
    run_actions(live, [env.unwrapped.action_for(H + 1.0)] * 5, options=BEHIND_THE_WALL)
    if ending == "a bad action":
        with pytest.raises(ur5e_ik.InputError, match="finite"):
            live.step(np.full(6, np.nan))
    elif ending == "close":
        live.close()
    arm.sleep(2.0)
    assert arm.status.state == "idle"
    assert 0.0 < np.abs(arm.joints - H).max() < 0.1


@pytest.mark.parametrize("name", [REACH, PICK])
def test_only_the_open_wrapper_moves_the_live_arm(name):
    if name == PICK:
        pytest.importorskip("mujoco", reason="the sim extra is not installed")
    env = gymnasium.make(name)
    action = np.ones(env.action_space.shape)
    expected = run_actions(env, [action] * 2, seed=5).observations[-1]
    arm = ur5e_ik.Controller("lab" if name == PICK else None)
    sensors = {"can": lambda: [0.4, -0.8, 0.66]} if name == PICK else {}
    older = LiveArm(env, arm, **sensors)
    with LiveArm(env, arm, reset_speed=3.0, **sensors) as live:
        older.close()
        live.reset(seed=0)
        joints = arm.joints
        for call in (env.reset, lambda: env.step(action)):
            with pytest.raises(ur5e_ik.Error, match="taken this environment over"):
                call()
    for call in (older.reset, live.reset, lambda: live.step(action)):
        with pytest.raises(ur5e_ik.Error, match="closed"):
            call()
    np.testing.assert_equal(run_actions(env, [action] * 2, seed=5).observations[-1], expected)
    arm.sleep(0.1)
    assert np.array_equal(arm.joints, joints)


@pytest.mark.parametrize("action_type", ["pose_delta", "joints"])
def test_a_stop_truncates_the_episode_and_nothing_is_sent_until_the_reset(action_type):
    arm = ur5e_ik.Controller()
    live = LiveArm(gymnasium.make(REACH, action_type=action_type), arm, reset_speed=3.0)
    for interrupt in (arm.stop, lambda: arm.move_j(joints=H)):
        assert not any(info["stopped"] for info in run_actions(live, [np.full(6, 0.1)] * 3).infos)
        assert arm.observe().velocities.any()
        interrupt()
        arm.sleep(0.3)
        joints = arm.joints
        for _ in range(3):
            *_, truncated, info = live.step(np.full(6, 0.1))
            assert truncated and info["stopped"]
        assert np.array_equal(arm.joints, joints)


def test_a_slow_policy_keeps_the_pace_and_a_late_one_is_told():
    arm = ur5e_ik.Controller()
    live = LiveArm(gymnasium.make(REACH, action_rate=10), arm)
    live.reset(seed=0)
    ends = []
    lateness = []
    for thinking in (0.0, 0.06, 0.06, 0.16, 0.0):
        arm.sleep(thinking)
        lateness.append(live.step(np.zeros(6))[4]["lateness"])
        ends.append(arm.now())
    assert np.diff(ends) == pytest.approx([0.1, 0.1, 0.26, 0.1], abs=0.021)
    assert lateness == pytest.approx([0, 0, 0, 0.06, 0], abs=0.011)


def test_another_robot_is_refused_and_a_stricter_governor_is_kept(caplog):
    for keywords, words in [({"urdf": SEVEN}, "has the joints"), ({"tcp_offset": [0, 0, 0.1, 0, 0, 0]}, "0.100 m")]:
        with pytest.raises(ur5e_ik.ConfigError, match=words):
            LiveArm(gymnasium.make(REACH), ur5e_ik.Controller(**keywords))
    with pytest.raises(ur5e_ik.InputError, match="connect"):
        LiveArm(gymnasium.make(REACH), "/left")
    with caplog.at_level(logging.WARNING, "ur5e_ik"):
        live = LiveArm(gymnasium.make(REACH), ur5e_ik.Controller(max_tcp_speed=0.05))
    assert "max_tcp_speed is 0.05 there" in caplog.text
    assert run_actions(live, [[1, 0, 0, 0, 0, 0]] * 20).infos[-1]["reason"] == "tcp_speed"


def test_a_users_own_sensors():
    pytest.importorskip("mujoco", reason="the sim extra is not installed")
    env = gymnasium.make(PICK, cameras=["wrist"], image_size=(8, 8))
    frame = np.zeros((30, 90, 3), np.uint8)
    frame[:, 25:65] = (9, 8, 7)
    can = np.array([0.4, -0.8, 0.66])
    placed = []
    arm = ur5e_ik.Controller("lab")
    live = LiveArm(env, arm, can=lambda: can, place_can=placed.append, cameras={"wrist": lambda: frame})
    observation, _ = live.reset(options={"can": [0.41, -0.81]})
    assert observation in env.observation_space
    assert placed[0] == pytest.approx([0.41, -0.81, 0.661])
    assert observation["can_position"] == pytest.approx(can)
    assert (observation["wrist_image"][:, 2:6] == (9, 8, 7)).all()  # the middle, not squeezed

    can[0] = np.nan
    with pytest.raises(ur5e_ik.InputError, match="the can's pose"):
        live.step([0, 0, -1, 0, 0, 0, 1])
    assert arm.target is None


def test_a_reset_puts_a_held_can_down_before_it_lets_go():
    pytest.importorskip("mujoco", reason="the sim extra is not installed")
    arm = ur5e_ik.Controller("lab")
    env = gymnasium.make(PICK)
    can = np.array([0.394, -0.794, 0.661])
    live = LiveArm(env, arm, can=lambda: can)
    live.reset(seed=0)
    can[2] += 0.2
    arm.move_l(env.unwrapped.grasp_pose(can))
    arm.gripper("close")
    heights = []
    with mock.patch.object(arm, "gripper", lambda width: heights.append((width, arm.tool_pose[2, 3]))):
        live.reset(seed=0)
    assert heights == [("open", pytest.approx(0.661))]


@pytest.mark.alone
def test_the_expert_picks_through_the_node_and_a_protective_stop_ends_the_episode(peer):
    pytest.importorskip("mujoco", reason="the sim extra is not installed")
    env = gymnasium.make(PICK, cameras=["wrist"], image_size=(24, 32))
    expected, _ = env.reset(seed=1)
    start = f"initial_joints: {expected['joints'].tolist()}"
    (peer.folder / "cell.yaml").write_text(f"config: lab\n{start}\n")
    peer.run("sim", "--physics", "--config", "cell.yaml")
    peer.run("controller", "--config", "cell.yaml", output="stream_controller")
    with ur5e_ik.connect(peer.namespace, timeout=30) as arm:
        live = LiveArm(env, arm)
        expert = PickExpert(live)
        rollout = run_policy(live, expert, seed=1)
        assert rollout.succeeded, rollout.infos[-1]
        first = rollout.observations[0]
        assert first in env.observation_space
        assert first["can_position"] == pytest.approx(expected["can_position"], abs=0.001)
        assert np.abs(first["wrist_image"].astype(int) - expected["wrist_image"]).mean() < 3

        for name, value in [("can", [0.4, -0.8]), ("image_size", [0, 64])]:
            assert f"{name} must be" in peer.set(name, value, "ur5e_sim").reason

        pytest.importorskip("ur_dashboard_msgs", reason="without it, a protective stop looks like a pause")
        peer.set("safety_mode", 3, "ur5e_sim")
        peer.until(lambda: "protective stop" in arm.status.message)
        *_, truncated, info = live.step(expert(rollout.observations[-1]))
        assert truncated and "protective stop" in info["message"]
        with pytest.raises(ur5e_ik.MoveError, match="protective stop"):
            live.reset()

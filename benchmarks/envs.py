"""The Gymnasium environments: their speed, their experts, their likeness to the node, and a policy learned in one.

The arguments choose among the parts `speed`, `likeness` and `learning`. Without any, all run.
"""

import contextlib
import os
import runpy
import sys
import tempfile
import time
from pathlib import Path

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"  # before ROS loads: never reach a real robot

import gymnasium
import numpy as np
import rclpy
from peer import Peer
from report import DOCS, publish
from rollouts import run_actions, run_policy

import ur5e_ik
from ur5e_ik.envs import LiveArm, PickExpert, ReachExpert

REACH = "ur5e_ik/Reach-v0"
PICK = "ur5e_ik/Pick-v0"
EXPERTS = {REACH: ReachExpert, PICK: PickExpert}
ACTION_TYPES = ("pose_delta", "pose", "joints")
EXPERT_SEEDS = range(100)
LIKENESS_SEEDS = range(5)
DEMONSTRATION_SEEDS = range(50)
UNSEEN_SEEDS = range(1000, 1100)
LIVE_TRIALS = 50
TIMING_RUNS = 5


def steps_per_second(env, episodes):
    """Of processor time, with the resets, for each seed's actions. The median of several runs."""
    rates = []
    for _ in range(TIMING_RUNS):
        steps = 0
        began = time.process_time()
        for seed, actions in enumerate(episodes):
            env.reset(seed=seed)
            for action in actions:
                _, _, terminated, truncated, _ = env.step(action)
                steps += 1
                if terminated or truncated:
                    break
        rates.append(steps / (time.process_time() - began))
    return f"{np.median(rates):,.0f}"


def speed_row(name, episode_count, seeds, **keywords):
    env = gymnasium.make(name, **keywords)
    shape = (episode_count, env.spec.max_episode_steps, *env.action_space.shape)
    random_actions = np.random.default_rng(0).uniform(-1, 1, shape).astype(np.float32)
    rollouts = [run_policy(env, EXPERTS[name](env), seed) for seed in seeds]
    expert_actions = [rollout.actions for rollout in rollouts[:episode_count]]
    return steps_per_second(env, random_actions), steps_per_second(env, expert_actions), successes(rollouts)


def successes(rollouts):
    return f"{sum(rollout.succeeded for rollout in rollouts)} of {len(rollouts)}"


def speed():
    rows = []
    for name, episode_count in [(REACH, 20), (PICK, 2)]:
        for action_type in ACTION_TYPES:
            figures = speed_row(name, episode_count, EXPERT_SEEDS, action_type=action_type)
            rows.append((f"`{name}`", f"`{action_type}`", *figures))
    *rates, _ = speed_row(PICK, 1, [0], cameras=["scene", "wrist"])
    rows.append((f"`{PICK}`, two cameras", "`pose_delta`", *rates, ""))
    header = (
        "Environment",
        "Actions",
        "Steps a second, at random",
        "With the expert's actions",
        "The expert succeeds in",
    )
    publish("envs", header, rows)


@contextlib.contextmanager
def live_arm(name):
    """A client of real processes: for Reach the node alone, and for Pick the node on the simulator, in physics."""
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Peer(Path(folder))) as peer:
        if name == PICK:
            peer.run("sim", "--physics", "--config", "lab")
            peer.run("controller", "--config", "lab", output="stream_controller")
        else:
            peer.run("controller")
        with ur5e_ik.connect(peer.namespace, timeout=30) as arm:
            yield arm


def likeness():
    """The expert's actions in Gym, sent again through the node with no feedback."""
    rows = []
    for name in (REACH, PICK):
        with live_arm(name) as arm:
            for action_type in ACTION_TYPES:
                env = gymnasium.make(name, action_type=action_type)
                simulated = [run_policy(env, EXPERTS[name](env), seed) for seed in LIKENESS_SEEDS]
                live = LiveArm(env, arm)
                gaps = []
                for seed, expected in zip(LIKENESS_SEEDS, simulated, strict=True):
                    path = run_actions(live, expected.actions, seed).column("tool_position")
                    gaps.append(1000 * np.linalg.norm(path - expected.column("tool_position")[: len(path)], axis=1))
                every_step = np.concatenate(gaps)
                figures = (*np.percentile(every_step, [50, 95, 100]), max(gap[-1] for gap in gaps))
                rows.append((f"`{name}`", f"`{action_type}`", *(f"{figure:.2f}" for figure in figures)))
    publish("likeness", ("Environment", "Actions", "Median, mm", "95 %, mm", "Most, mm", "Most at the end, mm"), rows)


def learning():
    example = runpy.run_path(DOCS.parent / "examples" / "09_learn_a_pick.py")
    env = gymnasium.make(PICK)
    with tempfile.TemporaryDirectory() as folder:
        example["record_demonstrations"](env, folder, DEMONSTRATION_SEEDS)
        policy = example["fit_policy"](env, folder)
    runs = {"Gym": [run_policy(env, policy, seed) for seed in UNSEEN_SEEDS]}
    with live_arm(PICK) as arm:
        live = LiveArm(env, arm)
        runs["The node, on `ur5e_ik sim`"] = [run_policy(live, policy, seed) for seed in UNSEEN_SEEDS[:LIVE_TRIALS]]
    rows = []
    for place, rollouts in runs.items():
        seconds = np.median([len(rollout.actions) for rollout in rollouts]) * env.unwrapped.period
        rows.append((place, successes(rollouts), f"{seconds:.2f}"))
        for seed, rollout in zip(UNSEEN_SEEDS, rollouts, strict=False):
            if not rollout.succeeded:
                print(f"{place}: seed {seed} failed: {rollout.infos[-1]['outcome']}, {rollout.infos[-1]['message']}")
    publish("learning", ("Run in", "Picked", "Median episode, s"), rows)


if __name__ == "__main__":
    parts = {"speed": speed, "likeness": likeness, "learning": learning}
    rclpy.init()
    for part in sys.argv[1:] or parts:
        parts[part]()
    rclpy.shutdown()

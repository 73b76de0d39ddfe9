"""The whole loop: record demonstrations, fit a small policy, evaluate it in Gym, and run it through the node.

It needs the extras gym, sim and episodes. For `--live`, first start these two, each in a terminal of its own:

    ur5e_ik sim --physics --config lab
    ur5e_ik controller --config lab --ros-args -p output:=stream_controller
"""

import argparse
import tempfile

import gymnasium
import numpy as np
from scipy.spatial import KDTree

import ur5e_ik
from ur5e_ik.envs import LiveArm, PickExpert
from ur5e_ik.episodes import Dataset

NEIGHBOURS = 5
HEIGHT_WEIGHT = 0.3  # a mm up or down matters less than one to the side


def run_episode(env, policy, observation):
    """Returns whether the can was picked."""
    while True:
        observation, _, terminated, truncated, info = env.step(policy(observation))
        if terminated or truncated:
            return info["is_success"]


def record_demonstrations(env, folder, seeds):
    """The scripted expert stands in for a person who teleoperates."""
    task = env.unwrapped
    columns = {"observation.environment_state": task.can_position}
    with task.arm.record(folder, task="pick up the can", fps=25, columns=columns, start=False) as recorder:
        for seed in seeds:
            observation, _ = env.reset(seed=seed)
            recorder.start()
            if run_episode(env, PickExpert(env), observation):
                recorder.save()
            else:
                recorder.discard()


def features(tool_position, can_position, gripper_width):
    """Of one frame or of many, all in m."""
    offset = (can_position - tool_position) * [1.0, 1.0, HEIGHT_WEIGHT]
    return np.hstack([offset, HEIGHT_WEIGHT * can_position[..., 2:], gripper_width])


def fit_policy(env, folder):
    """Behaviour cloning by nearest neighbours: do what was done in the most similar frames."""
    inputs = []
    actions = []
    for episode in Dataset(folder):
        tool_positions = episode["measured.tool_pose"][:, :3]
        inputs.extend(features(tool_positions, episode["observation.environment_state"], episode.states[:, -1:]))
        actions.extend(map(env.unwrapped.action_for, episode["asked.twist"], episode["asked.gripper_width"]))
    tree = KDTree(inputs)
    actions = np.array(actions)

    def policy(observation):
        point = features(observation["tool_position"], observation["can_position"], observation["gripper_width"])
        _, nearest = tree.query(point, NEIGHBOURS)
        return actions[nearest].mean(axis=0)

    return policy


def count_successes(env, policy, seeds):
    return sum(run_episode(env, policy, env.reset(seed=seed)[0]) for seed in seeds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--demonstrations", type=int, default=50)
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--live", action="store_true", help="also run the policy through a running controller")
    options, _ros_arguments = parser.parse_known_args()
    unseen_seeds = range(options.demonstrations, options.demonstrations + options.trials)

    env = gymnasium.make("ur5e_ik/Pick-v0")
    with tempfile.TemporaryDirectory() as folder:
        record_demonstrations(env, folder, range(options.demonstrations))
        policy = fit_policy(env, folder)
    print(f"in Gym: {count_successes(env, policy, unseen_seeds)} of {options.trials}")
    if options.live:
        with ur5e_ik.connect() as arm, LiveArm(env, arm) as live:
            print(f"through the node: {count_successes(live, policy, unseen_seeds)} of {options.trials}")

"""Episodes of the Gymnasium environments, for tests and benchmarks."""

from typing import NamedTuple

import numpy as np


class Rollout(NamedTuple):
    """`observations` begins with that of the reset, and so has one more than the others."""

    observations: list
    actions: list
    rewards: list
    infos: list

    def column(self, name):
        return np.array([observation[name] for observation in self.observations], dtype=float)

    @property
    def succeeded(self):
        return self.infos[-1]["is_success"]


def run_policy(env, policy, seed=0, options=None, steps=10_000):
    """To the episode's end, or for so many steps."""
    observation, _ = env.reset(seed=seed, options=options)
    rollout = Rollout([observation], [], [], [])
    for _ in range(steps):
        action = policy(observation)
        observation, reward, terminated, truncated, info = env.step(action)
        for values, value in zip(rollout, (observation, action, reward, info), strict=True):
            values.append(value)
        if terminated or truncated:
            break
    return rollout


def run_actions(env, actions, seed=0, options=None):
    """Open loop."""
    remaining = iter(actions)
    return run_policy(env, lambda _: next(remaining), seed, options, len(actions))

"""The textbook loop, for teaching and comparison: position only, by the pseudo-inverse of a numerical Jacobian."""

import numpy as np

from ur5e_ik.robot import Robot
from ur5e_ik.settings import Settings


def classic_step(robot: Robot, q: np.ndarray, target: np.ndarray, settings: Settings) -> np.ndarray:
    """The change of joints for one tick, toward the position `target`."""
    position = robot.fk(q)[:3, 3]
    error = target - position
    if np.linalg.norm(error) < settings.classic_deadband:
        return np.zeros_like(q)
    nudged = robot.fk_batch(q + settings.classic_epsilon * np.eye(len(q)))[:, :3, 3]
    jacobian = (nudged - position).T / settings.classic_epsilon
    clamp = np.asarray(settings.max_joint_step)
    return np.clip(settings.classic_gain * np.linalg.pinv(jacobian) @ error, -clamp, clamp)

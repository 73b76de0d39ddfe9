"""The textbook loop, for teaching and comparison: position only, by the pseudo-inverse of a numerical Jacobian."""

import numpy as np

from ur5e_ik.robot import Robot
from ur5e_ik.settings import Settings


def classic_step(robot: Robot, q: np.ndarray, target: np.ndarray, settings: Settings) -> np.ndarray:
    """The change of the joints for one tick, in rad, from `q` toward the position `target`, in m.

    It is gain * pinv(J) * error, with each joint clipped to `max_joint_step` on its own.
    """
    position = robot.fk(q)[:3, 3]
    error = target - position
    if np.linalg.norm(error) < settings.classic_deadband:
        return np.zeros_like(q)

    # Forward differences, one joint at a time.
    nudged_positions = robot.fk_batch(q + settings.classic_epsilon * np.eye(len(q)))[:, :3, 3]
    jacobian = (nudged_positions - position).T / settings.classic_epsilon
    dq = settings.classic_gain * np.linalg.pinv(jacobian) @ error
    max_dq = np.asarray(settings.max_joint_step)
    return np.clip(dq, -max_dq, max_dq)

"""The joints for a pose of the tool that is near the one that it has."""

import numpy as np

from ur5e_ik.numerics.poses import TURN_RADIUS
from ur5e_ik.numerics.se3 import twist_between
from ur5e_ik.robot import Robot

_WEIGHTS = np.array([1.0] * 3 + [TURN_RADIUS] * 3)
_DAMPING = 0.02  # m/rad; near a singularity, the tool falls short rather than the joints racing
_ITERATIONS = 3
_REACHED = 1e-12  # m


def joints_near(robot: Robot, seed: np.ndarray, pose: np.ndarray, iterations: int = _ITERATIONS) -> np.ndarray:
    """A few steps of damped least squares from `seed`. They never change to another solution."""
    q = seed
    for _ in range(iterations):
        error = _WEIGHTS * twist_between(robot.fk(q), pose)
        if abs(error).max() < _REACHED:
            break
        J = _WEIGHTS[:, None] * robot.jacobian(q)
        q = q + J.T @ np.linalg.solve(J @ J.T + _DAMPING**2 * np.eye(6), error)
    return q

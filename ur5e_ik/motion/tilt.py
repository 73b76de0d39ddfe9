"""How far the tool tilts along a motion, which is what a move's `max_tilt` limits."""

import numpy as np

from ur5e_ik.robot import Robot


def tilts(robot: Robot, rows: np.ndarray) -> np.ndarray:
    """For each row of joints, the tool's angle in rad from how it stands to the vertical at the first row."""
    rotations = robot.fk_batch(rows)[:, :3, :3]
    vertical_in_tool = rotations[0, 2]
    up = rotations @ vertical_in_tool
    return np.arctan2(np.hypot(up[:, 0], up[:, 1]), up[:, 2])

"""Where in the base a move's poses and points are, whichever frame they are given in."""

import numpy as np

from ur5e_ik.motion.moves import Move
from ur5e_ik.numerics.poses import checked_pose
from ur5e_ik.scene.workcell import Workcell


def frame_of(cell: Workcell, move: Move, origin: np.ndarray) -> np.ndarray:
    return cell.frame_pose(move.frame, origin) if isinstance(move.frame, str) else checked_pose(move.frame, "the frame")


def goal_pose(cell: Workcell, move: Move, given: object, origin: np.ndarray) -> np.ndarray:
    X_frame, X_tool, X_given = frame_of(cell, move, origin), cell.robot.fk(origin), checked_pose(given, "the pose")
    goal = X_frame @ X_given
    if getattr(move, "relative", False):
        goal[:3, 3] += X_tool[:3, 3] - X_frame[:3, 3]
        goal[:3, :3] = goal[:3, :3] @ X_frame[:3, :3].T @ X_tool[:3, :3]
    if move.keep_orientation:
        goal[:3, :3] = X_tool[:3, :3]
    return goal


def anchor_of(cell: Workcell, move: Move, origin: np.ndarray) -> np.ndarray:
    """The point in the base from which the move's positions count."""
    return (cell.robot.fk(origin) if getattr(move, "relative", False) else frame_of(cell, move, origin))[:3, 3]

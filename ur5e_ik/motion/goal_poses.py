"""Where a move's poses and points are in the base, whichever frame they are given in.

X_AB is the pose of frame B in frame A. The frames are B, the base; F, the move's `frame`; T, the tool; and G, the goal.
`origin` is the joints at which the move was asked for, which place T, and F if it is a link.
"""

import numpy as np

from ur5e_ik.motion.moves import Move, is_relative
from ur5e_ik.motion.tool_ik import with_axis_of
from ur5e_ik.numerics.poses import checked_pose
from ur5e_ik.scene.workcell import Workcell


def frame_of(cell: Workcell, move: Move, origin: np.ndarray) -> np.ndarray:
    """X_BF, the pose of the move's frame in the base."""
    if isinstance(move.frame, str):
        return cell.frame_pose(move.frame, origin)
    return checked_pose(move.frame, "the frame")


def goal_pose(cell: Workcell, move: Move, given: object, origin: np.ndarray) -> np.ndarray:
    """X_BG, the pose in the base at which the tool is to end, from the 4x4 pose that the move was `given`.

    What the move leaves free is as the tool has it.
    """
    X_BF = frame_of(cell, move, origin)
    X_BT = cell.robot.fk(origin)
    X_BG = X_BF @ checked_pose(given, "the pose")
    if is_relative(move):
        # The shift and the turn are along the frame's axes, but start from the tool.
        X_BG[:3, 3] += X_BT[:3, 3] - X_BF[:3, 3]
        X_BG[:3, :3] = X_BG[:3, :3] @ X_BF[:3, :3].T @ X_BT[:3, :3]
    if move.keep_orientation or move.free_orientation:
        X_BG[:3, :3] = X_BT[:3, :3]
    elif move.free_spin:
        X_BG = with_axis_of(X_BT, X_BG)
    return X_BG


def anchor_of(cell: Workcell, move: Move, origin: np.ndarray) -> np.ndarray:
    """The point in the base, in m, from which the move's positions count."""
    if is_relative(move):
        return cell.robot.fk(origin)[:3, 3]
    return frame_of(cell, move, origin)[:3, 3]

"""The frame that a verb is given: a name, which is empty for `world`, or a 4x4 pose in `world`."""

import numpy as np

from ur5e_ik.errors import InputError
from ur5e_ik.motion.hand_moves import frame_for
from ur5e_ik.numerics.poses import checked_pose
from ur5e_ik.scene.workcell import Workcell


def is_world(frame: object) -> bool:
    return isinstance(frame, str) and not frame


def checked_frame_name(frame: object) -> str:
    """Without the leading slash that ROS 1 gave names. Raises InputError."""
    if not isinstance(frame, str):
        raise InputError(f"a frame is given by its name, not as {frame!r:.60}")
    return frame.lstrip("/")


def checked_frame(frame: object) -> str | np.ndarray:
    """A frame's name, or its 4x4 pose in `world`. Raises InputError."""
    return checked_pose(frame, "the frame") if isinstance(frame, np.ndarray) else checked_frame_name(frame)


def pose_of_frame(cell: Workcell, frame: object, q: np.ndarray, hand: str = "") -> np.ndarray:
    """Its 4x4 pose in `world` with the arm at `q`, for a setpoint of that `hand`. Raises InputError or MoveError."""
    checked = checked_frame(frame)
    return cell.frame_pose(frame_for(hand, checked), q) if isinstance(checked, str) else checked

"""What it takes to teach a point, on the pendant and by `ur5e_ik teach` alike."""

import numpy as np

from ur5e_ik.control.observation import Observation
from ur5e_ik.errors import InputError
from ur5e_ik.model.mounting import WORLD
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.motion.points import Point
from ur5e_ik.numerics.poses import inverse, to_xyz_rpy

_STANDING_STILL = 0.01  # rad/s, of the fastest joint


def is_standing_still(seen: Observation) -> bool:
    return bool(np.abs(seen.velocities).max() < _STANDING_STILL)


def point_in_frame(tool_pose: np.ndarray, frame: str, frame_pose: np.ndarray, multibody: Multibody) -> Point:
    """The tool's pose as a point in the frame of this name. Both poses are 4x4, in `world`. Raises InputError."""
    link = multibody.links.get(frame)
    if link is not None and link.body > 0:
        raise InputError(f"the frame '{frame}' moves with the arm; choose a fixed one to teach in")
    pose = to_xyz_rpy(inverse(frame_pose) @ tool_pose)
    point: Point = {"position": list(pose[:3]), "rpy": list(pose[3:])}
    return point if frame in ("", WORLD) else point | {"frame": frame}

"""A frame from three taught points."""

from typing import Any

import numpy as np

from ur5e_ik.errors import InputError
from ur5e_ik.motion.step_fields import to_pose

# Nearer than this, the error of teaching a point would turn the frame by degrees.
_MIN_LEVER = 0.005  # m


def frame_through(origin: Any, x_point: Any, xy_point: Any) -> np.ndarray:
    """The 4x4 pose of the frame at `origin`, with `x_point` on its x axis, and `xy_point` at a positive y and no z.

    Each is a position in m, or a pose whose position counts. Raises InputError if they fix no frame.
    """
    start, on_x, in_plane = (to_pose(point)[0][:3, 3] for point in (origin, x_point, xy_point))
    length = np.linalg.norm(on_x - start)
    if length < _MIN_LEVER:
        raise InputError(f"x_point is {1000 * length:.3g} mm from the origin; it must be {1000 * _MIN_LEVER:g} or more")
    x_axis = (on_x - start) / length
    normal = np.cross(x_axis, in_plane - start)
    distance = np.linalg.norm(normal)
    if distance < _MIN_LEVER:
        raise InputError(
            f"xy_point is {1000 * distance:.3g} mm off the x axis; it must be {1000 * _MIN_LEVER:g} or more"
        )
    z_axis = normal / distance
    pose = np.eye(4)
    pose[:3] = np.column_stack([x_axis, np.cross(z_axis, x_axis), z_axis, start])
    return pose

"""Wrenches: three forces in N, and then three torques in N m about a frame's origin, along its axes."""

from collections.abc import Sequence

import numpy as np

GRAVITY = 9.81  # m/s^2


def moved_wrench(X_AB: np.ndarray, wrench_B: np.ndarray) -> np.ndarray:
    """The same wrench, about the origin of frame A and along its axes."""
    wrench = rotated(X_AB[:3, :3], wrench_B)
    x, y, z = X_AB[:3, 3].tolist()
    fx, fy, fz = wrench[:3].tolist()
    wrench[3:] += (y * fz - z * fy, z * fx - x * fz, x * fy - y * fx)  # as np.cross, which takes ten times as long
    return wrench


def rotated(R_AB: np.ndarray, values_B: np.ndarray) -> np.ndarray:
    """A wrench or a twist, or rows of them, along the axes of frame A."""
    return (values_B.reshape(-1, 3) @ R_AB.T).reshape(values_B.shape)


def weight(mass: float, centre: Sequence[float], R_WA: np.ndarray) -> np.ndarray:
    """The wrench of gravity, in frame A, on `mass` kg at `centre` m in A. The z axis of W points up."""
    force = -GRAVITY * mass * R_WA[2]
    return np.concatenate([force, np.cross(centre, force)])

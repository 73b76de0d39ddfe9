"""Learns how a surface slopes under a tool that presses on it, so that following it takes no error of the force."""

import numpy as np

from ur5e_ik.tracking.compliance.surface_stiffness import NOISE

_LEARNING_SECONDS = 0.6  # the time constant, which must be well above that of the force's own control
_MIN_SPEED = 0.005  # m/s along the surface; a slower tool learns less, since noise would count for more
_MAX_SLOPE = 1.0


class SurfaceSlope:
    """`gradient` is 6 x 6: how far the tool must go along each axis that presses, for each m along the other axes.

    It follows the normalised least-mean-squares rule, and is forgotten when the tool leaves the surface.
    """

    def __init__(self) -> None:
        self.gradient = np.zeros((6, 6))

    def update(
        self, is_pressing: np.ndarray, wrench: np.ndarray, velocity: np.ndarray, yielding: np.ndarray, period: float
    ) -> None:
        """The reference has moved at `velocity`, and the tool by `yielding` beyond that and the slope."""
        is_following = is_pressing[:3] & (abs(wrench[:3]) > NOISE[:3])
        along = np.where(is_pressing[:3], 0.0, velocity[:3])
        change = np.outer(yielding[:3], along) / (along @ along + _MIN_SPEED**2)
        learnt = self.gradient[:3, :3] + change * period / _LEARNING_SECONDS
        self.gradient[:3, :3] = np.where(is_following[:, None], learnt.clip(-_MAX_SLOPE, _MAX_SLOPE), 0.0)

    def off_surface(self, motions: np.ndarray) -> np.ndarray:
        """A twist, or rows of them, without the part that only follows the slope."""
        return motions - motions @ self.gradient.T

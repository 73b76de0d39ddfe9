"""Bounds how far a target force moves a tool that finds nothing to press on, as past the edge of a surface."""

import numpy as np

from ur5e_ik.tracking.compliance.surface_stiffness import NOISE

_MAX_TRAVEL = np.array([0.1] * 3 + [1.0] * 3)  # m and rad
_RISE = 2.0 * NOISE  # of the wrench against the target, which shows a surface
_NEARLY = 0.8  # of the target


class SurfaceSearch:
    """Counts the travel along each axis since it last met a surface.

    A steady wrench that falls short of the target is no surface: it may be the sensor's drift, or a wrong payload.
    """

    def __init__(self) -> None:
        self._travel = np.zeros(6)  # in the direction of the target
        self._last_met = np.zeros(6)  # the wrench against the target, when the count began
        self._is_over = np.zeros(6, dtype=bool)  # for good, so that a bump does not set the tool off again

    @property
    def is_at_end(self) -> np.ndarray:
        """For each axis, whether the tool has gone as far as it may."""
        return self._travel >= _MAX_TRAVEL

    def limited(self, yielding: np.ndarray, target: np.ndarray, wrench: np.ndarray, period: float) -> np.ndarray:
        """The twist `yielding` for this tick, without what would go too far. The tool may always be pushed back."""
        direction = np.sign(target)
        met = -direction * wrench
        enough = np.minimum(self._last_met + _RISE, np.maximum(_NEARLY * abs(target), _RISE))
        is_touching = (met > enough) & ~self._is_over
        self._last_met[is_touching] = met[is_touching]
        self._travel[is_touching] = 0.0
        allowed = np.where(self.is_at_end & (direction * yielding > 0.0), 0.0, yielding)
        self._travel += period * direction * allowed
        self._is_over |= self.is_at_end
        return allowed

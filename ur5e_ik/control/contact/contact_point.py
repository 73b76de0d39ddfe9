"""Finds where a guarded move first touched, from how the force rose as the tool went on.

The force passes its threshold late: the surface must first be pressed in, and the sensor's reading must come. So a line
is fitted to the force over the place at which it was measured, and followed back to no force.
"""

from collections import deque

import numpy as np

from ur5e_ik.tracking.compliance.surface_stiffness import NOISE

_KEPT_SECONDS = 10.0
_BASELINE_SECONDS = 0.1  # at the start, whose mean force is not the contact's
_FITTED_ABOVE = 0.2  # of the peak force
_MIN_TRAVEL = 1e-6  # m


class Probe:
    """The readings of one guarded move, which heads along `direction`: in `world`, and zero if it only turns."""

    def __init__(self, direction: np.ndarray, threshold: float, period: float) -> None:
        length = np.linalg.norm(direction)
        self._readings_since_touch = 0  # with the one that passed the threshold
        self._direction = direction / length if length > _MIN_TRAVEL else np.zeros(3)
        self._threshold = threshold  # N
        self._baseline_count = max(round(_BASELINE_SECONDS / period), 1)
        self._first_forces: list[np.ndarray] = []
        self._poses: deque[np.ndarray] = deque(maxlen=round(_KEPT_SECONDS / period))
        self._forces: deque[np.ndarray] = deque(maxlen=self._poses.maxlen)

    @property
    def has_touched(self) -> bool:
        return self._readings_since_touch > 0

    def add(self, pose: np.ndarray, force: np.ndarray) -> None:
        """The tool was at this 4x4 pose when the world pushed it with this force, in N.

        A force against the motion counts. So does any other that is new, but not one that the tool is leaving.
        """
        self._poses.append(pose)
        self._forces.append(force)
        if len(self._first_forces) < self._baseline_count:
            self._first_forces.append(force)
        is_new = _distance_from_fading(force, self._first_forces[0]) >= self._threshold
        if self.has_touched or is_new or -force @ self._direction >= self._threshold:
            self._readings_since_touch += 1

    def contact(self) -> np.ndarray:
        """The tool's 4x4 pose at the first touch. Ask once it `has_touched`, and its stop has been sensed."""
        poses = np.array(self._poses)
        forces = np.array(self._forces) - self._baseline()
        sizes = np.linalg.norm(forces, axis=1)
        touch = max(len(sizes) - self._readings_since_touch, 0)
        peak = touch + int(sizes[touch:].argmax())  # a surface that the tool has left may have pushed harder
        pushes = forces @ forces[peak] / max(sizes[peak], NOISE[0])
        travels = poses[:, :3, 3] @ self._direction

        # The last readings before the force rose, and those from there to its peak.
        free = np.flatnonzero(pushes[: peak + 1] < min(max(_FITTED_ABOVE * pushes[peak], NOISE[0]), pushes[peak] / 2.0))
        if not len(free):
            return poses[0]
        rising = slice(free[-1] + 1, peak + 1)
        travel = 0.5 * (travels[free[-1]] + travels[min(free[-1] + 1, peak)])
        if peak > free[-1] + 1 and np.ptp(travels[rising]) > _MIN_TRAVEL:
            stiffness, push_at_rest = np.polyfit(travels[rising] - travels[peak], pushes[rising], 1)
            if stiffness > 0.0:
                travel = float(np.clip(travels[peak] - push_at_rest / stiffness, travels.min(), travels[rising][0]))

        nearest = int(abs(travels[: peak + 1] - travel).argmin()) if self._direction.any() else free[-1]
        pose = poses[nearest].copy()
        pose[:3, 3] += (travel - travels[nearest]) * self._direction
        return pose

    def _baseline(self) -> np.ndarray:
        """What the sensor read at the start, if that is more than noise and less than a contact."""
        baseline = np.median(self._first_forces, axis=0)
        is_offset = 0.5 * NOISE[0] < np.linalg.norm(baseline) < 0.5 * self._threshold
        return baseline if is_offset else np.zeros(3)


def _distance_from_fading(force: np.ndarray, first: np.ndarray) -> float:
    """In N, from a force to the nearest that the `first` one passes through as it fades to nothing."""
    size_squared = first @ first
    share = np.clip(force @ first / size_squared, 0.0, 1.0) if size_squared > 0.0 else 0.0
    return float(np.linalg.norm(force - share * first))

"""A curve through joint space, with continuous curvature."""

import numpy as np

from ur5e_ik.motion.cartesian_trace import spline_curvatures

SHORTEST = 1e-7  # rad
_LINE_SPACING = 0.015
_LINE_KNOTS = 25


class Path:
    """The cubic spline through rows of joints. Its parameter s is the distance along them."""

    def __init__(self, joints: np.ndarray, *, is_line: bool = False) -> None:
        self.is_line = is_line
        lengths = np.linalg.norm(np.diff(joints, axis=0), axis=1)
        self.kept = np.flatnonzero(np.r_[True, lengths > 0.01 * SHORTEST])
        self.joints = joints[self.kept]
        self.joints[-1] = joints[-1]
        self.knots = np.r_[0.0, np.cumsum(np.linalg.norm(np.diff(self.joints, axis=0), axis=1))]
        self.length = float(self.knots[-1])
        spans, curvatures = np.diff(self.knots)[:, None], spline_curvatures(self.knots, self.joints)
        self._slopes = np.diff(self.joints, axis=0) / spans - spans * (2.0 * curvatures[:-1] + curvatures[1:]) / 6.0
        self._curvatures, self._torsions = curvatures[:-1], np.diff(curvatures, axis=0) / spans

    @classmethod
    def line(cls, start: np.ndarray, end: np.ndarray) -> "Path":
        length = float(np.linalg.norm(end - start))
        count = min(max(int(length / _LINE_SPACING), _LINE_KNOTS), 20_000) if length > 1e-3 else 3
        return cls(np.linspace(start, end, count), is_line=True)

    def at(self, s: np.ndarray) -> np.ndarray:
        k, x = self._locate(s)
        joints = self.joints[k] + x * (self._slopes[k] + x * (0.5 * self._curvatures[k] + x * self._torsions[k] / 6.0))
        joints[s >= self.length] = self.joints[-1]
        return joints

    def derivatives(self, s: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        k, x = self._locate(s)
        curvature, torsion = self._curvatures[k], self._torsions[k]
        return self._slopes[k] + x * (curvature + 0.5 * x * torsion), curvature + x * torsion, torsion

    def _locate(self, s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        k = np.searchsorted(self.knots[1:-1], s, side="right")
        return k, (s - self.knots[k])[:, None]

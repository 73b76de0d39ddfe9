"""The arc of a MoveC, from three points that must fix it well."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from ur5e_ik.errors import InputError

_SAME_POINT = 1e-6  # m
_NEGLIGIBLE_SAGITTA = 1e-4  # m; an arc that stays this near to its chord is never refused
# An arc's sensitivity is the most that it moves when one of its points does, as a ratio. It is near 1 for evenly
# spread points, and 57 for 359°. The most that is accepted falls with the gap between the two nearest points.
_MAX_SENSITIVITY = 200.0
_GAP_PER_SENSITIVITY = 1e-5  # m
# A robot stops within about this distance of a goal, so an arc that ends this near may be the last one sent again.
_ARRIVAL_ERROR = 1.5e-3  # m
_MAX_SENSITIVITY_AT_END = 10.0
# Two points are to blame, and not the three being in line, if their gap is under this fraction of the widest.
_CLOSE_FRACTION = 0.1
_SAMPLES = 33  # points along the arc at which its sensitivity is taken


class Arc(NamedTuple):
    """The points (cos(a) - 1) radial + sin(a) tangential, counted from its start, for a from 0 to `angle`."""

    radial: np.ndarray  # m; from the centre to the start
    tangential: np.ndarray  # m; `radial`, a quarter turn further along
    angle: float  # rad

    @property
    def rotation_vector(self) -> np.ndarray:
        """The turn about its axis that takes its start to its end, in rad."""
        return self.angle * np.cross(self.radial, self.tangential) / (self.radial @ self.radial)


def arc_through(via: np.ndarray, end: np.ndarray, *, is_start_exact: bool) -> Arc | None:
    """The arc from the origin through `via` to `end`, both in m. None if it is a line.

    `is_start_exact` says that the program fixes the start, and not the place where the arm happens to stand.
    Raises InputError if a slight change of the points would give quite another arc.
    """
    chord = float(np.linalg.norm(end))
    if chord < _SAME_POINT:
        if np.linalg.norm(via) < _SAME_POINT:
            return None
        raise InputError("the arc ends where it starts, which leaves its plane open; make a circle of two arcs")
    normal = np.cross(via, end)
    if np.linalg.norm(normal) / chord < _SAME_POINT:
        if -_SAME_POINT <= via @ end / chord <= chord + _SAME_POINT:
            return None
        raise InputError("via is in line with the arc's ends but not between them, so no arc passes through it")

    radial = np.cross(end @ end * via - via @ via * end, normal) / (2.0 * normal @ normal)
    tangential = np.cross(normal / np.linalg.norm(normal), radial)
    centre_to_end = radial + end
    angle = math.atan2(centre_to_end @ tangential, centre_to_end @ radial) % math.tau

    sagitta = np.linalg.norm(radial) * (1.0 - math.cos(0.5 * angle))
    if sagitta > _NEGLIGIBLE_SAGITTA:
        angles = np.linspace(0.0, angle, _SAMPLES)[:, None]
        samples = (np.cos(angles) - 1.0) * radial + np.sin(angles) * tangential
        _check_well_fixed(via, end, _sensitivity(via, end, samples), is_start_exact)
    return Arc(radial, tangential, angle)


def _sensitivity(via: np.ndarray, end: np.ndarray, samples: np.ndarray) -> float:
    """The most that any of these samples of the arc moves when one of its three points does, as a ratio.

    A sample follows each point by its barycentric weight, which on their circle is a ratio of chords.
    """
    points = (np.zeros(3), via, end)
    weights = []
    for moved, first, second in itertools.permutations(points):
        from_samples = np.linalg.norm(samples - first, axis=1) * np.linalg.norm(samples - second, axis=1)
        weights.append(from_samples.max() / (math.dist(moved, first) * math.dist(moved, second)))
    return float(max(weights))


def _check_well_fixed(via: np.ndarray, end: np.ndarray, sensitivity: float, is_start_exact: bool) -> None:
    """Refuse an arc that is too sensitive to its points, and say which of them are to blame."""
    chord = math.hypot(*end)
    from_start = math.hypot(*via)
    from_end = math.dist(via, end)
    gap = min(chord, from_start, from_end)
    max_sensitivity = min(gap / _GAP_PER_SENSITIVITY, _MAX_SENSITIVITY)
    if chord < _ARRIVAL_ERROR and not is_start_exact:
        max_sensitivity = min(max_sensitivity, _MAX_SENSITIVITY_AT_END)
    if sensitivity <= max_sensitivity:
        return

    if gap > _CLOSE_FRACTION * max(chord, from_start, from_end):
        raise InputError("via is almost in line with the arc's ends but not between them, which fixes no circle")
    if gap == chord:
        raise InputError(
            f"the arc ends {gap * 1000:.3g} mm from where it starts, and points this close fix no circle; "
            "if the arm is not there already, make a circle of two arcs"
        )
    nearer_end = "start" if gap == from_start else "end"
    raise InputError(
        f"via is {gap * 1000:.3g} mm from the arc's {nearer_end}, "
        "and points this close fix no circle; put via near the middle of the arc"
    )

"""A planned motion: a uniform cubic B-spline of the joints over time.

The differences of its control points bound its velocity, acceleration and jerk everywhere, so checking them
checks every instant. Three equal control points are rest.
"""

import bisect
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ur5e_ik.errors import InputError
from ur5e_ik.motion.moves import State
from ur5e_ik.motion.playback import spline_at

if TYPE_CHECKING:
    from ur5e_ik.motion.time_parameterisation import Peaks

SPACING = 0.004  # s between control points
MAX_DURATION = 900.0


class Trajectory:
    """The joints over `duration` seconds."""

    peaks: "Peaks | None" = None  # known in advance for a long one, where finding them would hold up a tick

    def __init__(self, points: np.ndarray, step_ends: Sequence[float] = ()) -> None:
        self.control_points = np.ascontiguousarray(points)
        self.step_ends = list(step_ends)
        self.duration = (len(points) - 3) * SPACING

    def sample(self, t: float) -> State:
        """Position, velocity and acceleration at `t` seconds. Outside the duration, those of the nearer end."""
        if math.isnan(t):
            raise InputError("t is NaN")
        return State(*(spline_at(self.control_points, t / SPACING, order) / SPACING**order for order in range(3)))

    def position(self, t: float) -> np.ndarray:
        return spline_at(self.control_points, t / SPACING, 0)

    def step_at(self, t: float) -> int:
        """The index of the move that runs at `t`."""
        return bisect.bisect_right(self.step_ends[:-1], t)


def control_points(position: np.ndarray, velocity: np.ndarray, acceleration: np.ndarray) -> np.ndarray:
    """The three that give a spline this state at the knot of the middle one."""
    step, change = velocity * SPACING, acceleration * SPACING**2
    return position + np.array([change / 3.0 - step, -change / 6.0, change / 3.0 + step])


def knot_positions(points: np.ndarray) -> np.ndarray:
    return points[1:-1] + np.diff(points, 2, axis=0) / 6.0


def from_rest_to_rest(samples: np.ndarray) -> np.ndarray:
    return np.concatenate([samples[:1], samples[:1], samples, samples[-1:], samples[-1:]])

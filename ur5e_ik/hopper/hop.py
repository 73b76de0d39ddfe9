"""`Hop`: a planned motion of the hopper, as splines. All is in SI units, and in the world's frame, whose z is up."""

import math
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import InputError

# A spline's channels.
POSITION = slice(0, 3)
ANGLES = slice(3, 6)
FOOT = slice(6, 9)
FORCE = slice(9, 12)
CHANNELS = 12
_POWERS = np.arange(4)


class BodyState(NamedTuple):
    """The body at a start or a goal. Its angles are roll, pitch and yaw, and `angular_velocity` is their rates."""

    position: ArrayLike
    velocity: ArrayLike = (0.0, 0.0, 0.0)
    angles: ArrayLike = (0.0, 0.0, 0.0)
    angular_velocity: ArrayLike = (0.0, 0.0, 0.0)


class HopperState(NamedTuple):
    """The hopper at one time: its body as in `BodyState`, its foot, the ground's force on that, and if it stands."""

    position: np.ndarray
    velocity: np.ndarray
    angles: np.ndarray
    angular_velocity: np.ndarray
    foot: np.ndarray
    force: np.ndarray
    contact: bool


class Hop(NamedTuple):
    """Cubic splines of K segments.

    Attributes:
        times: The K + 1 knots, from 0.
        coefficients: K x 4 x 12. In segment k the values are the sum of coefficients[k, p] (t - times[k])^p. They are
            the body's position and angles, the foot's position, and the force.
        contacts: For each segment, whether the foot stands.
        iterations: How many the solver took.
    """

    times: np.ndarray
    coefficients: np.ndarray
    contacts: np.ndarray
    iterations: int = 0

    @classmethod
    def through(cls, times: np.ndarray, values: np.ndarray, rates: np.ndarray, contacts: np.ndarray) -> "Hop":
        """The Hermite splines with these K + 1 rows of values and of their rates. The force goes in straight lines."""
        durations = np.diff(times)[:, None]
        chords = np.diff(values, axis=0) / durations
        first = rates[:-1].copy()
        last = rates[1:].copy()
        first[:, FORCE] = chords[:, FORCE]
        last[:, FORCE] = chords[:, FORCE]
        squares = (2.0 * (chords - first) + (chords - last)) / durations
        cubes = ((first - chords) + (last - chords)) / durations**2
        return cls(times, np.stack([values[:-1], first, squares, cubes], axis=1), contacts)

    @property
    def duration(self) -> float:
        return float(self.times[-1])

    def sample(self, t: float) -> HopperState:
        """The state at `t` s. Before the start it is the first, and after the end the last."""
        if not isinstance(t, Real) or math.isnan(t):
            raise InputError(f"the time must be a number, not {t!r:.60}")
        times = np.array([t], float)
        (values,), (rates,) = self.at(times)
        contact = bool(self.contacts[self.segments_at(times)[0]])
        return HopperState(
            values[POSITION], rates[POSITION], values[ANGLES], rates[ANGLES], values[FOOT], values[FORCE], contact
        )

    def at(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A row of the twelve values for each time, and a row of their rates."""
        segments = self.segments_at(times)
        powers = (times.clip(0.0, self.duration) - self.times[segments])[:, None] ** _POWERS
        coefficients = self.coefficients[segments]
        values = np.einsum("np,npc->nc", powers, coefficients)
        rates = np.einsum("np,npc->nc", powers[:, :-1] * _POWERS[1:], coefficients[:, 1:])
        return values, rates

    def segments_at(self, times: np.ndarray) -> np.ndarray:
        """The index of each time's segment. A knot belongs to the later one."""
        return np.searchsorted(self.times[1:-1], times, side="right")

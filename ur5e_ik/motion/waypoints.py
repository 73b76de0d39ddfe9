"""Timed waypoints of the joints, and the curve through them that ros2_control's trajectory controller follows."""

from typing import NamedTuple

import numpy as np


class Waypoints(NamedTuple):
    """The joints at rising `times` in s, a row for each, in rad, rad/s and rad/s^2. A row that is not given is NaN.

    A span between two is a line; a cubic if both have velocities; and a quintic if both have accelerations as well.
    """

    times: np.ndarray
    positions: np.ndarray
    velocities: np.ndarray
    accelerations: np.ndarray

    def after_rest_at(self, joints: np.ndarray, time: float, *, in_line: bool = False) -> "Waypoints":
        """These, with one more in front. With `in_line`, the span from it is a line."""
        still = np.full_like(joints, np.nan if in_line else 0.0)
        return Waypoints(
            np.append(time, self.times),
            np.vstack([joints, self.positions]),
            np.vstack([still, self.velocities]),
            np.vstack([still, self.accelerations]),
        )

    def since(self, time: float) -> "Waypoints":
        """The same curve from `time` on, which must be within it."""
        first = int(np.searchsorted(self.times, time, side="right")) - 1
        rest = Waypoints(*(rows[first:].copy() for rows in self))
        if time > rest.times[0]:
            span = WaypointCurve(Waypoints(*(rows[:2] for rows in rest)))
            for order, rows in enumerate((rest.positions, rest.velocities, rest.accelerations)):
                if not np.isnan(rows[0, 0]):
                    rows[0] = span.at(np.array([time]), order)[0]
            rest.times[0] = time
        return rest


class WaypointCurve:
    """The piecewise polynomial through two or more `Waypoints`, by Hermite interpolation."""

    def __init__(self, waypoints: Waypoints) -> None:
        self.times = waypoints.times
        self._durations = np.diff(waypoints.times)
        h = self._durations[:, None]

        # By the fraction u of each span, and not by time.
        rise = np.diff(waypoints.positions, axis=0)
        v0 = waypoints.velocities[:-1] * h
        v1 = waypoints.velocities[1:] * h
        a0 = waypoints.accelerations[:-1] * h**2
        a1 = waypoints.accelerations[1:] * h**2

        # A line is the cubic with its own velocity at both ends, and a cubic is the quintic with its own accelerations.
        is_line = np.isnan(v0 + v1)
        v0 = np.where(is_line, rise, v0)
        v1 = np.where(is_line, rise, v1)
        is_quintic = ~is_line & ~np.isnan(a0 + a1)
        a0 = np.where(is_quintic, a0, 6.0 * rise - 4.0 * v0 - 2.0 * v1)
        a1 = np.where(is_quintic, a1, -6.0 * rise + 2.0 * v0 + 4.0 * v1)

        self._coefficients = [  # of u^0 to u^5
            waypoints.positions[:-1],
            v0,
            0.5 * a0,
            10.0 * rise - 6.0 * v0 - 4.0 * v1 - 1.5 * a0 + 0.5 * a1,
            -15.0 * rise + 8.0 * v0 + 7.0 * v1 + 1.5 * a0 - a1,
            6.0 * rise - 3.0 * v0 - 3.0 * v1 - 0.5 * a0 + 0.5 * a1,
        ]

    def at(self, times: np.ndarray, order: int = 0) -> np.ndarray:
        """A row for each of the `times`: of the joints, or of their derivative of this `order`."""
        coefficients = self._coefficients
        for _ in range(order):
            coefficients = [power * rows / self._durations[:, None] for power, rows in enumerate(coefficients)][1:]
        spans = np.searchsorted(self.times[1:-1], times, side="right")
        u = ((times - self.times[spans]) / self._durations[spans])[:, None]
        values = coefficients[-1].take(spans, axis=0)
        for rows in coefficients[-2::-1]:
            values *= u
            values += rows.take(spans, axis=0)
        return values

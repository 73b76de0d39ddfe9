"""A window of commands as a joint trajectory controller plays it: a cubic Hermite spline over nominal time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ur5e_ik.control.outputs.window import Window
from ur5e_ik.numerics.cubics import hermite, hermite_velocity, monotone_slopes

MAX_POINTS = 64  # in one message
_MIN_SPACING = 1e-6  # s between points, which a message's nanoseconds must keep apart
_MAX_SLOPE_RATIO = 2.0  # to the secant, as in `monotone_slopes`

# For the projection onto the spline.
_MAX_ITERATIONS = 6
_MAX_TIME_STEP = 0.02  # s in one iteration
_TOLERANCE = 1e-9  # rad
_MIN_SPEED = 1e-6  # rad/s; a slower curve's position says nothing of the time
_TIE_BREAK_WEIGHT = 1e-9  # rad/s
# A second start must leave only this fraction of the distance, or a path that crosses itself could be taken for its
# other pass.
_MAX_RESTART_FRACTION = 0.1


class Projection(NamedTuple):
    """The point of a spline that is nearest to some joint positions."""

    time: float  # s, nominal
    distance: float  # rad, in the joint that is furthest off


@dataclass(frozen=True)
class TrajectoryWindow:
    """A cubic Hermite spline that ends at rest: the content of one JointTrajectory message."""

    times: np.ndarray  # (points,), nominal s
    positions: np.ndarray  # (points, joints), rad
    velocities: np.ndarray  # (points, joints), rad/s

    @classmethod
    def at_rest(cls, q: np.ndarray) -> "TrajectoryWindow":
        """The single point `q`, at time zero."""
        return cls(times=np.zeros(1), positions=q[None], velocities=np.zeros((1, len(q))))

    @classmethod
    def through(cls, window: Window) -> "TrajectoryWindow":
        """The monotone spline through the window's rows, and one more point, at which the arm rests."""
        rest_time = window.nominal_times[-1] + window.period * window.scalings[-1]
        times = np.append(window.nominal_times, rest_time)
        positions = np.concatenate([window.positions, window.positions[-1:]])
        velocities = monotone_slopes(times, positions)
        stop_row = int(np.searchsorted(window.numbers, window.stop_begins))
        if stop_row >= 2:
            # From the past alone: the stop is unlikely to be played, and would make the arm hesitate at each command.
            last_three = slice(stop_row - 2, stop_row + 1)
            velocities[stop_row] = _backward_slope(times[last_three], positions[last_three])
        return cls(times, positions, velocities)

    def position(self, time: float) -> np.ndarray:
        return hermite(self.times, self.positions, self.velocities, time)

    def velocity(self, time: float) -> np.ndarray:
        return hermite_velocity(self.times, self.positions, self.velocities, time)

    def moves_after(self, time: float) -> bool:
        """Whether any joint moves in the segment that holds `time`, or in a later one."""
        segment = max(int(np.searchsorted(self.times, time, side="right")) - 1, 0)
        remaining = self.positions[segment:]
        return bool((remaining != remaining[-1]).any())

    def since(self, time: float) -> "TrajectoryWindow":
        """The same curve from `time` on, which becomes time zero."""
        is_later = self.times > time + _MIN_SPACING
        velocity = self.velocity(time) if is_later.any() else self.velocities[-1]
        return TrajectoryWindow(
            times=np.concatenate([[0.0], self.times[is_later] - time]),
            positions=np.concatenate([[self.position(time)], self.positions[is_later]]),
            velocities=np.concatenate([[velocity], self.velocities[is_later]]),
        )

    def project(self, q: np.ndarray, guess: float) -> Projection:
        """Where the curve passes `q`. The search starts at the time `guess`, and prefers a point near it."""
        near_guess = self._gauss_newton(q, guess)
        if near_guess.distance > _TOLERANCE:
            restarted = self._gauss_newton(q, self._time_of_nearest_point(q, guess))
            if restarted.distance < _MAX_RESTART_FRACTION * near_guess.distance:
                return restarted
        return near_guess

    def _time_of_nearest_point(self, q: np.ndarray, guess: float) -> float:
        """Of points that are equally near to `q`, as at rest, this takes the one that is nearest to `guess`."""
        distances = np.abs(self.positions - q).max(axis=1)
        costs = distances + _TIE_BREAK_WEIGHT * np.abs(self.times - guess)
        return float(self.times[costs.argmin()])

    def _gauss_newton(self, q: np.ndarray, time: float) -> Projection:
        """Minimise |q - position(time)| from this time, for as long as the steps come nearer."""
        error = q - self.position(time)
        for _ in range(_MAX_ITERATIONS):
            velocity = self.velocity(time)
            if np.abs(error).max() <= _TOLERANCE or np.abs(velocity).max() < _MIN_SPEED:
                break
            step = float(error @ velocity / (velocity @ velocity))
            step = min(max(step, -_MAX_TIME_STEP), _MAX_TIME_STEP)
            new_error = q - self.position(time + step)
            if new_error @ new_error >= error @ error:
                break
            time += step
            error = new_error
        return Projection(time, float(np.abs(error).max()))


def _backward_slope(times: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """The slope at the last of three points of the parabola through them, limited so that the spline is monotone.

    The stream controller has the same rule, as `Window::backward_slope` in stream_player.hpp.
    """
    spans = np.diff(times)
    older_secant, newer_secant = np.diff(positions, axis=0) / spans[:, None]
    slope = newer_secant + (newer_secant - older_secant) * spans[1] / spans.sum()
    steepest = _MAX_SLOPE_RATIO * newer_secant
    return np.clip(slope, np.minimum(steepest, 0.0), np.maximum(steepest, 0.0))

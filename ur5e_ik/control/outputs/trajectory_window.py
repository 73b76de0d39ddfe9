"""A window of commands as a joint trajectory controller plays it: cubics over nominal time."""

from dataclasses import dataclass

import numpy as np

from ur5e_ik.control.outputs.window import Window
from ur5e_ik.numerics.cubics import hermite, hermite_velocity, monotone_slopes

MAX_POINTS = 64
_NEWTON_STEPS = 6
_MAX_NEWTON_STEP = 0.02  # s
_EXACT = 1e-9  # rad
_MIN_SPEED = 1e-6  # rad/s; a slower curve's position says nothing of the time
_MIN_SPACING = 1e-6  # s between points, which a message's nanoseconds must keep apart


@dataclass(frozen=True)
class TrajectoryWindow:
    """Points that end at rest. `times` are in s, `positions` in rad, and `velocities` in rad/s."""

    times: np.ndarray  # (points,)
    positions: np.ndarray  # (points, joints)
    velocities: np.ndarray  # (points, joints)

    @classmethod
    def at_rest(cls, q: np.ndarray) -> "TrajectoryWindow":
        return cls(np.zeros(1), q[None], np.zeros((1, len(q))))

    @classmethod
    def through(cls, window: Window) -> "TrajectoryWindow":
        """With one more point, at which the arm rests."""
        times = np.append(window.nominal_times, window.nominal_times[-1] + window.period * window.scalings[-1])
        positions = np.concatenate([window.positions, window.positions[-1:]])
        velocities = monotone_slopes(times, positions)
        row = int(np.searchsorted(window.numbers, window.stop_begins))
        if row >= 2:
            # From the past alone: the stop is unlikely to be played, and would make the arm hesitate at each command.
            spans = np.diff(times[row - 2 : row + 1])
            older, newer = np.diff(positions[row - 2 : row + 1], axis=0) / spans[:, None]
            extrapolated = newer + (newer - older) * spans[1] / spans.sum()
            velocities[row] = np.clip(extrapolated, np.minimum(2.0 * newer, 0.0), np.maximum(2.0 * newer, 0.0))
        return cls(times, positions, velocities)

    def position(self, time: float) -> np.ndarray:
        return hermite(self.times, self.positions, self.velocities, time)

    def velocity(self, time: float) -> np.ndarray:
        return hermite_velocity(self.times, self.positions, self.velocities, time)

    def moves_after(self, time: float) -> bool:
        ahead = self.positions[max(int(np.searchsorted(self.times, time, side="right")) - 1, 0) :]
        return bool((ahead != ahead[-1]).any())

    def since(self, time: float) -> "TrajectoryWindow":
        """The same curve from `time` on, which becomes time zero."""
        later = self.times > time + _MIN_SPACING
        velocity = self.velocity(time) if later.any() else self.velocities[-1]
        return TrajectoryWindow(
            np.concatenate([[0.0], self.times[later] - time]),
            np.concatenate([[self.position(time)], self.positions[later]]),
            np.concatenate([[velocity], self.velocities[later]]),
        )

    def locate(self, q: np.ndarray, guess: float) -> tuple[float, float]:
        """The time near `guess` at which the curve passes `q`, and by how many rad it misses it."""
        best = self._refine(q, guess)
        if best[1] > _EXACT:
            # Of points that are equally near, as at rest, the one that is nearest in time.
            nearest = (np.abs(self.positions - q).max(axis=1) + _EXACT * np.abs(self.times - guess)).argmin()
            other = self._refine(q, float(self.times[nearest]))
            # Only a far better fit counts, or a path that crosses itself could be taken for its other pass.
            if other[1] < 0.1 * best[1]:
                return other
        return best

    def _refine(self, q: np.ndarray, time: float) -> tuple[float, float]:
        """By Gauss-Newton steps, for as long as they come nearer."""
        error = q - self.position(time)
        for _ in range(_NEWTON_STEPS):
            velocity = self.velocity(time)
            if np.abs(error).max() <= _EXACT or np.abs(velocity).max() < _MIN_SPEED:
                break
            step = min(max(float(error @ velocity / (velocity @ velocity)), -_MAX_NEWTON_STEP), _MAX_NEWTON_STEP)
            new_error = q - self.position(time + step)
            if new_error @ new_error >= error @ error:
                break
            time += step
            error = new_error
        return time, float(np.abs(error).max())

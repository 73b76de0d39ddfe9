"""From one command a tick to short trajectories, for a controller that plays each from the moment it arrives."""

from dataclasses import dataclass

import numpy as np

from ur5e_ik.motion.joint_stream import hermite, monotone_slopes

MOST_POINTS = 40


@dataclass(frozen=True)
class Piece:
    """Where the robot is aimed at `start`, a command, and the stop from it. `times` count from `start`."""

    start: float
    times: np.ndarray
    positions: np.ndarray
    velocities: np.ndarray

    def is_overrun(self, now: float) -> bool:
        """Whether the robot is a tick into the stop, and so past any command that could come next."""
        return bool(now - self.start > self.times[2])


def next_piece(running: Piece | None, rows: np.ndarray, period: float, now: float) -> Piece:
    """`rows` are the last command, the new one, and at least one of its stop, a period apart.

    It starts wherever `running` has brought the robot's aim, so that an early or late tick makes no step. Without
    a point at time zero, the controller would start from the measured joints, which lag.
    """
    left = 0.0
    if running is not None and now >= running.start:
        played = now - running.start
        rows = np.vstack([hermite(running.times, running.positions, running.velocities, played), rows[1:]])
        left = max(running.times[1] - played, 0.0)  # an early tick must not hurry the robot
    times = np.r_[0.0, left + period * np.arange(1, len(rows))]
    velocities = monotone_slopes(times, rows)
    velocities[0] = (rows[1] - rows[0]) / times[1]
    chosen = np.unique(np.r_[0:3, np.linspace(2, len(rows) - 1, MOST_POINTS - 3).round()].astype(int))
    return Piece(now, times[chosen], rows[chosen], velocities[chosen])

"""What a trajectory asks of the arm, beside what the limits allow. A trajectory is its control points here."""

import math
from typing import NamedTuple

import numpy as np

from ur5e_ik.motion.path import chord_lengths
from ur5e_ik.motion.step_times import step_times
from ur5e_ik.motion.trajectory import SPACING
from ur5e_ik.safety.limits import Limits
from ur5e_ik.scene.workcell import Workcell

# Trajectories use this fraction of the limits, which leaves the governor nothing to refuse.
HEADROOM = 0.999


class Peaks(NamedTuple):
    """The most that a trajectory asks: of each joint in rad/s, rad/s^2 and rad/s^3, and of the tool in m/s."""

    speed: np.ndarray
    acceleration: np.ndarray
    jerk: np.ndarray
    tcp_speed: float

    @classmethod
    def of(cls, cell: Workcell, points: np.ndarray) -> "Peaks":
        """Of the spline with these control points."""

        def peak(order: int) -> np.ndarray:
            return abs(np.diff(points, order, axis=0)).max(axis=0) / SPACING**order

        return cls(peak(1), peak(2), peak(3), float(tool_steps(cell, points).max()) / SPACING)

    def with_those_of(self, other: "Peaks") -> "Peaks":
        """Enough for a trajectory that is made of parts of both."""
        return Peaks(
            np.maximum(self.speed, other.speed),
            np.maximum(self.acceleration, other.acceleration),
            np.maximum(self.jerk, other.jerk),
            max(self.tcp_speed, other.tcp_speed),
        )

    def ratios(self, limits: Limits) -> tuple[float, float, float, float]:
        """The greatest over its limit: of the joints' speed, the tool's speed, the acceleration and the jerk."""
        return (
            float((self.speed / limits.speed).max()),
            self.tcp_speed / limits.tcp_speed,
            float((self.acceleration / limits.acceleration).max()),
            float((self.jerk / limits.jerk).max()),
        )

    def max_rate(self, limits: Limits) -> float:
        """The fastest rate, at most 1, at which the trajectory can be played within these limits."""
        speed, tcp_speed, acceleration, jerk = self.ratios(limits)
        stretch = max(speed, tcp_speed, math.sqrt(acceleration), float(np.cbrt(jerk)))
        return 1.0 / max(stretch / math.sqrt(HEADROOM), 1.0)


def limit_ratios(cell: Workcell, points: np.ndarray, tool_speed: float | np.ndarray = math.inf) -> np.ndarray:
    """For each step between control points, the factor by which time must stretch for it to keep the limits.

    `tool_speed` is a further limit in m/s, for all steps or for each.
    """
    by_tool_speed = tool_steps(cell, points) / np.minimum(tool_speed, cell.limits.tcp_speed)
    needed = np.maximum(step_times(points, cell.limits), by_tool_speed)  # s
    return needed / (SPACING * math.sqrt(HEADROOM))


def tool_steps(cell: Workcell, points: np.ndarray) -> np.ndarray:
    """How far the tool goes from each control point to the next, in m; or of several hands' tools, the fastest."""
    steps = chord_lengths(cell.query.tool_positions(points))
    for hand in cell.other_hands():
        steps = np.maximum(steps, chord_lengths(hand.robot.fk_batch(points)[:, :3, 3]))
    return steps

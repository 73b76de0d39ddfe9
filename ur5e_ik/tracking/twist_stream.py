"""Twist setpoints, integrated into a goal pose for every tick."""

import math

import numpy as np

from ur5e_ik.numerics.poses import TURN_RADIUS
from ur5e_ik.numerics.se3 import displaced, twist_between
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.tracking.goal_pair import GoalPair, twist_length
from ur5e_ik.tracking.jerk_filter import JerkFilter
from ur5e_ik.tracking.lever_arm import lever_arm

_JOINTS_PER_TURN = 2.0  # rad of the fastest joint for each rad that a small arm turns its tool on the spot
_MAX_LAG = 0.02  # m that the goal may run ahead of a tool that cannot follow
_MAX_LAG_AT_REST = 0.002  # m; once the twist is zero, a tool that is further behind stays where it is
_STANDING_SPEED = 1e-12  # m/s


class TwistStream:
    """Integrates twists into a pose, so that tracking errors do not add up.

    The twist eases in and out alike, so no distance is lost. `pose` is the goal, and `arrival` when the newest twist
    came, in s. Where the orientation yields, a turn that the tool did not follow is forgotten.
    """

    position_only = False

    def __init__(self, pose: np.ndarray, twist: np.ndarray, cell: Workcell) -> None:
        """Begin from the tool's present `pose` and `twist`."""
        limits = cell.limits
        self.pose = pose
        self.arrival = 0.0
        self._twist = twist
        self.wanted = twist
        self._tick = limits.period
        lever = lever_arm(cell)
        # In m. A turn loads the joints as its arc at this radius would.
        self._turn_radius = min(_JOINTS_PER_TURN * lever, TURN_RADIUS)
        self._max_change = lever * limits.acceleration.min() * limits.period  # m/s in a tick
        self._orientation_yields = cell.orientation_yields
        self._jerk_filter = JerkFilter(twist, limits)

    def add(self, twist: np.ndarray, arrival: float) -> None:
        """Take a twist that arrived at this time."""
        self.wanted = twist
        self.arrival = arrival

    def is_ending(self) -> bool:
        """Whether the sender has asked for rest."""
        return not self.wanted.any()

    def advance(self, tool: np.ndarray, speed_scale: float) -> GoalPair | None:
        """The goal a tick ago and now. None once the twist is zero and the `tool` is too far behind to catch up."""
        change = speed_scale * self.wanted - self._twist
        # One joint may have to serve both the translation and the turn, so the two add up.
        size = math.hypot(*change[:3]) + self._turn_radius * math.hypot(*change[3:])
        self._twist = self._twist + change * (self._max_change / max(size, self._max_change))
        twist = self._jerk_filter.filtered(self._twist)
        if self._orientation_yields:
            self.pose = np.column_stack([tool[:, :3], self.pose[:, 3]])
        behind = twist_between(tool, self.pose)
        lag = twist_length(behind)
        if twist_length(twist) < _STANDING_SPEED:
            return None if lag > _MAX_LAG_AT_REST else (self.pose, self.pose)
        before = displaced(tool, _within_max_lag(behind)) if lag > _MAX_LAG else self.pose
        self.pose = displaced(before, twist, self._tick)
        return before, self.pose


def _within_max_lag(behind: np.ndarray) -> np.ndarray:
    """Shorten the translation and the turn each on its own, so that a turn that lags lets no position drift."""
    parts = behind.reshape(2, 3)
    lags = np.linalg.norm(parts, axis=1) * (1.0, TURN_RADIUS)
    fractions = _MAX_LAG / np.maximum(lags, _MAX_LAG)
    return (parts * fractions[:, None]).ravel()

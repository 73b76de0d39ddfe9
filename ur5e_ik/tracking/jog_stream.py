"""Joint velocities as setpoints, integrated into a goal for every tick."""

import numpy as np

from ur5e_ik.safety.governor import Governor
from ur5e_ik.safety.limits import Limits
from ur5e_ik.tracking.goal_pair import GoalPair
from ur5e_ik.tracking.jerk_filter import JerkFilter

_ACCELERATION = 0.5  # of the limit; the rest is left to the tracker
_MAX_LAG = 0.02  # rad that the goal may run ahead of an arm that cannot follow
_MAX_LAG_AT_REST = 0.005  # rad; once the velocity is zero, an arm that is further behind stays where it is


class JogStream:
    """The velocity eases in and out alike, so no travel is lost.

    `joints` is the goal, `wanted` the newest velocities in rad/s, and `arrival` when they came, in s.
    """

    def __init__(self, governor: Governor, limits: Limits) -> None:
        """Begin from the arm's present joints and velocity."""
        self.joints = governor.q
        self.wanted = governor.velocity
        self.arrival = 0.0
        self._governor = governor
        self._velocity = self.wanted
        self._jerk_filter = JerkFilter(self.wanted, limits)

    def add(self, velocities: np.ndarray, arrival: float) -> None:
        self.wanted = velocities
        self.arrival = arrival

    def is_ending(self) -> bool:
        """Whether the sender has asked for rest."""
        return not self.wanted.any()

    def advance(self, limits: Limits, speed_scale: float) -> GoalPair | None:
        """The goal a tick ago and now. None once the velocity is zero and the arm is too far behind to catch up."""
        change = speed_scale * _within(self.wanted, limits.speed) - self._velocity
        self._velocity = self._velocity + _within(change, _ACCELERATION * limits.acceleration * limits.period)
        velocity = self._jerk_filter.filtered(self._velocity)
        q = self._governor.q
        lag = self.joints - q
        if not velocity.any():
            return None if np.abs(lag).max() > _MAX_LAG_AT_REST else (self.joints, self.joints)
        before = q + _within(lag, _MAX_LAG) if np.abs(lag).max() > _MAX_LAG else self.joints
        self.joints = before + velocity * limits.period
        return before, self.joints


def _within(values: np.ndarray, limits: np.ndarray | float) -> np.ndarray:
    """The values, all scaled down together as far as any must be."""
    return values / max((np.abs(values) / limits).max(), 1.0)

"""Estimates how stiff the thing is that the tool touches, along each axis, from how the force changes as it moves.

A surface resists: its force changes against the tool's motion. A hand that pushes does not, and counts for nothing. Too
high an estimate only makes the tool sluggish, whereas too low a one lets it bounce. So an estimate rises at once, and
falls only when the tool has moved further than so stiff a surface would have let it, or touches nothing.
"""

import math
from collections.abc import Callable

import numpy as np

from ur5e_ik.numerics.wrenches import rotated
from ur5e_ik.tracking.compliance.contact_history import ContactHistory

LEVER = 0.05  # m; thresholds for a torque are those for a force at this distance
_FORCE_TO_WRENCH = np.array([1.0] * 3 + [LEVER] * 3)
NOISE = 2.0 * _FORCE_TO_WRENCH  # a smaller force or torque may be no contact at all
_CHANGE = 3.5 * _FORCE_TO_WRENCH  # a change of the wrench that is no noise
_MAX_STIFFNESS = 500e3 * _FORCE_TO_WRENCH**2  # the arm itself is softer
_CHANGE_SECONDS = 0.6  # within which a change must have come
_SMOOTHING_SECONDS = 0.005  # of a fast sensor's readings, of which there are enough for noise to pass any threshold
_FALL_SECONDS = 0.1  # the time constant with which an estimate falls toward a lower one
# An estimate is too high if it foretold this change of the wrench, in up to so long a time in which there was none.
_MISSING_CHANGE = 3.0 * _CHANGE
_STEADY_SECONDS = 0.3
_LIKELY_SLOPE = 0.15  # by which a tool's travel across an axis may have pressed it in, too
_IS_ACROSS = np.kron(np.eye(2), 1.0 - np.eye(3))
_TINY = 1e-12  # m or rad


class SurfaceStiffness:
    """`values` are in N/m and N m/rad, along the axes that `update` is given."""

    def __init__(self) -> None:
        self.values = np.zeros(6)

    def forget_directions(self) -> None:
        """The axes are about to change, so each takes the highest estimate of its kind."""
        self.values = self.values.reshape(2, 3).max(axis=1).repeat(3)

    def update(
        self, history: ContactHistory, R_WA: np.ndarray, off_surface: Callable[[np.ndarray], np.ndarray]
    ) -> None:
        """Call it after each `history.add`, with the rotation of the axes in `world`.

        `off_surface` takes from the tool's motions what only follows the surface's slope.
        """
        count = math.ceil(_CHANGE_SECONDS / history.period)
        wrenches = rotated(R_WA.T, history.wrenches[:count])
        positions = off_surface(rotated(R_WA.T, history.sensed[:count]))
        averaged = max(round(_SMOOTHING_SECONDS / history.period), 1)
        wrench = wrenches[:averaged].mean(axis=0)
        changes = wrench - wrenches
        travels = positions[:averaged].mean(axis=0) - positions
        axes = np.arange(6)

        # For each axis, the newest tick at which the wrench was not what it is now.
        has_changed = abs(changes) > _CHANGE
        is_steady = ~has_changed.any(axis=0)
        ago = np.where(is_steady, count - 1, has_changed.argmax(axis=0))
        change = changes[ago, axes]
        resisted_travel = -np.sign(change) * travels[ago, axes]
        is_surface = ~is_steady & (resisted_travel * _MAX_STIFFNESS > abs(change))
        seen = abs(change) / (resisted_travel.clip(_TINY) + _LIKELY_SLOPE * _sideways(travels[ago]))

        fall = 1.0 - math.exp(-history.period / _FALL_SECONDS)
        toward_seen = np.maximum(seen, self.values + fall * (seen - self.values))
        self.values = np.where(is_surface, toward_seen, self.values)
        self.values[~is_surface & (abs(wrench) < NOISE)] *= 1.0 - fall

        self.values[:3] = np.maximum(self.values[:3], _along_each_axis(self.values[:3], wrench[:3]))

        steady_for = np.minimum(ago - 1, round(_STEADY_SECONDS / history.period)).clip(0)
        self.values = np.minimum(self.values, _MISSING_CHANGE / (abs(travels[steady_for, axes]) + _TINY))


def _along_each_axis(estimates: np.ndarray, force: np.ndarray) -> np.ndarray:
    """A surface of stiffness k and normal n has k n_i^2 along the axis i, even if the tool has not tried that."""
    main = int(abs(force).argmax())
    if abs(force[main]) < _CHANGE[0]:
        return np.zeros(3)
    return np.where(abs(force) > NOISE[:3], estimates[main] * (force / force[main]) ** 2, 0.0)


def _sideways(travels: np.ndarray) -> np.ndarray:
    """For each axis, the length of its own row of these 6 twists across it: along the other two of its kind."""
    return np.linalg.norm(travels * _IS_ACROSS, axis=1)

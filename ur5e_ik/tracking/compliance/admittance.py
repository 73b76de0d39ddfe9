"""The admittance law, for each axis by itself.

With e the tool's offset from its reference, v its velocity and v_r the reference's, the tool moves as if

    M d(v - v_r)/dt + D (v - v_r) + K e + D_s v = f + f_target

The wrench f is sensed a time T late, which on a surface of stiffness k acts as a negative damping of k T. Two things
make up for that, and both follow the estimate of k. f is replaced by what it will be once the commands that are under
way have been carried out, as in a Smith predictor. And D_s, in proportion to k, covers the errors of that prediction.
The step is implicit in K and k, so neither can be too high for the rate.

O. J. M. Smith, "Closer control of loops with dead time", Chemical Engineering Progress, 1957.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ur5e_ik.errors import InputError
from ur5e_ik.numerics.checks import format_vector, vector
from ur5e_ik.numerics.poses import TURN_RADIUS
from ur5e_ik.settings import Settings
from ur5e_ik.tracking.compliance.surface_stiffness import LEVER, NOISE

ALONG = slice(0, 3)
ABOUT = slice(3, 6)

DEFAULT_STIFFNESS = np.array([1000.0] * 3 + [30.0] * 3)  # N/m and N m/rad
DEFAULT_DAMPING = np.array([100.0] * 3 + [4.0] * 3)  # N s/m and N m s/rad
MAX_TARGET = np.array([200.0] * 3 + [20.0] * 3)  # N and N m
_MIN_DAMPING = np.array([10.0] * 3 + [0.4] * 3)  # with less, nothing would bring the tool to rest
_MAX_DAMPING = 1e6
_MAX_STIFFNESS = 1e7  # beyond which an axis is rigid
_SPRING_SECONDS = 0.08  # D / K by default, which the arm's acceleration can keep up with
_MASS = np.array([2.0] * 3 + [0.08] * 3)  # kg and kg m^2
SURFACE_DAMPING_SECONDS = 0.025  # D_s / k
# A rigid axis closes an offset with this time constant, and no faster than this.
CATCH_UP_SECONDS = 0.1
_MAX_CATCH_UP = np.array([0.1] * 3 + [0.4] * 3)  # m/s and rad/s
_MAX_YIELDING = np.array([0.25] * 3 + [1.0] * 3)  # m/s and rad/s
_CREEP = 1e-5  # m/s and rad/s, below which the tool comes to rest


@dataclass(frozen=True, eq=False)
class Compliance:
    """How the tool yields, along and about the axes of `frame`. `force` is the wrench that it is to exert."""

    stiffness: np.ndarray
    damping: np.ndarray
    force: np.ndarray
    frame: str = ""

    @property
    def is_pressing(self) -> np.ndarray:
        """For each axis, whether its force alone decides where the tool is."""
        return (self.stiffness == 0.0) & (self.force != 0.0)

    @classmethod
    def checked(cls, stiffness: Any, damping: Any, force: Any, frame: str) -> "Compliance":
        """From a user's values, each of which may be None for its default. Raises InputError."""
        target = np.zeros(6) if force is None else _within(force, "force", -MAX_TARGET, MAX_TARGET)
        springs = np.where(target == 0.0, DEFAULT_STIFFNESS, 0.0)
        if stiffness is not None:
            springs = _within(stiffness, "stiffness", np.zeros(6), np.full(6, math.inf))
            springs[springs > _MAX_STIFFNESS] = math.inf
        if (np.isinf(springs) & (target != 0.0)).any():
            raise InputError("an axis that is rigid cannot exert a force; give it a stiffness of 0")
        dampers = np.maximum(DEFAULT_DAMPING, _SPRING_SECONDS * np.where(np.isinf(springs), 0.0, springs))
        if damping is not None:
            dampers = np.maximum(_within(damping, "damping", np.zeros(6), np.full(6, _MAX_DAMPING)), _MIN_DAMPING)
        return cls(springs, dampers, target, frame)


RIGID = Compliance(np.full(6, math.inf), DEFAULT_DAMPING, np.zeros(6))


class ContactState(NamedTuple):
    """The tool at one tick, along the axes of the compliance."""

    offset: np.ndarray  # from the reference, before either has moved on this tick
    reference_velocity: np.ndarray  # on this tick
    yielding: np.ndarray  # v - v_r, on the last tick
    wrench: np.ndarray
    unsensed: np.ndarray  # the motion that has yet to show in the wrench
    surface_stiffness: np.ndarray


def yielding_velocity(compliance: Compliance, state: ContactState, settings: Settings) -> np.ndarray:
    """The tool's velocity on this tick, beyond that of its reference."""
    period = 1.0 / settings.rate
    is_rigid = np.isinf(compliance.stiffness)
    springs = np.where(is_rigid, 0.0, compliance.stiffness)
    surface_damping = state.surface_stiffness * (SURFACE_DAMPING_SECONDS + period)

    felt = _beyond_noise(predicted_wrench(state), compliance, settings.force_deadband)
    drive = felt + compliance.force - springs * state.offset - surface_damping * state.reference_velocity
    inertia = _MASS / period
    yielding = (drive + inertia * state.yielding) / (inertia + compliance.damping + springs * period + surface_damping)
    yielding = _at_contact_speed(yielding, compliance, felt, settings.contact_speed)
    yielding = _limited(yielding, _MAX_YIELDING)
    yielding[abs(yielding) < _CREEP] = 0.0

    catching_up = _limited(np.where(is_rigid, -state.offset / max(CATCH_UP_SECONDS, period), 0.0), _MAX_CATCH_UP)
    return np.where(is_rigid, catching_up, yielding)


def predicted_wrench(state: ContactState) -> np.ndarray:
    """The wrench once the motion that is under way has been made. A surface that the tool leaves does not pull."""
    predicted = state.wrench - state.surface_stiffness * state.unsensed
    is_touching = abs(state.wrench) > NOISE
    return np.where(is_touching, np.where(predicted * state.wrench > 0.0, predicted, 0.0), state.wrench)


def _beyond_noise(wrench: np.ndarray, compliance: Compliance, deadband: float) -> np.ndarray:
    """Free axes have the deadband, or the sensor's drift would move them. On a spring, only noise is faded out."""
    has_target = compliance.force != 0.0
    is_free = (compliance.stiffness == 0.0) & ~has_target
    share = np.clip(2.0 * abs(wrench) / NOISE - 1.0, 0.0, 1.0)
    share[has_target] = 1.0
    for part, threshold in ((ALONG, deadband), (ABOUT, LEVER * deadband)):
        size = float(np.linalg.norm(wrench[part][is_free[part]]))
        share[part][is_free[part]] = 1.0 - threshold / size if size > threshold else 0.0
    return share * wrench


def _at_contact_speed(yielding: np.ndarray, compliance: Compliance, felt: np.ndarray, speed: float) -> np.ndarray:
    """A target force alone moves the tool slowly, since an impact grows with the speed. A push may add to it."""
    direction = np.sign(compliance.force)
    push = np.maximum(direction * felt - NOISE, 0.0)  # or the sensor's noise would hasten the tool
    most = np.array([speed] * 3 + [speed / TURN_RADIUS] * 3) + push / compliance.damping
    return np.where(direction * yielding > most, direction * most, yielding)


def _limited(twist: np.ndarray, most: np.ndarray) -> np.ndarray:
    """With its linear and its angular part each shortened to at most the length that `most` has there."""
    lengths = np.linalg.norm(twist.reshape(2, 3), axis=1).repeat(3)
    return twist * (most / np.maximum(lengths, most))


def _within(given: Any, name: str, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    values = vector(given, 6, name)
    if not ((low <= values) & (values <= high)).all():
        bounds = f"from {low[0]:g} to {high[0]:g} along an axis, and from {low[3]:g} to {high[3]:g} about one"
        raise InputError(f"{name} is {format_vector(values)}; it must be {bounds}")
    return values

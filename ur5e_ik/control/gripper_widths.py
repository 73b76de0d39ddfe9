"""Widths of a gripper as users give them, and whether measured fingers stand still."""

import math
from typing import Any, Literal

import numpy as np

from ur5e_ik.errors import Code, InputError, MoveError
from ur5e_ik.formats.units import METRES
from ur5e_ik.numerics.checks import MAX_VALUE, shape_of, vector

WIDTH_TOLERANCE = 0.002  # m; fingers that stop further from their goal have met something
MIN_TRAVEL = 0.004  # m; fingers that are sent further than this must be seen to move
START_SECONDS = 1.0  # that fingers may take to stir
_END_TOLERANCE = 5e-4  # m beyond an end of the stroke that counts as that end, since a leader's reading is noisy
# Of the stroke. Robotiq's position comes in steps of 1/227 of its range, and may flicker by one.
_NOISE_FRACTION = 0.007
_STILL_SECONDS = 0.2


def checked_width(given: Any, stroke: float) -> float:
    """A streamed width in m, from 0 to `stroke`. Raises InputError."""
    width = given if isinstance(given, float) else float(vector([given], 1, "the gripper's width")[0])
    if not -_END_TOLERANCE <= width <= stroke + _END_TOLERANCE:
        raise InputError(_problem(width, stroke))
    return float(min(max(width, 0.0), stroke))


def checked_widths(given: Any, count: int, stroke: float) -> np.ndarray | None:
    """A width in m for each of `count` points, from as many or from one for all. None stays None. Raises InputError."""
    if given is None:
        return None
    if shape_of(given) == ():
        return np.full(count, checked_width(given, stroke))
    widths = vector(given, count, "the gripper's widths")
    is_fit = (widths >= -_END_TOLERANCE) & (widths <= stroke + _END_TOLERANCE)
    if not is_fit.all():
        point = int(is_fit.argmin())
        raise InputError(f"point {point}: {_problem(float(widths[point]), stroke)}")
    return np.clip(widths, 0.0, stroke)


def checked_measured_width(given: Any) -> float:
    """In m. Simulated fingers may pass their stops a little, so any finite number will do. Raises InputError."""
    width = given if isinstance(given, float) else float(vector([given], 1, "gripper_width")[0])
    if not abs(width) <= MAX_VALUE:
        raise InputError(f"gripper_width is {width:g}; it must be a finite number of metres")
    return float(width)


def _problem(width: float, stroke: float) -> str:
    """In words, that a width is out of range, with the likely cause."""
    problem = f"the gripper's width is {width:g}; it must be from 0 to {stroke:g} m"
    if stroke < width <= 1.0:
        return f"{problem}, and not a fraction or a joint's angle"
    return f"{problem}: it {METRES.mistake()}" if 1.0 < width <= METRES.ratio * stroke else problem


def failure_to(motion: Literal["move", "open"], width: float) -> MoveError:
    """The error for fingers that were to make this motion, and have stayed at this width in m."""
    message = f"the fingers did not {motion} from {1000 * width:.1f} mm; is the gripper connected and activated?"
    return MoveError(Code.GRIPPER_FAULT, message)


class MeasuredFingers:
    """The measured `width` between the fingers in m, which is None before the first, and whether it changes."""

    def __init__(self, stroke: float) -> None:
        self.width: float | None = None
        self._noise = _NOISE_FRACTION * stroke
        self._resting_width = math.inf  # where they have been for `_resting_seconds`, give or take the noise
        self._resting_seconds = 0.0
        self._was_last_motion_opening = False

    def add(self, width: float) -> None:
        """Take a measurement."""
        self.width = width
        if abs(width - self._resting_width) > self._noise:
            self._was_last_motion_opening = width > self._resting_width
            self._resting_width = width
            self._resting_seconds = 0.0

    def tick(self, period: float) -> None:
        """Let so many seconds pass."""
        self._resting_seconds += period

    def is_still(self) -> bool:
        return self._resting_seconds >= _STILL_SECONDS

    def have_yet_to_open(self, wanted: float) -> bool:
        """Whether they may still hold something that opening to the `wanted` width, in m, is to release.

        Fingers that opened to where they are have let go, even if something stops them there, as inside a ring.
        """
        return self.width is not None and self.width < wanted - MIN_TRAVEL and not self._was_last_motion_opening

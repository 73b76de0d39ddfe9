"""Where the arm was a moment ago, for sensor data that comes late."""

import math

import numpy as np

from ur5e_ik.errors import InputError

MAX_AGE = 5.0  # s
_MAX_EARLINESS = 0.5  # s by which a stamp may be ahead of the last posture; it then stands for that one
_STAMP_ERROR = 0.02  # s by which a stamp may be off, as against the joints' own
_SAME_POSTURE = 1e-4  # rad


class PostureHistory:
    """The joints of the last `MAX_AGE` seconds. Add them about once in each `period`, in s."""

    def __init__(self, period: float, time: float, q: np.ndarray) -> None:
        """The arm is taken to have stood at `q` until `time`."""
        length = math.ceil(MAX_AGE / period) + 2
        self._times = np.full(length, time)
        self._joints = np.tile(q, (length, 1))
        self._newest = 0

    def add(self, time: float, q: np.ndarray) -> None:
        """If the clock has jumped back, all that was before is forgotten."""
        if time < self._times[self._newest]:
            self._times[:] = time
            self._joints[:] = q
        self._newest = (self._newest + 1) % len(self._times)
        self._times[self._newest] = time
        self._joints[self._newest] = q

    def postures_at(self, stamp: float) -> list[np.ndarray]:
        """The joints at a time in s and, if the arm was moving, a moment before and after. A stamp of 0 is now.

        Raises InputError for a time that is too long ago, or yet to come.
        """
        times = np.roll(self._times, -self._newest - 1)
        joints = np.roll(self._joints, -self._newest - 1, axis=0)
        age = times[-1] - stamp if stamp else 0.0
        if not -_MAX_EARLINESS <= age <= MAX_AGE:
            when = f"{age:.4g} s old, and at most {MAX_AGE:g} s is accepted" if age > 0.0 else f"{-age:.4g} s from now"
            raise InputError(
                f"the cloud's stamp is {when}; stamp it by the controller's clock, or with 0 if it is always true"
            )
        wanted = times[-1] - age + np.array([0.0, -_STAMP_ERROR, _STAMP_ERROR])
        likeliest, *others = np.column_stack([np.interp(wanted, times, column) for column in joints.T])
        return [likeliest, *(q for q in others if np.abs(q - likeliest).max() > _SAME_POSTURE)]

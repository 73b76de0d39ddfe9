"""When a replay passes each of an episode's frames: at the recorded pace, but slower where that is at the limit.

The tracker cannot see ahead, so it needs some acceleration to spare. It would overshoot a path that brakes at the
limit, as one does that was recorded from a jump of the setpoint.
"""

import math

import numpy as np

_MAX_SHARE = 0.7  # of the acceleration limit
_JITTER_SECONDS = 0.02  # the standard deviation of the filter that takes out the jitter of live ticks
_EASING_SECONDS = 0.1  # that of the filter that eases a change of pace in and out
_EASING_REACH = 2.0  # standard deviations


def smoothed(joints: np.ndarray, fps: float) -> np.ndarray:
    """Rows of joints, `fps` a second, without their jitter. The first and the last stay as they are."""
    from scipy.ndimage import gaussian_filter1d  # here, since it is slow to load

    deviation = _JITTER_SECONDS * fps  # rows
    reach = math.ceil(_EASING_REACH * deviation)
    padded = np.pad(joints, ((reach, reach), (0, 0)), mode="reflect", reflect_type="odd")
    return gaussian_filter1d(padded, deviation, axis=0, truncate=_EASING_REACH)[reach:-reach]


def times_of(joints: np.ndarray, rate: float, max_accelerations: np.ndarray) -> np.ndarray:
    """The seconds at which to pass these rows: `rate` a second, or fewer. The limits are in rad/s^2."""
    from scipy.ndimage import gaussian_filter1d, maximum_filter1d

    accelerations = np.abs(np.diff(joints, n=2, axis=0)) * rate**2
    shares = np.r_[0.0, (accelerations / max_accelerations).max(axis=1), 0.0]
    stretches = np.sqrt(np.maximum(shares / _MAX_SHARE, 1.0))  # time that is k times as long takes k^2 times less
    deviation = _EASING_SECONDS * rate  # rows
    widened = maximum_filter1d(stretches, 2 * math.ceil(_EASING_REACH * deviation) + 1)
    eased = gaussian_filter1d(widened, deviation, truncate=_EASING_REACH)
    return np.r_[0.0, np.cumsum(0.5 * (eased[1:] + eased[:-1]))] / rate

"""When a replay passes each of an episode's frames: at the recorded pace, but slower where that is at the limit.

The tracker cannot see ahead, so it needs some acceleration to spare. It would overshoot a path that brakes at the
limit, as one does that was recorded from a jump of the setpoint, or one that ends while the arm still moves.
"""

import math

import numpy as np

from ur5e_ik.motion.topp_ra import topp_ra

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
    """The seconds at which to pass these rows, from rest to rest: `rate` a second, or fewer. Limits are in rad/s^2."""
    limits = _MAX_SHARE * max_accelerations
    slopes = np.gradient(joints, axis=0)  # rad per row
    bends = np.pad(np.diff(joints, n=2, axis=0), ((1, 1), (0, 0)))  # rad per row^2
    max_rates = _eased_rates(bends, rate, limits)
    rows = np.arange(len(joints), dtype=float)
    rates = np.sqrt(topp_ra(rows, slopes, bends, np.full(joints.shape, limits), max_rates**2))

    # An episode that rests at an end keeps its pace there, though TOPP-RA's rate is 0.
    rates[[0, -1]] = rates[[1, -2]] if len(rates) > 2 else rate
    intervals = 2.0 / (rates[1:] + rates[:-1])
    for end in (0, -1):
        from_rest = math.sqrt(2.0 * (np.abs(slopes[end]) / limits).max())  # s
        intervals[end] = max(intervals[end], from_rest)
    return np.r_[0.0, np.cumsum(intervals)]


def _eased_rates(bends: np.ndarray, rate: float, limits: np.ndarray) -> np.ndarray:
    """The rows a second at each row, up to `rate`, at which the path's own bends keep within the limits."""
    from scipy.ndimage import gaussian_filter1d, maximum_filter1d

    shares = (np.abs(bends) * rate**2 / limits).max(axis=1)
    stretches = np.sqrt(np.maximum(shares, 1.0))  # time that is k times as long takes k^2 times less
    deviation = _EASING_SECONDS * rate  # rows
    widened = maximum_filter1d(stretches, 2 * math.ceil(_EASING_REACH * deviation) + 1)
    return rate / gaussian_filter1d(widened, deviation, truncate=_EASING_REACH)

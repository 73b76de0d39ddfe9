"""Fits a trajectory r(T) that someone else has timed into the limits: in its own time, or slower where they ask it.

The result is a moving average of r(T(t)), where the clock T(t) never runs faster than real time.

1. The average is what lets a time-optimal trajectory keep its time. Over W seconds, it makes a jump of 2 a in the
   acceleration into a jerk of 2 a / W, raises no speed or acceleration, and is within a W^2 / 24 of what it averages.
   The narrowest that serves is used, so a smooth trajectory is not averaged at all.
2. Where a limit is still broken, or the average strays by more than MAX_DEVIATION, the clock is slowed, and TOPP-RA
   (topp_ra.py) fits its changes of pace into the limit on acceleration. This is repeated on the slowed trajectory.
3. What excess is left goes by stretching all time.

For the average, see Biagiotti and Melchiorri, "FIR filters for online trajectory planning with time- and
frequency-domain specifications", Control Engineering Practice 20(12), 2012.
"""

import math
from typing import NamedTuple

import numpy as np

from ur5e_ik.motion.extremes import maximum_within, row_maxima
from ur5e_ik.motion.path import running_sum
from ur5e_ik.motion.peaks import Peaks, limit_ratios
from ur5e_ik.motion.topp_ra import topp_ra
from ur5e_ik.motion.trajectory import SPACING, check_duration, from_rest_to_rest, knot_positions
from ur5e_ik.motion.waypoints import WaypointCurve, Waypoints
from ur5e_ik.safety.limits import Limits
from ur5e_ik.scene.workcell import Workcell

MAX_DEVIATION = 0.003  # rad, or m; of any joint from r(T(t))

# The widest average, in units of the acceleration over the jerk. 2 just turns full acceleration into full braking.
_WINDOW_FACTOR = 2.1
_SECOND_WINDOW = 0.25  # of the first; a second average limits the jerk where the velocity itself jumps
_WINDOW_FRACTIONS = (0.0, 0.25, 0.5, 1.0)  # of the widest, tried in turn
_DEVIATION_FRACTION = 0.85  # of MAX_DEVIATION, that the widest average takes at the acceleration it is made for
_SAMPLES_PER_SPAN = 8  # at least, so that nothing between two waypoints is missed, however close their times are

_MAX_ROUNDS = 40
_SLOWDOWN_MARGIN = 1.004  # a place is slowed by this much more than it needs
_MAX_SLOWDOWN = 1.3  # in one round; the place that needs it narrows from each round to the next
_ACCEPTED_RATIO_STEP = 0.0005  # what is left to the stretch grows by this in each round
_FADE_FACTOR = 0.4  # the time in which a slowdown fades, in units of the speed over the jerk and the margin
_TINY_EXCESS = 1e-12  # keeps a logarithm finite
_STRETCH_MARGIN = 1.002
_MIN_REPORTED_DELAY = 0.02  # s
_REPORTED_SHARES = (0.05, 0.95)  # of the delay; a slowdown is said to begin and to end where so much has been lost

# In the order of `Peaks.ratios`.
_CAUSES = ("the joints' speed limit", "max_tcp_speed", "max_joint_acceleration", "max_joint_jerk")


class Slowdown(NamedTuple):
    """Where a trajectory was slowed, in s of its own time, by how many s in all, and for which limits."""

    begin: float
    end: float
    delay: float
    causes: list[str]


class Retimed(NamedTuple):
    """A spline's control points from rest to rest, and how it was slowed, if by enough to tell of."""

    points: np.ndarray
    slowdown: Slowdown | None


def retime(cell: Workcell, waypoints: Waypoints) -> Retimed:
    """The motion through two or more waypoints, within the limits. Raises MoveError if it would take too long."""
    curve = WaypointCurve(waypoints)
    clock = _clock_within_speed_limits(curve, cell.limits)
    ramp_acceleration = _ramp_acceleration(cell.limits)
    widest = _WINDOW_FACTOR * float((ramp_acceleration / cell.limits.jerk).max())

    first_fits: list[_Fit] = []
    for fraction in _WINDOW_FRACTIONS:
        fit = _Fit(cell, curve, fraction * widest, clock)
        if fit.worst_ratio <= 1.0:
            return Retimed(fit.points, _slowdown_of(fit, fit))
        first_fits = [*first_fits[-1:], fit]

    # With high limits on acceleration, it may be the widest average itself that strays too far.
    narrower, wider = first_fits
    candidates = [wider, narrower] if wider.deviation_ratios.max() > 1.0 else [wider]
    best = min((_slowed_to_fit(each, ramp_acceleration) for each in candidates), key=lambda each: len(each.points))
    return Retimed(best.points, _slowdown_of(wider, best))


class _Fit:
    """The spline that one `clock` gives: T at every SPACING seconds. Its ratios are above 1 where it will not do.

    `points` has `margin` more rows than `clock` at each end. The ratios have a value for each of those rows.
    """

    def __init__(self, cell: Workcell, curve: WaypointCurve, window: float, clock: np.ndarray) -> None:
        self.cell = cell
        self.curve = curve
        self.window = window
        self.clock = clock
        samples = curve.at(clock)
        self.points = from_rest_to_rest(_moving_average(_moving_average(samples, window), _SECOND_WINDOW * window))
        self.margin = (len(self.points) - len(samples)) // 2

        wanted = np.pad(samples, ((self.margin - 1, self.margin - 1), (0, 0)), mode="edge")
        self.deviation_ratios = np.pad(row_maxima(abs(knot_positions(self.points) - wanted)), 1) / MAX_DEVIATION
        self.limit_ratios = np.append(limit_ratios(cell, self.points), 0.0)
        self.worst_ratio = float(max(self.limit_ratios.max(), self.deviation_ratios.max()))

    def with_times(self, times: np.ndarray) -> "_Fit":
        """The fit in which the values of the clock are reached at these `times`, in s."""
        return _Fit(self.cell, self.curve, self.window, _resampled(self.clock, times))


def _ramp_acceleration(limits: Limits) -> np.ndarray:
    """The most that each joint can change over from, into braking as hard, in an average that strays little enough."""
    strays_too_far = np.cbrt(24.0 * _DEVIATION_FRACTION * MAX_DEVIATION * (limits.jerk / _WINDOW_FACTOR) ** 2)
    return np.minimum(limits.acceleration, strays_too_far)


def _clock_within_speed_limits(curve: WaypointCurve, limits: Limits) -> np.ndarray:
    """A first clock, which keeps real time except where a joint would be too fast."""
    check_duration(curve.times[-1] - curve.times[0])
    span_count = len(curve.times) - 1
    places = np.arange(span_count * _SAMPLES_PER_SPAN + 1) / _SAMPLES_PER_SPAN
    grid = np.interp(places, np.arange(span_count + 1), curve.times)
    needed = row_maxima(abs(np.diff(curve.at(grid), axis=0)) / limits.speed)
    times = running_sum(np.maximum(np.diff(grid), needed))
    return np.interp(_even_times(times[-1]), times, grid)


def _even_times(duration: float) -> np.ndarray:
    """From 0 to `duration`, in steps of at most SPACING."""
    check_duration(duration)
    return np.linspace(0.0, duration, max(math.ceil(duration / SPACING), 1) + 1)


def _resampled(clock: np.ndarray, times: np.ndarray) -> np.ndarray:
    """A clock that shows these values at these `times`, at even steps. Lines between them would make it jerk."""
    values = clock[:, None]
    rates = np.gradient(clock, times)[:, None]
    smooth = WaypointCurve(Waypoints(times, values, rates, np.full_like(values, np.nan)))
    return np.maximum.accumulate(smooth.at(_even_times(times[-1]))[:, 0]).clip(clock[0], clock[-1])


def _slowed_to_fit(fit: _Fit, ramp_acceleration: np.ndarray) -> _Fit:
    """Steps 2 and 3."""
    for round_index in range(_MAX_ROUNDS):
        if fit.worst_ratio <= 1.0 + _ACCEPTED_RATIO_STEP * round_index:
            break
        fit = fit.with_times(_slower_times(fit, ramp_acceleration))
    while fit.worst_ratio > 1.0:
        fit = fit.with_times(np.arange(len(fit.clock)) * SPACING * fit.worst_ratio * _STRETCH_MARGIN)
    return fit


def _slower_times(fit: _Fit, ramp_acceleration: np.ndarray) -> np.ndarray:
    """When each value of the clock is to be reached in the next round, in s."""
    limits = fit.cell.limits
    velocities = np.gradient(fit.points, SPACING, axis=0)
    accelerations = np.pad(np.diff(fit.points, 2, axis=0), ((1, 1), (0, 0))) / SPACING**2

    ratios = np.maximum(fit.limit_ratios, np.sqrt(fit.deviation_ratios))
    excess = np.where(ratios > 1.0, np.minimum(_SLOWDOWN_MARGIN * ratios, _MAX_SLOWDOWN) - 1.0, 0.0)
    # A change of pace is a jerk of its own, and more so at speed. So a slowdown fades in and out.
    fade_times = _FADE_FACTOR * row_maxima(abs(velocities) / limits.jerk) / (fit.margin * SPACING) + SPACING
    slowdown = 1.0 + _faded(maximum_within(excess, fit.margin), fade_times)

    allowed = np.minimum(limits.acceleration / _SLOWDOWN_MARGIN, abs(accelerations) + ramp_acceleration)
    allowed = np.maximum(allowed, abs(accelerations) / _MAX_SLOWDOWN**2)
    grid = np.arange(len(fit.points)) * SPACING
    rates = np.sqrt(topp_ra(grid, velocities, accelerations, allowed, slowdown**-2))[fit.margin : -fit.margin]
    return running_sum(2.0 * SPACING / (rates[:-1] + rates[1:]))


def _faded(values: np.ndarray, fade_times: np.ndarray) -> np.ndarray:
    """The least curve above the values that decays no faster than with these time constants, forward or back."""
    decay = np.cumsum(SPACING / fade_times)
    logs = np.log(values + _TINY_EXCESS)
    forward = np.maximum.accumulate(logs + decay) - decay
    backward = np.maximum.accumulate((logs - decay)[::-1])[::-1] + decay
    return np.exp(np.maximum(forward, backward))


def _slowdown_of(first: _Fit, last: _Fit) -> Slowdown | None:
    """How the `last` fit has come to be slower than the trajectory. The `first` shows why."""
    clock = last.clock
    delays = np.arange(len(clock)) * SPACING - (clock - clock[0])
    delay = float(delays[-1])
    if delay < _MIN_REPORTED_DELAY:
        return None
    begin, end = np.searchsorted(delays, np.multiply(_REPORTED_SHARES, delay))

    ratios = Peaks.of(first.cell, first.points).ratios(first.cell.limits)
    causes = [cause for cause, ratio in zip(_CAUSES, ratios, strict=True) if ratio * _SLOWDOWN_MARGIN > 1.0]
    # With none, it was the average that strayed, and it is the jerk that needs that.
    return Slowdown(float(clock[begin]), float(clock[end]), delay, causes or [_CAUSES[-1]])


def _moving_average(rows: np.ndarray, window: float) -> np.ndarray:
    """Over an odd number of rows that lasts at least `window` s. It adds rows at both ends, and keeps those ends."""
    reach = math.ceil(0.5 * (window / SPACING - 1.0))
    if reach <= 0:
        return rows
    width = 2 * reach + 1
    padded = np.pad(rows, ((width, width - 1), (0, 0)), mode="edge")
    # The steps of the average are summed, since a running sum of the rows would grow, and lose their last digits.
    averages = rows[0] + np.cumsum(padded[width:] - padded[:-width], axis=0) / width
    averages[-1] = rows[-1]
    return averages

"""The time law s(t): when the arm is where along a path q(s), from rest to rest, within every limit.

With ' for d/ds, and sd, sdd and sddd for the derivatives of s by time, the joints have

    velocity      q' sd
    acceleration  q' sdd + q'' sd^2
    jerk          q' sddd + 3 q'' sd sdd + q''' sd^3

Along a line q'' is zero, so these are limits on s alone, and the S-curve of s_curve.py is the fastest law. Any other
path, and a line on which the tool would go too fast, takes four steps:

1. TOPP-RA (topp_ra.py) finds the fastest law under the limits on velocity and acceleration.
2. A moving average of s(t) limits its jerk, and keeps to the path. Over a window of T seconds it makes a jump of 2 a in
   the acceleration into a jerk of 2 a / T.
3. Averaging can break a limit by a little, so such places are slowed, and the first two steps are repeated.
4. What excess is left goes by stretching all time by a factor k, which divides the three rates by k, k^2 and k^3.

A process path must hold its speed wherever it can, so it leaves next to nothing to step 4. It has more rounds, and each
dip in its speed limit is widened beforehand to last for a window, so that averaging does not fill it in.

See Pham and Pham, "A New Approach to Time-Optimal Path Parameterization Based on Reachability Analysis" (2018), and for
smoothing by filters, Biagiotti and Melchiorri, "Trajectory Planning for Automatic Machines and Robots" (2008).
"""

import math
from typing import NamedTuple

import numpy as np

from ur5e_ik.motion.extremes import forward_maximum, row_minima
from ur5e_ik.motion.path import Path, PathDerivatives, running_sum
from ur5e_ik.motion.peaks import HEADROOM, limit_ratios
from ur5e_ik.motion.s_curve import SCurve
from ur5e_ik.motion.segments import Segment
from ur5e_ik.motion.topp_ra import topp_ra
from ur5e_ik.motion.trajectory import SPACING, check_duration, duration_of, from_rest_to_rest
from ur5e_ik.safety.limits import Limits
from ur5e_ik.scene.workcell import Workcell

# The fractions of the limits that TOPP-RA is given. The jerk's is for the term q''' sd^3 alone.
_SPEED_FRACTION = 0.998
_ACCELERATION_FRACTION = 0.99
_JERK_FRACTION = 0.6
_END_REFINEMENTS = 8  # how often the first and the last span of its grid are halved
_CHANGE_WIDTH = 1e-6  # rad
# The window, in units of the peak acceleration over the jerk limit. 2 just turns full acceleration into full braking.
_WINDOW_FACTOR = 2.2

_MAX_ROUNDS = 8
_MAX_PROCESS_ROUNDS = 40
_DIP_WINDOWS = 0.5  # how long a dip is held on each side of it
_ACCEPTED_RATIO = 1.002  # the limit ratio that ends the rounds, and is left to the stretch
_ACCEPTED_RATIO_STEP = 0.002  # added to that in each round
_SLOWDOWN_MARGIN = 1.004  # a place is slowed by this much more than its limit ratio
_STRETCH_MARGIN = 1.0005  # and the whole by this much more
_TOOL_SPEED_TOLERANCE = 1.01  # a move's own speed is held to 1 %

_DIFFERENCE_STEP = 1e-6  # of s, for a derivative by finite differences

# These only keep divisions finite.
_TINY_TRAVEL = 1e-30  # rad
_TINY_DERIVATIVE = 1e-12
_TINY_SPEED = 1e-300  # rad/s


class TimedSteps(NamedTuple):
    """Consecutive steps as one spline."""

    points: np.ndarray  # its control points
    end_times: np.ndarray  # s; when each step ends


def time_path(
    cell: Workcell, path: Path, segments: list[Segment], transition_points: np.ndarray, duration: float = 0.0
) -> TimedSteps:
    """The fastest motion along a path; or with a `duration` in s, one that takes as near to that as the limits allow.

    The path is made of `segments`, each of which ends at its value of s in `transition_points`.
    """
    if path.is_line:
        points = _time_line(cell.limits, path, segments[0], duration)
        if limit_ratios(cell, points).max() <= 1.0:
            return TimedSteps(points, np.array([duration_of(points)]))
    return _CurveTiming(cell, path, segments, transition_points).solve(duration)


def steady_speed_limits(limits: Limits, derivatives: PathDerivatives) -> np.ndarray:
    """The greatest constant sd that the limits allow: 3 x N x n, by each joint's speed, acceleration and jerk."""
    first, second, third = (abs(rows) + _TINY_DERIVATIVE for rows in derivatives)
    by_speed = _SPEED_FRACTION * limits.speed / first
    by_acceleration = np.sqrt(_ACCELERATION_FRACTION * limits.acceleration / second)
    by_jerk = np.cbrt(_JERK_FRACTION * limits.jerk / third)
    return np.array([by_speed, by_acceleration, by_jerk])


def _travel_of_other_hands(cell: Workcell, joints: np.ndarray, tangents: np.ndarray) -> np.ndarray:
    """At each row of `joints`, how far the fastest of those hands goes for each unit of s, in m."""
    ahead = joints + _DIFFERENCE_STEP * tangents
    shifts = [(hand.robot.fk_batch(ahead) - hand.robot.fk_batch(joints))[:, :3, 3] for hand in cell.other_hands()]
    return np.linalg.norm(shifts, axis=2).max(axis=0) / _DIFFERENCE_STEP


def _step_count(natural_duration: float, wanted_duration: float) -> int:
    """Into how many steps to cut a time law, so that its spline lasts `wanted_duration` but is never sped up."""
    check_duration(natural_duration)
    added_by_rest = 2
    return max(math.ceil(natural_duration / SPACING), round(wanted_duration / SPACING) - added_by_rest, 1)


def _time_line(limits: Limits, line: Path, segment: Segment, duration: float) -> np.ndarray:
    """The control points of the S-curve along a line, within the limits of the joints but not of the tool."""
    travel = abs(line.joints[-1] - line.joints[0]).clip(_TINY_TRAVEL)
    usable = HEADROOM**2
    curve = SCurve(
        max_speed=float(np.min(np.minimum(usable * limits.speed, segment.joint_speed) / travel)),
        max_acceleration=float(np.min(np.minimum(usable * limits.acceleration, segment.joint_acceleration) / travel)),
        jerk=float(np.min(usable * limits.jerk / travel)),
    )
    times = np.linspace(0.0, curve.duration, _step_count(curve.duration, duration) + 1)
    return from_rest_to_rest(line.at(line.length * curve.fractions(times)))


class _TimeLaw(NamedTuple):
    """s(t) as TOPP-RA gives it, with a constant acceleration between the points of its grid."""

    times: np.ndarray  # seconds, at each grid point
    speeds: np.ndarray  # sd, at each grid point
    accelerations: np.ndarray  # sdd, from each grid point to the next
    window: float  # seconds; the length of the moving average that limits its jerk

    @property
    def smoothed_duration(self) -> float:
        return self.times[-1] + self.window


class _Spline(NamedTuple):
    """A time law, sampled and smoothed."""

    points: np.ndarray  # the control points
    ratios: np.ndarray  # their `limit_ratios`
    interval: float  # seconds of the time law between samples
    window_steps: int  # how many steps the moving average spans


class _CurveTiming:
    """The four steps that time a curved path. Its arrays have a row for each point of a grid of s."""

    def __init__(self, cell: Workcell, path: Path, segments: list[Segment], transition_points: np.ndarray) -> None:
        self._cell = cell
        self._path = path
        self._transition_points = transition_points
        self._grid = _with_changes(_grid_of(path), segments, transition_points)
        limits = cell.limits

        # What the moves ask for, at each grid point.
        owners = np.searchsorted(transition_points[:-1], self._grid)
        joint_speed = np.array([segment.joint_speed for segment in segments], float)[owners, None]
        joint_acceleration = np.array([segment.joint_acceleration for segment in segments], float)[owners, None]
        tool_acceleration = np.array([segment.tool_acceleration for segment in segments], float)[owners]
        turn_radius = np.array([segment.turn_radius for segment in segments], float)[owners]
        self._tool_speed = np.array([segment.tool_speed for segment in segments], float)[owners]
        self._requested_slowdown = np.array([segment.slowdown for segment in segments], float)[owners]

        # How far the tool goes for each unit of s, in m. Its progress may count a turn as a distance too.
        derivatives = path.derivatives(self._grid)
        self._tangents = derivatives.first
        twists = cell.query.tool_twists(path.at(self._grid), self._tangents)
        travel = np.linalg.norm(twists[:, :3], axis=1) + _TINY_DERIVATIVE
        progress = np.maximum(travel, turn_radius * np.linalg.norm(twists[:, 3:], axis=1))

        # The most that sd may be, by each limit.
        max_joint_speed = np.minimum(_SPEED_FRACTION * limits.speed, joint_speed)
        by_joint_speed = max_joint_speed / (abs(self._tangents) + _TINY_DERIVATIVE)
        cubed_by_jerk = _JERK_FRACTION * limits.jerk / (abs(derivatives.third) + _TINY_DERIVATIVE)
        by_joints = np.minimum(row_minima(by_joint_speed), np.cbrt(row_minima(cubed_by_jerk)))
        fastest_travel = (
            np.maximum(travel, _travel_of_other_hands(cell, path.at(self._grid), self._tangents))
            if cell.hands
            else travel
        )
        by_tool = np.minimum(self._tool_speed / progress, _SPEED_FRACTION * limits.tcp_speed / fastest_travel)
        self._max_squared_speeds = np.minimum(by_joints, by_tool) ** 2
        self._is_process = any(segment.pose_indices is not None for segment in segments)
        if self._is_process:
            steady = steady_speed_limits(limits, derivatives).min(axis=(0, 2))
            longest_window = _WINDOW_FACTOR * float((limits.acceleration / limits.jerk).max())
            widened = _with_wide_dips(self._grid, steady, _DIP_WINDOWS * longest_window)
            self._max_squared_speeds = np.minimum(self._max_squared_speeds, widened**2)

        # |a sdd + b sd^2| <= max_accelerations, with a column for each joint and a last one for the tool's progress.
        self._a = np.column_stack([self._tangents, progress])
        self._b = np.column_stack([derivatives.second, _slopes(progress, self._grid)])
        max_joint_acceleration = np.minimum(_ACCELERATION_FRACTION * limits.acceleration, joint_acceleration)
        self._max_accelerations = np.column_stack([max_joint_acceleration, tool_acceleration])

    def solve(self, duration: float) -> TimedSteps:
        """The fastest motion, or one of `duration` s if that is longer."""
        law, spline = self._slow_down_locally()

        stretch = 1.0
        while spline.ratios.max() > 1.0:
            stretch *= _STRETCH_MARGIN * float(spline.ratios.max())
            spline = self._smooth(law, stretch)

        if duration > duration_of(spline.points) + SPACING:
            spline = self._smooth(law, stretch, duration)
            if not spline.ratios.max() <= 1.0:
                spline = self._smooth(law, stretch * spline.ratios.max(), duration)

        total = duration_of(spline.points)
        # The moving average delays everything by half its window.
        transition_times = np.interp(self._transition_points[:-1], self._grid, law.times) + 0.5 * law.window
        return TimedSteps(spline.points, np.append(transition_times * total / law.smoothed_duration, total))

    def _slow_down_locally(self) -> tuple[_TimeLaw, _Spline]:
        """Steps 1 to 3: a time law whose spline breaks the limits by little, unless the rounds run out."""
        slowdown = self._requested_slowdown.copy()
        ratio_step = 0.0 if self._is_process else _ACCEPTED_RATIO_STEP
        for round_index in range(_MAX_PROCESS_ROUNDS if self._is_process else _MAX_ROUNDS):
            law = self._fastest_law(slowdown)
            spline = self._smooth(law)
            if spline.ratios.max() <= _ACCEPTED_RATIO + ratio_step * round_index:
                break
            slowdown *= _slowdown_needed(law, spline)
        return law, spline

    def _fastest_law(self, slowdown: np.ndarray) -> _TimeLaw:
        """Step 1, with time stretched by the factor `slowdown` at each grid point."""
        scale = slowdown**-2
        squared_speeds = topp_ra(
            self._grid, self._a, self._b, self._max_accelerations * scale[:, None], self._max_squared_speeds * scale
        )
        spans = np.diff(self._grid)
        speeds = np.sqrt(squared_speeds)
        accelerations = np.diff(squared_speeds) / (2.0 * spans)
        times = running_sum(2.0 * spans / (speeds[1:] + speeds[:-1] + _TINY_SPEED))
        check_duration(times[-1])
        ramp_times = abs(self._tangents[:-1] * accelerations[:, None]) / self._cell.limits.jerk
        return _TimeLaw(times, speeds, accelerations, _WINDOW_FACTOR * float(ramp_times.max()))

    def _smooth(self, law: _TimeLaw, stretch: float = 1.0, duration: float = 0.0) -> _Spline:
        """Step 2, with all time stretched by the factor `stretch`, or to `duration` s if that is longer."""
        total = law.smoothed_duration
        step_count = _step_count(stretch * total, duration)
        window_steps = max(math.ceil(law.window / total * step_count), 1)
        # The average adds window_steps - 1 steps. Rounding that up must not speed up the law itself.
        law_steps = max(step_count - window_steps + 1, math.ceil(step_count * law.times[-1] / total))
        times = np.linspace(0.0, law.times[-1], law_steps + 1)

        spans = np.searchsorted(law.times[1:-1], times, side="right")
        t = times - law.times[spans]
        s = self._grid[spans] + t * (law.speeds[spans] + 0.5 * t * law.accelerations[spans])
        smoothed_steps = np.convolve(np.diff(s), np.full(window_steps, 1.0 / window_steps))
        smoothed_s = running_sum(smoothed_steps)
        smoothed_s[-1] = self._path.length
        points = from_rest_to_rest(self._path.at(smoothed_s))

        # Where the window spans two segments, the higher of their tool speeds is allowed.
        padded_steps = np.arange(-window_steps - 1, law_steps + window_steps + 1)
        padded = self._tool_speed[spans[:-1].take(padded_steps, mode="clip")]
        tool_speeds = np.maximum(padded[: len(points) - 1], padded[window_steps - 1 :])
        ratios = limit_ratios(self._cell, points, _TOOL_SPEED_TOLERANCE * tool_speeds)
        return _Spline(points, ratios, times[1], window_steps)


def _grid_of(path: Path) -> np.ndarray:
    """The path's knots, refined toward its ends, where a slow move reaches its speed within a fraction of a span."""
    knots = path.knots
    halves = 0.5 ** np.arange(1, _END_REFINEMENTS + 1)
    near_start = knots[1] * halves
    near_end = knots[-1] - (knots[-1] - knots[-2]) * halves
    if len(knots) == 2:
        near_end = near_end[1:]  # the middle of the one span is there already
    return np.concatenate([knots[:1], near_start[::-1], knots[1:-1], near_end, knots[-1:]])


def _with_changes(grid: np.ndarray, segments: list[Segment], transition_points: np.ndarray) -> np.ndarray:
    """The grid, with a point on each side of any place between its own at which the speed that is asked for changes."""
    paces = [(segment.tool_speed, segment.joint_speed, segment.slowdown) for segment in segments]
    changes = transition_points[[index for index in range(len(paces) - 1) if paces[index] != paces[index + 1]]]
    if not len(changes):
        return grid
    between = changes[grid[np.searchsorted(grid, changes)] != changes]
    return np.union1d(grid, np.r_[between, between + _CHANGE_WIDTH])


def _with_wide_dips(grid: np.ndarray, speeds: np.ndarray, seconds: float) -> np.ndarray:
    """Limits on sd, lowered so that each also holds as far to either side as it goes in so many seconds."""
    firsts = np.searchsorted(grid, grid - seconds * speeds)
    ends = np.searchsorted(grid, grid + seconds * speeds, side="right")
    # Two blocks whose width is a power of two cover each range. Wide blocks hand their limits down to their halves.
    levels = np.log2(ends - firsts).astype(int)
    blocks = np.full(len(grid), np.inf)  # the limit of the block that starts at each grid point
    for level in range(levels.max(), -1, -1):
        width = 2**level
        blocks[width:] = np.minimum(blocks[width:], blocks[:-width])
        is_of_level = levels == level
        np.minimum.at(blocks, firsts[is_of_level], speeds[is_of_level])
        np.minimum.at(blocks, ends[is_of_level] - width, speeds[is_of_level])
    return blocks


def _slopes(values: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """As `np.gradient(values, grid)`, whose handling of its arguments takes longer than the sums do."""
    spans = grid[1:] - grid[:-1]
    chords = (values[1:] - values[:-1]) / spans
    inner = (chords[:-1] * spans[1:] + chords[1:] * spans[:-1]) / (spans[:-1] + spans[1:])
    return np.concatenate([chords[:1], inner, chords[-1:]])


def _slowdown_needed(law: _TimeLaw, spline: _Spline) -> np.ndarray:
    """Step 3: for each grid point, the factor that the worst of the spline's steps that it shapes must be slowed by."""
    by_step = np.where(spline.ratios > 1.0, _SLOWDOWN_MARGIN * spline.ratios, 1.0)
    # A sample shapes the steps of its window, which the rest at the start shifts by two, and a difference by two more.
    by_sample = forward_maximum(by_step, spline.window_steps + 4)
    first_samples = np.minimum(law.times / spline.interval, len(by_sample) - 1).astype(int)
    by_span_after = np.maximum.reduceat(by_sample, first_samples)
    by_span_before = np.r_[1.0, by_span_after[:-1]]
    return np.maximum(by_span_after, by_span_before)

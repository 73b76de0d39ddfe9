"""Joint trajectories as setpoints: timed joints, interpolated by cubics into a goal for every tick."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.ik.angle_wrap import shortest_ways, unbounded_joints, unwrapped
from ur5e_ik.numerics.cubics import hermite, monotone_slopes
from ur5e_ik.safety.limits import Limits
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.tracking.goal_pair import MAX_SENDER_LAG, MAX_STREAM_GAP, GoalPair
from ur5e_ik.tracking.timed_inputs import Playback, TimedJoints, checked_timed_joints

# The arm is far from a trajectory beyond this, plus what the trajectory covers in MAX_SENDER_LAG.
_FAR = 0.05  # rad
_CAUGHT_UP = 1e-3  # rad
_MAX_MONOTONE_SLOPE = 3.0  # secants; a cubic that starts any steeper passes its end and comes back
_MAX_WRAPS_TRIED = 4
_WRAP_SAMPLES = 100  # postures that are checked on the line to each
_HELD_POSTURE = 1e-3  # rad; a path within this of its first point only holds a posture
_MAX_WAITING = 32  # messages of a stream that is stamped ahead
# A line begins with a blend from the arm's velocity: at this fraction of the acceleration limit, and at least so long.
_BLEND_ACCELERATION = 0.35
_MIN_BLEND_TICKS = 2
_MIN_BLEND_SECONDS = 0.04
_MAX_SMOOTH_JERK = 2.0  # of the limit
_OVERDUE = 1.5  # intervals between the messages of a one-point stream


class JointPath:
    """Timed joints, checked and ready to play. Any thread may make one.

    `slopes` are the given velocities, or else monotone ones. `peak_speed` is the fastest mean speed of a joint between
    two points, in rad/s, and 0 for a path that only holds a posture. One that `slides` goes along obstacles. One
    that `is_smooth` came with velocities, and its cubics about keep the jerk limit, as a planned one's do.
    """

    def __init__(
        self, cell: Workcell, times: ArrayLike, positions: ArrayLike, velocities: ArrayLike | None, slides: bool = False
    ) -> None:
        """N increasing `times` in s, and N x joints `positions` and perhaps `velocities`. Raises InputError."""
        points = checked_timed_joints(times, positions, velocities, len(cell.robot.joint_names))
        self.slides = slides
        self.times = points.times
        self.positions = unwrapped(*points, unbounded_joints(cell.multibody))
        self.has_velocities = points.velocities is not None
        self.slopes = monotone_slopes(self.times, self.positions) if points.velocities is None else points.velocities
        mean_speeds = np.abs(np.diff(self.positions, axis=0)) / np.diff(self.times)[:, None]
        is_held = np.abs(self.positions - self.positions[0]).max() < _HELD_POSTURE
        self.peak_speed = 0.0 if is_held else float(mean_speeds.max())
        self.is_smooth = self.has_velocities and self._keeps_jerk(_MAX_SMOOTH_JERK * cell.limits.jerk)

    def _keeps_jerk(self, max_jerk: np.ndarray) -> bool:
        """Whether the cubic between each two points does, in rad/s^3 for each joint."""
        spans = np.diff(self.times)[:, None]
        secants = np.diff(self.positions, axis=0) / spans
        jerks = 6.0 * (self.slopes[:-1] + self.slopes[1:] - 2.0 * secants) / spans**2
        return bool((np.abs(jerks) <= max_jerk).all())


class JointStream:
    """Follows timed joints along cubics. Until it starts, `delay` s from now, the `earlier` one carries on.

    `joints` is where it ends. While the arm is far from it, `max_speed` is its own fastest joint's speed, in rad/s, so
    that the arm does not race to catch up. Otherwise that is infinite.
    """

    def __init__(self, path: JointPath, delay: float, earlier: "JointStream | None", cell: Workcell) -> None:
        self._cell = cell
        self._limits = cell.limits
        self._is_unbounded = unbounded_joints(cell.multibody)
        self._path = path
        self._points = TimedJoints(path.times, path.positions, path.slopes)
        self.joints = self._points.positions[-1]
        self.max_speed = math.inf
        self._time = -delay  # s on the path's own clock
        self._age = 0.0  # s since it came
        self._own_speed = math.inf  # rad/s
        self._has_begun = False
        self._is_one_point = len(path.times) == 1 and not path.has_velocities
        # The seconds between the messages of a stream of single points, if this is one of them.
        self._interval: float | None = None
        if self._is_one_point and earlier is not None and earlier._is_one_point and earlier._age <= MAX_STREAM_GAP:
            self._interval = max(earlier._age, cell.limits.period)
        self._earlier: JointStream | None = earlier
        if earlier is not None and not earlier._has_begun and not self._continues(earlier):
            self._earlier = earlier._earlier

    def advance(self, q: np.ndarray, velocity: np.ndarray, scale: float, feed_forward: bool) -> GoalPair | None:
        """The joints a tick ago and now, for an arm at `q`. None while there is nothing to follow yet."""
        before = self._time
        self._time += self._limits.period * (scale if self._has_begun else 1.0)
        self._age += self._limits.period
        if self._time < 0.0:
            if self._earlier is None:
                return None
            earlier_goals = self._earlier.advance(q, velocity, scale, feed_forward)
            self.max_speed = self._earlier.max_speed
            return earlier_goals
        if not self._has_begun:
            self._begin(q, velocity, before, feed_forward)
        times, positions, velocities = self._points
        assert velocities is not None
        goals = hermite(times, positions, velocities, before), hermite(times, positions, velocities, self._time)

        if self._is_far(goals[0], q) or self._is_far(goals[1], q):
            self.max_speed = self._own_speed
        elif np.abs(goals[1] - q).max() < _CAUGHT_UP + self._own_speed * self._limits.period:
            self.max_speed = math.inf
        return goals

    def slides(self) -> bool:
        """Whether the path that is being played may slide along obstacles. It does not while the arm is far from it."""
        if self._earlier is not None:
            return self._earlier.slides()
        return self._path.slides and self.max_speed == math.inf

    def is_smooth(self) -> bool:
        """Whether the path that is being played `is_smooth`."""
        if self._earlier is not None:
            return self._earlier.is_smooth()
        return self._path.is_smooth

    def playback_of(self, path: object) -> Playback | None:
        """None unless that path is being played, or waits for its start."""
        if path is self._path:
            return Playback(self._time, self._has_begun, self._has_begun and self._time >= self._points.times[-1])
        return None if self._earlier is None else self._earlier.playback_of(path)

    def _continues(self, waiting: "JointStream") -> bool:
        """Whether this is the next of a stream that is stamped ahead. If each replaced the last, none would begin."""
        starts_soon_after = 0.0 < waiting._time - self._time <= MAX_STREAM_GAP
        return starts_soon_after and waiting._age <= MAX_STREAM_GAP and waiting._waiting_count() < _MAX_WAITING

    def _waiting_count(self) -> int:
        if self._has_begun:
            return 0
        return 1 if self._earlier is None else 1 + self._earlier._waiting_count()

    def _begin(self, q: np.ndarray, velocity: np.ndarray, before: float, feed_forward: bool) -> None:
        """Lead to the first point from where the arm is, if there is time before it. It was at `q` at `before`."""
        path = self._path
        times = path.times
        positions = path.positions
        slopes = path.slopes.copy()  # the first two may be replaced
        now = max(before, 0.0)
        upcoming = int(np.searchsorted(times, now, side="right"))
        present = max(upcoming - 1, 0)
        positions = positions + (self._nearest_wrap(positions[present], q) - positions[present])
        self.joints = positions[-1]
        lead_time = times[0] - before if upcoming == 0 else 0.0
        self._own_speed = self._peak_speed(positions[0], q, velocity, lead_time)
        if self._earlier is not None and self._earlier.max_speed < math.inf:
            self.max_speed = self._own_speed
        # A sender that repeats itself begins with where it last saw the arm. Going back there would be a jolt.
        is_stale = (
            self._earlier is not None and not path.has_velocities and 0 < upcoming < len(times) and velocity.any()
        )
        if is_stale and self.max_speed == math.inf and not self._is_far(positions[present], q):
            times = times[upcoming:]
            positions = positions[upcoming:]
            slopes = slopes[upcoming:]
        self._has_begun = True
        self._earlier = None

        if times[0] > now:
            times = np.r_[before, times]
            positions = np.vstack([q, positions])
            slopes = np.vstack([velocity, slopes])
        if len(times) == 2 and self._interval is not None and feed_forward:
            self._points = _line(times, positions, velocity, _OVERDUE * self._interval, self._limits)
            return
        if not path.has_velocities:
            slopes[:2] = _first_slopes(times[:3], positions[:3], velocity)[:2]
        self._points = TimedJoints(times, positions, slopes)

    def _nearest_wrap(self, goal: np.ndarray, q: np.ndarray) -> np.ndarray:
        """The goal, wrapped by whole turns to be nearest to `q`. Of wraps that are equally near, one that is free."""
        wraps = shortest_ways(goal, q, self._is_unbounded)
        if len(wraps) > 1:
            for wrap in wraps[:_MAX_WRAPS_TRIED]:
                line = np.linspace(q, wrap, _WRAP_SAMPLES)
                depths = self._cell.keep_outs.tick_violations(line, self._limits)[0]
                if not depths.any():
                    return wrap
        return wraps[0]

    def _is_far(self, goal: np.ndarray, q: np.ndarray) -> bool:
        return bool(np.abs(goal - q).max() > _FAR + MAX_SENDER_LAG * self._own_speed)

    def _peak_speed(self, first: np.ndarray, q: np.ndarray, velocity: np.ndarray, lead_time: float) -> float:
        """The peak speed of the path, or of the lead to its `first` point. Infinite for a lone posture that is due."""
        peak = self._path.peak_speed
        if lead_time > 0.0:
            lead_speeds = np.abs(first - q) / lead_time
            possible = np.minimum(self._limits.speed, abs(velocity) + 0.5 * self._limits.acceleration * lead_time)
            # A first point that cannot be reached in time says nothing about how fast the sender wants to go.
            if peak == 0.0:
                # An arm that has to brake past a near point comes back as fast as it went.
                peak = float(max(lead_speeds.max(), abs(velocity).max()))
            elif (lead_speeds <= possible).all():
                peak = max(peak, float(lead_speeds.max()))
        return peak if peak > 0.0 else math.inf


def _first_slopes(times: np.ndarray, positions: np.ndarray, velocity: np.ndarray) -> np.ndarray:
    """Slopes for points without velocities. The first is the arm's, or a sender that repeats would brake it."""
    slopes = monotone_slopes(times, positions)
    if len(times) > 1:
        steepest = _MAX_MONOTONE_SLOPE * (positions[1] - positions[0]) / (times[1] - times[0])
        slopes[0] = np.clip(velocity, np.minimum(steepest, 0.0), np.maximum(steepest, 0.0))
    return slopes


def _line(
    times: np.ndarray, positions: np.ndarray, velocity: np.ndarray, overdue: float, limits: Limits
) -> TimedJoints:
    """Straight between two points, after a blend from the arm's `velocity`.

    Once the next message is `overdue`, in s, it eases to rest if there is time.
    """
    duration = times[1] - times[0]
    travel = positions[1] - positions[0]
    blend_time = np.max(np.abs(travel / duration - velocity) / (_BLEND_ACCELERATION * limits.acceleration))
    blend_time = min(max(blend_time, _MIN_BLEND_TICKS * limits.period, _MIN_BLEND_SECONDS), 0.5 * duration)
    slope = (travel - 0.5 * blend_time * velocity) / (duration - 0.5 * blend_time)
    blend_end = positions[0] + 0.5 * blend_time * (velocity + slope)
    knots = [(0.0, positions[0], velocity), (blend_time, blend_end, slope)]
    if duration < 2.0 * overdue:
        knots.append((duration, positions[1], slope))
    else:
        if overdue > blend_time:
            knots.append((overdue, blend_end + (overdue - blend_time) * slope, slope))
        knots.append((duration, positions[1], np.zeros_like(slope)))
    offsets, points, slopes = map(np.array, zip(*knots, strict=True))
    return TimedJoints(times[0] + offsets, points, slopes)

"""Time laws: when the arm is where along a path, from rest to rest, within every limit."""

import math
from typing import NamedTuple

import numpy as np

from ur5e_ik.errors import Code, MoveError
from ur5e_ik.motion.path import Path
from ur5e_ik.motion.segments import Segment
from ur5e_ik.motion.topp_ra import topp_ra
from ur5e_ik.motion.trajectory import MAX_DURATION, SPACING, from_rest_to_rest
from ur5e_ik.numerics.poses import TURN_RADIUS
from ur5e_ik.safety.limits import Limits
from ur5e_ik.scene.workcell import Workcell

# Trajectories stay this far inside the limits, which leaves the governor nothing to refuse.
HEADROOM = 0.999
_ROUNDS = 8


def overload(cell: Workcell, points: np.ndarray, tool_speed: float | np.ndarray = math.inf) -> np.ndarray:
    """For each step between control points, the factor by which time must stretch for it to keep the limits."""
    limits = cell.limits
    steps = np.diff(points, axis=0)
    changes = np.diff(steps, axis=0)
    tool_steps = np.linalg.norm(np.diff(cell.query.tool_positions(points), axis=0), axis=1)
    needed = np.maximum((abs(steps) / limits.speed).max(axis=1), tool_steps / np.minimum(tool_speed, limits.tcp_speed))
    needed[1:] = np.maximum(needed[1:], np.sqrt((abs(changes) / limits.acceleration).max(axis=1)))
    needed[1:-1] = np.maximum(needed[1:-1], np.cbrt((abs(np.diff(changes, axis=0)) / limits.jerk).max(axis=1)))
    return needed / (SPACING * math.sqrt(HEADROOM))


class Peaks(NamedTuple):
    """The most that a trajectory asks: of each joint in rad/s, rad/s^2 and rad/s^3, and of the tool in m/s."""

    speed: np.ndarray
    acceleration: np.ndarray
    jerk: np.ndarray
    tcp_speed: float

    @classmethod
    def of(cls, cell: Workcell, points: np.ndarray) -> "Peaks":
        speed, acceleration, jerk = (
            abs(np.diff(points, order, axis=0)).max(axis=0) / SPACING**order for order in (1, 2, 3)
        )
        tool_steps = np.linalg.norm(np.diff(cell.query.tool_positions(points), axis=0), axis=1)
        return cls(speed, acceleration, jerk, float(tool_steps.max()) / SPACING)

    def max_rate(self, limits: Limits) -> float:
        """The fastest rate, at most 1, at which the trajectory can be played within these limits."""
        stretch = max(
            (self.speed / limits.speed).max(),
            self.tcp_speed / limits.tcp_speed,
            np.sqrt((self.acceleration / limits.acceleration).max()),
            np.cbrt((self.jerk / limits.jerk).max()),
        )
        return 1.0 / max(float(stretch) / math.sqrt(HEADROOM), 1.0)


def time_path(
    cell: Workcell, path: Path, segments: list[Segment], transition_points: np.ndarray, duration: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Control points, and the time at which each leg hands over. With a `duration`, as near to it as allowed."""
    if path.is_line:
        points = from_rest_to_rest(path.at(path.length * _s_curve(cell, path, segments[0], duration)))
        if overload(cell, points).max() <= 1.0:
            return points, np.array([(len(points) - 3) * SPACING])
    return _Profile(cell, path, segments, transition_points).fit(duration)


def check_duration(duration: float) -> None:
    if not duration <= MAX_DURATION:
        message = f"it would take {duration:.3g} s, and the longest is {MAX_DURATION:g} s; raise the speed"
        raise MoveError(Code.INVALID_GOAL, message)


def _sample_times(natural: float, wanted: float) -> np.ndarray:
    """Evenly over `natural` seconds, so many that the spline, which adds two spacings, lasts `wanted` if it can."""
    check_duration(natural)
    return np.linspace(0.0, natural, max(math.ceil(natural / SPACING), round(wanted / SPACING) - 2, 1) + 1)


def _s_curve(cell: Workcell, path: Path, segment: Segment, duration: float) -> np.ndarray:
    """The seven phases of constant jerk that are fastest along a line, as shares of it."""
    limits, travel = cell.limits, abs(path.joints[-1] - path.joints[0]).clip(1e-30)
    margin = HEADROOM**2
    speed = float(np.min(np.minimum(margin * limits.speed, segment.joint_speed) / travel))
    push = float(np.min(np.minimum(margin * limits.acceleration, segment.joint_acceleration) / travel))
    jerk = float(np.min(margin * limits.jerk / travel))
    check_duration(1.0 / speed if speed else math.inf)
    push = min(push, math.sqrt(speed * jerk), (0.5 * jerk**2) ** (1 / 3))
    check_duration(2.0 / math.sqrt(push) if push else math.inf)
    ramp = push / jerk
    speed = min(speed, 0.5 * push * (math.sqrt(ramp**2 + 4.0 / push) - ramp))
    hold, cruise = max(speed / push - ramp, 0.0), max(1.0 / speed - speed / push - ramp, 0.0)

    phases = [ramp, hold, ramp, cruise, ramp, hold, ramp]
    starts, s, v, a = [], 0.0, 0.0, 0.0
    for span, sign in zip(phases, (1, 0, -1, 0, -1, 0, 1), strict=True):
        j = sign * jerk
        starts.append((s, v, a, j))
        s, v, a = s + span * (v + span * (a / 2 + span * j / 6)), v + span * (a + span * j / 2), a + span * j
    edges = np.r_[0.0, np.cumsum(phases)]
    times = _sample_times(edges[-1], duration)
    phase = np.searchsorted(edges[1:-1], times, side="right")
    (s0, v0, a0, j0), t = np.array(starts)[phase].T, times - edges[phase]
    shares = s0 + t * (v0 + t * (a0 / 2 + t * j0 / 6))
    return shares / shares[-1]


class _Profile:
    """The fastest acceleration-limited time law, averaged over a window that limits its jerk.

    Averaging keeps to the path but can break a limit by a little, so such places are slowed and it is done again.
    """

    def __init__(self, cell: Workcell, path: Path, segments: list[Segment], transition_points: np.ndarray) -> None:
        self._cell, self._path, self._handovers = cell, path, transition_points
        limits, knots = cell.limits, path.knots
        # Finer toward the ends, where a slow move reaches its speed within a fraction of the first span.
        halves = 0.5 ** np.arange(1, 9)
        first, last = knots[1] * halves[::-1], knots[-1] - (knots[-1] - knots[-2]) * halves
        self._grid = np.unique(np.r_[knots, first, last])
        owner = np.searchsorted(transition_points[:-1], self._grid)
        asked = [(g.joint_speed, g.joint_acceleration, g.tool_speed, g.tool_acceleration, g.slowdown) for g in segments]
        joint_speed, joint_push, tool_speed, tool_push, self._slowdown = np.array(asked)[owner].T
        self._tool_speed = tool_speed

        self._slope, curvature, torsion = path.derivatives(self._grid)
        twists = cell.query.tool_twists(path.at(self._grid), self._slope)
        travel = np.linalg.norm(twists[:, :3], axis=1) + 1e-12
        progress = np.maximum(travel, TURN_RADIUS * np.linalg.norm(twists[:, 3:], axis=1))
        speeds = np.minimum(0.998 * limits.speed, joint_speed[:, None]) / (abs(self._slope) + 1e-12)
        smooth = np.cbrt(0.6 * limits.jerk / (abs(torsion) + 1e-12))
        fastest = np.minimum(speeds, smooth).min(axis=1)
        self._caps = np.minimum(fastest, np.minimum(tool_speed / progress, 0.998 * limits.tcp_speed / travel)) ** 2
        self._a = np.column_stack([self._slope, progress])
        self._b = np.column_stack([curvature, np.gradient(progress, self._grid)])
        self._pushes = np.column_stack([np.minimum(0.99 * limits.acceleration, joint_push[:, None]), tool_push])

    def fit(self, duration: float) -> tuple[np.ndarray, np.ndarray]:
        slowdown = self._slowdown.copy()
        for attempt in range(_ROUNDS):
            self._solve(slowdown)
            points, needed = self._sample(1.0, 0.0)
            if needed.max() <= 1.002 + 0.002 * attempt or attempt == _ROUNDS - 1:
                break
            slowdown *= self._on_grid(needed)
        stretch = 1.0
        while needed.max() > 1.0:
            stretch *= 1.0005 * float(needed.max())
            points, needed = self._sample(stretch, 0.0)
        natural = (len(points) - 3) * SPACING
        if duration > natural + SPACING:
            stretched, needed = self._sample(stretch, duration)
            points = stretched if needed.max() <= 1.0 else self._sample(stretch * needed.max(), duration)[0]
        total = (len(points) - 3) * SPACING
        middles = np.interp(self._handovers[:-1], self._grid, self._times) + 0.5 * self._window
        return points, np.r_[middles * total / (self._times[-1] + self._window), total]

    def _solve(self, slowdown: np.ndarray) -> None:
        scale, spans = slowdown**-2, np.diff(self._grid)
        squares = topp_ra(self._grid, self._a, self._b, self._pushes * scale[:, None], self._caps * scale)
        self._speeds, self._push = np.sqrt(squares), np.diff(squares) / (2.0 * spans)
        self._times = np.r_[0.0, np.cumsum(2.0 * spans / (self._speeds[1:] + self._speeds[:-1] + 1e-300))]
        check_duration(self._times[-1])
        # Long enough to turn the hardest push into the hardest braking.
        self._window = 2.2 * float((abs(self._slope[:-1] * self._push[:, None]) / self._cell.limits.jerk).max())

    def _sample(self, stretch: float, duration: float) -> tuple[np.ndarray, np.ndarray]:
        total = self._times[-1] + self._window
        count = len(_sample_times(stretch * total, duration)) - 1
        self._width = max(math.ceil(self._window / total * count), 1)
        times = np.linspace(
            0.0, self._times[-1], max(count - self._width + 2, math.ceil(count * self._times[-1] / total) + 1)
        )
        self._interval = times[1]
        k = np.searchsorted(self._times[1:-1], times, side="right")
        t = times - self._times[k]
        steps = np.diff(self._grid[k] + t * (self._speeds[k] + 0.5 * t * self._push[k]))
        s = np.r_[0.0, np.cumsum(np.convolve(steps, np.full(self._width, 1.0 / self._width)))]
        s[-1] = self._path.length
        points = from_rest_to_rest(self._path.at(s))
        # A leg's own speed is held to 1 %, and not where the window spans two legs.
        asked = np.pad(self._tool_speed[k[:-1]], (2 + self._width - 1, 2 + self._width - 1), mode="edge")
        asked = np.maximum(asked[: len(points) - 1], asked[self._width - 1 :])
        return points, overload(self._cell, points, 1.01 * asked)

    def _on_grid(self, needed: np.ndarray) -> np.ndarray:
        """The slowing of each grid point: the most that any sample whose window covers it needs."""
        worst = np.where(needed > 1.0, 1.004 * needed, 1.0)
        reach, covered = self._width + 4, 1
        while covered < reach:
            shift = min(covered, reach - covered)
            worst[:-shift] = np.maximum(worst[:-shift], worst[shift:])
            covered += shift
        after = np.maximum.reduceat(worst, np.minimum(self._times / self._interval, len(worst) - 1).astype(int))
        return np.maximum(after, np.r_[1.0, after[:-1]])

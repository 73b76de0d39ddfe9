"""Says where a process path's speed is not held, how slow it gets, and why.

The speeds are those of the trajectory. The cause of a dip is the limit that allows the least speed within it.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ur5e_ik.motion.path import Path, chord_lengths, running_sum
from ur5e_ik.motion.segments import Segment
from ur5e_ik.motion.time_parameterisation import steady_speed_limits
from ur5e_ik.motion.trajectory import SPACING
from ur5e_ik.numerics.poses import TURN_RADIUS
from ur5e_ik.scene.workcell import Workcell

_HELD = 0.98  # of the speed that was asked for
_MAX_DIPS_NAMED = 2
_MAX_STOPS_NAMED = 3
_SINGULAR_PROGRESS = 0.05  # m of the tool for each rad of the joints; it is several times that in most postures
_CREEPING = 0.01  # m/s; a lower speed is told with a decimal
_RATES = ("speed", "acceleration", "jerk")


class TimedPart(NamedTuple):
    """A stretch of a path, with the control points that play it."""

    part: Segment
    points: np.ndarray


class _Dip(NamedTuple):
    speed: float  # m/s, at the slowest
    place: str
    cause: str


def speed_remarks(cell: Workcell, stretches: Sequence[TimedPart]) -> list[str]:
    """A sentence about the slowest places of a path, and one about its stops, if it has any."""
    remarks = []
    dips = sorted(dip for stretch in stretches for dip in _dips(cell, stretch))
    if dips:
        named = ", and ".join(f"{_in_mm(dip.speed)} {dip.place} ({dip.cause})" for dip in dips[:_MAX_DIPS_NAMED])
        count = f" in {len(dips)} places, at worst" if len(dips) > _MAX_DIPS_NAMED else ","
        remarks.append(f"the tool is slower than {_in_mm(stretches[0].part.tool_speed)}{count} with {named}")
    stops = [str(round(part.pose_indices[0])) for part, _ in stretches[1:] if part.pose_indices is not None]
    if stops:
        more = f" and {len(stops) - _MAX_STOPS_NAMED} more" if len(stops) > _MAX_STOPS_NAMED else ""
        poses = f"{'poses' if len(stops) > 1 else 'pose'} {', '.join(stops[:_MAX_STOPS_NAMED])}{more}"
        remarks.append(f"the tool stops where the path has a sharp corner, at {poses}")
    return remarks


def _dips(cell: Workcell, stretch: TimedPart) -> Iterator[_Dip]:
    """Each run of slow steps, but for the ramps from rest and to rest."""
    part, points = stretch
    path = part.path
    indices = part.pose_indices
    assert path is not None and indices is not None
    held = _HELD * part.tool_speed
    speeds = chord_lengths(cell.query.tool_positions(points)) / SPACING
    if not len(speeds):
        return
    limits = _Limits(cell, path)
    travelled = running_sum(chord_lengths(points))
    knots = np.searchsorted(path.knots[:-1], np.interp(travelled, travelled[[0, -1]], [0.0, path.length]))

    first_peak = _ramp_length(speeds)
    last_peak = len(speeds) - 1 - _ramp_length(speeds[::-1])
    edges = np.flatnonzero(np.diff(np.r_[False, speeds < held, False]))
    for begin, end in edges.reshape(-1, 2):
        first = knots[begin]
        last = knots[end]
        worst = first + int(limits.tool_speeds[first : last + 1].argmin())
        allowed = float(limits.tool_speeds[worst])
        place = f"near pose {round(indices[worst])}"
        is_all = end - begin == len(speeds)
        beyond_ramps = speeds[max(begin, first_peak) : min(end, last_peak + 1)]
        if begin > 0 and end < len(speeds):
            yield _Dip(float(speeds[begin:end].min()), place, limits.cause(worst))
        elif allowed < held:
            yield _Dip(float(beyond_ramps.min(initial=allowed)), place, limits.cause(worst))
        elif is_all:
            place = f"at most from pose {round(indices[0])} to {round(indices[-1])}"
            yield _Dip(float(speeds.max()), place, "too short a way to gather speed")


def _ramp_length(speeds: np.ndarray) -> int:
    """The index of the speed after which they first fall."""
    return int(np.r_[np.diff(speeds) < 0.0, True].argmax())


class _Limits:
    """What each limit allows at the knots of a path. `tool_speeds` is the least of them, in m/s."""

    def __init__(self, cell: Workcell, path: Path) -> None:
        self._cell = cell
        derivatives = path.derivatives(path.knots)
        twists = cell.query.tool_twists(path.joints, derivatives.first)
        self._travel = np.linalg.norm(twists[:, :3], axis=1)
        self._turn = TURN_RADIUS * np.linalg.norm(twists[:, 3:], axis=1)
        self._by_joints = steady_speed_limits(cell.limits, derivatives) * self._travel[:, None]
        self.tool_speeds = np.minimum(self._by_joints.min(axis=(0, 2)), cell.limits.tcp_speed)

    def cause(self, knot: int) -> str:
        """What the path does at a knot, and which limit that meets."""
        by_joints = self._by_joints[:, knot]
        if self._cell.limits.tcp_speed < by_joints.min():
            return "max_tcp_speed"
        rate, joint = np.unravel_index(by_joints.argmin(), by_joints.shape)
        limit = f"the {_RATES[rate]} limit of {self._cell.robot.joint_names[joint]}"
        if max(self._travel[knot], self._turn[knot]) < _SINGULAR_PROGRESS:
            return f"close to a singularity, at {limit}"
        if self._turn[knot] > self._travel[knot]:
            return f"the tool turns fast, at {limit}"
        return limit if _RATES[rate] == "speed" else f"a corner or a tight bend, at {limit}"


def _in_mm(speed: float) -> str:
    return f"{round(1000 * speed, 1 if speed < _CREEPING else 0):g} mm/s"

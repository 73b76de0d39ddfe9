"""The move that follows a joint trajectory which someone else has planned and timed, such as MoveIt."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ur5e_ik.ik.angle_wrap import turns_toward, unbounded_joints
from ur5e_ik.motion.path import MIN_TRAVEL
from ur5e_ik.motion.retiming import Slowdown, retime
from ur5e_ik.motion.segments import InnerMove, Segment, SegmentStart
from ur5e_ik.motion.trajectory import MAX_DURATION, SPACING
from ur5e_ik.motion.waypoints import WaypointCurve, Waypoints
from ur5e_ik.scene.workcell import Workcell

_PEAK_OF_A_CUBIC = 6.0  # its acceleration from rest to rest, in units of its travel over its squared duration
_MAX_ENTRY_SAMPLES = 10_000


@dataclass(frozen=True, eq=False)
class FollowTrajectory(InnerMove):
    """Passes the `waypoints`, whose times count from when it is asked for, or later where the limits need it.

    The arm goes to the first one in the time until that is due. Of the part that is due already, it leaves out what
    comes before the place that is nearest to it.
    """

    waypoints: Waypoints
    starts_from_rest: ClassVar[bool] = True

    @classmethod
    def near(cls, cell: Workcell, waypoints: Waypoints, joints: np.ndarray) -> "FollowTrajectory":
        """For an arm at these `joints`. A joint without limits begins by the shorter way round."""
        turns = turns_toward(waypoints.positions[0], joints, unbounded_joints(cell.multibody))
        return cls(waypoints._replace(positions=waypoints.positions + turns))

    def build(self, cell: Workcell, start: SegmentStart) -> Segment:
        # An arm that had to brake first has come further than it was when it was asked.
        braking_time = math.sqrt(2.0 * float((abs(start.joints - start.origin) / cell.limits.acceleration).max()))
        waypoints = self._from_rest_at(cell, start.joints, 2.0 * braking_time)
        points, slowdown = retime(cell, waypoints)
        return Segment(self, points[-1], None, points=points, remarks=[] if slowdown is None else [_remark(slowdown)])

    def entry(self, joints: np.ndarray, lateness: float = 0.0) -> Waypoints:
        """The part that an arm at these `joints` is to follow, if it begins so many s after it was asked."""
        times = self.waypoints.times
        if len(times) == 1 or times[0] > 0.0:
            return self.waypoints
        due = min(lateness, times[-1], times[0] + MAX_DURATION)
        count = min(math.ceil((due - times[0]) / SPACING), _MAX_ENTRY_SAMPLES)
        candidates = np.linspace(times[0], due, count + 1)
        distances = abs(WaypointCurve(self.waypoints).at(candidates) - joints).max(axis=1)
        return self.waypoints.since(candidates[distances.argmin()])

    def _from_rest_at(self, cell: Workcell, joints: np.ndarray, lateness: float) -> Waypoints:
        """Two or more waypoints, of which the first is at these joints."""
        waypoints = self.entry(joints, lateness)
        if self.waypoints.times[0] > 0.0:
            return waypoints.after_rest_at(joints, 0.0)
        gaps = abs(waypoints.positions[0] - joints)
        if gaps.max() < MIN_TRAVEL and len(waypoints.times) > 1:
            return waypoints._replace(positions=np.vstack([joints, waypoints.positions[1:]]))
        # It is due now, so there is no time of its own to keep. A line leads there, whatever its velocity is.
        seconds = max(math.sqrt(_PEAK_OF_A_CUBIC * float((gaps / cell.limits.acceleration).max())), SPACING)
        return waypoints.after_rest_at(joints, waypoints.times[0] - seconds, in_line=True)


def _remark(slowdown: Slowdown) -> str:
    where = f"between {max(slowdown.begin, 0.0):.2f} and {max(slowdown.end, 0.0):.2f} s"
    return f"it was slowed by {slowdown.delay:.2f} s, {where}, for {' and '.join(slowdown.causes)}"

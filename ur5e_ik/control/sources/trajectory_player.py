"""The control points that are being played, and the ways to change over to others without a jolt."""

import math
from typing import NamedTuple

import numpy as np

from ur5e_ik.control.sources.command_source import Preview
from ur5e_ik.control.sources.move_goal import POINTS_OF_A_STATE, Stage
from ur5e_ik.motion import transitions
from ur5e_ik.motion.moves import State
from ur5e_ik.motion.playback import Playback
from ur5e_ik.motion.trajectory import SPACING, Trajectory, control_points
from ur5e_ik.safety.governor import Governor
from ur5e_ik.scene.workcell import Workcell

ON_THE_PATH = 0.005  # rad from a trajectory, within which an arm that has stopped may go on along it
SAME_JOINTS = 1e-9  # rad, within which a plan starts where the arm is
_SAME_POINT = 1e-12  # rad
_MAX_SPLICED_POINTS = round(30.0 / SPACING)  # copying all of a long trajectory would hold up a tick
_BRAKING_EFFORTS = (0.45, 0.99)  # of the acceleration limit: gently, or else as hard as is allowed

# After a break, the nearest point of the path is sought on ever finer grids: s to either side, and samples.
_REJOIN_GRIDS = ((2.0, 501), (2.0 * SPACING, 41), (0.1 * SPACING, 41), (0.005 * SPACING, 21))
_REJOIN_COST_OF_TIME = 0.01  # rad/s; it picks the nearer pass of a path that crosses itself
_REJOIN_RESOLUTION = 1e-5  # rad; an arm this near to the point that was found is on the path already


class BranchPoint(NamedTuple):
    """A knot ahead on the trajectory that is being played, from which a new plan can start."""

    knot: int
    state: State


class TrajectoryPlayer:
    """Plays one spline through the governor, at a `rate` from 0 to 1 of its planned speed."""

    def __init__(self, cell: Workcell, governor: Governor, points: np.ndarray, rate: float, begin: float = 0.0) -> None:
        """`points` are control points, which start `begin` s into their goal's trajectory."""
        self.cell = cell
        self._governor = governor
        self._goal_begins = -begin  # the playback's time at which the goal's own trajectory starts
        self._unspliced: np.ndarray | None = None  # a whole stage, while only its start is being played
        self._previewed_rate = 1.0
        self._play(points, 0.0, rate)

    @classmethod
    def braking(cls, cell: Workcell, governor: Governor) -> "TrajectoryPlayer | None":
        """The motion of a tracking arm as a stop that a plan can branch off. None if every such stop hits something."""
        first = control_points(governor.q, governor.velocity, np.zeros_like(governor.q))
        for effort in _BRAKING_EFFORTS:
            points = transitions.brake(cell, first, effort)
            if not cell.keep_outs.first_violation(points[1:]):
                return cls(cell, governor, points, 1.0)
        return None

    @classmethod
    def from_rest_on(cls, cell: Workcell, governor: Governor, stage: Stage, elapsed: float) -> "TrajectoryPlayer":
        """For an arm that stands on a stage's path, `elapsed` s into its goal's trajectory."""
        player = cls(cell, governor, stage.points, 0.0, stage.begin)
        player._play(stage.points, max(elapsed - stage.begin, 0.0), 0.0)
        return player

    @property
    def rate(self) -> float:
        return self._playback.rate

    def elapsed(self) -> float:
        """The seconds of the goal's trajectory that have been played."""
        return max(self._playback.time - self._goal_begins, 0.0)

    def has_begun(self) -> bool:
        """Whether it is on the goal's own trajectory, and no longer on the one from which that took over."""
        return self._playback.time >= self._goal_begins

    def go_on_with(self, stage: Stage, time: float) -> None:
        """Carry on at the same rate, at `time` in s on a stage that begins the goal's new trajectory."""
        self._goal_begins = 0.0
        self._unspliced = None
        self._play(stage.points, time, self.rate)

    def has_arrived(self) -> bool:
        return self._playback.time >= self._playback.duration

    def advance(self, target_rate: float) -> bool:
        """Issue one command, easing toward this rate. If the governor refuses it, brake instead and return False."""
        if self._unspliced is not None and self._playback.time >= self._goal_begins:
            self._play(self._unspliced, self._playback.time - self._goal_begins, self.rate)
            self._goal_begins = 0.0
            self._unspliced = None
        return self._playback.advance(target_rate)

    def preview(self, target_rate: float, seconds: float) -> Preview | None:
        """What `advance` would issue next. None if the arm will not move, or the governor refuses."""
        self._previewed_rate = target_rate
        rows = self._playback.preview(target_rate, round(seconds / self.cell.limits.period))
        return None if rows is None else Preview(*rows)

    def catch_up(self) -> None:
        """Issue the next previewed command, whatever has changed since."""
        self._playback.advance(self._previewed_rate, was_previewed=True)

    def set_rate(self, rate: float) -> None:
        """Change the rate at once, because the robot already has."""
        self._play(self._points, self._playback.time, rate)

    def branch_point(self, lead: float) -> BranchPoint:
        """The first knot that is `lead` s of the trajectory ahead, or else its end."""
        knot = min(math.ceil((self._playback.time + lead) / SPACING), len(self._points) - POINTS_OF_A_STATE)
        return BranchPoint(knot, Trajectory(self._points).sample(knot * SPACING))

    def leads_to(self, knot: int, stage: Stage) -> bool:
        """Whether the playback has yet to reach the knot, and will be at the start of the stage when it does."""
        ahead = self._points[knot : knot + POINTS_OF_A_STATE]
        is_in_time = self._playback.time <= knot * SPACING
        return is_in_time and len(ahead) == POINTS_OF_A_STATE and starts_at(stage, ahead)

    def splice(self, knot: int, stage: Stage) -> None:
        """Go on as before up to the knot, and from there along a new goal's first stage, which `leads_to` accepts."""
        passed = int(self._playback.time / SPACING)
        spliced = np.concatenate([self._points[passed:knot], stage.points[:_MAX_SPLICED_POINTS]])
        self._play(spliced, self._playback.time - passed * SPACING, self.rate)
        self._goal_begins = (knot - passed) * SPACING
        self._unspliced = stage.points if len(stage.points) > _MAX_SPLICED_POINTS else None

    def rejoin(self) -> bool:
        """Go on from rest at the point of the path where the governor is. False if it is not on the path."""
        q = self._governor.q
        trajectory = Trajectory(self._points)
        time = nearest_time(trajectory, q, self._playback.time)
        distance = np.abs(trajectory.position(time) - q).max()
        if distance > ON_THE_PATH:
            return False
        if distance > _REJOIN_RESOLUTION:
            self._governor.reset(trajectory.position(time))
        self._play(self._points, time, 0.0)
        return True

    def _play(self, points: np.ndarray, time: float, rate: float) -> None:
        self._points = points
        self._playback: Playback = Playback(self._governor, self.cell.limits.jerk, SPACING, rate)
        self._playback.load(points, time)


def nearest_time(trajectory: Trajectory, q: np.ndarray, time: float, latest: float = math.inf) -> float:
    """When the trajectory is nearest to the joints `q`, in s: within about 2 s of `time`, and not after `latest`."""
    for reach, count in _REJOIN_GRIDS:
        times = np.clip(time + np.linspace(-reach, reach, count), 0.0, min(trajectory.duration, latest))
        positions = np.array([trajectory.position(each) for each in times.tolist()])
        costs = np.abs(positions - q).max(axis=1) + _REJOIN_COST_OF_TIME * abs(times - time)
        time = float(times[np.argmin(costs)])
    return time


def starts_at(stage: Stage, points: np.ndarray) -> bool:
    """Whether the stage begins in the state of these three control points, or at rest at these joints."""
    return bool(np.abs(stage.points[:POINTS_OF_A_STATE] - points).max() < _SAME_POINT)

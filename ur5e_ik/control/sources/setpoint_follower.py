"""The command source for setpoints: poses, positions, twists, timed poses and joint trajectories."""

import math

import numpy as np

from ur5e_ik.control.sources.command_source import CommandSource, Preview, Tick
from ur5e_ik.control.sources.setpoint_status import FollowerSnapshot, Goal, IdleSnapshot
from ur5e_ik.errors import InputError
from ur5e_ik.numerics.poses import TURN_RADIUS
from ur5e_ik.safety.command import Command
from ur5e_ik.safety.governor import Governor
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.status import Outcome
from ur5e_ik.tracking.classic import classic_step
from ur5e_ik.tracking.elbow import make_tracker
from ur5e_ik.tracking.goal_pair import GoalPair, twist_length
from ur5e_ik.tracking.joint_stream import JointPath, JointStream
from ur5e_ik.tracking.pose_stream import PoseStream
from ur5e_ik.tracking.reachability import Reachability
from ur5e_ik.tracking.timed_inputs import MAX_TIME
from ur5e_ik.tracking.timed_pose_stream import TimedPoses, TimedPoseStream
from ur5e_ik.tracking.twist_stream import TwistStream

Stream = PoseStream | TwistStream | TimedPoseStream | JointStream

_LEVER_ARM = 0.25  # m; times the joints' acceleration limit, it is the tool's acceleration in a twist
_MAX_TWIST_SPEED = 10.0  # m/s, whatever max_tcp_speed allows
# How long a robot carries a stream's motion on when our commands are late, before it brakes.
_COASTING_SECONDS = 0.06
_ROUNDING = 1e-9  # ticks


class SetpointFollower(CommandSource):
    """Follows whichever kind of setpoint came last. A stream turns them into a goal, and the tracker steps toward it.

    Poses and twists are in `world`. `age` is the seconds since a setpoint arrived, and `delay` those from now to the
    time that a trajectory's own times count from.
    """

    def __init__(self, cell: Workcell, governor: Governor) -> None:
        super().__init__(cell, governor)
        self._tracker = make_tracker(cell, governor)
        self._period = cell.limits.period
        self._is_classic = cell.settings.tracker == "classic"
        self._now = 0.0  # s; the time of the tick to come
        self._lateness = 0.0  # s by which that tick is late
        self._stream: Stream | None = None
        self._goal_pose: np.ndarray | None = None  # of the last step
        self._has_timed_out = False
        self._is_steering = False  # whether the last step followed a goal, and did not just brake
        self._previewed = np.empty(0)
        self.use(cell)

    def set_pose(self, pose: np.ndarray, position_only: bool, age: float) -> None:
        """Follow a 4x4 pose."""
        stream = self._stream
        if not (isinstance(stream, PoseStream) and stream.position_only == position_only):
            stream = PoseStream(position_only, self._period)
        stream.add(pose, self._arrival_time(age))
        self._switch_to(stream)

    def set_twist(self, twist: np.ndarray, age: float) -> None:
        """Follow a twist of the tool point. One that is beyond what the arm could ever do is shortened."""
        limits = self._cell.limits
        stream = self._stream
        if not isinstance(stream, TwistStream):
            present = self._cell.robot.jacobian(self._governor.q) @ self._governor.velocity
            acceleration = _LEVER_ARM * limits.acceleration.min()
            stream = TwistStream(self._governor.tool_pose, present, acceleration, self._period)
        max_length = min(limits.tcp_speed, _MAX_TWIST_SPEED) + TURN_RADIUS * limits.speed.max()
        fraction = max_length / max(twist_length(twist), max_length)
        stream.add(twist * fraction, self._arrival_time(age))
        self._switch_to(stream)

    def follow_poses(self, chunk: TimedPoses, delay: float) -> None:
        """Fade a chunk of timed poses in over any earlier ones."""
        stream = self._stream
        if not isinstance(stream, TimedPoseStream):
            stream = TimedPoseStream(self._governor.tool_pose, self._period)
        stream.add(chunk, delay + self._period, self._cell.limits.tcp_speed)
        self._switch_to(stream)

    def follow_joints(self, path: JointPath, delay: float) -> None:
        """Follow timed joints. Until they start, an earlier joint trajectory carries on. Raises InputError."""
        if not abs(delay) <= MAX_TIME:
            raise InputError(f"its stamp is {delay:.4g} s from now, and at most {MAX_TIME:g} s is accepted")
        earlier = self._stream if isinstance(self._stream, JointStream) else None
        self._switch_to(JointStream(path, delay + self._period, earlier, self._cell))

    def set_lateness(self, seconds: float) -> None:
        """The tick to come is this late, so a setpoint is that much younger than its age says."""
        self._lateness = min(max(seconds, 0.0), _COASTING_SECONDS + self._period)

    def clear(self) -> None:
        """Forget the setpoint, so that the arm brakes."""
        self._stream = None
        self._goal_pose = None
        self._has_timed_out = False

    def is_busy(self) -> bool:
        return self._stream is not None

    def step(self, tick: Tick) -> Command:
        stream = self._stream
        goals = self._advance(tick.speed_scale)
        if stream is None or goals is None or tick.speed_scale == 0.0:
            self._is_steering = False
            self._governor.brake()
        else:
            self._is_steering = True
            self._steer(stream, goals, tick.speed_scale)
        return Command(self._governor)

    def snapshot(self) -> FollowerSnapshot | IdleSnapshot:
        stream = self._stream
        if stream is None or self._goal_pose is None:
            return IdleSnapshot(self._has_timed_out, isinstance(stream, JointStream))
        if isinstance(stream, JointStream):
            goal = Goal(self._goal_pose, False, stream.joints, stream.max_speed)
        else:
            approach_speed = stream.max_speed if isinstance(stream, TimedPoseStream) else math.inf
            goal = Goal(self._goal_pose, stream.position_only or self._is_classic, None, approach_speed)
        return FollowerSnapshot(
            self._cell,
            goal,
            self._is_classic,
            self._tracker.settled,
            self._tracker.active_constraint,
            self._reachable,
            self._safely_reachable,
        )

    def target(self) -> np.ndarray | None:
        if self._stream is None:
            return None
        if isinstance(self._stream, JointStream):
            return self._cell.robot.fk(self._stream.joints)
        return self._stream.pose

    def stop(self, outcome: Outcome) -> None:
        self.clear()

    def use(self, cell: Workcell) -> None:
        super().use(cell)
        self._reachable = Reachability(cell, is_guarded=False)
        self._safely_reachable = Reachability(cell, is_guarded=True)
        self._tracker.forget_active_constraint()

    def preview(self, seconds: float) -> Preview | None:
        """A guess that the present motion goes on for a moment. None unless the arm is freely following a setpoint."""
        governor = self._governor
        is_free = governor.active_constraint is None and not governor.is_at_rest()
        if self._stream is None or not self._is_steering or not is_free:
            return None
        count = math.ceil(_COASTING_SECONDS / self._period - _ROUNDING)
        rows = governor.preview_coasting(count)
        if rows is None:
            return None
        self._previewed = rows
        return Preview(rows[:count], rows[count:])

    def catch_up(self, speed_scale: float) -> None:
        self._governor.issue_previewed(self._previewed)
        self._previewed = self._previewed[1:]
        self._advance(speed_scale)

    def skip(self) -> None:
        self._now += self._period

    def _arrival_time(self, age: float) -> float:
        return self._now + self._lateness - age

    def _switch_to(self, stream: Stream) -> None:
        if self._stream is None or isinstance(self._stream, JointStream):
            self._tracker.restart()
        self._stream = stream
        self._has_timed_out = False

    def _advance(self, speed_scale: float) -> GoalPair | None:
        """Move the clock and the stream on by a tick. Returns the goals, or None if there is nothing to follow."""
        now = self._now
        self._now += self._period
        stream = self._stream
        feed_forward = self._cell.settings.feed_forward
        if isinstance(stream, PoseStream):
            return stream.advance(now, feed_forward)
        if isinstance(stream, TimedPoseStream):
            return stream.advance(speed_scale)
        if isinstance(stream, JointStream):
            return stream.advance(self._governor.q, self._governor.velocity, speed_scale, feed_forward)
        if isinstance(stream, TwistStream):
            return self._advance_twist(stream, now, speed_scale)
        return None

    def _advance_twist(self, stream: TwistStream, now: float, speed_scale: float) -> GoalPair | None:
        """A twist is dropped when its sender falls silent, or has asked for rest and the tool is far behind."""
        if now - stream.arrival > self._cell.settings.twist_timeout and not stream.is_ending():
            goals = None
        else:
            goals = stream.advance(self._governor.tool_pose, speed_scale)
        if goals is None:
            self.clear()
            self._has_timed_out = not stream.is_ending()
        return goals

    def _steer(self, stream: Stream, goals: GoalPair, speed_scale: float) -> None:
        """Have the governor issue a step toward the goal."""
        earlier_goal, goal = goals
        robot = self._cell.robot
        if isinstance(stream, JointStream):
            self._goal_pose = robot.fk(goal)
            self._tracker.follow_joints(earlier_goal, goal, speed_scale, speed_scale * stream.max_speed)
        elif self._is_classic:
            self._goal_pose = stream.pose if isinstance(stream, PoseStream) else goal
            dq = classic_step(robot, self._governor.q, self._goal_pose[:3, 3], self._cell.settings)
            self._governor.take_step(speed_scale * dq)
        else:
            self._goal_pose = goal
            self._tracker.follow(earlier_goal, goal, stream.position_only, speed_scale)

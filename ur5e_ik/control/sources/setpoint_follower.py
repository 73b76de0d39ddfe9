"""The command source for setpoints: poses, positions, twists, joints, joint velocities, and timed ones."""

import math
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ur5e_ik.control.sources.command_source import Asked, CommandSource, Preview, SourceSnapshot, Tick
from ur5e_ik.control.sources.rest_posture import RestPosture
from ur5e_ik.control.sources.setpoint_status import FollowerSnapshot, Goal, IdleSnapshot
from ur5e_ik.episodes.samples import RequestKind
from ur5e_ik.errors import InputError
from ur5e_ik.ik.angle_wrap import unbounded_joints
from ur5e_ik.numerics.poses import TURN_RADIUS
from ur5e_ik.safety.command import Command
from ur5e_ik.safety.governor import Governor
from ur5e_ik.safety.step_filter import StepFilter
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.status import REPLACED, Activity, Outcome, Reason, Status
from ur5e_ik.tracking.classic import classic_step
from ur5e_ik.tracking.elbow import make_tracker
from ur5e_ik.tracking.goal_pair import GoalPair, twist_length
from ur5e_ik.tracking.jog_stream import JogStream
from ur5e_ik.tracking.joint_stream import JointPath, JointStream
from ur5e_ik.tracking.posture_tracker import PostureTracker
from ur5e_ik.tracking.reachability import Reachability
from ur5e_ik.tracking.setpoint_stream import SetpointStream
from ur5e_ik.tracking.streams.spaces import JointSpace, PoseSpace
from ur5e_ik.tracking.timed_inputs import MAX_TIME, Playback
from ur5e_ik.tracking.timed_pose_stream import TimedPoses, TimedPoseStream
from ur5e_ik.tracking.tracker import Tracker
from ur5e_ik.tracking.twist_stream import TwistStream

Stream = SetpointStream | TwistStream | JogStream | TimedPoseStream | JointStream

_MAX_TWIST_SPEED = 10.0  # m/s, whatever max_tcp_speed allows
# How long a robot carries a stream's motion on when our commands are late, before it brakes.
_COASTING_SECONDS = 0.06
_ROUNDING = 1e-9  # ticks
_MAX_RESTING_SPEED = 0.01  # rad/s; above it, the status is not worth making


class Task(Enum):
    """What a stream's goals are."""

    POSE = auto()
    POSITION = auto()
    JOINTS = auto()


class _HoldingSnapshot(NamedTuple):
    """A follower whose stream has broken off, too suddenly to stop at its last setpoint."""

    def status(self, command: Command) -> Status:
        state = Activity.IDLE if command.is_at_rest else Activity.STOPPING
        return Status(state, Reason.TIMEOUT, "the setpoints broke off in mid-motion, so the arm braked past the last")


class _UnstartedSnapshot(NamedTuple):
    """A follower that a speed scale of 0 keeps from stepping toward its newest setpoint. The controller says why."""

    def status(self, command: Command) -> Status:
        return Status(Activity.TRACKING, Reason.NONE, "following the setpoint")


class SetpointFollower(CommandSource):
    """Follows whichever kind of setpoint came last. A stream turns them into a goal, and the tracker steps toward it.

    Poses and twists are in `world`. `age` is the seconds since a setpoint arrived, and `delay` those from now to the
    time that a trajectory's own times count from. A `stamp` is in s on the sender's own clock, and 0 is none.
    """

    def __init__(self, cell: Workcell, governor: Governor, rest: RestPosture) -> None:
        super().__init__(cell, governor)
        self._rest = rest
        self.ending = REPLACED  # why the last setpoint that it has dropped was dropped
        self._step_filter = StepFilter(governor)
        self._tracker = make_tracker(cell, governor)
        self._steering: Tracker | PostureTracker = self._tracker  # the one that follows the present stream
        self._period = cell.limits.period
        self._is_classic = cell.settings.tracker == "classic"
        self._now = 0.0  # s; the time of the tick to come
        self._lateness = 0.0  # s by which that tick is late
        self._stream: Stream | None = None
        self._task = Task.POSE
        self._goal: Goal | None = None  # of the last step
        self._goals: GoalPair | None = None  # that the stream gave on the last step
        self._has_timed_out = False
        self._is_steering = False  # whether the last step followed a goal, and did not just brake
        self._is_scaled_to_zero = False  # on the last step
        self._has_new_setpoint = False  # that no step has followed yet
        self._previewed = np.empty(0)
        self._joint_space = JointSpace(governor, unbounded_joints(cell.multibody))
        self.use(cell)

    def for_hand(self, hand: str) -> "SetpointFollower":
        """The follower to give a hand's poses and twists to, now. An empty name is the main hand, or the only one."""
        return self

    def set_pose(self, pose: np.ndarray, position_only: bool, age: float, stamp: float) -> None:
        """Follow a 4x4 pose."""
        task = Task.POSITION if position_only else Task.POSE
        if not self._continue_stream(task, pose, age, stamp):
            space = PoseSpace(self._governor, self._cell.robot, position_only)
            self._switch_to(SetpointStream(space, self._period, pose, self._arrival_time(age), stamp), task)

    def set_joints(self, joints: np.ndarray, age: float, stamp: float) -> None:
        """Follow a posture. A joint that is NaN keeps its last setpoint, or else stays where it is."""
        stream = self._stream
        last = stream.target if isinstance(stream, SetpointStream) and self._task is Task.JOINTS else self._governor.q
        posture = self._joint_space.nearest(np.where(np.isnan(joints), last, joints), last)
        if not self._continue_stream(Task.JOINTS, posture, age, stamp):
            stream = SetpointStream(self._joint_space, self._period, posture, self._arrival_time(age), stamp)
            self._switch_to(stream, Task.JOINTS)
            self._steering = PostureTracker(self._governor)

    def set_joint_velocities(self, velocities: np.ndarray, age: float) -> None:
        """Jog the joints."""
        stream = self._stream
        if not isinstance(stream, JogStream):
            stream = JogStream(self._governor, self._cell.limits)
        stream.add(velocities, self._arrival_time(age))
        self._switch_to(stream, Task.JOINTS)

    def set_twist(self, twist: np.ndarray, age: float) -> None:
        """Follow a twist of the tool point. One that is beyond what the arm could ever do is shortened."""
        limits = self._cell.limits
        stream = self._stream
        if not isinstance(stream, TwistStream):
            present = self._cell.robot.jacobian(self._governor.q) @ self._governor.velocity
            stream = TwistStream(self._governor.tool_pose, present, self._cell)
        max_length = min(limits.tcp_speed, _MAX_TWIST_SPEED) + TURN_RADIUS * limits.speed.max()
        fraction = max_length / max(twist_length(twist), max_length)
        stream.add(twist * fraction, self._arrival_time(age))
        self._switch_to(stream, Task.POSE)

    def follow_poses(self, chunk: TimedPoses, delay: float) -> None:
        """Fade a chunk of timed poses in over any earlier ones. Raises InputError."""
        _check_delay(delay)
        stream = self._stream
        if not isinstance(stream, TimedPoseStream):
            stream = TimedPoseStream(self._governor.tool_pose, self._period)
        stream.add(chunk, delay + self._period, self._cell.limits.tcp_speed)
        self._switch_to(stream, Task.POSE)

    def follow_joints(self, path: JointPath, delay: float) -> None:
        """Follow timed joints. Until they start, an earlier joint trajectory carries on. Raises InputError."""
        _check_delay(delay)
        earlier = self._stream if isinstance(self._stream, JointStream) else None
        self._switch_to(JointStream(path, delay + self._period, earlier, self._cell), Task.JOINTS)

    def playback_of(self, path: TimedPoses | JointPath) -> Playback | None:
        """How far it has played a path. None once that is dropped."""
        stream = self._stream
        return stream.playback_of(path) if isinstance(stream, TimedPoseStream | JointStream) else None

    def status_once_slow(self, path: TimedPoses | JointPath) -> Status | None:
        """That of the arm which plays a path, unless it is still on its way."""
        if np.abs(self._governor.velocity).max() > _MAX_RESTING_SPEED:
            return None
        return self.snapshot().status(Command(self._governor))

    def set_lateness(self, seconds: float) -> None:
        """The tick to come is this late, so a setpoint is that much younger than its age says."""
        self._lateness = min(max(seconds, 0.0), _COASTING_SECONDS + self._period)

    def clear(self) -> None:
        """Forget the setpoint, so that the arm brakes."""
        self._stream = None
        self._goal = None
        self._has_timed_out = False

    def is_busy(self) -> bool:
        return self._stream is not None

    def step(self, tick: Tick) -> Command:
        stream = self._stream
        goals = self._advance(tick.speed_scale)
        self._goals = goals
        self._is_scaled_to_zero = tick.speed_scale == 0.0
        if stream is None or goals is None or self._is_scaled_to_zero:
            self._is_steering = False
            self._governor.brake()
        else:
            self._is_steering = True
            self._has_new_setpoint = False
            steer = self._steer_joints if self._task is Task.JOINTS else self._steer_tool
            steer(stream, goals, tick.speed_scale)
        return Command(self._governor)

    def snapshot(self) -> SourceSnapshot:
        stream = self._stream
        if isinstance(stream, SetpointStream) and stream.is_holding:
            return _HoldingSnapshot()
        if stream is not None and self._has_new_setpoint and self._is_scaled_to_zero:
            return _UnstartedSnapshot()
        if self._goal is None:
            return IdleSnapshot(self._has_timed_out, isinstance(stream, JointStream))
        return FollowerSnapshot(
            self._cell,
            self._goal,
            self._is_classic,
            self._steering.settled,
            self._steering.active_constraint,
            self._reachable,
            self._safely_reachable,
        )

    def target(self) -> np.ndarray | None:
        stream = self._stream
        if stream is None:
            return None
        if isinstance(stream, SetpointStream):
            return self._cell.robot.fk(stream.target) if self._task is Task.JOINTS else stream.target
        return self._cell.robot.fk(stream.joints) if isinstance(stream, JointStream | JogStream) else stream.pose

    def asked(self) -> Asked:
        stream = self._stream
        if isinstance(stream, SetpointStream):
            if self._task is Task.JOINTS:
                return Asked(RequestKind.JOINTS, joints=stream.target)
            return Asked(RequestKind.POSITION if self._task is Task.POSITION else RequestKind.POSE, pose=stream.target)
        if isinstance(stream, TwistStream):
            return Asked(RequestKind.TWIST, pose=stream.pose, twist=stream.wanted)
        if isinstance(stream, JogStream):
            return Asked(RequestKind.JOINT_VELOCITIES, joints=stream.joints, joint_velocities=stream.wanted)
        if stream is None or self._goals is None:
            return Asked(RequestKind.NONE)
        if isinstance(stream, TimedPoseStream):
            return Asked(RequestKind.TIMED_POSES, pose=self._goals[1])
        return Asked(RequestKind.TIMED_JOINTS, joints=self._goals[1])

    def stop(self, outcome: Outcome) -> None:
        self.clear()
        self.ending = outcome

    def stop_hand(self, hand: str, outcome: Outcome) -> None:
        """As `stop`, for one of several hands."""
        self.stop(outcome)

    def use(self, cell: Workcell) -> None:
        if cell.robot is not self._cell.robot:  # the tool point has moved
            self._tracker = make_tracker(cell, self._governor)
            self._steering = self._tracker
        super().use(cell)
        self._reachable = Reachability(cell, is_guarded=False)
        self._safely_reachable = Reachability(cell, is_guarded=True)
        self._tracker.forget_active_constraint()
        self._steering.forget_active_constraint()

    def resume(self) -> None:
        self._rest.joints = self._governor.q

    def preview(self, seconds: float) -> Preview | None:
        """A guess that the present motion goes on for a moment. None unless the arm is freely following a setpoint."""
        return self._coast() if self.is_following_freely() else None

    def is_following_freely(self) -> bool:
        """Whether the last step moved the arm toward a setpoint, and no constraint altered it."""
        governor = self._governor
        is_free = governor.active_constraint is None and not governor.is_at_rest()
        return self._stream is not None and self._is_steering and is_free

    def catch_up(self, speed_scale: float) -> None:
        self._governor.issue_previewed(self._previewed)
        self._previewed = self._previewed[1:]
        self.pass_previewed(speed_scale)

    def pass_previewed(self, speed_scale: float) -> None:
        """A previewed command has been issued in place of a step, so the stream moves on by a tick."""
        self._advance(speed_scale)

    def skip(self) -> None:
        self._now += self._period

    def _coast(self) -> Preview | None:
        count = math.ceil(_COASTING_SECONDS / self._period - _ROUNDING)
        rows = self._step_filter.preview_coasting(count)
        if rows is None:
            return None
        self._previewed = rows
        return Preview(rows[:count], rows[count:])

    def _arrival_time(self, age: float) -> float:
        return self._now + self._lateness - age

    def _continue_stream(self, task: Task, setpoint: np.ndarray, age: float, stamp: float) -> bool:
        """Add a setpoint to the present stream, if that is of such setpoints."""
        if not (isinstance(self._stream, SetpointStream) and self._task is task):
            return False
        self._stream.add(setpoint, self._arrival_time(age), stamp)
        self._has_new_setpoint = True
        return True

    def _switch_to(self, stream: Stream, task: Task) -> None:
        if self._stream is None or (self._task is Task.JOINTS and task is not Task.JOINTS):
            self._tracker.restart()
        self.ending = REPLACED
        self._stream = stream
        self._task = task
        self._goals = None
        self._has_new_setpoint = True
        self._has_timed_out = False
        self._steering = self._tracker

    def _advance(self, speed_scale: float) -> GoalPair | None:
        """Move the clock and the stream on by a tick. Returns the goals, or None if there is nothing to follow."""
        now = self._now
        self._now += self._period
        stream = self._stream
        feed_forward = self._cell.settings.feed_forward
        if isinstance(stream, SetpointStream):
            return stream.advance(now, feed_forward)
        if isinstance(stream, TimedPoseStream):
            return stream.advance(speed_scale)
        if isinstance(stream, JointStream):
            return stream.advance(self._governor.q, self._governor.velocity, speed_scale, feed_forward)
        return None if stream is None else self._advance_velocities(stream, now, speed_scale)

    def _advance_velocities(self, stream: TwistStream | JogStream, now: float, speed_scale: float) -> GoalPair | None:
        """They are dropped when their sender falls silent, or has asked for rest and the arm is far behind."""
        if now - stream.arrival > self._cell.settings.twist_timeout and not stream.is_ending():
            goals = None
        elif isinstance(stream, JogStream):
            goals = stream.advance(self._cell.limits, speed_scale)
        else:
            goals = stream.advance(self._governor.tool_pose, speed_scale)
        if goals is None:
            self.clear()
            self._has_timed_out = not stream.is_ending()
        return goals

    def _steer_tool(self, stream: Stream, goals: GoalPair, speed_scale: float) -> None:
        """Have the governor issue a step toward a pose."""
        previous_goal, goal = goals
        approach_speed = stream.max_speed if isinstance(stream, TimedPoseStream) else math.inf
        if self._is_classic:
            pose = stream.target if isinstance(stream, SetpointStream) else goal
            self._goal = Goal(pose, True, None, approach_speed)
            dq = classic_step(self._cell.robot, self._governor.q, pose[:3, 3], self._cell.settings)
            self._step_filter.take_step(speed_scale * dq)
        else:
            position_only = self._task is Task.POSITION
            self._goal = Goal(goal, position_only, None, approach_speed)
            rest = self._rest.for_setpoints(self._cell, position_only)
            is_smooth = isinstance(stream, TwistStream)
            self._tracker.follow(previous_goal, goal, position_only, speed_scale, rest, is_smooth)

    def _steer_joints(self, stream: Stream, goals: GoalPair, speed_scale: float) -> None:
        """Have the governor issue a step toward a posture. A leader's slides along obstacles, and a chunk's may."""
        previous_goal, goal = goals
        robot = self._cell.robot
        if isinstance(stream, SetpointStream):
            self._goal = Goal(robot.fk(goal), False, stream.target, math.inf, goal)
            assert isinstance(self._steering, PostureTracker)
            self._steering.follow(previous_goal, goal, speed_scale)
        else:
            assert isinstance(stream, JointStream | JogStream)
            max_speed = stream.max_speed if isinstance(stream, JointStream) else math.inf
            self._goal = Goal(robot.fk(goal), False, stream.joints, max_speed, goal)
            if isinstance(stream, JointStream) and stream.slides():
                if not isinstance(self._steering, PostureTracker):
                    self._steering = PostureTracker(self._governor)
                self._steering.follow(previous_goal, goal, speed_scale)
            else:
                self._steering = self._tracker
                is_smooth = isinstance(stream, JogStream) or stream.is_smooth()
                self._tracker.follow_joints(previous_goal, goal, speed_scale, speed_scale * max_speed, is_smooth)
        self._rest.joints = self._governor.q


def _check_delay(delay: float) -> None:
    if not abs(delay) <= MAX_TIME:
        raise InputError(f"its stamp is {delay:.4g} s from now, and at most {MAX_TIME:g} s is accepted")

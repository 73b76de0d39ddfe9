"""Follows whichever kind of setpoint came last."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.collision.constraint import Constraint
from ur5e_ik.errors import InputError
from ur5e_ik.ik.angle_wrap import unbounded_joints
from ur5e_ik.model.unit_hints import joints_hint, position_hint
from ur5e_ik.numerics.poses import (
    MAX_VALUE,
    TURN_RADIUS,
    finite_vector,
    format_vector,
    from_position_quaternion,
    pose_distance,
    vector,
)
from ur5e_ik.safety.governor import Governor
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings
from ur5e_ik.status import Activity, Reason, Status, held_by, slowed_by
from ur5e_ik.tracking.classic import classic_step
from ur5e_ik.tracking.elbow import make_tracker
from ur5e_ik.tracking.joint_stream import JointPath, JointStream, TimedJoints
from ur5e_ik.tracking.pose_streams import (
    GoalPair,
    PoseStream,
    TimedPoses,
    TimedPoseStream,
    TwistStream,
    twist_length,
)
from ur5e_ik.tracking.reachability import Reachability

REACHED_DISTANCE = 1e-4
REACHED_ANGLE = 1e-3
MAX_TIMED_POINTS = 10_000
LATEST_TIME = 3600.0
# The tool's acceleration in a twist, in m/s^2 for each rad/s^2 that the joints have.
_TWIST_EASING = 0.25
# How long a robot carries a stream's motion on when our commands are late, before it brakes.
_COASTING_SECONDS = 0.06
# Further than this from a setpoint that it still follows, the status checks whether any posture reaches it.
_LAGGING_DISTANCE = 0.005  # m
_LAGGING_ANGLE = 0.02  # rad


class SetpointFollower:
    """Setters take `age`, the seconds since the setpoint arrived, and raise InputError for one that is unfit."""

    def __init__(self, cell: Workcell, governor: Governor) -> None:
        self._governor = governor
        self._tracker = make_tracker(cell, governor)
        self.use(cell)
        self._tick = cell.limits.period
        self._now = 0.0  # of the tick to come
        self._stream: PoseStream | TwistStream | TimedPoseStream | JointStream | None = None
        self._goal: np.ndarray | None = None
        self._timed_out = self._classic = False
        self._is_steering = False
        self._previewed = np.empty(0)
        self._lateness = 0.0

    def set_pose(self, pose: np.ndarray, age: float = 0.0) -> None:
        self._add_pose(_checked(pose), False, age)

    def set_position(self, position: ArrayLike, age: float = 0.0) -> None:
        self._add_pose(from_position_quaternion(position), True, age)

    def set_twist(self, twist: ArrayLike, age: float = 0.0) -> None:
        """Of the tool point, in the world's axes."""
        wanted, limits = finite_vector(twist, 6, "the twist"), self._cell.limits
        fastest = min(limits.tcp_speed, 10.0) + TURN_RADIUS * limits.speed.max()
        stream = self._stream
        if not isinstance(stream, TwistStream):
            present = self._cell.robot.jacobian(self._governor.q) @ self._governor.velocity
            easing = _TWIST_EASING * limits.acceleration.min()
            stream = TwistStream(self._governor.tool_pose, present, easing, self._tick)
        stream.add(wanted * (fastest / max(twist_length(wanted), fastest)), self._now + self._lateness - age)
        self._use(stream)

    def set_timed_poses(self, delays: ArrayLike, poses: np.ndarray | Sequence[np.ndarray]) -> None:
        """Poses for so many seconds from now."""
        self.follow_timed_poses(checked_timed_poses(delays, poses))

    def follow_timed_poses(self, chunk: TimedPoses, delay: float = 0.0) -> None:
        """Its times count from `delay` s after now."""
        stream = self._stream
        if not isinstance(stream, TimedPoseStream):
            stream = TimedPoseStream(self._governor.tool_pose, self._tick)
        stream.add(chunk, delay + self._tick, self._cell.limits.tcp_speed)
        self._use(stream)

    def set_joint_trajectory(
        self, times: np.ndarray, positions: ArrayLike, velocities: ArrayLike | None = None, delay: float = 0.0
    ) -> None:
        """Joints for so many seconds after its start, which is `delay` from now."""
        self.follow_joint_path(checked_joint_path(self._cell, times, positions, velocities), delay)

    def follow_joint_path(self, path: JointPath, delay: float = 0.0) -> None:
        """Its times count from `delay` s after now."""
        if not abs(delay) <= LATEST_TIME:
            raise InputError(f"its stamp is {delay:.4g} s from now, and at most {LATEST_TIME:g} s is accepted")
        earlier = self._stream if isinstance(self._stream, JointStream) else None
        self._use(JointStream(path, delay + self._tick, earlier, self._cell))

    def use(self, cell: Workcell) -> None:
        self._cell = cell
        self._reachable = Reachability(cell, is_guarded=False)
        self._safely_reachable = Reachability(cell, is_guarded=True)
        self._tracker.forget_active_constraint()

    def clear(self) -> None:
        self._stream, self._goal, self._timed_out = None, None, False

    def target(self) -> np.ndarray | None:
        """Where the tool is meant to end up."""
        if isinstance(self._stream, JointStream):
            return self._cell.robot.fk(self._stream.joints)
        return None if self._stream is None else self._stream.pose

    def step(self, settings: Settings, scale: float) -> None:
        """Issue one command, at `scale` of full speed."""
        stream, governor = self._stream, self._governor
        goals = self._advance(settings, scale)
        self._now += self._tick
        self._classic = settings.tracker == "classic"
        self._is_steering = stream is not None and goals is not None and scale > 0.0
        if stream is None or goals is None or scale == 0.0:
            governor.brake()
        elif isinstance(stream, JointStream):
            self._goal = self._cell.robot.fk(goals[1])
            self._tracker.follow_joints(*goals, scale, scale * stream.max_speed)
        elif self._classic:
            self._goal = stream.pose if isinstance(stream, PoseStream) else goals[1]
            governor.take_step(scale * classic_step(self._cell.robot, governor.q, self._goal[:3, 3], settings))
        else:
            self._goal = goals[1]
            self._tracker.follow(goals[0], goals[1], stream.position_only, scale)

    def preview(self) -> tuple[np.ndarray, np.ndarray] | None:
        """A guess at the next few commands, for the robot to play if we are late, and the stop from the last.

        None unless the arm is freely following a setpoint.
        """
        governor = self._governor
        if (
            self._stream is None
            or not self._is_steering
            or governor.active_constraint is not None
            or governor.is_at_rest()
        ):
            return None
        count = math.ceil(_COASTING_SECONDS / self._tick - 1e-9)
        if (rows := governor.preview_coasting(count)) is None:
            return None
        self._previewed = rows
        return rows[:count], rows[count:]

    def catch_up(self, settings: Settings, scale: float) -> None:
        """Issue the next previewed command, whatever has changed since."""
        self._governor.issue_previewed(self._previewed)
        self._previewed = self._previewed[1:]
        self._advance(settings, scale)
        self._now += self._tick

    def set_lateness(self, seconds: float) -> None:
        """The tick to come is this late, so a setpoint is that much younger than its age says."""
        self._lateness = min(max(seconds, 0.0), _COASTING_SECONDS + self._tick)

    def skip(self) -> None:
        """Let a tick pass without a command."""
        self._now += self._tick

    def status(self) -> Status:
        stream, governor = self._stream, self._governor
        if stream is None or self._goal is None:
            state = Activity.IDLE if governor.is_at_rest() else Activity.STOPPING
            if self._timed_out:
                return Status(state, Reason.TIMEOUT, "twists stopped arriving within twist_timeout, so the arm braked")
            if isinstance(stream, JointStream):
                return Status(state, Reason.NONE, "waiting for the joint trajectory's stamp")
            return Status(
                state, Reason.NONE, "waiting for a setpoint or a goal" if governor.is_at_rest() else "braking"
            )

        in_joints = isinstance(stream, JointStream)
        position_only = not isinstance(stream, JointStream) and (stream.position_only or self._classic)
        distance, angle = pose_distance(governor.tool_pose, self._goal)
        errors = (distance, 0.0 if position_only else angle)
        resting = np.abs(governor.velocity).max() < 1e-3
        active_constraint = (
            governor.active_constraint
            if governor.active_constraint is not None or self._classic
            else self._tracker.active_constraint
        )
        if resting and errors[0] <= REACHED_DISTANCE and errors[1] <= REACHED_ANGLE:
            return Status(Activity.IDLE, Reason.NONE, "at the setpoint", *errors)
        if resting and self._classic and not in_joints and active_constraint is None and governor.is_at_rest():
            return Status(Activity.IDLE, Reason.NONE, "within classic_deadband of the setpoint", *errors)
        if resting and (self._tracker.settled or self._classic) and (active_constraint is not None or not in_joints):
            reason, message = self._why_blocked(self._goal, active_constraint, position_only, *errors)
            return Status(Activity.BLOCKED, reason, message + self._unit_hint(self._goal), *errors)
        causes = [held_by(self._cell, active_constraint)] if active_constraint is not None else []
        is_lagging = errors[0] > _LAGGING_DISTANCE or errors[1] > _LAGGING_ANGLE
        if is_lagging and not in_joints and not self._reachable.allows(self._goal, position_only, governor.q):
            causes.append((Reason.OUT_OF_REACH, f"the setpoint {format_vector(self._goal[:3, 3])} is out of reach"))
        if isinstance(stream, JointStream | TimedPoseStream) and stream.max_speed < math.inf:
            speed = f"{stream.max_speed:.3g} {'rad/s' if in_joints else 'm/s'}"
            causes.append((Reason.NONE, f"the arm is far from the trajectory, and nears it at its speed of {speed}"))
        reason, detail = causes[0] if causes else slowed_by(self._cell, governor, position_only)
        message = "; ".join(filter(None, ["following the setpoint", detail, *(words for _, words in causes[1:])]))
        hint = self._unit_hint(self._goal) if is_lagging else ""
        return Status(Activity.TRACKING, reason, message + hint, *errors)

    def _unit_hint(self, goal: np.ndarray) -> str:
        if isinstance(self._stream, JointStream):
            return joints_hint(self._cell.multibody, self._stream.joints)
        return position_hint(self._cell.multibody, goal[:3, 3])

    def _add_pose(self, pose: np.ndarray, position_only: bool, age: float) -> None:
        stream = self._stream
        if not (isinstance(stream, PoseStream) and stream.position_only == position_only):
            stream = PoseStream(position_only, self._tick)
        stream.add(pose, self._now + self._lateness - age)
        self._use(stream)

    def _use(self, stream: PoseStream | TwistStream | TimedPoseStream | JointStream) -> None:
        if self._stream is None or isinstance(self._stream, JointStream):
            self._tracker.restart()
        self._stream, self._timed_out = stream, False

    def _advance(self, settings: Settings, scale: float) -> GoalPair | None:
        stream, governor = self._stream, self._governor
        if isinstance(stream, PoseStream):
            return stream.advance(self._now, settings.feed_forward)
        if isinstance(stream, TimedPoseStream):
            return stream.advance(scale)
        if isinstance(stream, JointStream):
            return stream.advance(governor.q, governor.velocity, scale, settings.feed_forward)
        if stream is None:
            return None
        silent = self._now - stream.arrival > settings.twist_timeout
        goals = None if silent and not stream.is_ending() else stream.advance(governor.tool_pose, scale)
        if goals is None:
            self.clear()
            self._timed_out = not stream.is_ending()
        return goals

    def _why_blocked(
        self, goal: np.ndarray, active_constraint: Constraint | None, position_only: bool, distance: float, angle: float
    ) -> tuple[Reason, str]:
        cell, q = self._cell, self._governor.q
        short = f"stopped {distance * 1000:.1f} mm" + (f" and {angle:.3f} rad" if angle > REACHED_ANGLE else "")
        short += f" from the setpoint {format_vector(goal[:3, 3])}"
        reachable = self._safely_reachable.allows(goal, position_only, q)
        advice = "; the arm cannot get there from here, but another posture can: use MoveJ" if reachable else ""
        if active_constraint is not None:
            reason, detail = held_by(cell, active_constraint)
            return reason, f"{short}: {detail}{advice}"
        if reachable:
            return Reason.SINGULARITY, f"{short}: a singularity is in the way{advice}"
        return Reason.OUT_OF_REACH, f"{short}: it is out of reach, for MoveJ too"


def checked_timed_poses(delays: ArrayLike, poses: np.ndarray | Sequence[np.ndarray]) -> TimedPoses:
    return TimedPoses(checked_times(delays, len(poses)), _checked(np.asarray(poses)))


def checked_joint_path(
    cell: Workcell, times: np.ndarray, positions: ArrayLike, velocities: ArrayLike | None
) -> JointPath:
    knots = checked_times(times, len(times))
    shape = (len(knots), len(cell.robot.joint_names))
    rows = checked_rows(positions, shape, "positions")
    slopes = None if velocities is None else checked_rows(velocities, shape, "velocities")
    return JointPath(TimedJoints(knots, rows, slopes), unbounded_joints(cell.multibody))


def _checked(pose: np.ndarray) -> np.ndarray:
    if not -2.0 * MAX_VALUE <= pose.min() <= pose.max() <= 2.0 * MAX_VALUE:
        raise InputError(f"the pose must be finite and within {MAX_VALUE:g} m")
    return pose


def check_point_count(count: int) -> None:
    if not 0 < count <= MAX_TIMED_POINTS:
        raise InputError(f"it has {count} points, and from 1 to {MAX_TIMED_POINTS} are accepted")


def checked_times(times: ArrayLike, count: int) -> np.ndarray:
    check_point_count(count)
    knots = vector(times, count, "the times")
    if not np.abs(knots).max() <= LATEST_TIME:
        raise InputError(f"each point needs a time within {LATEST_TIME:g} s of now")
    if (unordered := np.flatnonzero(np.diff(knots) < 1e-6)).size:
        raise InputError(f"times must increase, and that of point {unordered[0] + 1} does not")
    return knots


def checked_rows(values: ArrayLike, shape: tuple[int, int], name: str) -> np.ndarray:
    try:
        rows = np.array(values, dtype=float)
    except (TypeError, ValueError):
        rows = np.empty(0)
    if rows.shape != shape or not np.abs(rows).max() <= MAX_VALUE:
        raise InputError(f"each point needs {shape[1]} finite {name}")
    return rows

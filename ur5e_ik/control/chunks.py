"""Chunks of timed poses or joints: the gripper's widths that go with them, and how each one ends."""

import math
from dataclasses import dataclass

import numpy as np

from ur5e_ik.control.arbiter import Arbiter
from ur5e_ik.control.gripper import GripperArbiter
from ur5e_ik.control.outcomes import ARRIVED, MAX_SETTLING_SECONDS, STOPPED_SHORT
from ur5e_ik.control.sources.setpoint_follower import SetpointFollower
from ur5e_ik.errors import Code
from ur5e_ik.status import CANCELED, Activity, Outcome, Reason
from ur5e_ik.tracking.joint_stream import JointPath
from ur5e_ik.tracking.timed_pose_stream import TimedPoses

_CODES_OF_REASONS = {
    Reason.JOINT_LIMIT: Code.JOINT_LIMIT,
    Reason.KEEP_OUT: Code.KEEP_OUT,
    Reason.SINGULARITY: Code.SINGULARITY,
}


@dataclass(eq=False)
class Chunk:
    """A path that the follower was given. `outcome` is set once, when it ends. Times are in s, on its own clock."""

    path: TimedPoses | JointPath
    began: float  # when it was given
    time: float
    outcome: Outcome | None = None
    # The times and widths that the gripper has yet to pass through, if any.
    widths: tuple[np.ndarray, np.ndarray] | None = None
    has_gripper: bool = False  # whether it has commanded the gripper, and nothing else has since
    settling_seconds: float = 0.0

    def seconds_left(self) -> float:
        return max(float(self.path.times[-1]) - self.time, 0.0)

    def progress(self) -> float:
        """From 0 to 1."""
        played = self.time - self.began
        return played / (played + self.seconds_left()) if played > 0.0 else 0.0


class Chunks:
    """Watches the chunks that the follower plays. Several are open only while later ones wait for their start."""

    def __init__(self, follower: SetpointFollower, arbiter: Arbiter, gripper: GripperArbiter) -> None:
        self._follower = follower
        self._arbiter = arbiter
        self._gripper = gripper
        self._open: list[Chunk] = []

    def start(self, path: TimedPoses | JointPath, widths: np.ndarray | None, delay: float, hand: str) -> Chunk:
        """Follow a path, and checked `widths` in m, whose times count from `delay` s after now.

        Poses are for that `hand`. One that is refused has ended already. Raises InputError.
        """
        refusal = self._arbiter.setpoint_refusal()
        if refusal is not None:
            self._arbiter.note_ignored_setpoint()
            return Chunk(path, 0.0, 0.0, refusal)
        self.end_dropped()
        if isinstance(path, TimedPoses):
            self._follower.for_hand(hand).follow_poses(path, delay)
        else:
            self._follower.follow_joints(path, delay)
        self.end_dropped()
        playback = self._follower.playback_of(path)
        assert playback is not None
        chunk = Chunk(path, playback.time, playback.time, widths=None if widths is None else (path.times, widths))
        self._open.append(chunk)
        return chunk

    def cancel(self, chunk: Chunk) -> None:
        self.end_dropped()
        if chunk.outcome is None:
            self._follower.stop(CANCELED)
            self.end_dropped()

    def release_gripper(self) -> None:
        """Something newer has the gripper, so the widths that are still to come are void."""
        for chunk in self._open:
            chunk.widths = None
            chunk.has_gripper = False

    def time_remaining(self, chunk: Chunk) -> float:
        """In s, at the present speed."""
        scale = self._arbiter.speed_scale
        return chunk.seconds_left() / scale if scale > 0.0 else math.inf

    def end_dropped(self) -> None:
        """End those that the follower no longer plays."""
        for chunk in self._open:
            if chunk.outcome is None and self._follower.playback_of(chunk.path) is None:
                chunk.outcome = self._follower.ending
        self._open = [chunk for chunk in self._open if chunk.outcome is None]

    def tick(self) -> None:
        """Call it after each of the arm's ticks, and before the gripper's."""
        if not self._open:
            return
        self.end_dropped()
        for chunk in self._open:
            playback = self._follower.playback_of(chunk.path)
            assert playback is not None
            last_tick = chunk.time
            chunk.time = playback.time
            if playback.has_begun:
                self._command_gripper(chunk, last_tick)
            if playback.is_over:
                chunk.outcome = self._ending(chunk)

    def _command_gripper(self, chunk: Chunk, last_tick: float) -> None:
        """Like the path, the widths begin from the present one, if there is time before the first."""
        if chunk.widths is None:
            return
        times, widths = chunk.widths
        if not chunk.has_gripper:
            chunk.has_gripper = True
            self._gripper.setpoint_failure = None
            present = self._gripper.command
            if present is not None and last_tick < times[0]:
                times = np.r_[last_tick, times]
                widths = np.r_[present.width, widths]
        self._gripper.set_width(float(np.interp(chunk.time, times, widths)))
        chunk.widths = (times, widths) if chunk.time < times[-1] else None

    def _ending(self, chunk: Chunk) -> Outcome | None:
        """Of a chunk whose time is over. None while the arm or the fingers are still on their way."""
        arbiter = self._arbiter
        status = self._follower.status_once_slow(chunk.path) if arbiter.speed_scale > 0.0 else None
        if status is None:
            return None
        if status.state == Activity.BLOCKED:
            return Outcome(_CODES_OF_REASONS.get(status.reason, Code.UNREACHABLE), status.message)
        if status.state != Activity.IDLE:
            return None
        if not arbiter.tick.has_robot_caught_up:
            chunk.settling_seconds += arbiter.workcell.limits.period
            return STOPPED_SHORT if chunk.settling_seconds > MAX_SETTLING_SECONDS else None
        if not chunk.has_gripper:
            return ARRIVED
        return (self._gripper.setpoint_failure or ARRIVED) if self._gripper.is_idle() else None

"""Chunks of timed poses, as a learned policy sends them, cross-faded into a goal for every tick."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.numerics.poses import TURN_RADIUS
from ur5e_ik.numerics.se3 import displaced, twist_between
from ur5e_ik.tracking.goal_pair import MAX_SENDER_LAG, GoalPair, twist_length
from ur5e_ik.tracking.pose_buffer import PoseBuffer
from ur5e_ik.tracking.timed_inputs import Playback, check_poses_are_finite, checked_times

_FADE_SECONDS = 0.2
_MAX_FADING = 8  # chunks at once
# The line through a chunk's poses is averaged over their spacing, within these bounds.
_MIN_SMOOTHING = 0.04  # s
_MAX_SMOOTHING = 0.1  # s
_FAR = 0.05  # m, plus what the chunk covers in MAX_SENDER_LAG
_APPROACH_ACCELERATION = 1.0  # m/s^2
_STANDING_SPEED = 1e-6  # m/s


class TimedPoses:
    """One chunk, checked and ready to play. Any thread may make one, and one stream may play it."""

    def __init__(self, times: ArrayLike, poses: np.ndarray) -> None:
        """N increasing `times` in s, and N x 4 x 4 `poses` in `world`. Raises InputError."""
        knots = checked_times(times, poses)
        check_poses_are_finite(poses)
        self.times = knots
        self.begin = float(knots[0])
        self.end = float(knots[-1])
        self.first_pose = poses[0].copy()
        self.last_pose = poses[-1].copy()
        self.buffer = PoseBuffer(len(poses) + 1)
        self.buffer.append(self.begin - 1.0, self.first_pose)  # keeps a place for where the goal is when it comes
        self.buffer.extend(knots, poses)
        self.peak_speed = self.buffer.peak_speed(1, TURN_RADIUS)  # m/s


class _PlayingChunk(NamedTuple):
    """A chunk in a stream. Times are in s, on the stream's clock."""

    began: float
    origin: float  # which the chunk's own times count from
    smoothing: float
    buffer: PoseBuffer


class TimedPoseStream:
    """Plays chunks of timed poses. Each new one fades in over the one before, so the velocity has no step.

    `pose` is where the newest chunk ends. One that begins far from the present goal is approached no faster than it
    goes itself. Meanwhile, `max_speed` is that speed in m/s; otherwise it is infinite.
    """

    position_only = False

    def __init__(self, pose: np.ndarray, tick: float) -> None:
        """Begin at rest at the tool's `pose`. `tick` is the controller's period, in s."""
        self.pose = pose
        self.max_speed = math.inf
        self._tick = tick
        self._time = 0.0
        self._end = 0.0
        self._approach_pose = pose  # the goal, while a far chunk is approached
        self._approach_speed = 0.0
        self._chunks: deque[_PlayingChunk] = deque(maxlen=_MAX_FADING)
        self._play(TimedPoses([0.0], pose[None]), 0.0, None)

    def add(self, chunk: TimedPoses, delay: float, max_tool_speed: float) -> None:
        """Take a chunk whose times count from `delay` s after the last tick."""
        present = self._sample(self._time)
        lead_time = delay + chunk.begin
        if lead_time > 0.0:
            self._play(chunk, delay, present)
            entry = chunk.first_pose
        else:
            self._play(chunk, delay, None)
            entry = chunk.buffer.sample(-delay, 0.0)

        if chunk.peak_speed <= _STANDING_SPEED:
            return
        jump = twist_length(twist_between(present, entry))
        is_far = jump > _FAR + MAX_SENDER_LAG * chunk.peak_speed and jump > max_tool_speed * lead_time
        if self._is_approaching():
            self.max_speed = chunk.peak_speed
        elif is_far:
            self.max_speed = chunk.peak_speed
            self._approach_pose = present
            self._approach_speed = 0.0
            self._chunks = deque([self._chunks[-1]], maxlen=_MAX_FADING)

    def advance(self, speed_scale: float) -> GoalPair:
        """The goal a tick ago and now. The stream's clock runs at `speed_scale`."""
        before = self._time
        self._time += speed_scale * self._tick
        while len(self._chunks) > 1 and before >= self._chunks[1].began + _FADE_SECONDS:
            self._chunks.popleft()
        has_ended = before > self._end
        goals = (self.pose, self.pose) if has_ended else (self._sample(before), self._sample(self._time))
        if self._is_approaching():
            return self._approach(goals[1], speed_scale * self._tick)
        return goals

    def playback_of(self, chunk: object) -> Playback | None:
        """None unless that is the newest chunk."""
        newest = self._chunks[-1]
        if not isinstance(chunk, TimedPoses) or newest.buffer is not chunk.buffer:
            return None
        return Playback(self._time - newest.origin, True, self._time > self._end and not self._is_approaching())

    def _is_approaching(self) -> bool:
        return self.max_speed < math.inf

    def _approach(self, pose: np.ndarray, seconds: float) -> GoalPair:
        """Move the goal toward `pose` for so long, on a trapezoidal speed profile."""
        before = self._approach_pose
        twist = twist_between(before, pose)
        distance = twist_length(twist)
        accelerated = self._approach_speed + _APPROACH_ACCELERATION * seconds
        stoppable = math.sqrt(2.0 * _APPROACH_ACCELERATION * distance)
        self._approach_speed = min(accelerated, stoppable, self.max_speed)
        travel = self._approach_speed * seconds
        if distance <= travel:
            self.max_speed = math.inf
            return before, pose
        self._approach_pose = displaced(before, twist, travel / distance)
        return before, self._approach_pose

    def _play(self, chunk: TimedPoses, delay: float, lead: np.ndarray | None) -> None:
        """Begin to fade the chunk in. `lead` is a pose for now, before its own."""
        if lead is None:
            spacing = (chunk.end - chunk.begin) / (chunk.buffer.count - 1)
        else:
            chunk.buffer.replace_first(-delay, lead)
            spacing = (chunk.end + delay) / chunk.buffer.count
        smoothing = min(max(spacing, _MIN_SMOOTHING), _MAX_SMOOTHING)
        self._chunks.append(_PlayingChunk(self._time, self._time + delay, smoothing, chunk.buffer))
        self.pose = chunk.last_pose
        self._end = self._time + max(delay + chunk.end + smoothing, _FADE_SECONDS)

    def _sample(self, time: float) -> np.ndarray:
        """The oldest chunk's pose, with each newer one's blended over it."""
        oldest, *newer = self._chunks
        pose = oldest.buffer.sample(time - oldest.origin, oldest.smoothing)
        for chunk in newer:
            sampled = chunk.buffer.sample(time - chunk.origin, chunk.smoothing)
            faded = min((time - chunk.began) / _FADE_SECONDS, 1.0)
            pose = displaced(pose, twist_between(pose, sampled), _smoothstep(faded))
        return pose


def _smoothstep(x: float) -> float:
    return x * x * (3.0 - 2.0 * x)

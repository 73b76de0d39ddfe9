"""Setpoints as they arrive, turned into a goal for every tick.

`advance` gives the goal as it was a tick ago and as it is now, both by today's knowledge. Their difference is fed
forward, and whatever the last tick's guess got wrong is left to the tracker's feedback.
"""

import itertools
import math
from collections import deque
from typing import NamedTuple

import numpy as np

from ur5e_ik.numerics.poses import TURN_RADIUS
from ur5e_ik.numerics.se3 import displaced, twist_between
from ur5e_ik.tracking.pose_buffer import PoseBuffer

GoalPair = tuple[np.ndarray, np.ndarray]

# A sender may plan from a state of the arm that is this old, so its trajectory may begin that far from the arm.
MAX_SENDER_LAG = 0.25  # s
_STANDING_SPEED = 1e-6  # m/s


def twist_length(twist: np.ndarray) -> float:
    x, y, z, roll, pitch, yaw = twist.tolist()
    return math.hypot(x, y, z, TURN_RADIUS * roll, TURN_RADIUS * pitch, TURN_RADIUS * yaw)


class _Sample(NamedTuple):
    arrival: float
    time: float  # with the jitter taken out
    travelled: float
    pose: np.ndarray


class PoseStream:
    """Plays setpoints back a little late, along the line through them. One that stands alone is simply the goal."""

    MAX_GAP = 0.25
    _DELAY = 1.25  # periods
    _PATIENCE = 1.7  # periods of silence that end a stream
    _AS_FAST = 1.1  # ticks between setpoints
    _AVERAGED = 0.06  # s, at least, behind a velocity

    def __init__(self, position_only: bool, tick: float) -> None:
        self.position_only, self._tick = position_only, tick
        self.pose = np.eye(4)
        self._samples: deque[_Sample] = deque(maxlen=8)
        self._buffer = PoseBuffer(16)
        self._period = self._delay = tick
        self._flowing = False

    def add(self, pose: np.ndarray, arrival: float) -> None:
        samples = self._samples
        moved = twist_length(twist_between(self.pose, pose))
        if samples and moved < 1e-9:  # a slow source, repeated by a fast publisher
            return
        self.pose = pose
        if samples and (arrival - samples[-1].arrival > self.MAX_GAP or self._is_jump(moved, arrival)):
            samples.clear()
        self._buffer.drop(int(self._flowing) if samples else self._buffer.count)
        if samples:
            samples.append(_Sample(arrival, self._steadied(moved, arrival), samples[-1].travelled + moved, pose))
        else:
            samples.append(_Sample(arrival, arrival, 0.0, pose))
        self._buffer.append(samples[-1].time, pose)
        began, self._flowing = not self._flowing, len(samples) >= 3
        if self._flowing:
            self._period = self._senders_period()
            self._delay = self._DELAY * self._period if began else self._delay
            self._extrapolate()

    def advance(self, now: float, feed_forward: bool) -> GoalPair:
        if not (feed_forward and self._flowing) or now - self._samples[-1].arrival > self._patience():
            return self.pose, self.pose
        # The delay follows the period slowly, or the period's jitter would become the goal's.
        self._delay += 0.03 * (self._DELAY * self._period - self._delay)
        time, window = now - self._delay, max(self._period, 0.04)
        return self._buffer.sample(time - self._tick, window), self._buffer.sample(time, window)

    def _senders_period(self) -> float:
        """In s, and at least a tick. A tick sees only the newest setpoint, so of a sender as fast as the tick some go
        unseen. The gaps that they leave must not count."""
        intervals = [later.arrival - earlier.arrival for earlier, later in itertools.pairwise(self._samples)]
        lower_quartile = sorted(intervals)[len(intervals) // 4]
        if lower_quartile < self._AS_FAST * self._tick:
            return self._tick
        return max(sum(intervals) / len(intervals), self._tick)

    def _patience(self) -> float:
        return max(self._PATIENCE * self._period, self._period + self._tick)

    def _speed(self) -> float:
        first, last = self._samples[max(len(self._samples) - 5, 0)], self._samples[-1]
        return (last.travelled - first.travelled) / max(last.time - first.time, 1e-3)

    def _is_jump(self, moved: float, arrival: float) -> bool:
        if len(self._samples) < 2:
            return False
        interval = max(arrival - self._samples[-1].arrival, self._period)
        return moved > interval * (3.0 * self._speed() + 0.25)

    def _steadied(self, moved: float, arrival: float) -> float:
        """When this pose was meant for: its distance says so better than its arrival, while the speed is steady."""
        last, speed = self._samples[-1], self._speed()
        if len(self._samples) >= 3 and speed > 0.0:
            leeway = 0.4 * self._period
            arrival += 0.8 * min(max(last.time + moved / speed - arrival, -leeway), leeway)
        return max(arrival, last.time + 1e-3)

    def _extrapolate(self) -> None:
        last = self._samples[-1]
        earlier = (sample for sample in reversed(self._samples) if last.time - sample.time >= self._AVERAGED)
        first = next(earlier, self._samples[0])
        ahead = 2.0 * self._patience()
        pose = displaced(last.pose, twist_between(first.pose, last.pose), ahead / (last.time - first.time))
        self._buffer.append(last.time + ahead, pose)


class TwistStream:
    """Integrates twists into a pose, so that errors do not add up. The twist eases in and out alike, losing no way."""

    position_only = False
    _LEASH = 0.02  # m: how far the pose may run ahead of a tool that cannot follow
    _LEFT_BEHIND = 0.002

    def __init__(self, pose: np.ndarray, twist: np.ndarray, acceleration: float, tick: float) -> None:
        self.pose, self.arrival = pose, 0.0
        self._twist, self._wanted = twist, twist
        self._tick, self._easing = tick, acceleration * tick

    def add(self, twist: np.ndarray, arrival: float) -> None:
        self._wanted, self.arrival = twist, arrival

    def is_ending(self) -> bool:
        return not self._wanted.any()

    def advance(self, tool: np.ndarray, scale: float) -> GoalPair | None:
        """None once the twist is zero and the tool is too far behind to be worth catching up."""
        change = scale * self._wanted - self._twist
        self._twist = self._twist + change * (self._easing / max(twist_length(change), self._easing))
        behind = twist_between(tool, self.pose)
        lag = twist_length(behind)
        if twist_length(self._twist) < 1e-12:
            return None if lag > self._LEFT_BEHIND else (self.pose, self.pose)
        before = self.pose
        if lag > self._LEASH:  # each part on its own, so that a turn that lags does not let the position drift
            parts = behind.reshape(2, 3)
            lags = np.linalg.norm(parts, axis=1) * (1.0, TURN_RADIUS)
            before = displaced(tool, (parts * (self._LEASH / np.maximum(lags, self._LEASH))[:, None]).ravel())
        self.pose = displaced(before, self._twist, self._tick)
        return before, self.pose


class TimedPoses:
    """N increasing `times` in s, and N x 4 x 4 `poses`, made ready for a `TimedPoseStream`. Any thread may make one."""

    def __init__(self, times: np.ndarray, poses: np.ndarray) -> None:
        self.begin = float(times[0])
        self.end = float(times[-1])
        self.first_pose = poses[0].copy()
        self.last_pose = poses[-1].copy()
        self.buffer = PoseBuffer(len(poses) + 1)
        self.buffer.append(self.begin - 1.0, self.first_pose)  # keeps a place for where the goal is when it comes
        self.buffer.extend(times, poses)
        self.peak_speed = self.buffer.peak_speed(1, TURN_RADIUS)


class _Playing(NamedTuple):
    """A chunk in a stream. `began` and `origin`, which its own times count from, are on the stream's clock."""

    began: float
    origin: float
    window: float
    buffer: PoseBuffer


class TimedPoseStream:
    """Timed poses. Each new chunk fades in over the one before, so the velocity has no step.

    One that begins far from the present goal is approached no faster than it goes itself. Meanwhile, `max_speed` is
    that speed in m/s; otherwise it is infinite.
    """

    position_only = False
    _FADE = 0.2  # s
    _MAX_FADING = 8
    _FAR = 0.05  # m, plus what the chunk covers in MAX_SENDER_LAG
    _APPROACH_ACCELERATION = 1.0  # m/s^2

    def __init__(self, pose: np.ndarray, tick: float) -> None:
        self.pose = pose
        self.time = 0.0
        self.max_speed = math.inf
        self._tick = tick
        self._end = 0.0
        self._approaching = pose  # the goal, while a far chunk is approached
        self._approach_speed = 0.0
        self._chunks: deque[_Playing] = deque(maxlen=self._MAX_FADING)
        self._play(TimedPoses(np.zeros(1), pose[None]), 0.0, None)

    def add(self, chunk: TimedPoses, delay: float, max_tool_speed: float) -> None:
        """The chunk's times count from `delay` s after the last tick."""
        present = self._sample(self.time)
        lead_time = delay + chunk.begin
        self._play(chunk, delay, present if lead_time > 0.0 else None)
        own_speed = chunk.peak_speed
        entry = chunk.first_pose if lead_time > 0.0 else chunk.buffer.sample(-delay, 0.0)
        jump = twist_length(twist_between(present, entry))
        is_far = jump > self._FAR + MAX_SENDER_LAG * own_speed and jump > max_tool_speed * lead_time
        if is_far and own_speed > _STANDING_SPEED and self.max_speed == math.inf:
            self._approaching = present
            self._approach_speed = 0.0
            self.max_speed = own_speed
            self._chunks = deque([self._chunks[-1]], maxlen=self._MAX_FADING)
        elif own_speed > _STANDING_SPEED and self.max_speed < math.inf:
            self.max_speed = own_speed

    def advance(self, scale: float) -> GoalPair:
        before = self.time
        self.time += scale * self._tick
        while len(self._chunks) > 1 and before >= self._chunks[1].began + self._FADE:
            self._chunks.popleft()
        goals = (self.pose, self.pose) if before > self._end else (self._sample(before), self._sample(self.time))
        return goals if self.max_speed == math.inf else self._approach(goals[1], scale * self._tick)

    def _approach(self, pose: np.ndarray, seconds: float) -> GoalPair:
        before = self._approaching
        twist = twist_between(before, pose)
        distance = twist_length(twist)
        self._approach_speed = min(
            self._approach_speed + self._APPROACH_ACCELERATION * seconds,
            math.sqrt(2.0 * self._APPROACH_ACCELERATION * distance),
            self.max_speed,
        )
        if distance <= self._approach_speed * seconds:
            self.max_speed = math.inf
            return before, pose
        self._approaching = displaced(before, twist, self._approach_speed * seconds / distance)
        return before, self._approaching

    def _play(self, chunk: TimedPoses, delay: float, lead: np.ndarray | None) -> None:
        """`lead` is a pose for now, before the others."""
        if lead is None:
            spacing = (chunk.end - chunk.begin) / (chunk.buffer.count - 1)
        else:
            chunk.buffer.replace_first(-delay, lead)
            spacing = (chunk.end + delay) / chunk.buffer.count
        window = min(max(spacing, 0.04), 0.1)
        self._chunks.append(_Playing(self.time, self.time + delay, window, chunk.buffer))
        self.pose = chunk.last_pose
        self._end = self.time + max(delay + chunk.end + window, self._FADE)

    def _sample(self, time: float) -> np.ndarray:
        pose = None
        for began, origin, window, buffer in self._chunks:
            sampled = buffer.sample(time - origin, window)
            x = min((time - began) / self._FADE, 1.0)
            pose = sampled if pose is None else displaced(pose, twist_between(pose, sampled), x * x * (3.0 - 2.0 * x))
        return self.pose if pose is None else pose

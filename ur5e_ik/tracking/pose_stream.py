"""Pose setpoints as they arrive, at any rate and with jitter, turned into a goal for every tick."""

import itertools
from collections import deque
from typing import NamedTuple

import numpy as np

from ur5e_ik.numerics.se3 import displaced, twist_between
from ur5e_ik.tracking.goal_pair import MAX_STREAM_GAP, GoalPair, twist_length
from ur5e_ik.tracking.pose_buffer import PoseBuffer

_HISTORY = 8  # setpoints
_MIN_STREAM_LENGTH = 3  # setpoints; fewer say nothing of a speed
_SPEED_SAMPLES = 5  # the setpoints over which the speed is averaged
_REPEAT_DISTANCE = 1e-9  # m; a setpoint this near to the last is the same one
_MIN_INTERVAL = 1e-3  # s between the times that two setpoints are played at

_DELAY = 1.25  # of the sender's periods, by which the stream is played late
_DELAY_ADAPTATION = 0.03  # the fraction of its error that the delay makes up in a tick
_TIMEOUT = 1.7  # of the sender's periods; a longer silence ends the stream
_AS_FAST_AS_THE_TICK = 1.1  # ticks between setpoints
_MIN_SMOOTHING = 0.04  # s over which the line through the setpoints is averaged
_MIN_VELOCITY_BASE = 0.06  # s between the two setpoints that a velocity is extrapolated from

# A setpoint is a jump, and begins a new stream, if getting there takes this multiple of the speed, and this much more.
_JUMP_FACTOR = 3.0
_JUMP_SPEED = 0.25  # m/s

_MAX_JITTER = 0.4  # of the sender's period
_JITTER_REMOVED = 0.8  # the fraction of it that is taken out


class _Sample(NamedTuple):
    """One setpoint of the stream. Times are in s, on the follower's clock."""

    arrival: float
    time: float  # the arrival, with the jitter taken out
    travelled: float  # m along the stream
    pose: np.ndarray


class PoseStream:
    """Plays pose setpoints back a little late, along the line through them. One that stands alone is simply the goal.

    `pose` is the newest setpoint, 4x4. With `position_only`, its orientation does not count.
    """

    def __init__(self, position_only: bool, tick: float) -> None:
        """`tick` is the controller's period, in s."""
        self.position_only = position_only
        self.pose = np.eye(4)
        self._tick = tick
        self._samples: deque[_Sample] = deque(maxlen=_HISTORY)
        # The samples, and after them, while they form a stream, one extrapolated pose.
        self._buffer = PoseBuffer(2 * _HISTORY)
        self._period = tick  # the sender's, in s
        self._delay = tick
        self._is_streaming = False

    def add(self, pose: np.ndarray, arrival: float) -> None:
        """Take a setpoint that arrived at this time."""
        samples = self._samples
        moved = twist_length(twist_between(self.pose, pose))
        if samples and moved < _REPEAT_DISTANCE:  # a slow source, repeated by a fast publisher
            return
        self.pose = pose
        if samples and (arrival - samples[-1].arrival > MAX_STREAM_GAP or self._is_jump(moved, arrival)):
            samples.clear()

        if samples:
            if self._is_streaming:
                self._buffer.drop(1)  # the extrapolated pose
            sample = _Sample(arrival, self._dejitter(moved, arrival), samples[-1].travelled + moved, pose)
        else:
            self._buffer.drop(self._buffer.count)
            sample = _Sample(arrival, arrival, 0.0, pose)
        samples.append(sample)
        self._buffer.append(sample.time, pose)

        was_streaming = self._is_streaming
        self._is_streaming = len(samples) >= _MIN_STREAM_LENGTH
        if self._is_streaming:
            self._period = self._senders_period()
            if not was_streaming:
                self._delay = _DELAY * self._period
            self._extrapolate()

    def advance(self, now: float, feed_forward: bool) -> GoalPair:
        """The goal a tick before `now`, and at `now`."""
        if not (feed_forward and self._is_streaming) or now - self._samples[-1].arrival > self._timeout():
            return self.pose, self.pose
        # The delay follows the period slowly, or the period's jitter would become the goal's.
        self._delay += _DELAY_ADAPTATION * (_DELAY * self._period - self._delay)
        time = now - self._delay
        window = max(self._period, _MIN_SMOOTHING)
        return self._buffer.sample(time - self._tick, window), self._buffer.sample(time, window)

    def _senders_period(self) -> float:
        """The time between setpoints in s, and at least a tick.

        A tick sees only the newest setpoint, so of a sender as fast as the tick some go unseen. The gaps that they
        leave must not count.
        """
        intervals = [later.arrival - earlier.arrival for earlier, later in itertools.pairwise(self._samples)]
        lower_quartile = sorted(intervals)[len(intervals) // 4]
        if lower_quartile < _AS_FAST_AS_THE_TICK * self._tick:
            return self._tick
        return max(sum(intervals) / len(intervals), self._tick)

    def _timeout(self) -> float:
        return max(_TIMEOUT * self._period, self._period + self._tick)

    def _speed(self) -> float:
        """The stream's recent speed, in m/s."""
        first = self._samples[max(len(self._samples) - _SPEED_SAMPLES, 0)]
        last = self._samples[-1]
        return (last.travelled - first.travelled) / max(last.time - first.time, _MIN_INTERVAL)

    def _is_jump(self, moved: float, arrival: float) -> bool:
        if len(self._samples) < 2:
            return False
        interval = max(arrival - self._samples[-1].arrival, self._period)
        return moved > interval * (_JUMP_FACTOR * self._speed() + _JUMP_SPEED)

    def _dejitter(self, moved: float, arrival: float) -> float:
        """The time that a setpoint was meant for. At a steady speed, its distance says that better than its arrival."""
        last = self._samples[-1]
        speed = self._speed()
        time = arrival
        if len(self._samples) >= _MIN_STREAM_LENGTH and speed > 0.0:
            expected = last.time + moved / speed
            max_jitter = _MAX_JITTER * self._period
            time += _JITTER_REMOVED * min(max(expected - arrival, -max_jitter), max_jitter)
        return max(time, last.time + _MIN_INTERVAL)

    def _extrapolate(self) -> None:
        """Carry the line on at its present velocity, so that the goal keeps moving when a setpoint is late."""
        last = self._samples[-1]
        first = self._samples[0]
        for sample in reversed(self._samples):
            if last.time - sample.time >= _MIN_VELOCITY_BASE:
                first = sample
                break
        ahead = 2.0 * self._timeout()
        pose = displaced(last.pose, twist_between(first.pose, last.pose), ahead / (last.time - first.time))
        self._buffer.append(last.time + ahead, pose)

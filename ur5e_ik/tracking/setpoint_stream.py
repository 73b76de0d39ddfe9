"""Setpoints as they arrive, at any rate and with jitter, noise and dropouts, turned into a goal for every tick.

A setpoint that stands alone is simply the goal. Several in quick succession are a stream, which is played back a little
late along the line through them, averaged over a short window. Before a setpoint joins that line,
`streams/sender_clock.py` says when it was taken, and `streams/denoiser.py` takes out its noise.

When the next setpoint is overdue, the arm heads for the last. If it cannot stop there in time, it brakes and does not
turn back. From then on:

- if the stream goes on, `streams/catch_up.py` leads back to it without a surge;
- if it has ended, and was a sensor's, the arm stays: someone has let go of a clutch;
- if it has ended, and was exact, the arm returns to the last setpoint: a program meant it.
"""

import numpy as np

from ur5e_ik.tracking.goal_pair import MAX_STREAM_GAP, GoalPair
from ur5e_ik.tracking.streams.catch_up import CatchUp
from ur5e_ik.tracking.streams.denoiser import Denoiser
from ur5e_ik.tracking.streams.polyline import Polyline
from ur5e_ik.tracking.streams.predictor import Predictor
from ur5e_ik.tracking.streams.sender_clock import SenderClock
from ur5e_ik.tracking.streams.spaces import Space

_LINE_LENGTH = 64  # setpoints
_MIN_STREAM_LENGTH = 3  # setpoints; fewer say nothing of a speed
_REPEAT_DISTANCE = 1e-9  # m; a setpoint this near to the last is the same one

_DELAY = 1.25  # of the sender's periods, by which the stream is played late
_DELAY_ADAPTATION = 1.5  # 1/s; the rate at which the delay and the window make up their errors
# In s. Jitter and noise do not shrink with the period, so they are allowed for as if it were at least this long.
_MIN_PERIOD = 0.02
_MIN_WINDOW = 0.04  # s over which the line is averaged
# With this much noise, in m, the window and the delay are longer by these seconds. With less, by less.
_FULL_NOISE = 3e-4
_NOISE_WINDOW = 0.04
_NOISE_DELAY = 0.011

_OVERDUE = 1.7  # of the sender's periods
_ROUNDING = 1e-6  # s
_MAX_SENSOR_GAP = 0.5  # s; a sensor's stream has ended after this silence
_MIN_CLUTCH_SPEED = 0.03  # m/s; a sensor's stream that ends slower than this ends at its last setpoint too

# A setpoint is a jump, and begins a new stream, if getting there takes this multiple of the speed, and this much more.
_JUMP_FACTOR = 3.0
_JUMP_SPEED = 0.25  # m/s
_JUMP_NOISE = 10.0  # standard deviations of the noise, which do not count


class SetpointStream:
    """Poses, positions or joints, as its `space` says.

    `newest` is the last setpoint in use. `is_holding` says that the arm has braked past it and is not to turn back.
    """

    def __init__(self, space: Space, tick: float, first: np.ndarray, arrival: float, stamp: float) -> None:
        """`tick` is the controller's period, in s. The rest is as in `add`."""
        self.space = space
        self._tick = tick
        self._min_period = max(tick, _MIN_PERIOD)
        self._restart(first, arrival, stamp)

    def _restart(self, setpoint: np.ndarray, arrival: float, stamp: float) -> None:
        self.newest = setpoint
        self.is_holding = False
        self._arrival = arrival  # of `newest`
        self._heard_at = arrival  # of it, or of its last repeat
        # A position is in the stream's coordinates: the sum of the offsets from its first setpoint.
        self._position = np.zeros(len(self.space.scales) * self.space.group_size)  # of `newest`
        self._denoised = self._position
        self._predictor = Predictor(self.space, arrival, self._position)
        self._clock = SenderClock(arrival, stamp)
        self._denoiser = Denoiser(self._position, self.space.scales, self.space.group_size)
        # The setpoints, and after them, while they form a stream, one that is predicted.
        self._line = Polyline(_LINE_LENGTH, len(self._position))
        self._line.append(arrival, self._position)
        self._is_streaming = False
        self._is_overdue = False
        self._catch_up: CatchUp | None = None
        self._late: tuple[np.ndarray, float, float] | None = None  # the arguments of an `add` that waits for the tick

        # In s. They follow from the stream's rate and noise, once it is one.
        self._sender_period = self._min_period
        self._timeout = 0.0
        self._delay = 0.0
        self._wanted_delay = 0.0
        self._window = 0.0
        self._wanted_window = 0.0

    def add(self, setpoint: np.ndarray, arrival: float, stamp: float) -> None:
        """Take a setpoint that arrived at this time, in s. Its `stamp` is in s on the sender's clock, and 0 is none."""
        if self._is_overdue and arrival - self._arrival <= _MAX_SENSOR_GAP:
            # What a network held up comes in a burst, and only the last of that is news.
            self._late = (setpoint, arrival, stamp)
        else:
            self._take(setpoint, arrival, stamp)

    @property
    def target(self) -> np.ndarray:
        """The last setpoint that was added."""
        return self.newest if self._late is None else self._late[0]

    def _take(self, setpoint: np.ndarray, arrival: float, stamp: float) -> None:
        self._late = None
        offset = self.space.between(self.newest, setpoint)
        moved = self.space.length(offset)
        self._heard_at = arrival
        if moved < _REPEAT_DISTANCE:  # a slow source, repeated by a fast publisher
            return
        silence = arrival - self._arrival
        if self._has_ended(silence) or self._is_jump(moved, silence):
            self._restart(setpoint, arrival, stamp)
            return
        if self._is_overdue:
            self._catch_up = self._catch_up_from_arm()
        self._is_overdue = False
        self.is_holding = False
        self.newest = setpoint
        self._arrival = arrival
        self._position = self._position + offset

        interval, position = self._denoiser.add(
            self._clock.guess(arrival, stamp, moved, self._denoiser.noise), self._position
        )
        self._clock.advance(interval)
        self._extend_line(self._clock.time, position)

    def advance(self, now: float, feed_forward: bool) -> GoalPair | None:
        """The goal a tick before `now`, and at `now`. None if the arm is to brake."""
        if self._late is not None:
            self._take(*self._late)
        if not self._is_streaming:
            return self.newest, self.newest
        if now - self._arrival > self._timeout:
            return self._goals_when_overdue(now, feed_forward)
        if not feed_forward:
            self._line.pause()
            goal = self.space.displaced(self.newest, self._denoised - self._position)
            return goal, goal

        # Both follow slowly, or the jitter of the period and of the noise would become the goal's.
        adaptation = _DELAY_ADAPTATION * self._tick
        self._delay += adaptation * (self._wanted_delay - self._delay)
        self._window += adaptation * (self._wanted_window - self._window)
        before, after = self._line.play(now - self._delay, self._tick, self._window, self._position)
        if self._catch_up is not None:
            before, after = self._while_catching_up(self._catch_up, before, after)
        return self.space.displaced(self.newest, before), self.space.displaced(self.newest, after)

    def _has_ended(self, silence: float) -> bool:
        if silence <= MAX_STREAM_GAP:
            return False
        if self._denoiser.has_sensor_noise():
            return silence > _MAX_SENSOR_GAP
        return not self._is_streaming or silence > MAX_STREAM_GAP + self._sender_period

    def _is_jump(self, moved: float, silence: float) -> bool:
        max_speed = _JUMP_FACTOR * self._predictor.speed + _JUMP_SPEED
        max_move = max(silence, self._sender_period) * max_speed + _JUMP_NOISE * self._denoiser.noise
        return self._predictor.count > 1 and moved > max_move

    def _extend_line(self, time: float, position: np.ndarray) -> None:
        """Add a setpoint that is rid of its noise, and predict anew what comes after it."""
        if self._is_streaming:
            self._line.drop_newest()
        self._line.append(time, position)
        self._denoised = position
        noisiness = min(self._denoiser.noise / _FULL_NOISE, 1.0)
        self._predictor.add(time, position, noisiness)
        if self._predictor.count < _MIN_STREAM_LENGTH:
            return

        period = max(self._clock.period, self._tick)
        self._sender_period = max(period, self._min_period)
        self._timeout = max(_OVERDUE * period, period + self._min_period) + _ROUNDING
        self._wanted_delay = _DELAY * period + noisiness * (_NOISE_DELAY + _DELAY * (self._sender_period - period))
        self._wanted_window = max(period, _MIN_WINDOW) + noisiness * _NOISE_WINDOW
        if not self._is_streaming:
            self._is_streaming = True
            self._delay = self._wanted_delay
            self._window = self._wanted_window
        ahead = 2.0 * self._timeout
        self._line.append(time + ahead, position + ahead * self._predictor.next_velocity(period, noisiness))

    def _goals_when_overdue(self, now: float, feed_forward: bool) -> GoalPair | None:
        is_arm_past = self.space.dot(self.space.between(self.newest, self.space.arm()), self._predictor.velocity) > 0.0
        self.is_holding = feed_forward and (self.is_holding or is_arm_past) and self._should_hold(now)
        self._is_overdue = feed_forward
        self._line.pause()
        if self.is_holding:
            self._catch_up = None
            return None
        if self._catch_up is None or self._has_ended(now - self._arrival):
            return self.newest, self.newest
        at_newest = np.zeros_like(self._position)
        before, after = self._while_catching_up(self._catch_up, at_newest, at_newest)
        return self.space.displaced(self.newest, before), self.space.displaced(self.newest, after)

    def _should_hold(self, now: float) -> bool:
        """Whether an arm that has passed the last setpoint must not go back to it, at least not yet."""
        is_repeated = self._heard_at > self._arrival + self._timeout
        if not self._has_ended(now - self._arrival):
            return not is_repeated or self._denoiser.has_sensor_noise()
        is_still_asked_for = self._heard_at - self._arrival > _MAX_SENSOR_GAP
        return (
            self._predictor.speed > _MIN_CLUTCH_SPEED and not is_still_asked_for and self._denoiser.has_sensor_noise()
        )

    def _catch_up_from_arm(self) -> CatchUp:
        if self._catch_up is not None:
            return self._catch_up
        position = self._position + self.space.between(self.newest, self.space.arm())
        return CatchUp(self.space, position, self.space.arm_velocity(), self._predictor.sure_speed)

    def _while_catching_up(self, catch_up: CatchUp, before: np.ndarray, after: np.ndarray) -> GoalPair:
        """In place of the stream's own goals, as offsets from `newest`."""
        start = catch_up.position
        catch_up.advance(before + self._position, after + self._position, self._tick, self._predictor.sure_speed)
        if catch_up.is_done:
            self._catch_up = None
        return start - self._position, catch_up.position - self._position

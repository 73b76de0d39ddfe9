"""The output to a forward position controller, which passes on whichever position it got last.

The stream controller's player runs here instead, in our own process, and each of its commands is a message. Since
messages may be late or lost, two guards stand between the player and the topic:

    player -> lead limit (stay near the measured arm) -> step limit (MAX_STEP) -> message
"""

import dataclasses
import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ur5e_ik.control.outputs.output import Progress, Slider
from ur5e_ik.control.outputs.stream_output import StreamOutput
from ur5e_ik.control.outputs.stream_player import HOLD_TOLERANCE, StreamPlayer
from ur5e_ik.control.outputs.window import Window
from ur5e_ik.safety.recent_joints import largest_difference
from ur5e_ik.safety.robot_monitor import not_following
from ur5e_ik.settings import Settings

CYCLE = 0.002  # s between messages
# The robot ignores a step over 0.04 rad. This limit holds between our messages, whatever the timing.
MAX_STEP = 0.0099  # rad
_MAX_STALL = 0.04  # s; after a longer one the arm has stopped, and must not be thrown back to its speed
_MAX_HELD_BACK_SECONDS = 0.25  # for which the guards may hold the player back, before the robot counts as stuck
_REPEATS = 25  # messages of a command at rest, in case some are lost

_MAX_PLAUSIBLE_SPEED = 12.0  # rad/s; more comes from an absurd state
# The lag that the servos are allowed. It grows to suit a slower robot than a UR, whose lag is 0.034 s.
_MIN_LAG = 0.05  # s
_MAX_LAG = 0.25  # s
_LAG_MARGIN = 1.3  # the allowed lag, as a multiple of the measured one
_LAG_LEARNING_RATE = 0.01  # for each cycle: too slow to learn from a gap in delivery
_MIN_SPEED_FOR_LAG = 0.2  # rad/s; a slower joint does not show its lag


class RobotMotion(NamedTuple):
    """The arm's measured state."""

    positions: np.ndarray  # (joints,), rad
    velocities: np.ndarray  # (joints,), rad/s


class PositionOutput(StreamOutput):
    """A `StreamOutput` whose player is its own, and is sampled into one position for each cycle of the robot.

    Another thread calls `cycle` every CYCLE seconds, and publishes what it returns.
    """

    def __init__(
        self,
        settings: Settings,
        names: list[str],
        read_robot: Callable[[], RobotMotion | None],
        local_time: Callable[[], float],
    ) -> None:
        """`read_robot` gives the newest measurement, on the thread of `cycle`. `local_time` is our clock, in s."""
        self._player = StreamPlayer(np.zeros(len(names)), max_speed=np.inf, max_acceleration=np.inf)
        super().__init__(settings, self._player.submit, local_time)
        self._settings = settings
        self._names = names
        self._read_robot = read_robot
        self._local_time = local_time
        self._lead_limit = _LeadLimit(tolerance=0.5 * settings.max_following_error)

        self._lock = threading.Lock()  # for all that follows, and the player
        self._scaling = 1.0
        self._cycled_at = local_time()
        self._wanted: np.ndarray | None = None  # the player's command; None while nothing is to be published
        self._sent: np.ndarray | None = None  # the last position that passed the guards
        self._repeats_left = 0
        self._held_back_cycles = 0  # in a row, in which `_sent` was over a step from `_wanted`

    def progress(self, slider: Slider) -> Progress:
        with self._lock:
            self._scaling = slider.scaling
            self._stop_publishing_if_stalled()
            state = self._player.state()._replace(scaling=slider.scaling)
            self.receive(state, stamp=self._cycled_at, age=self._local_time() - self._cycled_at)
            progress = dataclasses.replace(super().progress(slider), held=self._sent, is_active=None)
            if self._window is None or self._held_back_cycles * CYCLE <= _MAX_HELD_BACK_SECONDS:
                return progress
            errors = np.abs(state.positions - self._sent)
            worst_joint = self._names[int(errors.argmax())]
            problem = not_following(self._settings, worst_joint, float(errors.max()))
            return dataclasses.replace(progress, is_interrupted=True, problem=problem)

    def begin(self, window: Window) -> None:
        with self._lock:
            self._jump_to(window.positions[0])
            super().begin(window)

    def interrupt(self, is_paused: bool) -> None:
        with self._lock:
            super().interrupt(is_paused)
            self._is_unanswered = False
            if is_paused and self._wanted is not None:
                # The commands have run on since the pause began. The lead limit draws them back as the arm stops.
                self._player.hold(self._wanted)
            else:
                self._stop_publishing()

    def hold(self, measured: np.ndarray) -> None:
        with self._lock:
            if self._sent is not None and np.abs(measured - self._sent).max() > HOLD_TOLERANCE:
                self._jump_to(measured)

    def is_finished(self) -> bool:
        return self._repeats_left == 0

    def cycle(self) -> np.ndarray | None:
        """Advance by one cycle. Returns the position to publish, if there is one."""
        with self._lock:
            self._stop_publishing_if_stalled()
            self._cycled_at = self._local_time()
            if self._wanted is None or self._sent is None:
                return None

            if largest_difference(self._wanted, self._sent) > MAX_STEP:
                self._held_back_cycles += 1  # The player waits for the messages to catch up with it.
            else:
                self._held_back_cycles = 0
                if self._window is not None:
                    self._wanted = self._player.update(self._sent, self._scaling, CYCLE)

            if self._repeats_left > 0 or largest_difference(self._wanted, self._sent) > 0.0:
                self._step_through_guards(self._wanted, self._sent)
            if self._repeats_left == 0:
                return None
            self._repeats_left -= 1
            return self._sent

    def _step_through_guards(self, wanted: np.ndarray, sent: np.ndarray) -> None:
        """Move the published position from `sent` as far toward `wanted` as the two guards allow."""
        target = self._lead_limit.apply(wanted, sent, self._read_robot())
        q = _step_toward(sent, target, MAX_STEP)
        if largest_difference(q, sent) > 0.0:
            self._sent = q
            self._repeats_left = _REPEATS
        if self._window is None:
            self._wanted = q  # In a break, what has been drawn back stays back.

    def _jump_to(self, q: np.ndarray) -> None:
        """Publish `q` next, past the guards. The arm must be at rest there."""
        self._player.hold(q)
        self._wanted = q
        self._sent = q
        self._repeats_left = _REPEATS

    def _stop_publishing_if_stalled(self) -> None:
        is_moving = self._window is not None and not self._window.is_at_rest()
        if is_moving and self._local_time() - self._cycled_at > _MAX_STALL:
            self._stop_publishing()

    def _stop_publishing(self) -> None:
        """End the player's stream where the messages have got to."""
        if self._sent is not None:
            self._player.hold(self._sent)
        self._wanted = None
        self._repeats_left = 0
        self._held_back_cycles = 0


class _LeadLimit:
    """Keeps a command from leading the measured arm by more than the servos' lag explains.

    A joint may lead by `lag * speed + tolerance`, in rad. A robot that is not getting our messages slows down, which
    draws the commands back to it. So the first message that reaches it again is no jump.
    """

    def __init__(self, tolerance: float) -> None:
        self._tolerance = tolerance
        self._lag = _MIN_LAG  # s
        self._last_position = 0.0  # of the fastest joint, by which a new measurement is told from a repeated one

    def apply(self, wanted: np.ndarray, sent: np.ndarray, robot: RobotMotion | None) -> np.ndarray:
        """The point nearest to `wanted`, on the line from the arm to it, that is within the limit."""
        if robot is None:
            return wanted
        fastest_joint = int(np.abs(robot.velocities).argmax())  # or one that is NaN
        if not abs(robot.velocities[fastest_joint]) < _MAX_PLAUSIBLE_SPEED:
            return wanted
        self._estimate_lag(robot, sent, fastest_joint)
        lead = wanted - robot.positions
        speed_toward_wanted = np.maximum(robot.velocities * np.sign(lead), 0.0)
        max_lead = self._lag * speed_toward_wanted + self._tolerance
        limit_ratio = (np.abs(lead) / max_lead).max()
        if limit_ratio > 1.0:
            return robot.positions + lead / limit_ratio
        return wanted

    def _estimate_lag(self, robot: RobotMotion, sent: np.ndarray, joint: int) -> None:
        """Low-pass filter the time by which the fastest `joint` trails its command."""
        position = robot.positions[joint]
        velocity = robot.velocities[joint]
        is_new = position != self._last_position
        self._last_position = position
        if is_new and abs(velocity) > _MIN_SPEED_FOR_LAG:
            measured_lag = (sent[joint] - position) / velocity
            allowed_lag = min(max(_LAG_MARGIN * measured_lag, _MIN_LAG), _MAX_LAG)
            self._lag += _LAG_LEARNING_RATE * (allowed_lag - self._lag)


def _step_toward(start: np.ndarray, end: np.ndarray, max_step: float) -> np.ndarray:
    """Along the line from `start` to `end`, until any joint has moved by `max_step`."""
    distance = largest_difference(end, start)
    if distance <= max_step:
        return end
    return start + (end - start) * (max_step / distance)

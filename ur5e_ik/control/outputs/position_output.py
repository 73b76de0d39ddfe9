"""The output to a forward position controller, which passes on whichever position it got last.

The stream controller's player runs here instead, in our own process, and each of its commands is a message.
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
from ur5e_ik.safety.robot_monitor import not_following
from ur5e_ik.settings import Settings

CYCLE = 0.002  # s
# The robot ignores a step over 0.04 rad. This holds between our messages, whatever the timing.
MAX_STEP = 0.0099  # rad
_MAX_STALL = 0.04  # s; after a longer one the arm has stopped, and must not be thrown back to its speed
_MAX_RESTRAINED_SECONDS = 0.25
_MAX_PLAUSIBLE_SPEED = 12.0  # rad/s; more comes from an absurd state
# The lag that the servos are allowed. It grows to suit a slower robot than a UR, whose lag is 0.034 s.
_MIN_LAG = 0.05  # s
_MAX_LAG = 0.25  # s
_LAG_MARGIN = 1.3
_LAG_LEARNING_RATE = 0.01  # for each cycle: too slow to learn from a gap in delivery
_LAG_SHOWS_ABOVE = 0.2  # rad/s
_REPEATS = 25  # of a command at rest, in case some are lost


class RobotMotion(NamedTuple):
    """The measured joints, in rad, and their velocities, in rad/s."""

    positions: np.ndarray
    velocities: np.ndarray


class PositionOutput(StreamOutput):
    """Another thread calls `cycle` every CYCLE seconds. `read_robot` gives it the newest measurement."""

    def __init__(
        self,
        settings: Settings,
        names: list[str],
        read_robot: Callable[[], RobotMotion | None],
        local_time: Callable[[], float],
    ) -> None:
        self._player = StreamPlayer(np.zeros(len(names)), np.inf, np.inf)
        super().__init__(settings, self._player.submit, local_time)
        self._settings = settings
        self._names = names
        self._read_robot = read_robot
        self._local_time = local_time
        self._lock = threading.Lock()
        self._scaling = 1.0
        self._cycled_at = local_time()
        self._wanted: np.ndarray | None = None  # the player's command
        self._sent: np.ndarray | None = None
        self._repeats_left = 0
        self._restrained_cycles = 0
        self._lag = _MIN_LAG
        self._last_seen = 0.0  # the position that the lag was last learnt from

    def progress(self, slider: Slider) -> Progress:
        with self._lock:
            self._scaling = slider.scaling
            self._notice_stall()
            state = self._player.state()._replace(scaling=slider.scaling)
            self.receive(state, self._cycled_at, self._local_time() - self._cycled_at)
            progress = dataclasses.replace(super().progress(slider), held=self._sent, is_active=None)
            if self._window is None or self._restrained_cycles * CYCLE <= _MAX_RESTRAINED_SECONDS:
                return progress
            errors = np.abs(state.positions - self._sent)
            problem = not_following(self._settings, self._names[int(errors.argmax())], float(errors.max()))
            return dataclasses.replace(progress, is_interrupted=True, problem=problem)

    def begin(self, window: Window) -> None:
        with self._lock:
            self._go_to(window.positions[0])
            super().begin(window)

    def interrupt(self, is_paused: bool) -> None:
        with self._lock:
            super().interrupt(is_paused)
            self._is_unanswered = False
            if is_paused and self._wanted is not None:
                # The commands have run on since the pause began. `cycle` draws them back as the arm stops.
                self._player.hold(self._wanted)
            else:
                self._fall_silent()

    def hold(self, measured: np.ndarray) -> None:
        with self._lock:
            if self._sent is not None and np.abs(measured - self._sent).max() > HOLD_TOLERANCE:
                self._go_to(measured)

    def is_finished(self) -> bool:
        return self._repeats_left == 0

    def cycle(self) -> np.ndarray | None:
        """The position to publish now, or None."""
        with self._lock:
            self._notice_stall()
            self._cycled_at = self._local_time()
            if self._wanted is None or self._sent is None:
                return None
            is_restrained = np.abs(self._wanted - self._sent).max() > MAX_STEP
            self._restrained_cycles = self._restrained_cycles + 1 if is_restrained else 0
            if not is_restrained and self._window is not None:
                self._wanted = self._player.update(self._sent, self._scaling, CYCLE)
            if self._repeats_left > 0 or not np.array_equal(self._wanted, self._sent):
                q = _toward(self._sent, self._within_reach(self._wanted, self._sent), MAX_STEP)
                if not np.array_equal(q, self._sent):
                    self._sent = q
                    self._repeats_left = _REPEATS
                if self._window is None:
                    self._wanted = q  # In a break, what has been drawn back stays back.
            if self._repeats_left == 0:
                return None
            self._repeats_left -= 1
            return self._sent

    def _within_reach(self, wanted: np.ndarray, sent: np.ndarray) -> np.ndarray:
        """As much of the way from the arm to `wanted` as its servos' lag explains.

        A robot that is not getting our messages slows down, and this then draws the commands back to it. So the
        first message that reaches it again is no jump.
        """
        robot = self._read_robot()
        if robot is None or not np.abs(robot.velocities).max() < _MAX_PLAUSIBLE_SPEED:
            return wanted
        self._learn_lag(robot, sent)
        lead = wanted - robot.positions
        lag = self._lag * np.maximum(robot.velocities * np.sign(lead), 0.0)
        excess = (np.abs(lead) / (lag + 0.5 * self._settings.max_following_error)).max()
        return robot.positions + lead / excess if excess > 1.0 else wanted

    def _learn_lag(self, robot: RobotMotion, sent: np.ndarray) -> None:
        joint = np.abs(robot.velocities).argmax()
        is_new = robot.positions[joint] != self._last_seen
        self._last_seen = robot.positions[joint]
        if is_new and abs(robot.velocities[joint]) > _LAG_SHOWS_ABOVE:
            seen = (sent[joint] - robot.positions[joint]) / robot.velocities[joint]
            allowed = min(max(_LAG_MARGIN * seen, _MIN_LAG), _MAX_LAG)
            self._lag += _LAG_LEARNING_RATE * (allowed - self._lag)

    def _notice_stall(self) -> None:
        is_moving = self._window is not None and not self._window.is_at_rest()
        if is_moving and self._local_time() - self._cycled_at > _MAX_STALL:
            self._fall_silent()

    def _go_to(self, q: np.ndarray) -> None:
        self._player.hold(q)
        self._wanted = q
        self._repeats_left = _REPEATS
        self._sent = q

    def _fall_silent(self) -> None:
        if self._sent is not None:
            self._player.hold(self._sent)
        self._wanted = None
        self._repeats_left = 0
        self._restrained_cycles = 0


def _toward(start: np.ndarray, end: np.ndarray, largest_step: float) -> np.ndarray:
    distance = np.abs(end - start).max()
    return end if distance <= largest_step else start + (end - start) * (largest_step / distance)

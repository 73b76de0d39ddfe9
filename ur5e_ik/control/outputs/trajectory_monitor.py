"""Follows where a joint trajectory controller is in the piece that we sent it.

The played time is the nominal time of the point that it commands. That is reckoned from the clock and the speed
scaling, and corrected by the controller's own reports where there are any.
"""

import math
import statistics
from collections import deque
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ur5e_ik.control.outputs.output import Slider
from ur5e_ik.control.outputs.remote_clock import RemoteClock
from ur5e_ik.control.outputs.stream_player import HOLD_TOLERANCE
from ur5e_ik.control.outputs.trajectory_window import TrajectoryWindow
from ur5e_ik.settings import Settings

MAX_MISMATCH = 0.008  # rad from a piece, within which a position counts as on it
_MAX_VELOCITY_MISMATCH = 0.02  # rad/s
_MAX_SPEED_JUMP = 0.3  # rad/s by which a piece that is sent again may speed the arm up
_MAX_STEP_BACK = 0.05  # rad along a piece
_MAX_SLIP = 0.012  # s by which the controller may fall behind a piece that it has
_REPORT_DELAY = 0.006  # s from a piece's expected arrival until the reports are of it
_LOSS_SECONDS = 0.1  # from then until its loss would have shown
_SAME_START = 1e-5  # s
_SCALING_NOISE = 0.004
_CYCLE_SAMPLES = 25
_CYCLE_NOISE = 0.05  # of a cycle


class TrajectoryState(NamedTuple):
    """From control_msgs/JointTrajectoryControllerState, with the joints in our order.

    Its `speed_scaling_factor` is of no use: the UR driver's scaled controller leaves that at 1.
    """

    stamp: float  # s, on the controller's clock
    positions: np.ndarray  # `output`: what it commanded
    velocities: np.ndarray  # `reference`: one cycle before that, and unscaled
    scaled_time: float  # `reference`: s on the trajectory's own clock
    unscaled_time: float  # `feedback`: s since the trajectory's start


class Finding(Enum):
    """What a report shows of the piece that was last sent."""

    PLAYING = auto()  # or nothing shows otherwise
    LOST = auto()  # it is still playing the one before, so send it again
    BRAKED = auto()  # likewise, but the arm has slowed too much to take it up again
    ABANDONED = auto()  # it left the piece half-way
    REPLACED = auto()  # the piece was over, and another client has sent one


class TrajectoryMonitor:
    """`piece` is what the controller plays, or None if that is not ours. Times are in s, on its own `clock`."""

    def __init__(self, settings: Settings, local_time: Callable[[], float]) -> None:
        self.clock = RemoteClock(local_time)
        self.piece: TrajectoryWindow | None = None
        self.state: TrajectoryState | None = None  # the newest, unless reports have stopped
        self.is_active: bool | None = None  # None if it has never reported
        self.scaling = 1.0
        self.cycle = 1.0 / settings.driver_rate
        self.played = 0.0
        self.time = 0.0  # to which `played` has been reckoned

        self._max_silent_ticks = settings.feedback_timeout * settings.rate
        self._silent_ticks = 0
        self._older_state: TrajectoryState | None = None
        self._cycles: deque[float] = deque(maxlen=_CYCLE_SAMPLES)
        self._slider = 1.0
        self._arrival = 0.0  # of the piece, as expected
        self._reported_played = 0.0
        self._slip = 0.0  # nominal seconds that the controller has fallen behind the piece

    def receive(self, state: TrajectoryState, age: float) -> None:
        """A state that arrived `age` seconds ago. Give the last two on each tick, which show the scaling and cycle."""
        self.receive_stamp(state.stamp, age)
        self._older_state = self.state
        self.state = state
        self.is_active = True
        self._silent_ticks = 0

    def receive_stamp(self, stamp: float, age: float) -> None:
        """Of any message from the controller's computer."""
        jump = self.clock.observe(stamp, age)
        self.time += jump
        self._arrival += jump

    def expect(self, piece: TrajectoryWindow, played: float, arrival: float) -> None:
        """This piece has been sent, and its point `played` should be commanded at `arrival`."""
        self.piece = piece
        self.played = played
        self.time = arrival
        self._arrival = arrival
        self._reported_played = min(self._reported_played, played)
        self._slip = 0.0

    def update(self, slider: Slider) -> Finding:
        """Bring everything up to now. Call it once a tick."""
        now = self.clock.now()
        is_new = self._silent_ticks == 0
        self._silent_ticks += 1
        if self.state is not None and self._silent_ticks > self._max_silent_ticks:
            self.state = None
            self.is_active = False
        state = self.state if is_new else None

        self._update_scaling(state, slider, now)
        finding = Finding.PLAYING
        if state is not None:
            self._update_cycle(state)
        if state is not None and self.piece is not None and state.stamp >= self._arrival + _REPORT_DELAY:
            finding = self._compare(self.piece, state)
        if finding in (Finding.ABANDONED, Finding.REPLACED):
            self.piece = None
        self.reckon_to(now)
        return finding

    def reckon_to(self, time: float) -> None:
        self.played = self.played_at(time)
        self.time = time

    def played_at(self, time: float) -> float:
        return self.played + self.scaling * (time - self.time)

    def first_cycle_after(self, time: float) -> float:
        if self.state is None:
            return time
        return self.state.stamp + self.cycle * math.ceil((time - self.state.stamp) / self.cycle)

    def is_moving(self) -> bool:
        """Whether the controller has motion left to play, ours or another client's."""
        state = self.state
        if state is not None and state.stamp > self._arrival and state.velocities.any():
            return True
        if state is not None and self.scaling > 0.0 and state.stamp > self._arrival + _LOSS_SECONDS:
            return False
        return self.piece is not None and self.piece.moves_after(self.played)

    def held(self) -> np.ndarray | None:
        """The joints that it commands."""
        if self.state is not None:
            return self.state.positions
        return None if self.piece is None else self.piece.position(self.played)

    def _update_scaling(self, state: TrajectoryState | None, slider: Slider, now: float) -> None:
        measured = None if state is None or self._older_state is None else _scaling_between(self._older_state, state)
        if state is not None and measured is not None:
            # The slider's topic is exact, but it comes later, and not every controller obeys it.
            self.reckon_to(state.stamp)
            likely = (slider.scaling, self.scaling, 1.0, 0.0)
            self.scaling = next((known for known in likely if abs(known - measured) < _SCALING_NOISE), measured)
        elif slider.scaling != self._slider:
            self.reckon_to(now - slider.age)
            self.scaling = slider.scaling
        self._slider = slider.scaling

    def _update_cycle(self, state: TrajectoryState) -> None:
        if self._older_state is None or not 0.0 < state.stamp - self._older_state.stamp < 1.0:
            return
        self._cycles.append(state.stamp - self._older_state.stamp)
        usual = statistics.median_low(self._cycles)
        if abs(usual - self.cycle) > _CYCLE_NOISE * self.cycle:
            self.cycle = 1.0 / round(1.0 / usual)

    def _compare(self, piece: TrajectoryWindow, state: TrajectoryState) -> Finding:
        """Correct the played time by where on the piece the reported command lies."""
        expected = self.played_at(state.stamp)
        earlier = self._reported_played
        self.played, miss = piece.locate(state.positions, expected)
        self.time = state.stamp
        self._reported_played = self.played
        self._slip += expected - self.played

        velocities = piece.velocity(self.played - self.cycle)
        has_other_velocity = np.abs(velocities - state.velocities).max() > _MAX_VELOCITY_MISMATCH
        is_over = not piece.moves_after(self.played - self.cycle) and state.stamp > self._arrival + _LOSS_SECONDS
        if is_over and (has_other_velocity or miss > HOLD_TOLERANCE):
            return Finding.REPLACED
        # Beyond its path tolerance, the controller gives up and holds the measured joints, which lie on our path.
        has_gone_back = (
            self.played < earlier and np.abs(piece.position(earlier) - state.positions).max() > _MAX_STEP_BACK
        )
        if miss > MAX_MISMATCH or has_gone_back:
            return Finding.ABANDONED
        if has_other_velocity or self._slip > _MAX_SLIP * self.scaling:
            speed_jump = (np.abs(velocities) - np.abs(state.velocities)).max()
            return Finding.BRAKED if speed_jump > _MAX_SPEED_JUMP else Finding.LOST
        return Finding.PLAYING


def _scaling_between(older: TrajectoryState, newer: TrajectoryState) -> float | None:
    """How fast the trajectory's clock ran, from 0 to 1. None unless both states are of one trajectory."""
    seconds = newer.unscaled_time - older.unscaled_time
    if not (seconds > 0.0 and abs(newer.stamp - older.stamp - seconds) < _SAME_START):
        return None
    return min(max((newer.scaled_time - older.scaled_time) / seconds, 0.0), 1.0)

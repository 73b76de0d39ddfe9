"""Follows where a joint trajectory controller is in the trajectory that we sent it.

The played time is the nominal time of the point that the controller commands. It is predicted from the clock and the
speed scaling, and corrected by the controller's own reports where there are any.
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
from ur5e_ik.safety.watchdog import Freshness, Watchdog
from ur5e_ik.settings import Settings

# For judging a report against the trajectory.
MAX_MISMATCH = 0.008  # rad from a trajectory, within which a position counts as on it
_MAX_VELOCITY_MISMATCH = 0.02  # rad/s
_MAX_SPEED_JUMP = 0.3  # rad/s by which a trajectory that is sent again may speed the arm up
_MAX_STEP_BACK = 0.05  # rad along a trajectory
_MAX_SLIP = 0.012  # s by which the controller may fall behind a trajectory that it has
_REPORT_DELAY = 0.006  # s from a trajectory's expected arrival until the reports are of it
_LOSS_SECONDS = 0.1  # from that arrival until its loss would have shown

# For measuring the speed scaling and the cycle from two reports.
_START_TOLERANCE = 1e-5  # s; trajectories that started closer together are the same one
_SCALING_NOISE = 0.004
_MAX_CYCLE = 1.0  # s; a longer time between reports is a gap
_CYCLE_SAMPLES = 25
_CYCLE_NOISE = 0.05  # fraction of a cycle


class TrajectoryState(NamedTuple):
    """One report of the controller, from control_msgs/JointTrajectoryControllerState, with the joints in our order.

    That message's `speed_scaling_factor` is of no use: the UR driver's scaled controller leaves it at 1.
    """

    stamp: float  # s, on the controller's clock
    positions: np.ndarray  # `output`: what it commanded, rad
    velocities: np.ndarray  # `reference`: one cycle before that, and unscaled; rad/s
    scaled_time: float  # `reference`: s on the trajectory's own clock
    unscaled_time: float  # `feedback`: s since the trajectory's start


class Finding(Enum):
    """What a report shows of the trajectory that was last sent."""

    PLAYING = auto()  # the controller plays it, or nothing shows otherwise
    LOST = auto()  # the controller still plays the one before, so it must be sent again
    BRAKED = auto()  # likewise, but the arm has slowed too much to take it up again
    ABANDONED = auto()  # the controller left it half-way
    REPLACED = auto()  # it was over, and another client has sent one


class TrajectoryMonitor:
    """An observer of a joint trajectory controller: what it plays, how far it has got, and how fast it goes.

    Times are in s on the controller's `clock`, except for played times, which are nominal.
    """

    def __init__(self, settings: Settings, local_time: Callable[[], float]) -> None:
        self.clock = RemoteClock(local_time)
        self.trajectory: TrajectoryWindow | None = None  # what the controller plays; None if that is not ours
        self.state: TrajectoryState | None = None  # the newest report, unless reports have stopped
        self.is_active: bool | None = None  # None if it has never reported
        self.scaling = 1.0  # the speed scaling that it applies
        self.cycle = 1.0 / settings.driver_rate  # its period
        self.played_time = 0.0
        self.estimated_at = 0.0  # the time for which `played_time` holds

        self._watchdog = Watchdog(settings.feedback_timeout * settings.rate)
        self._older_state: TrajectoryState | None = None  # the report before `state`
        self._report_intervals: deque[float] = deque(maxlen=_CYCLE_SAMPLES)
        self._slider_scaling = 1.0  # at the last tick
        self._arrival = 0.0  # when `trajectory` was expected to reach the controller
        self._reported_played_time = 0.0  # by the last report that was judged
        self._slip = 0.0  # nominal s that the controller has fallen behind since the arrival

    def receive(self, state: TrajectoryState, age: float) -> None:
        """Take a report that arrived `age` seconds ago.

        Give the last two on each tick: together they show the speed scaling and the cycle.
        """
        self.receive_stamp(state.stamp, age)
        self._older_state = self.state
        self.state = state
        self.is_active = True
        self._watchdog.feed()

    def receive_stamp(self, stamp: float, age: float) -> None:
        """Set the clock by the stamp of any message from the controller's computer."""
        jump = self.clock.observe(stamp, age)
        self.estimated_at += jump
        self._arrival += jump

    def expect(self, trajectory: TrajectoryWindow, played_time: float, arrival: float) -> None:
        """Note that this trajectory has been sent, and its point at `played_time` should be commanded at `arrival`."""
        self.trajectory = trajectory
        self.played_time = played_time
        self.estimated_at = arrival
        self._arrival = arrival
        self._reported_played_time = min(self._reported_played_time, played_time)
        self._slip = 0.0

    def update(self, slider: Slider) -> Finding:
        """Bring every estimate up to the present. Call it once a tick."""
        now = self.clock.now()
        new_state = self._take_new_state()
        self._update_scaling(new_state, slider, now)
        finding = Finding.PLAYING
        if new_state is not None:
            self._update_cycle(new_state)
            if self.trajectory is not None and new_state.stamp >= self._arrival + _REPORT_DELAY:
                finding = self._judge_report(self.trajectory, new_state)
        if finding in (Finding.ABANDONED, Finding.REPLACED):
            self.trajectory = None
        self.advance_to(now)
        return finding

    def advance_to(self, time: float) -> None:
        """Move the estimate of the played time to `time`, at the present speed scaling."""
        self.played_time = self.played_time_at(time)
        self.estimated_at = time

    def played_time_at(self, time: float) -> float:
        return self.played_time + self.scaling * (time - self.estimated_at)

    def first_cycle_after(self, time: float) -> float:
        """When the controller next runs. Without reports its phase is not known, and this is `time` itself."""
        if self.state is None:
            return time
        cycles = math.ceil((time - self.state.stamp) / self.cycle)
        return self.state.stamp + self.cycle * cycles

    def is_moving(self) -> bool:
        """Whether the controller has motion left to play, ours or another client's."""
        state = self.state
        if state is not None:
            if state.stamp > self._arrival and state.velocities.any():
                return True
            # It reports no velocity, though it is not paused, and has had time to begin our trajectory.
            if self.scaling > 0.0 and state.stamp > self._arrival + _LOSS_SECONDS:
                return False
        return self.trajectory is not None and self.trajectory.moves_after(self.played_time)

    def commanded_positions(self) -> np.ndarray | None:
        """The joints that the controller commands, as reported or else as predicted. None if neither is known."""
        if self.state is not None:
            return self.state.positions
        if self.trajectory is not None:
            return self.trajectory.position(self.played_time)
        return None

    def _take_new_state(self) -> TrajectoryState | None:
        """The newest report, if it came since the last tick. A long silence means that the controller is inactive."""
        freshness = self._watchdog.tick()
        if self.state is not None and freshness is Freshness.STALE:
            self.state = None
            self.is_active = False
        return self.state if freshness is Freshness.NEW else None

    def _update_scaling(self, state: TrajectoryState | None, slider: Slider, now: float) -> None:
        """Prefer what the reports show. The slider's topic is exact, but later, and not every controller obeys it."""
        measured = None
        if state is not None and self._older_state is not None:
            measured = _scaling_between(self._older_state, state)
        if state is not None and measured is not None:
            self.advance_to(state.stamp)
            self.scaling = _snap(measured, (slider.scaling, self.scaling, 1.0, 0.0))
        elif slider.scaling != self._slider_scaling:
            self.advance_to(now - slider.age)
            self.scaling = slider.scaling
        self._slider_scaling = slider.scaling

    def _update_cycle(self, state: TrajectoryState) -> None:
        """Take the controller's period from the median time between its reports, at a whole number of Hz."""
        if self._older_state is None:
            return
        interval = state.stamp - self._older_state.stamp
        if not 0.0 < interval < _MAX_CYCLE:
            return
        self._report_intervals.append(interval)
        median = statistics.median_low(self._report_intervals)
        if abs(median - self.cycle) > _CYCLE_NOISE * self.cycle:
            self.cycle = 1.0 / round(1.0 / median)

    def _judge_report(self, trajectory: TrajectoryWindow, state: TrajectoryState) -> Finding:
        """Compare a report with the trajectory that the controller should be playing."""
        earlier_played_time = self._reported_played_time
        mismatch = self._correct_played_time(trajectory, state)
        reference_time = self.played_time - self.cycle  # to which the reported velocities belong
        expected_velocities = trajectory.velocity(reference_time)
        has_other_velocity = np.abs(expected_velocities - state.velocities).max() > _MAX_VELOCITY_MISMATCH

        is_over = not trajectory.moves_after(reference_time) and state.stamp > self._arrival + _LOSS_SECONDS
        if is_over and (has_other_velocity or mismatch > HOLD_TOLERANCE):
            return Finding.REPLACED
        if mismatch > MAX_MISMATCH:
            return Finding.ABANDONED
        if self.played_time < earlier_played_time:
            # Beyond its path tolerance, the controller gives up and holds the measured joints, which lie on our path.
            step_back = np.abs(trajectory.position(earlier_played_time) - state.positions).max()
            if step_back > _MAX_STEP_BACK:
                return Finding.ABANDONED
        if has_other_velocity or self._slip > _MAX_SLIP * self.scaling:
            speed_jump = (np.abs(expected_velocities) - np.abs(state.velocities)).max()
            return Finding.BRAKED if speed_jump > _MAX_SPEED_JUMP else Finding.LOST
        return Finding.PLAYING

    def _correct_played_time(self, trajectory: TrajectoryWindow, state: TrajectoryState) -> float:
        """Project the reported command onto the trajectory. Returns its distance from there, in rad."""
        predicted = self.played_time_at(state.stamp)
        projection = trajectory.project(state.positions, predicted)
        self.played_time = projection.time
        self.estimated_at = state.stamp
        self._reported_played_time = projection.time
        self._slip += predicted - projection.time
        return projection.distance


def _scaling_between(older: TrajectoryState, newer: TrajectoryState) -> float | None:
    """How fast the trajectory's clock ran, from 0 to 1. None unless both reports are of one trajectory."""
    seconds = newer.unscaled_time - older.unscaled_time
    has_same_start = abs(newer.stamp - older.stamp - seconds) < _START_TOLERANCE
    if not (seconds > 0.0 and has_same_start):
        return None
    scaling = (newer.scaled_time - older.scaled_time) / seconds
    return min(max(scaling, 0.0), 1.0)


def _snap(measured: float, likely_scalings: tuple[float, ...]) -> float:
    """The first likely scaling from which the measured one differs only by noise, or else the measured one."""
    for scaling in likely_scalings:
        if abs(scaling - measured) < _SCALING_NOISE:
            return scaling
    return measured

"""Steps the controller at the pace at which the robot plays its commands.

The robot's controller owns the clock. Each command is made just before the one before it is played out, so the
hardware's commands do not depend on when a message arrives. The window also holds a preview of the commands to come:
exact for a planned move, and a guess for a stream. The robot plays on through a late tick, and the controller then
catches up with it.
"""

import dataclasses
from collections import deque
from typing import NamedTuple

import numpy as np

from ur5e_ik.control.controller import Controller
from ur5e_ik.control.outputs.output import RETRY_DELAY, Output, Progress, Slider
from ur5e_ik.control.outputs.window import Window
from ur5e_ik.safety.robot_monitor import RobotState

# Once the robot is this far into the stop, a new command no longer fits, and the stop is played to its end.
_MAX_LATENESS = 0.02  # s
_MAX_WAIT = 1.0  # nominal s; a controller that takes longer to play one command is stuck, and gets a new start
_HISTORY_SECONDS = 0.3
_MIN_HISTORY = 8  # commands
_DELIVERY_SECONDS = 0.002
_REPLACEABLE_FRACTION = 0.5  # of a previewed row that the robot may have played, and a new command still replace
_MAX_TICK_DELAY = 1.25  # periods


class _Command(NamedTuple):
    nominal_time: float  # s
    scaling: float
    positions: np.ndarray


class Pacer:
    """Between a `Controller` and an `Output`. It has no clock or I/O of its own."""

    def __init__(self, controller: Controller, output: Output) -> None:
        self._controller = controller
        self._output = output
        self._period = controller.cell.limits.period
        self._lead = controller.settings.jitter_buffer
        length = max(round((_HISTORY_SECONDS + self._lead) / self._period), _MIN_HISTORY)
        self._history: deque[_Command] = deque(maxlen=length)
        self._newest = 0
        self._waited = 0.0  # nominal seconds since the last command
        self._window: Window | None = None  # the last one sent; None during a break

    def tick(self, report: RobotState, slider: Slider, progress: Progress, interval: float) -> float:
        """Issue a command if one is due. Returns the seconds until the next tick is due, which may be past.

        `progress` is the output's, and `interval` the seconds since the last tick.
        """
        controller = self._controller
        speed_scale = min(slider.scaling, progress.scaling)
        self._waited = (
            self._waited + min(interval, self._period) * progress.scaling if self._window is not None else 0.0
        )
        is_interrupted = progress.is_interrupted or self._waited > _MAX_WAIT
        if self._window is not None and progress.cursor is not None and speed_scale > 0.0 and not is_interrupted:
            is_interrupted = not self._catch_up(self._window, progress)
        report = dataclasses.replace(
            report,
            controller_problem=report.controller_problem or progress.problem,
            interrupted=is_interrupted,
            held=progress.held,
            has_scaling=slider.is_known,
        )
        controller.observe(report, speed_scale, interval)

        if not controller.is_engaged():
            self._tick_in_break(is_paused=speed_scale == 0.0 and report.program_running is not False)
            return self._period
        if self._window is None:
            self._begin(progress.scaling)
            return self._period
        if progress.cursor is None:
            return RETRY_DELAY * self._period
        has_caught_up = self._newest > self._window.newest
        if has_caught_up or self._seconds_ahead(self._window, progress) <= self._lead + 0.5 * self._period:
            self._issue(progress.scaling)
        else:
            controller.skip()
        delay = self._seconds_ahead(self._window, progress) - self._lead
        return min(delay, _MAX_TICK_DELAY * self._period)

    def _catch_up(self, window: Window, progress: Progress) -> bool:
        """Issue the previewed commands that the robot has begun. False if it is too far into the stop to go on."""
        assert progress.cursor is not None
        times = window.play_times(progress.scaling, self._output.max_rate)
        arrival = np.interp(progress.cursor, window.numbers, times) + _DELIVERY_SECONDS
        cursor = np.interp(arrival, times, window.numbers)
        # The next command may replace a row that has just been begun, unless a new scaling gives it another length.
        begun = cursor - _REPLACEABLE_FRACTION if progress.scaling == window.scalings[-1] else cursor
        while self._newest < min(begun, progress.stop_begins, window.stop_begins):
            self._controller.catch_up()
            self._record(self._history[-1].scaling)
        return bool((cursor - self._newest) * self._period <= _MAX_LATENESS)

    def _seconds_ahead(self, window: Window, progress: Progress) -> float:
        """Until the robot has played the newest command."""
        times = window.play_times(progress.scaling, self._output.max_rate)
        now, then = np.interp([progress.cursor, self._newest], window.numbers, times)
        return float(then - now)

    def _tick_in_break(self, is_paused: bool) -> None:
        """A tick of a break. Goals can still end in it."""
        self._window = None
        self._output.interrupt(is_paused)
        self._controller.advance()
        feedback = self._controller.feedback
        if is_paused and feedback is not None and feedback.joints is not None and feedback.is_still():
            self._output.hold(feedback.joints)

    def _begin(self, scaling: float) -> None:
        self._newest = 0
        self._history.clear()
        self._history.append(_Command(0.0, scaling, self._controller.governor.q))
        no_rows = np.empty((0, len(self._controller.governor.q)))
        self._window = self._make_window(no_rows, no_rows)
        self._output.begin(self._window)

    def _issue(self, scaling: float) -> None:
        controller = self._controller
        # The robot's controller applied the new scaling at once, so the arm already moves at that speed.
        rate = min(scaling / self._history[-1].scaling, self._output.max_rate)
        if rate != 1.0:
            controller.retime(rate)
        controller.advance()
        self._record(scaling)
        self._window = self._make_window(*controller.preview(self._output.preview_seconds(scaling)))
        self._output.send(self._window)

    def _record(self, scaling: float) -> None:
        nominal_time = self._history[-1].nominal_time + self._period * scaling
        self._history.append(_Command(nominal_time, scaling, self._controller.governor.q))
        self._newest += 1
        self._waited = 0.0

    def _make_window(self, previewed: np.ndarray, stop: np.ndarray) -> Window:
        times, scalings, positions = zip(*self._history, strict=True)
        ahead = np.arange(1, len(previewed) + len(stop) + 1)
        return Window(
            period=self._period,
            newest=self._newest,
            stop_begins=self._newest + len(previewed),
            numbers=np.arange(self._newest + 1 - len(times), self._newest + 1 + len(ahead)),
            nominal_times=np.concatenate([times, times[-1] + ahead * self._period * scalings[-1]]),
            scalings=np.concatenate([scalings, np.full(len(ahead), scalings[-1])]),
            positions=np.concatenate([positions, previewed, stop]),
        )

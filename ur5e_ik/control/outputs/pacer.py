"""Steps the controller at the pace at which the robot plays its commands.

The robot's controller owns the clock. Each command is made just before the one before it is played out, so the
hardware's commands do not depend on when a message arrives. The window also holds a preview of the commands to come:
exact for a planned move, and a guess for a stream. The robot plays on through a late tick, and the controller then
catches up with it.
"""

import numpy as np

from ur5e_ik.control.arbiter import Arbiter
from ur5e_ik.control.outputs.output import RETRY_DELAY, Output, Progress, Slider
from ur5e_ik.control.outputs.window import CommandHistory, Window
from ur5e_ik.control.sources.command_source import CommandSource, Preview
from ur5e_ik.safety.robot_monitor import RobotState

# Once the robot is this far into the stop, a new command no longer fits, and the stop is played to its end.
_MAX_LATENESS = 0.02  # s
_MAX_WAIT = 1.0  # nominal s; a controller that takes longer to play one command is stuck, and gets a new start
_HISTORY_SECONDS = 0.3
_MIN_HISTORY = 8  # commands
_DELIVERY_SECONDS = 0.002
# How much of a preview the robot may have played, and a new command still replace: the longer of these. Without the
# second, a tick at 500 Hz that merely took long to read its inputs would give up its successor.
_REPLACEABLE_FRACTION = 0.5  # of a row
_REPLACEABLE_SECONDS = 0.003
_MAX_TICK_DELAY = 1.25  # periods


class Pacer:
    """Ticks a `Controller`'s arbiter for a robot, and passes its commands to an `Output`. It has no clock or I/O."""

    def __init__(self, arbiter: Arbiter, output: Output) -> None:
        self._arbiter = arbiter
        self._governors = arbiter.governors
        self._output = output
        self._period = arbiter.workcell.limits.period
        self._replaceable_rows = max(_REPLACEABLE_FRACTION, _REPLACEABLE_SECONDS / self._period)
        self._lead = arbiter.workcell.settings.jitter_buffer  # s by which each command is early
        length = max(round((_HISTORY_SECONDS + self._lead) / self._period), _MIN_HISTORY)
        self._history = CommandHistory(length, len(arbiter.commanded_joints()), self._period)
        self._waited = 0.0  # nominal seconds since the last command
        self._window: Window | None = None  # the last one sent; None during a break
        self._previewed_source = arbiter.driver()  # whose commands that window previews

    def tick(self, report: RobotState, slider: Slider, progress: Progress, interval: float) -> float:
        """Issue a command if one is due. Returns the seconds until the next tick is due, which may be past.

        `progress` is the output's, and `interval` the seconds since the last tick.
        """
        scaling = min(slider.scaling, progress.scaling)
        speed_scale = min(scaling, 1.0) if scaling >= 0.0 else 0.0  # NaN pauses
        is_paused = speed_scale == 0.0
        report = report._replace(
            controller_problem=report.controller_problem or progress.problem,
            interrupted=not self._keeps_up_with(progress, is_paused, interval),
            held=progress.held,
            has_scaling=slider.is_known,
        )
        self._arbiter.begin_tick(report, speed_scale, is_paused, interval or self._period)

        if not self._arbiter.link.is_sending:
            self._tick_in_break(is_paused and report.program_running is not False)
            return self._period
        if self._window is None:
            self._begin(progress.scaling)
            return self._period
        if progress.cursor is None:
            return RETRY_DELAY * self._period
        has_caught_up = self._history.newest > self._window.newest
        if has_caught_up or self._seconds_ahead(self._window, progress) <= self._lead + 0.5 * self._period:
            self._issue(progress.scaling)
        else:
            self._arbiter.driver().skip()
        delay = self._seconds_ahead(self._window, progress) - self._lead
        return min(delay, _MAX_TICK_DELAY * self._period)

    def _keeps_up_with(self, progress: Progress, is_paused: bool, interval: float) -> bool:
        """Catch up with what the robot has played. False if it has left our commands, or is stuck on one."""
        if self._window is None:
            self._waited = 0.0
        else:
            self._waited += min(interval, self._period) * progress.scaling
        if progress.is_interrupted or self._waited > _MAX_WAIT:
            return False
        if self._window is None or progress.cursor is None or is_paused:
            return True
        return self._catch_up(self._window, progress)

    def _catch_up(self, window: Window, progress: Progress) -> bool:
        """Issue the previewed commands that the robot has begun. False if it is too far into the stop to go on."""
        assert progress.cursor is not None
        cursor = window.cursor_after(_DELIVERY_SECONDS, progress.cursor, progress.scaling, self._output.max_rate)
        # The next command may replace a row that has just been begun, unless a new scaling gives it another length.
        begun = cursor - self._replaceable_rows if progress.scaling == window.scalings[-1] else cursor
        while self._history.newest < min(begun, progress.stop_begins, window.stop_begins):
            self._previewed_source.catch_up(self._arbiter.speed_scale)
            self._record(self._governors.real.q, self._history.scaling)
        return bool((cursor - self._history.newest) * self._period <= _MAX_LATENESS)

    def _seconds_ahead(self, window: Window, progress: Progress) -> float:
        """The seconds until the robot has played the newest command."""
        assert progress.cursor is not None
        return window.seconds_until(self._history.newest, progress.cursor, progress.scaling, self._output.max_rate)

    def _tick_in_break(self, is_paused: bool) -> None:
        """A tick in which nothing is sent. The source is still stepped, so that goals can end."""
        self._window = None
        self._output.interrupt(is_paused)
        self._arbiter.choose_source().step(self._arbiter.tick)
        monitor = self._arbiter.link.monitor
        if not is_paused or monitor is None or monitor.joints is None:
            return
        if monitor.is_still() and not monitor.is_in_doubt():
            self._output.hold(monitor.joints)

    def _begin(self, scaling: float) -> None:
        """End a break, with a window that holds the arm where it is."""
        q = self._governors.real.q
        self._history.begin(q, scaling)
        no_rows = np.empty((0, len(q)))
        self._window = self._history.window(no_rows, no_rows)
        self._output.begin(self._window)

    def _issue(self, scaling: float) -> None:
        """Make the next command, and send it with a preview of those after it."""
        # The robot's controller applied the new scaling at once, so the arm already moves at that speed.
        rate = min(scaling / self._history.scaling, self._output.max_rate)
        if rate != 1.0:
            self._arbiter.driver().retime(rate)
        source = self._arbiter.choose_source()
        command = source.step(self._arbiter.tick)
        self._record(command.joints, scaling)
        self._previewed_source = source
        self._window = self._history.window(*self._preview(source, scaling))
        self._output.send(self._window)

    def _preview(self, source: CommandSource, scaling: float) -> Preview:
        """The source's own, or else just the governor's stop."""
        preview = source.preview(self._output.preview_seconds(scaling))
        if preview is not None:
            return preview
        stop = self._governors.real.stop_rows()
        return Preview(stop[:0], stop)

    def _record(self, joints: np.ndarray, scaling: float) -> None:
        self._arbiter.link.commanded()
        self._history.add(joints, scaling)
        self._waited = 0.0

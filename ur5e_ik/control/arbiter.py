"""The arbiter: which command source drives the arm on each tick, and the rules for faults, stops and shutdown."""

import copy
from collections.abc import Sequence

import numpy as np

from ur5e_ik.control.active_workcell import ActiveWorkcell
from ur5e_ik.control.cloud_watchdog import CloudWatchdog
from ur5e_ik.control.command_stage import CommandStage
from ur5e_ik.control.controller_status import ControllerSnapshot, Notices
from ur5e_ik.control.governors import Governors
from ur5e_ik.control.outcomes import PREEMPTED
from ur5e_ik.control.robot_link import LinkUpdate, RobotLink, monitor_for
from ur5e_ik.control.sources.command_source import CommandSource, Tick
from ur5e_ik.control.sources.move_executor import MoveExecutor
from ur5e_ik.errors import Code, ConfigError, MoveError
from ur5e_ik.motion.actions import SetTool
from ur5e_ik.safety.command import Command
from ur5e_ik.safety.late_ticks import LateTicks
from ur5e_ik.safety.robot_monitor import RobotState
from ur5e_ik.scene.tools import Tool
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings
from ur5e_ik.status import SHUTTING_DOWN, Condition, Outcome

_MOVED_BY_OTHERS = Outcome(Code.ROBOT_FAULT, "something else moved the arm")
_TOOL_CHANGED = Outcome(Code.PREEMPTED, "the tool was changed")
_SETTLED_SHARE = 0.1  # of goal_tolerance
_HAS_A_MOVE = Outcome(Code.PREEMPTED, "refused, since setpoints are ignored until the move ends")
_BAD_INPUT_SECONDS = 2.0  # for which the status tells of an input that was dropped
_NO_NOTICES = Notices()


class Arbiter:
    """Goals come first, and then the `other_sources` in their order. The last of those brakes when none is busy.

    A tick is `begin_tick`, then `choose_source().step(arbiter.tick)`, then `link.commanded`. The `stage` between
    the sources and the governor does nothing, until `use_stage`.
    """

    def __init__(
        self, cell: Workcell, governors: Governors, executor: MoveExecutor, other_sources: Sequence[CommandSource]
    ) -> None:
        self.governors = governors
        self.stage = CommandStage()
        self._executor = executor
        self._sources = (executor, *other_sources)
        self.workcell = ActiveWorkcell(cell, governors, self._sources, self.stage)
        self.link = RobotLink(governors)
        self.late_ticks = LateTicks(cell.limits.period)
        self.cloud_watchdog = CloudWatchdog()
        self.speed_scale = 1.0  # from 0 to 1, for this tick
        self.tick = Tick(1.0, True)  # what the chosen source is told
        self.is_shutting_down = False
        self.stop_count = 0  # how often the arm has been taken from the setpoints
        self._is_overruling = False
        self._has_ignored_setpoint = False
        self._hold: Condition | None = None  # why the arm may not move, as with a speed override of 0
        self._bad_input = ""
        self._bad_input_ticks = 0

    def use_stage(self, stage: CommandStage) -> None:
        """Put a stage in place of the one that does nothing."""
        self.stage = stage
        self.workcell.stage = stage

    def takes_setpoints(self) -> bool:
        """False while a goal is planned or runs, during a fault, if the stage refuses them, and once shutting down."""
        return self.setpoint_refusal() is None

    def setpoint_refusal(self) -> Outcome | None:
        """Why it takes no setpoints, if so."""
        return self._refusal() or (_HAS_A_MOVE if self._executor.is_busy() else self.stage.setpoint_refusal())

    def check_takes_goals(self) -> None:
        """Raises MoveError during a fault, and once shutting down."""
        refusal = self._refusal()
        if refusal is not None:
            raise MoveError(*refusal)

    def note_ignored_setpoint(self) -> None:
        """One has come while none is taken. The status says so until they are taken again."""
        self._has_ignored_setpoint = True

    def report_bad_input(self, message: str) -> None:
        """Show in the status, for a while, that an input was dropped."""
        self._bad_input = message
        self._bad_input_ticks = round(_BAD_INPUT_SECONDS * self.workcell.settings.rate)

    def stop(self, outcome: Outcome) -> None:
        """Brake, and drop every goal and setpoint."""
        self.stop_count += 1
        for source in self._sources:
            source.stop(outcome)
        self.stage.stop(outcome)

    def commanded_joints(self) -> np.ndarray:
        return self.governors.real.q

    def joints(self) -> np.ndarray:
        """Where the arm is: as last measured, or else as last commanded."""
        measured = self.link.measured_joints()
        return self.governors.real.q if measured is None else measured

    def reconfigure(self, settings: Settings, prepared: Workcell | None) -> None:
        """Take settings whose live parameters have changed. Raises ConfigError if the tool may not change now."""
        self.stage.check_settings(self.workcell.settings, settings)
        tool = Tool.in_use(settings)
        earlier_tool = Tool.in_use(self.workcell.settings)
        if tool != earlier_tool:
            self._check_tool_may_change()
        self.workcell.reconfigure(settings, prepared)
        if tool.point != earlier_tool.point:  # a setpoint was meant for the old point, and would now move the arm
            self.stop_count += 1
            for source in self._sources[1:]:
                source.stop(_TOOL_CHANGED)

    def watch_from(self, measured: np.ndarray) -> None:
        """Begin to watch an arm that has no driver. If it is not where the commands are, they begin again from it."""
        monitor = monitor_for(self.workcell.cell, has_driver=False)
        if not monitor.begin_at(measured, self.governors.real.q, self.governors.real.velocity):
            assert monitor.joints is not None
            self._resume_from(monitor.joints)
        self.link.watch(monitor)

    def begin_tick(self, report: RobotState, speed_scale: float, is_robot_paused: bool, interval: float) -> None:
        """Take in what a robot has reported, `interval` s after the last tick. Without a robot, that is passed over.

        `speed_scale`, from 0 to 1, multiplies the speed override.
        """
        self._bad_input_ticks -= 1
        if self._executor.running is not None:
            self._executor.running.count_time(interval)
        if self._has_ignored_setpoint and self.takes_setpoints():
            self._has_ignored_setpoint = False
        self.late_ticks.observe(interval)
        settings = self.workcell.settings
        self._hold = self.cloud_watchdog.tick(interval, settings.cloud_timeout)
        wanted_scale = speed_scale * settings.speed_override / 100.0 if self._hold is None else 0.0
        monitor = self.link.monitor
        if monitor is not None:
            monitor.limits = self.workcell.limits
            has_work = any(source.is_busy() for source in self._sources) or self.stage.is_busy()
            self._act_on(self.link.update(report, is_robot_paused, interval, has_work))
            self._fail_if_stuck(wanted_scale)
        failure = self.stage.begin_tick(interval, None if monitor is None else monitor.joints)
        if failure is not None:
            self._stop_for_stage(failure)
        self.speed_scale = wanted_scale if self.link.is_sending else 0.0
        if monitor is not None:
            q = self.governors.real.q
            self.tick = Tick(self.speed_scale, monitor.is_at(q), monitor.is_at(q, _SETTLED_SHARE))
        elif self.tick != (self.speed_scale, True, True):
            self.tick = Tick(self.speed_scale, True)

    def choose_source(self) -> CommandSource:
        """The source that issues this tick's command, once all have taken in their background work."""
        self.workcell.update(is_move_running=self._executor.running is not None)
        self.stage.update(self.link.measured_joints())
        for source in self._sources:
            source.poll(self.link.is_sending and not self.stage.is_releasing)
        chosen = self.active_source()
        was_overruling = self._is_overruling
        self._is_overruling = chosen is not self._sources[-1] and chosen.has_taken_over()
        if self._is_overruling:
            self.stop_count += not was_overruling
            for source in self._sources[self._sources.index(chosen) + 1 :]:
                source.stop(PREEMPTED)
        return self.stage.choose(chosen)

    def driver(self) -> CommandSource:
        """What issues the commands: the active source, or the stage in its place."""
        return self.stage.stand_in() or self.active_source()

    def active_source(self) -> CommandSource:
        """The first that is busy, or else the last."""
        for source in self._sources:
            if source.is_busy():
                return source
        return self._sources[-1]

    def target(self) -> np.ndarray | None:
        """The 4x4 pose at which the tool is meant to end, if there is one."""
        for source in self._sources:
            target = source.target()
            if target is not None:
                return target
        return None

    def snapshot(self, command: Command) -> ControllerSnapshot:
        """All that the status is made from, with `command` as the last one."""
        for source in self._sources:
            activity = source.snapshot()
            if activity is not None:
                break
        assert activity is not None, "the last source must always have a status"
        has_notices = self._bad_input_ticks > 0 or self._has_ignored_setpoint or self.late_ticks.recent or self._hold
        has_standing_notices = self.workcell.is_self_collision_deferred or self._executor.suspension.goal is not None
        notices = self._notices() if has_notices or has_standing_notices else _NO_NOTICES
        return ControllerSnapshot(
            self.workcell.cell,
            command,
            activity,
            self.speed_scale,
            self.link.snapshot,
            notices,
            self.stage.contact_snapshot(),
        )

    def _refusal(self) -> Outcome | None:
        """Why the arm may be given nothing to do, if so."""
        if self.is_shutting_down:
            return SHUTTING_DOWN
        if self.link.fault is not None:
            return Outcome(Code.ROBOT_FAULT, self.link.fault)
        return self.stage.refusal()

    def _stop_for_stage(self, failure: Outcome) -> None:
        self.stop(failure)
        if self.stage.setpoint_refusal() is None:  # of which the status would tell
            self.report_bad_input(f"the arm was stopped: {failure.message}")

    def _check_tool_may_change(self) -> None:
        goal = self._executor.running
        if self._executor.is_resuming() or (goal is not None and not isinstance(goal.action(), SetTool)):
            raise ConfigError("the tool cannot change while a goal runs; make set_tool one of its steps, or pause it")
        if not self.governors.real.is_at_rest():
            raise ConfigError("the tool cannot change while the arm moves; let it come to rest first")

    def _notices(self) -> Notices:
        return Notices(
            bad_input=self._bad_input if self._bad_input_ticks > 0 else None,
            is_ignoring_setpoints=self._has_ignored_setpoint and not self.takes_setpoints(),
            lateness=self.late_ticks.description(),
            is_self_collision_deferred=self.workcell.is_self_collision_deferred,
            hold=self._hold,
            resumable=self._executor.suspension.description(),
            is_goal_paused=self._executor.is_paused(),
        )

    def _act_on(self, update: LinkUpdate) -> None:
        if update.new_fault is not None:
            if self._executor.running is not None:
                self._executor.running.halted_at = copy.copy(self.link.measured_joints())
            self.stop(Outcome(Code.ROBOT_FAULT, update.new_fault))
        if update.has_stopped_dead:
            for governor in self.governors.each():
                governor.reset(governor.q)
            for source in self._sources:
                source.freeze()
        if update.was_moved:
            # Going back to an old setpoint would be a motion that nobody asked for. A goal checks its own path.
            self.stop_count += 1
            for source in self._sources[1:]:
                source.stop(_MOVED_BY_OTHERS)
            self.stage.stop(_MOVED_BY_OTHERS)
        if update.resume_from is not None:
            self._resume_from(update.resume_from)

    def _resume_from(self, q: np.ndarray) -> None:
        self.governors.real.reset(q)
        self.workcell.free_if_interlocked()
        if not self.governors.are_apart:  # or else the reference goes on from where it is
            for source in self._sources:
                source.resume()

    def _fail_if_stuck(self, wanted_scale: float) -> None:
        progress = self._executor.take_progress()
        if self.late_ticks.is_stuck(progress.seconds, min(progress.max_rate, wanted_scale)):
            message = f"the move makes no progress: {self.late_ticks.description()}"
            self._executor.stop(Outcome(Code.ROBOT_FAULT, message))

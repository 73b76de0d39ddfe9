"""The state machine: one `step` a tick, with no clock and no I/O of its own."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from ur5e_ik.control.evasive_stop import evade
from ur5e_ik.control.move_executor import MoveExecutor
from ur5e_ik.control.move_goal import MoveGoal
from ur5e_ik.control.outputs.stream_player import HOLD_TOLERANCE
from ur5e_ik.errors import Code, MoveError
from ur5e_ik.ik.angle_wrap import unbounded_joints
from ur5e_ik.motion.moves import Move
from ur5e_ik.numerics.poses import pose_distance
from ur5e_ik.planning.jobs import PlannerProcess
from ur5e_ik.safety import safety_modes
from ur5e_ik.safety.governor import Governor
from ur5e_ik.safety.late_ticks import LateTicks
from ur5e_ik.safety.robot_monitor import RobotMonitor, RobotState
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings
from ur5e_ik.status import Activity, Condition, Reason, Status, composed, reason_for, slowed_by
from ur5e_ik.tracking.setpoint_follower import SetpointFollower

_COMPLAINT_SECONDS = 2.0
_SHUTTING_DOWN = "the controller is shutting down"


class Controller:
    """Goals come first: while one is planned or runs, `follower` is left alone and setpoints are to be dropped."""

    def __init__(self, cell: Workcell, plan_runner: PlannerProcess) -> None:
        self.cell, self.settings = cell, cell.settings
        self.governor = Governor(cell.keep_outs.collision_model, cell.limits, cell.initial_joints())
        self.follower = SetpointFollower(cell, self.governor)
        self.executor = MoveExecutor(cell, self.governor, plan_runner)
        self._scale, self._shutting_down = 1.0, False
        self._limits, self._within_limits = cell.limits, False
        self._complaint, self._complaint_ticks = "", 0
        self._is_ignoring_setpoints = False
        self.feedback: RobotMonitor | None = None
        if cell.settings.has_robot():
            self.feedback = RobotMonitor(
                cell.settings, cell.limits, cell.robot.joint_names, unbounded_joints(cell.multibody), HOLD_TOLERANCE
            )
        self._engaged = self.feedback is None  # whether commands are being sent
        self._slider = 1.0
        # Why the robot cannot be given anything to do, until control has resumed from its measured joints.
        self._fault = None if self.feedback is None else self.feedback.problem
        self._last_fault: str | None = None
        self._first_fault: str | None = None  # of those that have followed one another since commands were last sent
        self._has_engaged = False
        self._has_previewed_move = False
        self._was_at_rest = False  # when the present break began
        self.late_ticks = LateTicks(cell.limits.period)
        # A start beyond a joint's limit and inside the arm itself has no way back but through. Until the arm is
        # out, this cell waits, and one without self-collision stands in.
        self._postponed: Workcell | None = None
        if cell.keep_outs.touches_itself(self.governor.q) and not cell.robot.is_safe(self.governor.q):
            self._postponed = cell
            self.reconfigure(self.settings)

    def takes_setpoints(self) -> bool:
        return not (self.executor.is_busy() or self._shutting_down or self._fault)

    def report_bad_input(self, message: str) -> None:
        """Show in the status, for a while, that an input was dropped."""
        self._complaint, self._complaint_ticks = message, round(_COMPLAINT_SECONDS * self.settings.rate)

    def note_ignored_setpoint(self) -> None:
        """One has come while none is taken. The status says so until they are taken again."""
        self._is_ignoring_setpoints = True

    def start(self, moves: Sequence[Move], dry_run: bool = False) -> MoveGoal:
        if self._shutting_down:
            raise MoveError(Code.STOPPED, _SHUTTING_DOWN)
        if self._fault:
            raise MoveError(Code.ROBOT_FAULT, self._fault)
        return self.executor.start(moves, dry_run)

    def cancel(self, goal: MoveGoal) -> None:
        self.executor.cancel(goal, (Code.CANCELED, "canceled"))

    def stop(self, cause: str = "stopped on request") -> None:
        """Brake, and forget every goal and setpoint."""
        self.executor.stop((Code.STOPPED, cause))
        self.follower.clear()

    def shut_down(self) -> None:
        """Stop, and take nothing new."""
        self._shutting_down = True
        self.stop(_SHUTTING_DOWN)

    def prepare(self, settings: Settings) -> Workcell:
        """The cell for these settings, which may take long to make. It changes nothing, so any thread may ask.

        Unfit settings raise ConfigError.
        """
        is_postponed = self._postponed is not None
        return self.cell.updated(dataclasses.replace(settings, self_collision=False) if is_postponed else settings)

    def reconfigure(self, settings: Settings, prepared: Workcell | None = None) -> None:
        """Take the settings that may change while running, with what `prepare` gave for them, if it was asked."""
        is_current = prepared is not None and (self._postponed is not None or prepared.settings is settings)
        self._use(prepared if prepared is not None and is_current else self.prepare(settings))
        self.settings = settings

    def _use(self, cell: Workcell) -> None:
        if cell.keep_outs is not self.cell.keep_outs:
            evade(self.governor, self._limits, cell.keep_outs)
            self.governor.set_collision_model(cell.keep_outs.collision_model)
        self.cell = cell
        self.follower.use(cell)
        self.executor.use(cell)

    def step(
        self, report: RobotState | None = None, speed_scale: float = 1.0, interval: float = 0.0
    ) -> np.ndarray | None:
        """One whole tick: `observe`, then `advance`."""
        self.observe(report, speed_scale, interval)
        return self.advance()

    def observe(self, report: RobotState | None, speed_scale: float, interval: float) -> None:
        """Begin a tick, `interval` seconds after the last.

        With a robot, `report` is what it has sent, and `speed_scale` its slider, which is 0 while it is paused.
        """
        self._slider = min(speed_scale, 1.0) if speed_scale >= 0.0 else 0.0  # NaN pauses
        self._complaint_ticks -= 1
        self._is_ignoring_setpoints = self._is_ignoring_setpoints and not self.takes_setpoints()
        interval = interval or self._limits.period
        self.late_ticks.observe(interval)
        if self.feedback is not None:
            self._heed(self.feedback, report or RobotState(), interval)
            self._fail_without_headway()
        self._scale = self._wanted_scale() if self._engaged else 0.0

    def advance(self) -> np.ndarray | None:
        """The next command, one period on from the last however late it is asked for. None is silence."""
        executor, feedback = self.executor, self.feedback
        self._ramp_limits()
        if self._postponed is not None and not self._postponed.keep_outs.touches_itself(self.governor.q):
            self._use(Workcell(self.cell.robot, self.settings, self.cell.world, self._postponed))
            self._postponed = None
        executor.poll_dry_runs()
        if self._engaged:
            executor.poll()
        if executor.running is not None:
            self.follower.clear()
        if executor.is_busy():
            executor.step(self._scale, feedback is None or feedback.is_at(self.governor.q))
        else:
            self.follower.step(self.settings, self._scale)
        if feedback is not None and self._engaged:
            feedback.commanded(self.governor.q)
        return self.governor.q if self._engaged else None

    def skip(self) -> None:
        """In place of `advance`, while the robot has not yet played the last command."""
        self.follower.skip()

    def is_shutting_down(self) -> bool:
        return self._shutting_down

    def is_engaged(self) -> bool:
        """Whether commands are to be sent."""
        return self._engaged

    def preview(self, seconds: float) -> tuple[np.ndarray, np.ndarray]:
        """What the robot may play if it hears no more: the commands that are expected next, and the stop from there.

        Both are rows of joints, a period apart, and verified by the governor. Of a move, there are up to `seconds`.
        """
        self._has_previewed_move = self.executor.is_busy()
        previewed = self.executor.preview(seconds) if self._has_previewed_move else self.follower.preview()
        if previewed is not None:
            return previewed
        stop = self.governor.stop_rows()
        return stop[:0], stop

    def catch_up(self) -> None:
        """Issue the next previewed command, which the robot has already played."""
        if self._has_previewed_move:
            self.executor.catch_up()
        else:
            self.follower.catch_up(self.settings, self._scale)
        if self.feedback is not None:
            self.feedback.commanded(self.governor.q)

    def retime(self, factor: float) -> None:
        """The robot's controller has multiplied the arm's speed by `factor`, because the slider moved."""
        self.governor.retime(self.executor.retime(factor))

    def joints(self) -> np.ndarray | None:
        """Where the arm is: as measured if there is a robot, and None until it has said."""
        return self.governor.q if self.feedback is None else self.feedback.joints

    def tool_pose(self) -> np.ndarray:
        joints = None if self.feedback is None else self.feedback.joints
        return self.governor.tool_pose if joints is None else self.cell.robot.fk(joints)

    def time_remaining(self, goal: MoveGoal) -> float:
        left = 0.0 if goal.trajectory is None else goal.trajectory.duration - goal.elapsed
        rate = min(self._scale, self.executor.max_rate())
        return left / rate if rate else float("inf")

    def target(self) -> np.ndarray | None:
        """The pose that the tool is meant to end at."""
        goal = self.executor.running
        if goal is None or goal.trajectory is None:
            return self.follower.target()
        return self.cell.robot.fk(goal.trajectory.position(goal.trajectory.duration))

    def status(self) -> Status:
        """What the arm is doing, with every condition that holds."""
        status = self._activity()
        before = []
        if not self._engaged or self._fault:
            is_only_late = not self._fault and self._slider > 0.0 and self.late_ticks.description()
            cause = self._fault or self._cause_of_break()
            before.append(Condition(Reason.LATE_TICKS if is_only_late else Reason.ROBOT, cause))
        if self._complaint_ticks > 0:
            before.append(Condition(Reason.BAD_INPUT, self._complaint))
        q = self.governor.q if self._engaged else self.joints()
        if q is not None and (broken := self.cell.keep_outs.violation(q)):
            before.append(Condition(reason_for(broken[0]), f"{broken[1]}, so the arm may only move back toward safety"))

        after = []
        if self._is_ignoring_setpoints and not self.takes_setpoints() and status.state != Activity.MOVING:
            until = "the robot is ready" if self._fault else "the move ends, or is canceled or stopped"
            after.append(Condition(Reason.NONE, f"setpoints have come, and are ignored until {until}"))
        if lateness := self.late_ticks.description():
            after.append(Condition(Reason.LATE_TICKS, lateness))
        return composed(status, before, after)

    def _activity(self) -> Status:
        if self._fault:
            return Status(Activity.STOPPING if self._engaged else Activity.BLOCKED, Reason.NONE, "")
        status = self._goal_status() or self.follower.status()
        if not self._engaged:
            return status._replace(state=Activity.PAUSED, reason=Reason.NONE, message="")
        if self._last_fault:
            return status._replace(reason=Reason.ROBOT, message=f"ready again, after: {self._last_fault}")
        if self._scale == 0.0 and status.state in (Activity.MOVING, Activity.TRACKING, Activity.BLOCKED):
            message = "the speed override is 0"
            return status._replace(state=Activity.PAUSED, reason=Reason.SPEED_OVERRIDE, message=message)
        if self._scale < 1.0 and status.state != Activity.IDLE:
            reason = Reason.SPEED_OVERRIDE if status.reason == Reason.NONE else status.reason
            return status._replace(reason=reason, message=f"{status.message}, at {self._scale:.0%} speed")
        return status

    def _ramp_limits(self) -> None:
        """The governor gets new limits once a running move has slowed to them, and held that pace for a tick."""
        if self._limits is not self.cell.limits:
            was_within, self._within_limits = self._within_limits, self.executor.is_within_limits()
            if self._within_limits and (was_within or self.executor.running is None):
                self._limits, self._within_limits = self.cell.limits, False
                self.governor.set_limits(self._limits)
                if self.feedback is not None:
                    self.feedback.limits = self._limits

    def _wanted_scale(self) -> float:
        return self._slider * self.settings.speed_override / 100.0

    def _heed(self, feedback: RobotMonitor, report: RobotState, interval: float) -> None:
        """Stop sending when the robot cannot follow, and start again from where it comes to rest."""
        is_paused = self._slider == 0.0
        feedback.observe(report, is_paused, interval)
        is_interrupted = report.interrupted or is_paused or report.program_running is False or feedback.was_moved()
        self._update_fault(feedback, is_interrupted)

        has_braked_for_fault = self._engaged and self._fault and self.governor.is_at_rest()
        if is_interrupted or has_braked_for_fault:
            self._disengage(feedback)
        elif not self._engaged and feedback.has_settled():
            self._engage(feedback.restart(report.held))

    def _update_fault(self, feedback: RobotMonitor, is_interrupted: bool) -> None:
        """A new fault drops every goal and setpoint. It stands until commands are sent again."""
        has_work = self.executor.is_busy() or self.follower.target() is not None
        if has_work:
            self._last_fault = None
        problem = feedback.problem
        if problem is None and self._fault is None:
            if not is_interrupted:
                problem = feedback.following_problem()
            elif has_work:
                problem = feedback.suspected_stop()

        if problem is not None and self._fault is None:
            self.executor.stop((Code.ROBOT_FAULT, problem))
            self.follower.clear()
            self._first_fault = problem if self._has_engaged else None
        if problem is not None:
            self._fault = problem
        elif self._slider == 0.0 and self._first_fault is None:
            self._fault = None  # What was missing at the start has come, and the robot is merely paused.

    def _disengage(self, feedback: RobotMonitor) -> None:
        if self._engaged:
            self._was_at_rest = self.governor.is_at_rest()
        self._engaged = False
        self.executor.freeze()
        feedback.wait_anew()

    def _engage(self, q: np.ndarray) -> None:
        self._last_fault = self._first_fault or self._last_fault
        if self._was_at_rest and np.abs(q - self.governor.q).max() > HOLD_TOLERANCE:
            # Going back to the old setpoint now would be a motion that nobody asked for.
            self.follower.clear()
            self._last_fault = self._last_fault or "something else moved the arm"
        self.executor.resume_from(q)
        self._engaged = True
        self._has_engaged = True
        self._fault = None
        self._first_fault = None

    def _fail_without_headway(self) -> None:
        headway, pace = self.executor.take_headway()
        if self.late_ticks.is_stuck(headway, min(pace, self._wanted_scale())):
            self.executor.stop((Code.ROBOT_FAULT, f"the move makes no headway: {self.late_ticks.description()}"))

    def _cause_of_break(self) -> str:
        mode = None if self.feedback is None else self.feedback.safety_mode
        if mode in safety_modes.PAUSES:
            return f"the robot is paused by {safety_modes.PAUSES[mode]}"
        return "the robot is paused" if self._slider == 0.0 else "waiting for the robot to settle after a break"

    def _goal_status(self) -> Status | None:
        goal, target = self.executor.running, self.target()
        if goal is None or target is None:
            return Status(Activity.PLANNING, Reason.NONE, "checking a move") if self.executor.waiting else None
        errors = pose_distance(self.governor.tool_pose, target)
        if goal.ending is not None:
            return Status(Activity.STOPPING, Reason.NONE, f"braking on the path: {goal.ending[1]}", *errors)
        if goal.grip is not None:
            return Status(Activity.MOVING, Reason.NONE, "waiting for the gripper", *errors)
        reason, detail = slowed_by(self.cell, self.governor)
        if (rate := self.executor.max_rate()) < 1.0:
            detail = "; ".join(filter(None, [f"lowered limits allow {rate:.0%} of its planned speed", detail]))
        message = "running a move, and ignoring setpoints until it ends" + (detail and f"; {detail}")
        return Status(Activity.MOVING, reason, message, *errors)

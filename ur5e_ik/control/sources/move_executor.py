"""The command source for goals: MoveJ, MoveL, MoveC, and sequences of them.

It has goals planned, and plays them. Beside it, `obstruction_watch.py` deals with what comes into a goal's way,
`suspension.py` keeps one that can be resumed, and `carries.py` has the rules for two hands that hold one thing.
"""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ur5e_ik.control.outcomes import ARRIVED, MAX_SETTLING_SECONDS, PREEMPTED, STOPPED_SHORT
from ur5e_ik.control.sources.carries import keeps_grip_within
from ur5e_ik.control.sources.command_source import CommandSource, Preview, Tick
from ur5e_ik.control.sources.dry_runs import DryRuns
from ur5e_ik.control.sources.move_goal import GoalPhase, MoveGoal
from ur5e_ik.control.sources.move_status import PlanningSnapshot, RunningSnapshot
from ur5e_ik.control.sources.obstruction_watch import ObstructionWatch, scan_of
from ur5e_ik.control.sources.rest_posture import RestPosture
from ur5e_ik.control.sources.suspension import Suspension, way_back_to
from ur5e_ik.control.sources.trajectory_player import TrajectoryPlayer, starts_at
from ur5e_ik.errors import Code, MoveError
from ur5e_ik.motion.actions import Wait, WaitInput
from ur5e_ik.motion.moves import Move, State, is_to_joints
from ur5e_ik.motion.peaks import Peaks
from ur5e_ik.motion.trajectory import SPACING
from ur5e_ik.planning.cycle_time import Circumstances
from ur5e_ik.planning.pipeline import NeedsRestError
from ur5e_ik.planning.plan_runner import PlanRequest, PlanRunner
from ur5e_ik.planning.step_context import step_label
from ur5e_ik.safety.command import Command
from ur5e_ik.safety.governor import Governor
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.status import Outcome

# Waiting goals can all end at once, and a ROS client silently drops all but ten unread results by default.
MAX_WAITING = 5
_FIRST_LEAD = 0.06  # s of the running trajectory that a plan may take; doubled each time that is too little
_MAX_REPLANS_IN_MOTION = 4  # after so many, the arm stops first
_MAX_REPLANS = 8  # after so many, a goal that the keep-outs keep blocking fails
# A slowed trajectory brakes over the same distance as at full speed, so below this rate stopping first is shorter.
_MIN_RATE_FOR_SPLICING = 0.3
# A robot that lags is still creeping when it comes within goal_tolerance, so an action waits up to this long for it.
_CREEPING_SECONDS = 0.1

_PAUSED_FIRST = Outcome(Code.PREEMPTED, "the arm was paused before it could start")
_PAUSED_AGAIN = Outcome(Code.CANCELED, "it was paused again")
_LEFT_THE_PATH = Outcome(Code.ROBOT_FAULT, "the robot left the move's path while it was interrupted")


class MoveProgress(NamedTuple):
    """How a running goal is getting on."""

    seconds: float  # of its trajectory that it has gained
    max_rate: float  # the fastest at which it may gain them; 0 if it is not meant to move


class MoveExecutor(CommandSource):
    """Runs one goal at a time. A newer one is planned from a point ahead on the running one, and takes over there.

    `running` is the goal that moves the arm. `max_playback_rate` is the fastest that it may be played: below 1 if
    limits were lowered since it was planned. `suspension` has the goal that can be resumed.
    """

    def __init__(self, cell: Workcell, governor: Governor, plan_runner: PlanRunner, rest: RestPosture) -> None:
        super().__init__(cell, governor)
        self._rest = rest
        self.running: MoveGoal | None = None
        self.max_playback_rate = 1.0
        self.suspension = Suspension()
        self._plan_runner = plan_runner
        self._waiting: deque[MoveGoal] = deque()  # only the first is being planned
        self._dry_runs = DryRuns(plan_runner)
        # Of the running goal, or of a tracking arm's stop that the first waiting goal branches off.
        self._player: TrajectoryPlayer | None = None
        self._is_braking = False
        self._speed_scale = 1.0
        self._may_move = True
        self._settling_seconds = 0.0
        self._progress_seconds = 0.0
        self._watch: ObstructionWatch | None = None  # of the running goal, if the keep-outs changed since its plan

    def start_dry_run(self, moves: Sequence[Move], circumstances: Circumstances) -> MoveGoal:
        """Have moves checked and timed."""
        return self._dry_runs.start(self._cell, moves, self._governor.q, self._rest.joints, circumstances)

    def start(self, moves: Sequence[Move]) -> MoveGoal:
        """Take a new goal. It preempts the running one only once its plan has turned out sound."""
        if len(self._waiting) == MAX_WAITING:
            outcome = Outcome(Code.PREEMPTED, f"{MAX_WAITING} newer goals came before it was planned")
            self.cancel(self._waiting[0], outcome)
        goal = MoveGoal(moves, False, self._governor.q)
        self._waiting.append(goal)
        if len(self._waiting) == 1 and not self._is_pausing():
            self._request_plan(goal)
        return goal

    def cancel(self, goal: MoveGoal, outcome: Outcome) -> None:
        """A goal that runs brakes on its path, and ends at rest. One that waits ends at once."""
        if goal.phase is GoalPhase.ENDED:
            return
        if goal is self.running:
            self._brake(outcome)
        elif goal.dry_run:
            self._dry_runs.end(goal, outcome)
        elif goal is self.suspension.goal:
            self._cancel_way_back(outcome)
            self.suspension.drop(outcome)
        else:
            self._waiting.remove(goal)
            goal.end(outcome)

    def abandon(self, outcome: Outcome) -> None:
        """End every goal now, without braking: the arm is being put somewhere else."""
        self.stop(outcome)
        self._end_running(outcome)
        self.suspension.drop(outcome)
        self._player = None

    def halt(self, outcome: Outcome) -> None:
        """End the goals that run or wait now, without braking: their governor is being put at rest."""
        while self._waiting:
            self._waiting.popleft().end(outcome)
        self._end_running(outcome)
        self._player = None

    def pause(self) -> bool:
        """Bring the goal to rest on its path, and keep it there. Returns whether any goal is, or will be, paused."""
        self._cancel_way_back(_PAUSED_AGAIN)
        goals = [goal for goal in (self.running, *reversed(self._waiting)) if goal and goal.pending_outcome is None]
        for goal in goals[1:]:
            self.cancel(goal, _PAUSED_FIRST)
        if goals:
            goals[0].is_pausing = True
        return bool(goals) or self.is_paused()

    def is_resuming(self) -> bool:
        return self._way_back() is not None

    def is_paused(self) -> bool:
        return self.suspension.goal is not None and self.suspension.goal.phase is GoalPhase.PAUSED

    def resume_goal(self) -> tuple[MoveGoal, MoveGoal | None]:
        """Go on with the goal that is paused or was interrupted. Raises MoveError if there is none, or it cannot.

        Returns that goal, and the one that first takes the arm back to its path, if it has left that.
        """
        for goal in self._goals():
            if goal.is_pausing and goal.pending_outcome is None:
                goal.is_pausing = False
                return goal, None
        goal = self.suspension.prepare(self._cell.settings, self._governor.q)
        way_back = self._way_back()
        if way_back is None:
            way_back = self.start([way_back_to(goal, self._cell, self._governor)])
            way_back.leads_back_to = goal
        return goal, way_back

    def end_action(self, goal: MoveGoal, outcome: Outcome) -> None:
        """The goal's `Action` is over, so the arm goes on, or the goal fails."""
        if not goal.is_acting():
            return
        if outcome.code != Code.SUCCESS:
            self._brake(Outcome(outcome.code, f"{step_label(goal.moves, goal.stage_end)}: {outcome.message}"))
            return
        stage = goal.next_stage()
        self._player = TrajectoryPlayer(self._cell, self._governor, stage.points, self._target_rate(), stage.begin)
        goal.run()
        if self._watch is not None:
            self._watch.start_over()

    def take_progress(self) -> MoveProgress:
        """The running goal's progress since the last call."""
        seconds = self._progress_seconds
        self._progress_seconds = 0.0
        is_under_way = self.running is not None and self._player is not None and not self._player.has_arrived()
        return MoveProgress(seconds, self.max_playback_rate if is_under_way and not self._is_halting() else 0.0)

    def is_busy(self) -> bool:
        return self._player is not None or self.running is not None or bool(self._waiting)

    def has_taken_over(self) -> bool:
        """Not while a goal is only being planned, since it may yet be refused."""
        return self.running is not None

    def poll(self, may_move: bool) -> None:
        self._dry_runs.poll(self._cell.settings)
        self._may_move = may_move
        if self._waiting and self.suspension.goal is None:
            self._cancel_way_back(PREEMPTED)
        if not may_move or self._is_pausing():
            return
        if self._waiting and self._waiting[0].is_planned():
            self._take_plan(self._waiting[0])
        if self._waiting:
            self._request_plan(self._waiting[0])
        elif self.running is None:
            self._player = None  # a stop that no goal branches off any more
            self._is_braking = False

    def step(self, tick: Tick) -> Command:
        self._speed_scale = tick.speed_scale
        if self.running is not None and self._watch is not None:
            self._avoid_obstructions(self.running, self._watch)
        self._play()
        self._note_posture()
        self._pause_if_at_rest()
        self._end_stage_if_at_rest(tick)
        return Command(self._governor)

    def snapshot(self) -> RunningSnapshot | PlanningSnapshot | None:
        goal = self.running
        if goal is not None and goal.trajectory is not None:
            detour = None if self._watch is None else self._watch.detour
            obstruction = None if detour is None else detour.obstruction.outcome.message
            return RunningSnapshot(
                self._cell,
                goal.trajectory,
                goal.action(),
                goal.is_pausing,
                goal.leads_back_to is not None,
                goal.pending_outcome,
                self.max_playback_rate,
                obstruction,
                goal.reroutes > 0,
            )
        return PlanningSnapshot() if self._waiting else None

    def target(self) -> np.ndarray | None:
        if self.running is None or self.running.trajectory is None:
            return None
        trajectory = self.running.trajectory
        return self._cell.robot.fk(trajectory.position(trajectory.duration))

    def stop(self, outcome: Outcome) -> None:
        while self._waiting:
            self._waiting.popleft().end(outcome)
        self._dry_runs.end_all(outcome)
        self._brake(outcome)
        self.suspension.interrupt(outcome)

    def use(self, cell: Workcell) -> None:
        """Slow the running goal to new limits, and look for anything new in its way."""
        has_new_limits = cell.limits is not self._cell.limits
        has_new_keep_outs = cell.keep_outs is not self._cell.keep_outs
        has_new_tool = cell.robot is not self._cell.robot
        super().use(cell)
        if self._player is not None:
            self._player.cell = cell
        if (has_new_limits or has_new_tool) and self._waiting and self._waiting[0].phase is GoalPhase.PLANNING:
            self._waiting[0].discard_plan()
        goal = self.running
        if goal is None or goal.trajectory is None:
            return
        if has_new_limits:
            self._slow_to_limits(goal)
        if self._watch is not None:
            self._watch.use(cell)
        elif has_new_keep_outs:
            self._start_watch(goal)

    def is_within_limits(self) -> bool:
        return self._player is None or self._player.rate <= self.max_playback_rate

    def may_leave_path(self) -> bool:
        return not self._is_bound_to_path(0.0)

    def preview(self, seconds: float) -> Preview | None:
        return None if self._player is None else self._player.preview(self._target_rate(), seconds)

    def catch_up(self, speed_scale: float) -> None:
        if self._player is None:
            self._governor.brake()
        else:
            self._player.catch_up()

    def retime(self, factor: float) -> None:
        """The playback's rate follows, as far as the limits allow."""
        if self._player is None or self._player.rate == 0.0:
            super().retime(factor)
            return
        allowed = min(factor, max(self.max_playback_rate / self._player.rate, 1.0))
        self._player.set_rate(self._player.rate * allowed)
        self._governor.retime(allowed)

    def freeze(self) -> None:
        if self._player is not None:
            self._player.set_rate(0.0)

    def resume(self) -> None:
        """The running goal goes on if the robot is on its path, and otherwise fails."""
        if self.running is None:
            self._player = None
        elif self._player is not None and not self._player.rejoin():
            self._player = None
            self._brake(_LEFT_THE_PATH)

    # Playing the running goal.

    def _target_rate(self) -> float:
        return 0.0 if self._is_halting() else min(self._speed_scale, self.max_playback_rate)

    def _is_halting(self) -> bool:
        """Whether the arm is to come to rest: for good, for a pause, at a contact, or until there is a detour."""
        return (
            self._is_braking
            or self._is_pausing()
            or self._is_cut_short()
            or (self._watch is not None and self._watch.detour is not None and self._watch.detour.must_halt)
        )

    def _is_bound_to_path(self, seconds: float) -> bool:
        """Whether the arm must keep to the running goal's path whatever happens: now, or within so many seconds."""
        return self.running is not None and keeps_grip_within(self.running, seconds)

    def _is_cut_short(self) -> bool:
        return self.running is not None and self.running.is_cut_short

    def _slow_to_limits(self, goal: MoveGoal) -> None:
        assert goal.trajectory is not None
        peaks = goal.trajectory.peaks or Peaks.of(self._cell, goal.trajectory.control_points)
        self.max_playback_rate = peaks.max_rate(self._cell.limits)

    def _play(self) -> None:
        """Issue one command."""
        if self._player is None:
            self._governor.brake()
        elif not self._player.advance(self._target_rate()):
            self._player = None
            refusal = self._why_governor_refused()
            if self._is_braking or self._watch is None or not self._watch.goes_around(refusal):
                self._brake(refusal)
        elif self.running is not None:
            elapsed = self._player.elapsed()
            self._progress_seconds += elapsed - self.running.elapsed
            self.running.elapsed = elapsed

    def _note_posture(self) -> None:
        """Where a MoveJ to joints takes the arm is where its spare joints are to rest."""
        goal = self.running
        if goal is not None and is_to_joints(goal.moves[goal.step()]):
            self._rest.joints = self._governor.q

    def _end_stage_if_at_rest(self, tick: Tick) -> None:
        """At the end of a stage, or of braking, the goal ends or waits for its action."""
        has_arrived = self._player is not None and (self._player.has_arrived() or self._is_cut_short())
        if not ((has_arrived or self._is_braking) and self._governor.is_at_rest()):
            self._settling_seconds = 0.0
            return
        goal = self.running
        if goal is None or self._is_braking or (tick.has_robot_caught_up and goal.is_in_last_stage()):
            self._end_running(ARRIVED if goal is None else goal.success(ARRIVED.message))
            self._player = None
            if goal is not None:
                self._go_on_after(goal)
        elif goal.is_acting():
            return
        elif tick.has_robot_caught_up and (tick.has_robot_settled or self._settling_seconds >= _CREEPING_SECONDS):
            goal.act()
        elif tick.speed_scale > 0.0:
            self._settling_seconds += self._cell.limits.period
            if self._settling_seconds > MAX_SETTLING_SECONDS:
                self._brake(STOPPED_SHORT)

    def _brake(self, outcome: Outcome) -> None:
        """Come to rest on the path. The running goal then ends with `outcome`."""
        self._is_braking = self._player is not None or self.running is not None
        self._drop_detour()
        if self.running is not None:
            self.running.brake(outcome)

    def _end_running(self, outcome: Outcome) -> None:
        if self.running is not None:
            self.running.end(outcome)
        self._release_arm()

    def _release_arm(self) -> None:
        """The running goal, if there is one, has ended or is paused."""
        if self.running is not None:
            self.suspension.offer(self.running, self._cell.settings)
        self.running = None
        self.max_playback_rate = 1.0
        self._is_braking = False
        self._drop_detour()
        self._watch = None

    def _why_governor_refused(self) -> Outcome:
        constraint = self._governor.active_constraint
        if constraint is None:
            message = "the governor stopped the move, which would have broken a speed or acceleration limit"
            return Outcome(Code.TOO_FAST, message)
        part, limit = self._cell.keep_outs.parties(constraint)
        message = f"the governor stopped the move before {part} reached {limit}"
        return Outcome(self._cell.keep_outs.code(constraint), message)

    # Pausing the running goal, and going on with it.

    def _goals(self) -> list[MoveGoal]:
        """Those that run or wait."""
        return [goal for goal in (self.running, *self._waiting) if goal is not None]

    def _is_pausing(self) -> bool:
        return self.running is not None and self.running.is_pausing

    def _pause_if_at_rest(self) -> None:
        """A wait can be broken off. Any other action is finished first."""
        goal = self.running
        if goal is None or not goal.is_pausing or self._is_braking or not self._is_standing():
            return
        if goal.is_acting() and not isinstance(goal.action(), Wait | WaitInput):
            return
        if not self._may_move:  # where a robot has stopped in a break is known only afterwards
            return
        goal.pause()
        self._release_arm()
        self._player = None
        for jog in self._waiting:  # it was asked for while the arm braked, and counts from where that ended
            jog.origin = self._governor.q

    def _way_back(self) -> MoveGoal | None:
        return next((goal for goal in self._goals() if goal.leads_back_to and goal.pending_outcome is None), None)

    def _cancel_way_back(self, outcome: Outcome) -> None:
        way_back = self._way_back()
        if way_back is not None:
            self.cancel(way_back, outcome)

    def _go_on_after(self, ended: MoveGoal) -> None:
        """If that was the way back to a paused goal's path, and has arrived, the paused goal runs again."""
        goal = ended.leads_back_to
        assert ended.outcome is not None
        if goal is None or ended.outcome.code != Code.SUCCESS or goal.phase is not GoalPhase.PAUSED:
            return
        self.suspension.goal = None
        self.running = goal
        goal.run()
        self._player = TrajectoryPlayer.from_rest_on(self._cell, self._governor, goal.stage(), goal.elapsed)
        self._slow_to_limits(goal)
        self._start_watch(goal)

    # Going around what has come into the running goal's way.

    def _start_watch(self, goal: MoveGoal) -> None:
        self._watch = ObstructionWatch(goal, self._cell, self._governor, self._plan_runner)

    def _avoid_obstructions(self, goal: MoveGoal, watch: ObstructionWatch) -> None:
        """Brake for one that cannot be gone around, or change to the trajectory around it once there is one."""
        failure = watch.look_ahead(self._is_halting())
        if failure is not None:
            self._brake(failure)
        try:
            reroute = watch.poll_detour(self._player) if self._speed_scale > 0.0 else None
        except MoveError as error:
            self._brake(Outcome(error.code, error.message))
            return
        if reroute is None:
            return
        stage = goal.reroute(reroute.trajectory, reroute.skipped)
        if self._player is None or reroute.is_from_rest:
            self.max_playback_rate = 1.0
            self._player = TrajectoryPlayer(self._cell, self._governor, stage.points, self._target_rate())
        else:
            self._player.go_on_with(stage, self._player.elapsed() - reroute.skipped)
        watch.start_over()  # the keep-outs may have changed again

    def _drop_detour(self) -> None:
        if self._watch is not None:
            self._watch.drop_detour()

    # Planning the first waiting goal, and changing over to it.

    def _is_standing(self) -> bool:
        player = self._player
        return self._governor.is_at_rest() and (player is None or player.rate == 0.0 or player.has_arrived())

    def _request_plan(self, goal: MoveGoal) -> None:
        """Have a waiting goal planned from where the arm will be, if that is known yet."""
        if goal.phase is not GoalPhase.WAITING:
            return
        is_too_fast = (abs(self._governor.velocity) > self._cell.limits.speed).any()
        is_over_limits = self.max_playback_rate < 1.0 or is_too_fast
        lead = _FIRST_LEAD * 2**goal.replans
        # No plan can start beyond the limits. One from rest at least shows whether the goal is worth stopping for.
        if self._is_standing() or (is_over_limits and not goal.needs_rest):
            knot = None
            start = State(self._governor.q)
        elif goal.needs_rest or self._is_halting():
            return
        elif self._is_bound_to_path(lead + SPACING):  # so no plan may branch off there
            knot = None
            start = State(np.vstack([self._governor.q, self._governor.stop_rows()])[-1])
        else:
            if self._player is None:
                self._player = TrajectoryPlayer.braking(self._cell, self._governor)
            if self._player is None:
                return
            knot, start = self._player.branch_point(lead)
        job = self._plan_runner.submit(self._cell, PlanRequest(start, goal.moves, goal.origin, self._rest.joints))
        goal.plan(job, self._cell, knot)

    def _take_plan(self, goal: MoveGoal) -> None:
        """Run the goal, refuse it, or have it planned again."""
        try:
            goal.collect()
        except NeedsRestError:
            self._plan_again(goal)
            return
        except MoveError as error:
            self.cancel(goal, Outcome(error.code, error.message))
            return
        obstruction = scan_of(goal, self._cell).advance(0.0) if self._is_outdated(goal) else None
        if obstruction is None:
            self._change_over_to(goal)
        elif goal.replans < _MAX_REPLANS:
            goal.replans += 1
            goal.discard_plan()
        else:
            self.cancel(goal, obstruction.outcome)

    def _is_outdated(self, goal: MoveGoal) -> bool:
        """Whether the keep-outs have changed since it was planned."""
        return goal.planned_in is not None and goal.planned_in.keep_outs is not self._cell.keep_outs

    def _plan_again(self, goal: MoveGoal, *, from_rest: bool = False) -> None:
        """The goal is sound, but its plan does not fit the arm's motion any more."""
        goal.replans += 1
        goal.discard_plan()
        if from_rest or goal.replans >= _MAX_REPLANS_IN_MOTION:
            goal.needs_rest = True
            self._brake(PREEMPTED)

    def _change_over_to(self, goal: MoveGoal) -> None:
        """Make it the running goal, if its plan begins where the arm stands or will pass."""
        stage = goal.first_stage()
        player = self._player
        knot = goal.start_knot
        if self._is_standing() and starts_at(stage, self._governor.q):
            self._player = TrajectoryPlayer(self._cell, self._governor, stage.points, self._speed_scale)
        elif knot is None or player is None or self._is_braking or not player.leads_to(knot, stage):
            self._plan_again(goal, from_rest=self._is_bound_to_path(0.0))
            return
        elif player.rate < _MIN_RATE_FOR_SPLICING:
            self._plan_again(goal, from_rest=True)
            return
        else:
            player.splice(knot, stage)
        self._end_running(PREEMPTED)
        self.suspension.make_way_for(goal)
        self.running = self._waiting.popleft()
        goal.run()
        if self._is_outdated(goal):
            self._start_watch(goal)

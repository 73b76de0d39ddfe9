"""Runs goals: has each planned from a point ahead on the running trajectory, and swaps it in there."""

import math
from collections import deque
from collections.abc import Sequence
from typing import cast

import numpy as np

from ur5e_ik.control.move_goal import MoveGoal, Outcome
from ur5e_ik.control.obstruction_scan import ObstructionScan
from ur5e_ik.errors import Code, MoveError
from ur5e_ik.motion import transitions
from ur5e_ik.motion.moves import Grip, Move, State
from ur5e_ik.motion.playback import Playback
from ur5e_ik.motion.time_parameterisation import Peaks
from ur5e_ik.motion.trajectory import SPACING, Trajectory, control_points
from ur5e_ik.planning.jobs import Job, PlannerProcess
from ur5e_ik.planning.pipeline import NeedsRestError
from ur5e_ik.safety.governor import Governor
from ur5e_ik.scene.workcell import Workcell

# Waiting goals can all end at once, and a ROS client silently drops all but ten unread results by default.
MAX_WAITING = 5
MAX_DRY_RUNS = 16
_FIRST_LEAD = 0.06  # s of the running trajectory that a plan may take; doubled each time that is too little
_MAX_BENDS_TRIED = 4
# A slowed trajectory brakes over the same distance as at full speed, so below this rate stopping first is shorter.
_SLOWEST_BEND = 0.3

_MAX_SPLICED_POINTS = round(30.0 / SPACING)  # copying all of a long trajectory would hold up a tick
_SETTLING_SECONDS = 2.0
_REJOIN_SECONDS, _REJOIN_DISTANCE = 2.0, 0.005
_REJOIN_RESOLUTION = 1e-5  # rad; an arm this near to the point that was found is on the path already


class MoveExecutor:
    def __init__(self, cell: Workcell, governor: Governor, plan_runner: PlannerProcess) -> None:
        self._cell, self._governor, self._plan_runner = cell, governor, plan_runner
        self.running: MoveGoal | None = None
        self.waiting: deque[MoveGoal] = deque()
        self._checking: list[MoveGoal] = []
        self._playback: Playback | None = None
        self._points = np.empty((0, 0))
        self._begin = 0.0  # the playback's time at which the running goal's trajectory starts
        self._halting = False
        self._rate, self._settling = 1.0, 0.0
        self._previewed_rate = 1.0
        self._headway = 0.0
        self._pace = 1.0  # the fastest rate at which the running goal keeps limits that were lowered since its plan
        self._scan: ObstructionScan | None = None  # of the running goal, if the keep-outs changed since its plan
        self._unspliced: np.ndarray | None = None  # the running stage's points, while only their start is being played

    def is_busy(self) -> bool:
        return bool(self._playback or self.running or self.waiting)

    def is_within_limits(self) -> bool:
        return self._playback is None or self._playback.rate <= self._pace

    def use(self, cell: Workcell) -> None:
        """Slow the running goal to new limits, and abort it if something has come into its way."""
        before, self._cell, goal = self._cell, cell, self.running
        if cell.limits is not before.limits:
            for waiting in self.waiting:
                if waiting.job is not None:
                    waiting.job.cancel()
                waiting.job = None
            if goal is not None and goal.trajectory is not None:
                peaks = goal.trajectory.peaks or Peaks.of(cell, goal.trajectory.control_points)
                self._pace = peaks.max_rate(cell.limits)
        if cell.keep_outs is not before.keep_outs and goal is not None:
            self._scan = self._begin_scan(goal)

    def max_rate(self) -> float:
        """The fastest that the running goal may be played: below 1 if limits were lowered since it was planned."""
        return self._pace

    def jobs(self) -> list[Job]:
        return [goal.job for goal in (*self.waiting, *self._checking) if goal.job is not None]

    def start(self, moves: Sequence[Move], dry_run: bool = False) -> MoveGoal:
        goal = MoveGoal(moves, dry_run, self._governor.q)
        queue, most = (self._checking, MAX_DRY_RUNS) if dry_run else (self.waiting, MAX_WAITING)
        if len(queue) == most:
            self.cancel(queue[0], (Code.PREEMPTED, f"{most} newer goals came before it was planned"))
        queue.append(goal)
        if dry_run:
            goal.job = self._plan_runner.submit_dry_run(self._cell, State(goal.origin), moves)
        elif len(queue) == 1:
            self._submit(goal)
        return goal

    def cancel(self, goal: MoveGoal, outcome: Outcome) -> None:
        """A goal that runs brakes on its path, and ends at rest. One that waits ends at once."""
        if goal is self.running:
            self._halt(outcome)
        elif goal.outcome is None:
            if goal.job is not None:
                goal.job.cancel()
            (self._checking if goal.dry_run else self.waiting).remove(goal)
            goal.outcome = outcome

    def stop(self, outcome: Outcome) -> None:
        for goal in [*self.waiting, *self._checking]:
            self.cancel(goal, outcome)
        self._halt(outcome)

    def poll_dry_runs(self) -> None:
        for goal in [goal for goal in self._checking if goal.job and goal.job.ready()]:
            if self._collect(goal) and goal.trajectory:
                self.cancel(goal, (Code.SUCCESS, f"the move can be made, in {goal.trajectory.duration:.2f} s"))

    def poll(self) -> None:
        """Take in the plans of real moves that are ready."""
        while self.waiting:
            goal = self.waiting[0]
            if goal.job is None or not goal.job.ready():
                self._submit(goal)
                break
            if self._collect(goal) and self._still_fits(goal):
                self._swap_in(goal)
        if self._playback is not None and self.running is None and not self.waiting:
            self._playback, self._halting = None, False  # a coast that no goal needs any more

    def step(self, rate: float, caught_up: bool = True) -> None:
        """Issue one command, at `rate` of the planned speed. `caught_up` says that a robot is at the last one."""
        self._scan_ahead()
        self._leave_splice()
        self._rate, playback, goal = rate, self._playback, self.running
        if playback is None:
            self._governor.brake()
        elif not playback.advance(self._target_rate()):
            self._playback = None
            self._halt(self._veto())
        elif goal is not None:
            elapsed = max(playback.time - self._begin, 0.0)
            self._headway += elapsed - goal.elapsed
            goal.elapsed = elapsed
        arrived = self._playback is not None and self._playback.time >= self._playback.duration
        if not ((arrived or self._halting) and self._governor.is_at_rest()):
            self._settling = 0.0
        elif goal is None or self._halting or (caught_up and goal.halt == len(goal.moves)):
            self._end_running((Code.SUCCESS, "arrived"))
            self._playback = None
        elif caught_up:
            goal.grip = cast(Grip, goal.moves[goal.halt])
        elif rate > 0.0 and goal.grip is None:
            self._settling += self._cell.limits.period
            if self._settling > _SETTLING_SECONDS:
                self._halt((Code.ROBOT_FAULT, "the robot stopped short of goal_tolerance; is its controller active?"))

    def preview(self, seconds: float) -> tuple[np.ndarray, np.ndarray] | None:
        """The commands that would come next if nothing changed, and the stop from the last. None without a move."""
        if self._playback is None:
            return None
        self._previewed_rate = self._target_rate()
        return self._playback.preview(self._previewed_rate, round(seconds / self._cell.limits.period))

    def catch_up(self) -> None:
        """Issue the next previewed command, whatever has changed since."""
        if self._playback is None:
            self._governor.brake()
        else:
            self._playback.advance(self._previewed_rate, was_previewed=True)

    def retime(self, factor: float) -> float:
        """Multiply the playback's rate by `factor`, or by less if the limits need that. Returns what was used."""
        playback = self._playback
        if playback is None or playback.rate == 0.0:
            return min(factor, 1.0)
        factor = min(factor, max(self._pace / playback.rate, 1.0))
        self._play(self._points, playback.time, playback.rate * factor)
        return factor

    def take_headway(self) -> tuple[float, float]:
        """The seconds of its trajectory that the goal has gained since the last call, and the fastest rate at which
        it may gain them: 0 if it is not meant to move."""
        headway = self._headway
        self._headway = 0.0
        playback = self._playback
        is_under_way = self.running is not None and playback is not None and playback.time < playback.duration
        return headway, self._pace if is_under_way and not self._halting else 0.0

    def end_grip(self, goal: MoveGoal, outcome: Outcome) -> None:
        goal.grip = None
        if goal is not self.running or self._halting:
            return
        if outcome[0] != Code.SUCCESS:
            return self._halt((outcome[0], f"step {goal.halt}: {outcome[1]}"))
        begins, points = goal.next_stage()
        self._play(points, 0.0, min(self._rate, self._pace))
        self._begin = -begins

    def freeze(self) -> None:
        """The arm has stopped dead, through no command of ours."""
        self._governor.reset(self._governor.q)
        if self._playback is not None:
            self._play(self._points, self._playback.time, 0.0)

    def resume_from(self, q: np.ndarray) -> None:
        """Start again from rest at `q`: on the running move if it passes there, and otherwise without it."""
        self._governor.reset(q)
        if self._playback is None or self.running is None:
            self._playback = None
            return
        trajectory, now = Trajectory(self._points), self._playback.time
        for reach, count in ((_REJOIN_SECONDS, 501), (2.0 * SPACING, 41), (0.1 * SPACING, 41), (0.005 * SPACING, 21)):
            times = np.clip(now + np.linspace(-reach, reach, count), 0.0, trajectory.duration)
            # The small cost of time picks the nearer pass of a path that crosses itself.
            positions = np.array([trajectory.position(time) for time in times.tolist()])
            now = float(times[np.argmin(np.abs(positions - q).max(axis=1) + 0.01 * abs(times - now))])
        distance = np.abs(trajectory.position(now) - q).max()
        if distance <= _REJOIN_DISTANCE:
            if distance > _REJOIN_RESOLUTION:
                self._governor.reset(trajectory.position(now))
            self._play(self._points, now, 0.0)
        else:
            self._playback = None
            self._halt((Code.ROBOT_FAULT, "the robot left the move's path while it was interrupted"))

    def _target_rate(self) -> float:
        return 0.0 if self._halting else min(self._rate, self._pace)

    def _halt(self, outcome: Outcome) -> None:
        self._halting = self._playback is not None or self.running is not None
        if self.running is not None and self.running.ending is None:
            self.running.ending = outcome

    def _end_running(self, outcome: Outcome) -> None:
        if self.running is not None:
            self.running.outcome = self.running.ending or outcome
        self.running, self._halting, self._pace = None, False, 1.0
        self._scan = None
        self._unspliced = None

    def _veto(self) -> Outcome:
        if (index := self._governor.active_constraint) is None:
            return Code.TOO_FAST, "the governor stopped the move, which would have broken a speed or acceleration limit"
        part, limit = self._cell.keep_outs.parties(index)
        return self._cell.keep_outs.code(index), f"the governor stopped the move before {part} reached {limit}"

    def _begin_scan(self, goal: MoveGoal) -> ObstructionScan:
        assert goal.trajectory is not None
        return ObstructionScan(self._cell, goal.trajectory.control_points, goal.elapsed)

    def _scan_ahead(self) -> None:
        if self._scan is not None and not self._scan.is_done() and (hit := self._scan.advance()):
            self._halt((hit.code, hit.message))

    def _still_fits(self, goal: MoveGoal) -> bool:
        """If the keep-outs changed while it was planned and are in its way, it is planned again, a few times."""
        if not self._is_outdated(goal) or not (hit := self._begin_scan(goal).advance()):
            return True
        goal.tries += 1
        if goal.tries > 2 * _MAX_BENDS_TRIED:
            self.cancel(goal, (hit.code, hit.message))
        return False

    def _is_outdated(self, goal: MoveGoal) -> bool:
        return goal.cell is not None and goal.cell.keep_outs is not self._cell.keep_outs

    def _is_standing(self) -> bool:
        playback = self._playback
        return self._governor.is_at_rest() and (not playback or not playback.rate or playback.time >= playback.duration)

    def _submit(self, goal: MoveGoal) -> None:
        """Have it planned from where the arm will be, as soon as that is known."""
        if goal.job is not None:
            return
        over_limits = self._pace < 1.0 or (abs(self._governor.velocity) > self._cell.limits.speed).any()
        if self._is_standing() or (over_limits and not goal.needs_rest):
            goal.knot, goal.start = None, State(self._governor.q)
        elif not (goal.needs_rest or self._halting) and (playback := self._playback or self._coast()):
            ahead = playback.time + _FIRST_LEAD * 2**goal.tries
            goal.knot = min(math.ceil(ahead / SPACING), len(self._points) - 3)
            goal.start = Trajectory(self._points).sample(goal.knot * SPACING)
        else:
            return
        goal.job, goal.cell = self._plan_runner.submit(self._cell, goal.start, goal.moves, goal.origin), self._cell

    def _coast(self) -> Playback | None:
        """Turn the motion of a tracking arm into a gentle stop, for the new plan to branch off."""
        governor = self._governor
        first = control_points(governor.q, governor.velocity, np.zeros_like(governor.q))
        for effort in (0.45, 0.99):
            points = transitions.brake(self._cell, first, effort)
            if not self._cell.keep_outs.first_violation(points[1:]):
                self._play(points, 0.0, 1.0)
                return self._playback
        return None

    def _play(self, points: np.ndarray, time: float, rate: float) -> None:
        self._points, self._playback = points, Playback(self._governor, self._cell.limits.jerk, SPACING, rate)
        self._playback.load(points, time)

    def _collect(self, goal: MoveGoal) -> bool:
        job, goal.job = goal.job, None
        try:
            goal.trajectory = job.wait() if job else None
        except NeedsRestError:
            self._try_again(goal)
        except MoveError as error:
            self.cancel(goal, (error.code, error.message))
        else:
            return True
        return False

    def _try_again(self, goal: MoveGoal, *, from_rest: bool = False) -> None:
        """The goal is sound, but its plan does not fit the arm's motion any more."""
        goal.tries += 1
        if from_rest or goal.tries >= _MAX_BENDS_TRIED:
            goal.needs_rest = True
            self._halt((Code.PREEMPTED, "a newer goal took over"))

    def _leads_to(self, knot: int, points: np.ndarray) -> bool:
        """Whether the playback has yet to reach the knot, and will be at the start of these points when it does."""
        ahead = self._points[knot : knot + 3]
        in_time = self._playback is not None and self._playback.time <= knot * SPACING
        return in_time and len(ahead) == 3 and np.abs(ahead - points[:3]).max() < 1e-12

    def _swap_in(self, goal: MoveGoal) -> None:
        goal.halt = -1
        points, playback = goal.next_stage()[1], self._playback
        if self._is_standing() and np.abs(points[:3] - self._governor.q).max() < 1e-12:
            self._play(points, 0.0, self._rate)
            self._begin = 0.0
            is_spliced = False
        elif goal.knot is None or playback is None or self._halting or not self._leads_to(goal.knot, points):
            return self._try_again(goal)
        elif playback.rate < _SLOWEST_BEND:
            return self._try_again(goal, from_rest=True)
        else:
            passed = int(playback.time / SPACING)
            spliced = np.concatenate([self._points[passed : goal.knot], points[:_MAX_SPLICED_POINTS]])
            self._play(spliced, playback.time - passed * SPACING, playback.rate)
            self._begin = (goal.knot - passed) * SPACING
            is_spliced = True
        self._end_running((Code.PREEMPTED, "a newer goal took over"))
        self.running = self.waiting.popleft()
        self._unspliced = points if is_spliced and len(points) > _MAX_SPLICED_POINTS else None
        self._scan = self._begin_scan(goal) if self._is_outdated(goal) else None

    def _leave_splice(self) -> None:
        """Once the old motion is behind, go on along the whole of the new one."""
        if self._unspliced is not None and self._playback is not None and self._playback.time >= self._begin:
            self._play(self._unspliced, self._playback.time - self._begin, self._playback.rate)
            self._begin = 0.0
            self._unspliced = None
